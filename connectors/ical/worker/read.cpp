// The events are a stranger's. One that cannot be read is named, and hides no other.
#include <libical/ical.h>

#include <iterator>

#include "connectors/ical/worker/series.hpp"
#include "connectors/ical/worker/tasks.hpp"

namespace postern::ical {
namespace {

constexpr std::size_t kMostProblems = 100;

Guest guest_of(const Line& line) {
  const auto answer = lower(line.parameter("partstat"));
  const auto agent = line.parameter("schedule-agent");
  const bool known = contains(Strings{"accepted", "declined", "tentative", "delegated"}, answer);
  return {{one_line(line.parameter("cn")), line.address()},
          known ? answer : "needs-action",
          !agent.empty() && !iequals(agent, "server"),
          iequals(line.parameter("cutype"), "resource")        ? "resource"
          : iequals(line.parameter("role"), "opt-participant") ? "optional"
                                                               : "required"};
}

Form form_of(const Node& node, const Series& series, Zones& zones) {
  const auto bounded = [](Moment moment) { return std::clamp(moment, kEarliest, kLatest); };
  const auto span = series.span_of(node);
  const auto& start = span.start;
  Form form{.zone = one_line(start.tzid),
            .start = bounded(start.local),
            .end = bounded(start.zone->local(span.end())),
            .skips = node.find("exdate") != nullptr,
            .online = node.find("x-postern-online-meeting") != nullptr,
            .privacy = lower(one_line(node.value("class"))),
            .shown_as = one_line(node.value("x-postern-show-as"))};
  if (const auto* id = node.find("recurrence-id")) {
    form.replaces = bounded(series.original(node).key());
    form.onwards = iequals(id->parameter("range"), "thisandfuture");
  }
  if (&node != series.master()) return form;
  if (const auto until = Rule::part(node.value("rrule"), "UNTIL"); !until.empty()) {
    form.until = bounded(last_allowed(zones.stamp(until, ""), start).local);
  }
  return form;
}

std::string link_of(const Node& node) {
  for (const auto& line : node.lines) {
    if (contains(kMeetingLinks, line.name) && istarts_with(trim(line.value), "https://"))
      return one_line(trim(line.value));
  }
  return {};
}

std::optional<std::int64_t> reminder_of(const Node& alarm) {
  const auto* trigger = alarm.find("trigger");
  if (!is_reminder(alarm) || trigger == nullptr || iequals(trigger->parameter("related"), "end"))
    return std::nullopt;
  const auto lead = icaldurationtype_from_string(upper(trim(trigger->value)).c_str());
  if (icaldurationtype_is_bad_duration(lead) != 0) return std::nullopt;
  const std::int64_t minutes =
      ((lead.weeks * 7L + lead.days) * 24 + lead.hours) * 60 + lead.minutes + lead.seconds / 60;
  const bool fits = minutes <= kLongestReminder && (lead.is_neg != 0 || minutes == 0);
  return fits ? std::optional(minutes) : std::nullopt;
}

void read_alarms(const Node& node, Event& event) {
  for (const auto& alarm : node.children) {
    if (!event.reminder) event.reminder = reminder_of(alarm);
    for (const auto& line : alarm.lines) {
      if (line.name == "attendee") event.alarm_addresses.push_back(line.address());
      if (line.name == "action" && iequals(trim(line.value), "email")) event.mails_alarm = true;
    }
    read_alarms(alarm, event);
  }
}

Event event_of(const Node& node, const Series& series) {
  const auto* master = series.master();
  Event event{.uid = uid_of(node),
              .title = one_line(node.text("summary")),
              .location = one_line(node.text("location")),
              .description = visible(node.text("description")),
              .link = link_of(node),
              .comment = visible(node.text(kOwnComment)),
              .rule = series.has_rule() ? one_line(upper(master->value("rrule"))) : "",
              .recurring = series.is_recurring(),
              .all_day = series.span_of(node).start.kind == Stamp::date,
              .cancelled = is_cancelled(node) || (master != nullptr && is_cancelled(*master)),
              .transparent = iequals(node.value("transp"), "transparent"),
              .sequence = sequence_of(node)};
  for (const auto& line : node.lines) {
    if (line.name == "attendee") event.guests.push_back(guest_of(line));
    if (line.name != "organizer") continue;
    // A server might take another for the organizer than Postern does.
    if (event.organizer && !iequals(event.organizer->person.address, line.address())) {
      throw invalid("It names two organizers.");
    }
    event.organizer = guest_of(line);
  }
  read_alarms(node, event);
  return event;
}

// It adds all of the series or nothing.
void add_series(Reading& reading, const std::vector<const Node*>& nodes, Zones& zones,
                const Window& window) {
  const Series series(nodes, zones);
  const auto instances = series.instances(window.from, window.to, window.most, reading.cut);
  std::vector<Event> events;
  std::map<const Node*, std::size_t> places;
  // Those that a newer version replaces come too: their guests would be told of a change.
  for (const auto* node : nodes) {
    places[node] = reading.events.size() + events.size();
    events.push_back(event_of(*node, series));
    events.back().form = form_of(*node, series, zones);
  }
  std::move(events.begin(), events.end(), std::back_inserter(reading.events));
  for (const auto& [event, key, span] : instances) {
    reading.occurrences.push_back({places[event], key, span.start.moment(), span.end()});
  }
  reading.has_rule = reading.has_rule || series.has_rule();
}

}  // namespace

Reading read_events(std::string_view bytes, const Window& window) {
  const auto calendar = Node::parse(bytes);
  Zones zones(calendar, window.zone);
  Reading reading{.method = one_line(upper(calendar.value("method")))};
  for (const auto& nodes : events_by_uid(calendar)) {
    try {
      add_series(reading, nodes, zones, window);
    } catch (const Error& error) {
      if (reading.problems.size() == kMostProblems) continue;
      const auto title = one_line(nodes.front()->text("summary"));
      reading.problems.push_back(
          one_line(title.empty() ? error.message() : cat(title, ": ", error.what())));
    }
  }
  std::ranges::stable_sort(reading.occurrences, [](const Occurrence& a, const Occurrence& b) {
    return a.start < b.start;
  });
  return reading;
}

}  // namespace postern::ical
