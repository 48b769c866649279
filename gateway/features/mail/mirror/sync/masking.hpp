// Applies policy::hide_secrets to every field that a reader is shown.
#pragma once

#include "connectors/mime/wire/message.hpp"

namespace postern::mirror {

// Gives the values that it hid.
Strings mask(mime::Message& message);
// Leaves the bytes as they are. `subject` is the mail's own, and `hidden` is what mask() found in
// the mail. Tells whether the file holds anything to hide.
bool mask(mime::AttachmentContent& file, std::string_view subject, Strings hidden);

}  // namespace postern::mirror
