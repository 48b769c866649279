// A kind of action: how it is carried out, and how the owner and the agent see it.
#pragma once

#include "gateway/core/outbox/executor.hpp"
#include "policy/values/json.hpp"
#include "web/views/views.hpp"

namespace postern {

class ActionKind : public Executor {
 public:
  ActionKind(std::string stored_as, web::KindLabels called)
      : name(std::move(stored_as)), labels(called) {}

  // Fills in the card's content and warnings.
  virtual void draw(const Action& action, const Content& content, web::CardView& card) = 0;
  // Adds that content to the result of `actions show`. Beside fields of its own it gives what the
  // terminal prints: `lines` in Postern's voice, and `quoted`, a text of the agent's. This one
  // serves a PlainCard, and throws for any other.
  virtual void describe(const web::CardContent& content, json::object& result) const {
    result["lines"] = to_array(content.get<web::PlainCard>().lines);
  }
  // Adds to what the agent is told of its own action. `args` are those of its call.
  virtual void report(const Action& /*action*/, const json::object& /*args*/,
                      json::object& /*result*/) {}
  virtual web::KindLabels labels_of(const Action& /*action*/) const { return labels; }

  const std::string name;

 protected:
  const web::KindLabels labels;
};

}  // namespace postern
