// Applies policy::hide_secrets to every field that a reader is shown.
#pragma once

#include "connectors/mime/wire/message.hpp"
#include "gateway/features/mail/mirror/store/reader.hpp"
#include "gateway/features/mail/mirror/sync/options.hpp"

namespace postern::mirror {

// Begins the Message-ID of a forward that its owner has sent with nothing hidden. Its copy in Sent
// is masked as a stranger's automatic mail is, since that is what it may hold.
constexpr std::string_view kWholeForward = "whole.";

// Whether the owner has written to its sender.
bool is_from_known(Reader& reader, const AccountOptions& options, const mime::Message& message);

struct Secrets {
  Strings hidden;
  bool security = false;  // The mail is about access to an account.
};
Secrets mask(mime::Message& message, bool known);

// Leaves the bytes as they are. `mail` is unmasked, and `hidden` is what mask() found in it. Tells
// whether the file holds anything to hide.
bool mask(mime::AttachmentContent& file, const mime::Message& mail, bool known, Strings hidden);

}  // namespace postern::mirror
