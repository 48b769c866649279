// The series may be a stranger's, so what one worker has edited is read back by another.
#include "gateway/features/calendar/rebase.hpp"

#include <set>

#include "connectors/ical/parser.hpp"

namespace postern::calendar {
namespace {

auto shown_of(const ical::Reading& reading, const std::string& uid, ical::Key key) {
  const auto shown = [&](const ical::Occurrence& at) {
    const auto& event = reading.events[at.event];
    return std::tuple(at.start, at.end, event.all_day, event.title, event.location,
                      event.description, event.link, event.comment, event.reminder, event.organizer,
                      event.guests, event.alarm_addresses, event.rule, event.cancelled,
                      event.transparent);
  };
  const auto* at = occurrence_in(reading, uid, key);
  return at != nullptr && at->key == key ? std::optional(shown(*at)) : std::nullopt;
}

void add_people(std::set<std::string>& people, const ical::Reading& reading,
                const std::string& uid) {
  for (const auto& event : reading.events) {
    if (event.uid != uid) continue;
    if (event.organizer) people.insert(lower(event.organizer->person.address));
    for (const auto& guest : event.guests) people.insert(lower(guest.person.address));
    for (const auto& address : event.alarm_addresses) people.insert(lower(address));
  }
}

}  // namespace

std::optional<std::string> rebased(const Plan& plan, std::string_view current,
                                   const std::string& zone, Seconds parse_time) {
  const auto& write = plan.writes.front();
  if (plan.scope != ical::Scope::one || write.before.empty() || write.after.empty() ||
      current.empty())
    return std::nullopt;
  ical::Parser reader(parse_time);
  const auto read = [&](std::string_view bytes) {
    return reader.read(bytes, window_around(zone, plan.key));
  };
  const auto shown = [&](const ical::Reading& reading) {
    return shown_of(reading, plan.uid, plan.key);
  };
  const auto before = read(write.before);
  const auto after = read(write.after);
  const auto now = read(current);
  if (!now.problems.empty() || !shown(now) || shown(now) != shown(before)) return std::nullopt;
  std::string bytes;
  try {
    const ical::Edit edit{.verb = ical::Verb::update,
                          .zone = zone,
                          .uid = plan.uid,
                          .key = plan.key,
                          .rebased = write.after};
    bytes = ical::Parser(parse_time).edit(current, edit).bytes;
  } catch (const Error& error) {
    if (error.code() != Code::invalid) throw;
    return std::nullopt;
  }
  const auto result = read(bytes);
  std::set<std::string> named;
  for (const auto* reading : {&before, &after}) add_people(named, *reading, plan.uid);
  auto reached = named;
  for (const auto* reading : {&now, &result}) add_people(reached, *reading, plan.uid);
  const bool holds = result.problems.empty() && shown(result) == shown(after) && reached == named;
  return holds ? std::optional(std::move(bytes)) : std::nullopt;
}

}  // namespace postern::calendar
