// Reports of mail that could not be delivered. They are a stranger's.
#pragma once

#include "connectors/mime/reader/syntax/part.hpp"
#include "connectors/mime/wire/message.hpp"

namespace postern::mime {

// Empty unless the message says that delivery has failed for good. Throws Unreadable.
Bounce bounce_of(const Header& header, Allowance allowance);

}  // namespace postern::mime
