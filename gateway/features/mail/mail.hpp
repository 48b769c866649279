// The feature of mail: reading it, drafts, sending and organising.
#pragma once

#include "gateway/features/mail/agent_mail.hpp"
#include "gateway/features/mail/edit.hpp"
#include "gateway/features/mail/follow_ups.hpp"
#include "gateway/features/mail/organize.hpp"
#include "gateway/features/mail/send_kind.hpp"
#include "gateway/features/mail/unsubscribe.hpp"
#include "gateway/features/registry/feature.hpp"

namespace postern {

class Mail : public Feature {
 public:
  Mail(Core& core, Outbox& outbox, Credentials& credentials, const Egress& egress,
       const std::string& id_key)
      : mailboxes(core, credentials, egress, id_key),
        drafts(core, mailboxes, outbox),
        editor(core, mailboxes, outbox, drafts),
        send(core, mailboxes, egress),
        organize(core, mailboxes),
        unsubscribe(core, mailboxes, egress),
        for_agents(core, mailboxes, drafts, organize, unsubscribe),
        follow_ups_(core, mailboxes, outbox) {}

  ~Mail() override { stop(); }

  Declarations declare() override;
  void start() override {
    follow_ups_.start();
    mailboxes.start();
    drafts.filer().start();
  }
  void stop() final {
    follow_ups_.stop();
    mailboxes.stop();
    drafts.filer().stop();
  }
  void erase_account(Tx& tx, const Account& account) override;
  std::optional<Strings> withheld(const Caller& caller, const json::object& named) override;

  Mailboxes mailboxes;
  Drafts drafts;
  MailEditor editor;
  SendKind send;
  OrganizeKind organize;
  UnsubscribeKind unsubscribe;
  AgentMail for_agents;

 private:
  FollowUps follow_ups_;
};

}  // namespace postern
