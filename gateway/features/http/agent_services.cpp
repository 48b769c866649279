#include "gateway/features/http/agent_services.hpp"

#include "gateway/features/http/call.hpp"

namespace postern {
namespace {

Upstream service_named(sql::Connection& db, const Caller& caller, std::string_view name) {
  auto service = store::upstream_by_name(db, caller.user.id, Upstream::kService, name);
  if (service) return std::move(*service);
  throw Error(Code::not_found, cat("The owner has no service named ", in_quotes(name),
                                   ". They can add it with `postern service add`."));
}

}  // namespace

Action AgentServices::propose(Call& call, policy::HttpRequest request) const {
  const auto& caller = call.caller;
  const auto charged = policy::decide(caller.authority, request);
  call.enforce(charged.decision);
  const auto service = service_named(*core_.db.read(), caller, request.service);
  call.record.ids.push_back(service.name);
  const bool allowed = charged.decision.verdict == policy::Verdict::allow;
  const auto also = [&](Tx& tx, const Action& made) {
    if (service_named(tx.db, caller, service.name).id != service.id) {
      throw Error(Code::conflict, "The service has just been replaced. Ask again.");
    }
    spend_budgets(tx, caller, charged.budgets, made.created);
  };
  return call.propose(charged.decision,
                      {.kind = HttpCall::kKind,
                       .content = HttpCall::to(service, std::move(request), allowed).content(),
                       .also = also,
                       .run_by_its_call = true,
                       .upstream_id = service.id});
}

}  // namespace postern
