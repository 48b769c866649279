// The headers of mailing lists and newsletters. They are a stranger's.
#pragma once

#include "connectors/mime/reader/syntax/header.hpp"
#include "connectors/mime/wire/message.hpp"

namespace postern::mime {

bool is_bulk(const Header& header);
Unsubscribe unsubscribe_of(const Header& header);

}  // namespace postern::mime
