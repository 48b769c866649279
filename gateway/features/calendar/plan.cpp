#include "gateway/features/calendar/plan.hpp"
#include "gateway/features/registry/action_lists.hpp"

namespace postern::calendar {
namespace {

std::string bytes_at(const json::object& object, std::string_view key) {
  return from_base64(text_at(object, key)).value();
}

template <class Value>
void read_number(const json::object& object, std::string_view key, Value& value) {
  value = static_cast<Value>(integer_at(object, key).value());
}

std::string step_name(const Plan::Write& write, bool is_second) {
  if (is_second) return "Add the rest of the series";
  if (write.before.empty()) return "Add it to the calendar";
  return write.after.empty() ? "Delete it from the calendar" : "Change it in the calendar";
}

}  // namespace

Plan Plan::read(std::string_view payload) {
  const auto stored = stored_object(payload);
  Plan plan{.request = {text_at(stored, "account"), text_at(stored, "calendar"),
                        flag_at(stored, "existing"), strings_at(stored, "people")},
            .calendar_url = bytes_at(stored, "calendar_url"),
            .schedules = flag_at(stored, "schedules"),
            .uid = text_at(stored, "uid"),
            .new_uid = text_at(stored, "new_uid"),
            .owner = text_at(stored, "owner"),
            .mail_id = text_at(stored, "mail_id"),
            .words = text_at(stored, "words"),
            .joins = flag_at(stored, "joins"),
            .fields = object_at(stored, "fields")};
  read_number(stored, "account_id", plan.account_id);
  read_number(stored, "verb", plan.verb);
  read_number(stored, "scope", plan.scope);
  read_number(stored, "key", plan.key);
  read_number(stored, "new_key", plan.new_key);
  read_number(stored, "teller", plan.notifier);
  read_number(stored, "sender_id", plan.sender_id);
  for (const auto& item : array_at(stored, "writes")) {
    const auto& write = item.as_object();
    plan.writes.push_back({bytes_at(write, "name"), bytes_at(write, "etag"),
                           bytes_at(write, "before"), bytes_at(write, "after"),
                           text_at(write, "request")});
  }
  for (const auto& item : array_at(stored, "mails")) {
    const auto& mail = item.as_object();
    plan.mails.push_back(
        {strings_at(mail, "to"), text_at(mail, "message_id"), text_at(mail, "bytes")});
  }
  return plan;
}

Content Plan::content(std::string title, Strings told, bool file_copies) const {
  Content made{std::move(title), std::move(told)};
  json::array stored_writes;
  json::array stored_mails;
  for (const auto& write : writes) {
    made.steps.push_back({step_name(write, !stored_writes.empty())});
    stored_writes.emplace_back(json::object{{"name", base64(write.name)},
                                            {"etag", base64(write.etag)},
                                            {"before", base64(write.before)},
                                            {"after", base64(write.after)},
                                            {"request", write.request}});
  }
  for (const auto& mail : mails) {
    if (notifier == Notifier::postern) made.steps.push_back({cat("Mail ", join(mail.to, ", "))});
    stored_mails.emplace_back(json::object{
        {"to", to_array(mail.to)}, {"message_id", mail.message_id}, {"bytes", mail.bytes}});
  }
  if (!mails.empty() && file_copies) made.steps.push_back({"File a copy in Sent", false});
  made.payload = to_text(json::object{{"account_id", account_id},
                                      {"account", request.account},
                                      {"calendar", request.calendar},
                                      {"existing", request.existing},
                                      {"people", to_array(request.people)},
                                      {"calendar_url", base64(calendar_url)},
                                      {"schedules", schedules},
                                      {"verb", static_cast<int>(verb)},
                                      {"scope", static_cast<int>(scope)},
                                      {"uid", uid},
                                      {"new_uid", new_uid},
                                      {"key", key},
                                      {"new_key", new_key},
                                      {"owner", owner},
                                      {"mail_id", mail_id},
                                      {"words", words},
                                      {"fields", fields},
                                      {"teller", static_cast<int>(notifier)},
                                      {"sender_id", sender_id},
                                      {"writes", std::move(stored_writes)},
                                      {"mails", std::move(stored_mails)},
                                      {"joins", joins}});
  return made;
}

std::vector<Plan> open_plans(sql::Connection& db, std::int64_t user_id,
                             std::string_view except_action) {
  std::vector<Plan> plans;
  for (const auto& action : store::open_of_kind(db, user_id, Plan::kKind)) {
    if (action.id != except_action && !store::is_being_rejected(db, action.id))
      plans.push_back(Plan::read(store::payload_of(db, action)));
  }
  return plans;
}

const ical::Occurrence* occurrence_in(const ical::Reading& reading, std::string_view uid,
                                      ical::Key key) {
  const ical::Occurrence* found = nullptr;
  for (const auto& one : reading.occurrences) {
    if (reading.events[one.event].uid == uid && (found == nullptr || one.key == key)) found = &one;
  }
  return found;
}

ical::Window window_around(const std::string& zone, ical::Key key) {
  constexpr std::int64_t kEverySecond = 2 * ical::kDay + 1;
  return {zone, key - ical::kDay, key + ical::kDay, kEverySecond};
}

}  // namespace postern::calendar
