// All that a tool can do with mail. Each function works as the call's token, within its grant.
#pragma once

#include "connectors/mime/wire/picture.hpp"
#include "gateway/features/mail/mirror/view.hpp"
#include "gateway/features/registry/tool.hpp"

namespace postern {

class Drafts;
class Mailboxes;
class OrganizeKind;
class UnsubscribeKind;

class AgentMail {
 public:
  // Adds what another feature knows of a mail to the result of mail_read.
  using Detail = std::function<void(Call&, const mirror::Mail&, json::object& result)>;

  struct OwnAccount {
    std::string name, address, display_name;
    Strings addresses;
  };
  // What the agent is told of a mail that it has just written.
  struct Written {
    std::string subject;
    Strings recipients;
    Strings notes;  // What was left out.
  };

  AgentMail(Core& core, Mailboxes& mailboxes, Drafts& drafts, OrganizeKind& organize,
            UnsubscribeKind& unsubscribe)
      : core_(core),
        mailboxes_(mailboxes),
        drafts_(drafts),
        organize_(organize),
        unsubscribe_(unsubscribe) {}

  mirror::View view(const Call& call) const;
  std::vector<OwnAccount> accounts(const Call& call) const;
  std::int64_t account_id(const Call& call, std::string_view name) const;
  // The picture in one of that mail's files. Where the token gets none, the notes say why.
  mime::Picture picture(const Call& call, const mirror::Mail& mail, const mirror::View::File& file,
                        std::optional<int> page) const;

  // These take the call's arguments. Nothing is written for a call that repeats an earlier one.
  std::pair<std::string, std::optional<Written>> draft(Call& call) const;
  std::pair<Action, std::optional<Written>> send(Call& call) const;
  // Each action with the ids of its mail. The call's own, which a repeat gives again, is the last.
  struct Made {
    std::vector<std::pair<Action, Strings>> actions;
    Strings notes;
  };
  Made organize(Call& call) const;
  Made unsubscribe(Call& call) const;

  policy::Decision judge_reading(const DryRun& call) const;
  policy::Decision judge_writing(DryRun& call) const;
  policy::Decision judge_organizing(const DryRun& call) const;
  policy::Decision judge_unsubscribing(const DryRun& call) const;

  std::vector<Detail> details;

 private:
  struct Prepared;
  Prepared prepare(Call& call) const;

  Core& core_;
  Mailboxes& mailboxes_;
  Drafts& drafts_;
  OrganizeKind& organize_;
  UnsubscribeKind& unsubscribe_;
};

// The time in that field, on the owner's clock. Throws `invalid` unless it lies in the coming year.
std::optional<Time> time_ahead(std::string_view field, std::string_view text,
                               const std::string& zone, Time now);

// Throws `not_found`, alike for a mail that is missing and one that is out of scope.
mirror::Mail require_mail(const mirror::View& view, std::string_view id);

namespace tools {
// The tools for mail, and what other features' tools share with them.
std::vector<Tool> searching(const AgentMail& mail);
std::vector<Tool> reading(const AgentMail& mail);
std::vector<Tool> attachments(const AgentMail& mail);
std::vector<Tool> writing(const AgentMail& mail);
std::vector<Tool> organizing(const AgentMail& mail);

// It also notes, for the record, what it shows.
json::object summary_json(Call& call, const mirror::Summary& mail);
// Adds the mark that mail is untrusted, and says so if the mirror is partial or stale.
json::object mail_result(const mirror::View& view, json::object result, Strings notes = {});
}  // namespace tools

}  // namespace postern
