// The feature by which agents follow their actions, and owners see and decide them. The decisions
// themselves are the outbox's operations.
#pragma once

#include "gateway/features/mail/agent_mail.hpp"
#include "gateway/features/mail/drafts.hpp"
#include "gateway/features/registry/registry.hpp"

namespace postern {

class Actions : public Feature {
 public:
  Actions(Core& core, Approvals& approvals, Outbox& outbox, const AgentMail& mail,
          const Registry& registry)
      : core_(core), approvals_(approvals), outbox_(outbox), mail_(mail), registry_(registry) {}

  Declarations declare() override;

  // In that state or in any, the oldest first.
  std::vector<Action> list(const Actor& actor, std::optional<State> state) const;
  web::ItemView item_of(const Action& action) const;
  web::CardView card_of(const Action& action) const;

 private:
  Core& core_;
  Approvals& approvals_;
  Outbox& outbox_;
  const AgentMail& mail_;
  const Registry& registry_;
};

namespace tools {
// The tools by which an agent follows its own actions, and sleeps until something happens.
std::vector<Tool> actions(const AgentMail& mail);
}  // namespace tools

}  // namespace postern
