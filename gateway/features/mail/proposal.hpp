// From an agent's fields to a judged request, and then to final bytes.
#pragma once

#include "connectors/mime/compose.hpp"
#include "gateway/core/identity/limits.hpp"
#include "gateway/features/mail/mailboxes.hpp"
#include "gateway/features/mail/payload.hpp"

namespace postern {

// What policy needs to know of these recipients. `thread` holds the keys of those on the mail
// being answered.
std::vector<policy::Recipient> recipient_facts(Mailboxes& mailboxes, const Caller& caller,
                                               const Strings& addresses, const Strings& thread);

class MailProposal {
 public:
  // In a draft's stored fields this takes the place of an upload's bytes, which the mail has.
  static constexpr std::string_view kFileNumber = "file";

  // `fields` are the arguments of mail_draft or mail_send, already checked for their types.
  MailProposal(Core& core, Mailboxes& mailboxes, const Caller& caller, json::object fields,
               bool draft);

  const policy::Decision& decision() const { return decision_; }
  const Strings& recipients() const { return payload_.recipients; }
  const Mailbox& mailbox() const { return *box_; }
  const json::object& fields() const { return fields_; }
  Quota quota() const;

  struct Rendered {
    MailPayload payload;
    std::string subject;
    std::string bytes;
    Strings notes;          // For the agent: what was left out.
    std::string arguments;  // Of a draft: its fields as JSON, for a rewrite to start from.
  };
  // Throws the denial, if that is the decision. For one use: it takes the uploads out of the
  // fields.
  Rendered render();

 private:
  void choose_account(Mailboxes& mailboxes);
  void choose_recipients(std::int64_t most);
  Person sender() const;
  void attach(std::vector<mime::File>& files, Rendered& out);
  bool may_attach() const;
  std::string html_to_forward(Rendered& out) const;

  const Caller& caller_;
  json::object fields_;
  const std::int64_t most_bytes_;
  const mirror::View view_;
  std::optional<mirror::Mail> original_;
  std::shared_ptr<const Mailbox> box_;
  std::vector<Person> to_, cc_;
  MailPayload payload_;
  policy::SendRequest request_;
  policy::Decision decision_;
};

}  // namespace postern
