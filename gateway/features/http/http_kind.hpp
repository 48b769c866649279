// The kind of action that sends one request to a service.
#pragma once

#include "gateway/core/egress/egress.hpp"
#include "gateway/features/http/call.hpp"
#include "gateway/features/http/responses.hpp"
#include "gateway/features/mail/mailboxes.hpp"
#include "gateway/features/registry/action_kind.hpp"

namespace postern {

class HttpKind : public ActionKind {
 public:
  HttpKind(Core& core, Mailboxes& mailboxes, Egress& egress, Responses& responses)
      : ActionKind(HttpCall::kKind, {"Web request"}),
        core_(core),
        mailboxes_(mailboxes),
        egress_(egress),
        responses_(responses) {}

  policy::Decision recheck(const Caller& caller, const Content& content) override;
  Outcome run(const ApprovedStep& step) override;
  Evidence assess(const Action& action, const Content& content) override;
  void draw(const Action& action, const Content& content, web::CardView& card) override;
  void update_row(const Action& action, web::ItemView& row) const override;
  void describe(const web::CardContent& content, json::object& result) const override;
  void report(const Action& action, Call& call, json::object& result) override;

 private:
  Upstream service_of(const Action& action, const HttpCall& call);

  Core& core_;
  Mailboxes& mailboxes_;
  Egress& egress_;
  Responses& responses_;
};

}  // namespace postern
