#include "gateway/features/calendar/change_kind.hpp"

#include "gateway/base/log.hpp"
#include "gateway/features/calendar/rebase.hpp"

namespace postern::calendar {
namespace {

using connectors::Written;

Outcome outcome_of(Written written) {
  if (written.status == Written::changed) {
    return {Outcome::failed,
            "The event has changed in the calendar since this was proposed, so it was not written. "
            "Look at it again, and propose the change anew."};
  }
  constexpr std::pair<Written::Status, Outcome::Status> kOutcomes[] = {
      {Written::done, Outcome::done},
      {Written::retry, Outcome::retry},
      {Written::refused, Outcome::failed},
      {Written::unknown, Outcome::unknown}};
  return {value_for(kOutcomes, written.status), std::move(written.detail)};
}

}  // namespace

policy::Decision ChangeKind::recheck(const Caller& caller, const Content& content) {
  return policy::decide(caller.authority, Plan::read(content.payload).request);
}

void ChangeKind::report(const Action& action, Call& /*call*/, json::object& result) {
  result["recipients"] = to_array(action.recipients);
  if (action.version == 1) return;
  // Of the guests whom the owner added, the agent is told only how many they are.
  const auto db = sources_.core.db.read();
  const auto proposed = store::content_at(*db, action, 1).recipients;
  auto kept = action.recipients;
  const auto added =
      std::erase_if(kept, [&](const std::string& address) { return !contains(proposed, address); });
  result["recipients"] = to_array(kept);
  result["edited"] = true;
  result["added_recipients"] = added;
  const auto fields = Plan::read(store::payload_of(*db, action)).fields;
  for (const auto* edge : {"start", "end"}) {
    if (fields.contains(edge)) result[edge] = fields.at(edge);
  }
  if (added > 0 && result.contains("problem")) result["problem"] = "The owner can see the cause.";
}

Outcome ChangeKind::store(const ApprovedStep& step, const Plan& plan, const Plan::Write& write) {
  const auto box = sources_.mailboxes.by_id(step.action().user_id, plan.account_id);
  const auto source = egress_.open_calendars(step, box->account);
  const auto all = source->list().all;
  const auto calendar =
      std::ranges::find_if(all, [&](const auto& one) { return one.url == plan.calendar_url; });
  Outcome outcome;
  if (calendar == all.end()) {
    outcome = {Outcome::failed, "Its calendar no longer exists, so nothing was written."};
  } else if (calendar->schedules != plan.schedules && plan.notifier != Plan::Notifier::nobody) {
    outcome = {
        Outcome::failed,
        "Whether the server sends invitations has changed since this was proposed, so guests "
        "would be told twice or never. Nothing was written; propose it anew."};
  } else {
    connectors::CalendarObject object{write.name, write.etag, write.after};
    if (plan.scope == ical::Scope::one && !write.etag.empty()) {
      const auto zone =
          store::user_by_id(*sources_.core.db.read(), step.action().user_id).value().time_zone;
      for (const auto& now : source->fetch(*calendar, {write.name})) {
        if (now.etag == write.etag || now.etag.empty()) continue;
        if (auto bytes = rebased(plan, now.bytes, zone, sources_.core.settings.parse_time))
          object = {write.name, now.etag, std::move(*bytes)};
      }
    }
    if (!write.request.empty()) object.bytes = write.request;
    outcome = outcome_of(source->write(*calendar, object, [&] { step.commit(); }));
  }
  // Whoever learns the outcome should find it in the calendar.
  try {
    if (const auto mirror = sources_.mirror_of(*box)) mirror->catch_up();
  } catch (const std::exception& fault) {
    log_fault("calendar", fault);  // The outcome is known all the same.
  }
  return outcome;
}

Outcome ChangeKind::send(const ApprovedStep& step, const Plan& plan, const Plan::Mail& mail) {
  const auto box = sources_.mailboxes.by_id(step.action().user_id, plan.sender_id);
  connectors::Envelope envelope{box->account.own_addresses().front()};
  for (const auto& address : mail.to) envelope.to.push_back(Address::parse(address).value());
  return egress_.send_mail(step, box->account, envelope, mail.bytes);
}

Outcome ChangeKind::run(const ApprovedStep& step) {
  const auto plan = Plan::read(step.content().payload);
  const auto position = step.position();
  if (position < plan.writes.size()) return store(step, plan, plan.writes[position]);
  if (step.content().steps[position].essential) {
    return send(step, plan, plan.mails.at(position - plan.writes.size()));
  }
  const auto box = sources_.mailboxes.by_id(step.action().user_id, plan.sender_id);
  auto& mailbox = *box->mirror;
  for (const auto& mail : plan.mails) {
    if (!mailbox.find_copies(Role::sent, mail.message_id).empty()) continue;
    mailbox.append(Role::sent, mime::stamp(mail.bytes, step.action().dispatched.value()),
                   connectors::kSeen);
  }
  return {};
}

}  // namespace postern::calendar
