// The owner's own changes to a held mail.
#pragma once

#include "connectors/mime/compose.hpp"
#include "gateway/programs/postern/wiring/gateway.hpp"

namespace postern {

struct MailEdit {
  std::vector<Person> to, cc, bcc;
  std::string subject, text;
  Strings dropped;  // Ids of attachments.
  std::vector<mime::File> added;
};

// These two throw `conflict` unless the action is a held mail with that digest.
// Makes a new version, unless nothing has changed.
Action edit_mail(Gateway& gateway, const User& user, std::string_view id, std::string_view digest,
                 MailEdit edit);
// Rejects it, and leaves it in the Drafts folder for the owner's mail program.
Action move_to_drafts(Gateway& gateway, const User& user, std::string_view id,
                      std::string_view digest);

// How an edited mail differs from the agent's version.
web::EditView describe_edit(Gateway& gateway, const Action& action);
// Tells the agent the new words, but of added recipients and files only how many they are.
void report_edit(Gateway& gateway, const Action& action, json::object& result);

}  // namespace postern
