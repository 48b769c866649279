// The two things that a worker is asked for.
#pragma once

#include "connectors/mime/wire/wire.hpp"

namespace postern::mime {

Message read_message(const wire::RequestHead& request, std::string_view bytes);
wire::AttachmentAnswer read_attachment(const wire::RequestHead& request, std::string_view bytes,
                                       std::string_view id);

}  // namespace postern::mime
