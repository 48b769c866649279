// The feature by which agents follow their actions, and owners see and decide them. The changes of
// state are the outbox's.
#pragma once

#include "gateway/features/actions/backlog.hpp"
#include "gateway/features/actions/rejections.hpp"
#include "gateway/features/automation/automations.hpp"
#include "gateway/features/mail/mail.hpp"
#include "gateway/features/questions/questions.hpp"
#include "gateway/features/registry/registry.hpp"

namespace postern {

class Actions : public Feature {
 public:
  Actions(Core& core, Approvals& approvals, Outbox& outbox, Mail& mail, Questions& questions,
          Automations& automations, Registry& registry)
      : rejections(core, outbox, mail.drafts),
        core_(core),
        approvals_(approvals),
        outbox_(outbox),
        mail_(mail.for_agents),
        questions_(questions),
        automations_(automations),
        registry_(registry) {
    registry.on_hold = [this](const std::string& id) { backlog_.add(id); };
  }

  Declarations declare() override;
  void start() override;
  void stop() override;

  // In that state or in any, the oldest first.
  std::vector<Action> list(const Actor& actor, std::optional<State> state) const;
  web::ItemView item_of(const Action& action) const;
  // That of a held action has its warnings, which are stored by then.
  web::CardView card_of(const Action& action) const;
  // The kinds of action, for a filter.
  std::vector<web::ChoiceView> kinds() const;

  // What a page in the dashboard showed, and what the owner said to that.
  struct Page {
    std::string warnings;  // Its warnings_seen.
    bool despite_danger = false;
  };
  // On the command line there is no page, and no delay in which to undo it.
  Action approve(const Proof& proof, std::string_view id, std::string_view choice,
                 const std::optional<Page>& page);
  // Stores what the owner has typed over the version with that digest. One that has failed, expired
  // or is being retried is held anew.
  Action edit(const Actor& actor, std::string_view id, std::string_view digest,
              const TypedFields& form);
  Action retry(const Actor& actor, std::string_view id);
  // Takes a message, or an action that went wrong, out of the queue.
  Action dismiss(const Actor& actor, std::string_view id);

  Rejections rejections;

 private:
  web::ItemView plain_item(const Action& action) const;

  Core& core_;
  Approvals& approvals_;
  Outbox& outbox_;
  const AgentMail& mail_;
  Questions& questions_;
  Automations& automations_;
  const Registry& registry_;
  Backlog backlog_;
};

// Throws `conflict` unless the owner has taken the second step that a card with a Danger needs.
void require_deliberate(const web::CardView& card, bool despite_danger);

namespace tools {
// The tools by which an agent follows its own actions, and sleeps until something happens.
std::vector<Tool> actions(const AgentMail& mail);
}  // namespace tools

}  // namespace postern
