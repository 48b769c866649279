// The kind of action that calls one tool of another MCP server.
#pragma once

#include "gateway/features/http/responses.hpp"
#include "gateway/features/mail/mailboxes.hpp"
#include "gateway/features/registry/action_kind.hpp"
#include "gateway/features/upstreams/call.hpp"
#include "gateway/features/upstreams/servers.hpp"

namespace postern {

class UpstreamKind : public ActionKind {
 public:
  UpstreamKind(Core& core, UpstreamServers& servers, Mailboxes& mailboxes, Responses& responses)
      : ActionKind(UpstreamCall::kKind, {"Tool call"}),
        core_(core),
        servers_(servers),
        mailboxes_(mailboxes),
        responses_(responses) {}

  policy::Decision recheck(const Caller& caller, const Content& content) override;
  Outcome run(const ApprovedStep& step) override;
  void report(const Action& action, Call& call, json::object& result) override;

  // These are in card.cpp.
  Evidence assess(const Action& action, const Content& content) override;
  void draw(const Action& action, const Content& content, web::CardView& card) override;
  void update_row(const Action& action, web::ItemView& row) const override;
  void describe(const web::CardContent& content, json::object& result) const override;
  Content edited(const Action& action, const Content& content, const TypedFields& form) override;

 private:
  // Null if it has been removed.
  UpstreamServers::Server server_of(const Action& action, const UpstreamCall& call) const;

  Core& core_;
  UpstreamServers& servers_;
  Mailboxes& mailboxes_;
  Responses& responses_;
};

}  // namespace postern
