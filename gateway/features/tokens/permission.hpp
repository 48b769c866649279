// Actions of kind "permission": a token asks for more, and the owner decides.
#pragma once

#include "gateway/core/identity/tokens.hpp"
#include "gateway/core/outbox/outbox.hpp"
#include "gateway/features/registry/action_kind.hpp"

namespace postern {

class PermissionKind : public ActionKind {
 public:
  static constexpr const char* kName = "permission";

  PermissionKind(Core& core, Tokens& tokens)
      : ActionKind(kName, {.name = "Permission request", .done = "Allowed"}),
        core_(core),
        tokens_(tokens) {}

  static policy::Decision decide(const Caller& caller);
  // Throws `invalid` for a grant that is none.
  static Proposal propose(const Caller& caller, const json::object& wanted);

  policy::Decision recheck(const Caller& caller, const Content& content) override;
  Outcome run(const ApprovedStep& step) override;
  void draw(const Action& action, const Content& content, web::CardView& card) override;
  Strings choices() const override { return {"hour", "token"}; }

 private:
  Core& core_;
  Tokens& tokens_;
};

}  // namespace postern
