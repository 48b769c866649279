#include "gateway/features/calendar/agent_calendars.hpp"

#include "gateway/features/calendar/proposal.hpp"
#include "gateway/features/registry/history.hpp"

namespace postern::calendar {
namespace {

Quota quota_of(const Call& call, const Plan& plan) {
  return {"calendar.per_day", "calendar changes",
          policy::daily_limits(call.caller.authority, plan.request)};
}

}  // namespace

Action AgentCalendars::propose(Call& call, ical::Verb verb) const {
  if (const auto earlier = call.repeated()) return *earlier;
  const ChangeProposal proposal(sources_, call.caller, verb, call.args);
  const auto& plan = proposal.plan();
  for (const auto& person : plan.request.people) {
    if (Address::parse(person)) call.record.addresses.push_back(person);
  }
  if (verb != ical::Verb::create) call.record.ids.push_back(text_at(call.args, "id"));
  call.enforce(proposal.decision());
  const auto also = [&](Tx& tx, const Action& made) {
    quota_of(call, plan).spend(tx, call.caller, made.created);
    for (const auto& mail : plan.mails) store::add_agent_mail(tx.db, made.user_id, mail.message_id);
  };
  return call.propose(proposal.decision(),
                      {Plan::kKind, plan.account_id, proposal.content(), "", also});
}

policy::Decision AgentCalendars::judge(const Call& call, ical::Verb verb) const {
  const ChangeProposal proposal(sources_, call.caller, verb, call.args);
  if (proposal.decision().verdict == policy::Verdict::deny) return proposal.decision();
  return call.within(quota_of(call, proposal.plan()), proposal.decision());
}

}  // namespace postern::calendar
