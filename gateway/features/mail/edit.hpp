// The owner's own changes to a held mail.
#pragma once

#include "gateway/features/mail/drafts.hpp"
#include "gateway/features/mail/payload.hpp"

namespace postern {

struct MailEdit {
  std::vector<Person> to, cc, bcc;
  std::string subject, text;
  std::string rest;                    // The signature and the quotation.
  std::optional<std::string> send_at;  // As it was typed, if the editor has that field.
  Strings dropped;                     // Ids of attachments.
  std::vector<mime::File> added;
};

// As a browser's field for a date and time holds it.
std::string typed_time(const std::string& zone, Time time);

// The mail with the owner's changes, or as it was if there are none.
Content edited_mail(Core& core, mime::Parser& parser, std::int64_t user_id, const Content& content,
                    MailEdit edit);

// What the agent is told of a mail that was moved to Drafts.
constexpr std::string_view kMovedToDrafts =
    "The owner has moved it to Drafts, to finish it by hand. Do not propose it again.";

// Both throw `conflict` unless the action is a held mail with that digest.
class MailEditor {
 public:
  MailEditor(Core& core, Mailboxes& mailboxes, Outbox& outbox, Drafts& drafts)
      : core_(core), mailboxes_(mailboxes), outbox_(outbox), drafts_(drafts) {}

  // Makes a new version of a forward, with all of the original in it.
  Action forward_whole(const Actor& actor, std::string_view id, std::string_view digest);
  // Withdraws it, and leaves it in the Drafts folder for the owner's mail program.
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
