// The owner's own changes to a held mail.
#pragma once

#include "gateway/features/mail/drafts.hpp"

namespace postern {

struct MailEdit {
  std::vector<Person> to, cc, bcc;
  std::string subject, text;
  Strings dropped;  // Ids of attachments.
  std::vector<mime::File> added;
};

// Both throw `conflict` unless the action is a held mail with that digest.
class MailEditor {
 public:
  MailEditor(Core& core, Mailboxes& mailboxes, Outbox& outbox, Drafts& drafts)
      : core_(core), mailboxes_(mailboxes), outbox_(outbox), drafts_(drafts) {}

  // Makes a new version, unless nothing has changed.
  Action edit(const Actor& actor, std::string_view id, std::string_view digest, MailEdit edit);
  // Rejects it, and leaves it in the Drafts folder for the owner's mail program.
  Action move_to_drafts(const Actor& actor, std::string_view id, std::string_view digest);

 private:
  Core& core_;
  Mailboxes& mailboxes_;
  Outbox& outbox_;
  Drafts& drafts_;
};

// How an edited mail differs from the agent's version.
web::EditView describe_edit(Core& core, mime::Parser& parser, const Action& action);
// Tells the agent the new words, but of added recipients and files only how many they are.
void report_edit(Core& core, mime::Parser& parser, const Action& action, json::object& result);

}  // namespace postern
