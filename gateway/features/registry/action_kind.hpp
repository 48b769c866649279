// A kind of action: how it is carried out, and how the owner and the agent see it.
#pragma once

#include "gateway/core/outbox/executor.hpp"
#include "gateway/features/registry/evidence.hpp"
#include "policy/values/json.hpp"
#include "web/views/views.hpp"

namespace postern {

class Call;
// A form's fields, by name.
using TypedFields = std::map<std::string, std::string, std::less<>>;

// Puts the evidence on a card.
void show_evidence(const Evidence& evidence, web::CardView& card);
// The last step in drawing one. The worst warning leads, unless one says that a part is missing.
void sort_warnings(web::CardView& card);
// Throws `conflict` if the card has a Caution or a Danger that the page with `seen` did not show.
void require_seen(const web::CardView& card, std::string_view seen);
web::Warning warning_view(const policy::Warning& warning);

class ActionKind : public Executor {
 public:
  ActionKind(std::string stored_as, web::KindLabels called)
      : name(std::move(stored_as)), labels(called) {}

  // The warnings that rest on what the agent has read. Registry::evidence_of() stores them.
  virtual Evidence assess(const Action& /*action*/, const Content& /*content*/) { return {}; }
  // Fills in the card's content, and adds the warnings that hold only for now. The card has the
  // evidence already.
  virtual void draw(const Action& action, const Content& content, web::CardView& card) = 0;
  // Adds that content to the result of `actions show`. Beside fields of its own it gives what the
  // terminal prints: `lines` in Postern's voice, and `quoted`, a text of the agent's. This one
  // serves a PlainCard and a WordsCard, and throws for any other.
  virtual void describe(const web::CardContent& content, json::object& result) const;
  // Adds to what the agent is told of its own action.
  virtual void report(const Action& /*action*/, Call& /*call*/, json::object& /*result*/) {}
  // Adds to its row what has happened since its card was drawn. This must be quick.
  virtual void update_row(const Action& /*action*/, web::ItemView& /*row*/) const {}

  // The version that the owner has typed into the card's editor. Throws Error, at the field at
  // fault.
  virtual Content edited(const Action& /*action*/, const Content& /*content*/,
                         const TypedFields& /*form*/) {
    throw invalid("This kind of action cannot be edited.");
  }

  const std::string name;
  const web::KindLabels labels;
};

}  // namespace postern
