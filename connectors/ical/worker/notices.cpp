#include "connectors/ical/worker/notices.hpp"

#include <array>
#include <iterator>

namespace postern::ical {
namespace {

constexpr auto kShared = std::to_array<std::string_view>(
    {"uid", "dtstamp", "sequence", "dtstart", "dtend", "duration", "rrule", "rdate", "exdate",
     "exrule", "recurrence-id", "summary", "description", "location", "status", "transp",
     "organizer", "attendee"});

// The events as one guest knows them.
Events seen_by(const Events& events, std::string_view address, Zones& zones) {
  Events seen;
  std::vector<Line> left_out;
  for (const auto& event : events) {
    if (guest_line(event, address) != nullptr) {
      seen.push_back(without_extras(event));
    } else if (event.find("recurrence-id") != nullptr) {
      left_out.push_back(Series(pointers_to(events), zones).original(event).line("exdate"));
    }
  }
  for (auto& event : seen) {
    if (event.find("recurrence-id") != nullptr) continue;
    event.lines.insert(event.lines.end(), left_out.begin(), left_out.end());
  }
  return seen;
}

void keep_only_guest(Node& event, std::string_view address) {
  std::erase_if(event.lines, [&](const Line& line) {
    return line.name == "attendee" && !iequals(line.address(), address);
  });
}

// RFC 5546 section 3.2.5: for those who are uninvited, it names only them and has no STATUS.
Events cancellation(Events events, std::string_view address, bool for_all, const Edit& edit) {
  const auto is_changed = [](const Node& event) { return event.find("recurrence-id") != nullptr; };
  if (!std::ranges::all_of(events, is_changed)) std::erase_if(events, is_changed);
  for (auto& event : events) {
    revise(event, edit.now);
    if (event.find("organizer") == nullptr) event.set(Line::of_person("organizer", edit.owner));
    event.set(Line::make("status", "CANCELLED"));
    if (for_all) continue;
    event.remove("status");
    keep_only_guest(event, address);
  }
  return events;
}

}  // namespace

void revise(Node& event, Moment now) {
  const Stamp stamp{Stamp::utc, now};
  event.set(Line::make("sequence", cat(std::min<std::int64_t>(sequence_of(event) + 1, INT32_MAX))));
  event.set(stamp.line("dtstamp"));
  if (event.find("last-modified") != nullptr) event.set(stamp.line("last-modified"));
}

Node calendar_of(const Node& source, Events events, std::string_view method) {
  Node calendar{"vcalendar",
                {Line::make("version", "2.0"), Line::make("prodid", "-//Postern//Postern//EN")}};
  if (!method.empty()) calendar.set(Line::make("method", method));
  if (const auto* zone = source.find("x-wr-timezone")) calendar.set(*zone);
  std::set<std::string> named;
  for (const auto& event : events) {
    for (const auto& line : event.lines) named.insert(line.parameter("tzid"));
  }
  for (const auto& child : source.children) {
    if (child.name == "vtimezone" && named.erase(child.text("tzid")) > 0) {
      calendar.children.push_back(child);
    }
  }
  std::move(events.begin(), events.end(), std::back_inserter(calendar.children));
  return calendar;
}

Node without_extras(Node event) {
  event.children.clear();
  std::erase_if(event.lines, [](const Line& line) {
    return !contains(kShared, line.name) && !contains(kMeetingLinks, line.name);
  });
  for (auto& line : event.lines) {
    for (const auto* key : {"schedule-agent", "schedule-status", "schedule-force-send", "altrep"}) {
      line.set_parameter(key, "");
    }
  }
  return event;
}

Node as_received(Node event) {
  event = without_extras(std::move(event));
  // The server must see the very people that the card shows.
  for (auto& line : event.lines) {
    if (line.name == "organizer" || line.name == "attendee")
      line.value = "mailto:" + line.address();
  }
  return event;
}

const Line* guest_line(const Node& event, std::string_view address) {
  for (const auto& line : event.lines) {
    if (line.name == "attendee" && iequals(line.address(), address)) return &line;
  }
  return nullptr;
}

std::vector<Notice> notices_of_change(const Node& source, const Events& before, const Events& after,
                                      const Edit& edit, Zones& zones) {
  std::vector<Notice> notices;
  std::set<std::string> told{lower(edit.owner.address)};
  const auto tell = [&](const std::string& address) {
    if (!told.insert(lower(address)).second) return;
    auto events = seen_by(after, address, zones);
    auto known = seen_by(before, address, zones);
    if (calendar_of({}, events).bytes() == calendar_of({}, known).bytes()) return;
    const std::string method = events.empty() ? "CANCEL" : "REQUEST";
    if (events.empty()) events = cancellation(std::move(known), address, after.empty(), edit);
    auto bytes = calendar_of(source, std::move(events), method).bytes();
    for (auto& notice : notices) {
      if (notice.bytes == bytes) return notice.to.push_back(address);
    }
    notices.push_back({method, {address}, false, std::move(bytes)});
  };
  for (const auto* events : {&after, &before}) {
    for (const auto& event : *events) {
      for (const auto& line : event.lines) {
        if (line.name == "attendee") tell(line.address());
      }
    }
  }
  return notices;
}

Notice reply_to_organizer(const Node& source, const Events& answered, const Edit& edit) {
  Events events;
  std::string organizer;
  for (const auto& whole : answered) {
    auto& event = events.emplace_back(without_extras(whole));
    keep_only_guest(event, edit.owner.address);
    // The owner's copy may hold notes of their own.
    for (const auto* name : {"description", "location", "transp", "status"}) event.remove(name);
    for (const auto name : kMeetingLinks) event.remove(name);
    event.set(Stamp{Stamp::utc, edit.now}.line("dtstamp"));
    if (const auto* comment = whole.find(kOwnComment))
      event.set(Line::make("comment", comment->value));
    if (const auto* line = event.find("organizer")) organizer = line->address();
  }
  if (organizer.empty()) throw invalid("It names no organizer, so there is nobody to answer.");
  return {"REPLY", {organizer}, false, calendar_of(source, std::move(events), "REPLY").bytes()};
}

}  // namespace postern::ical
