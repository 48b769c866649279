// What the worker for office files is asked for.
#pragma once

#include "connectors/mime/wire/wire.hpp"

namespace postern::mime::office {

// Takes a ZIP or compound file. Where there is no text the notes say why, unless the file is no
// document at all. The bytes of the result are as Task::office says.
AttachmentContent read_document(std::string_view bytes);

}  // namespace postern::mime::office
