// Every value is read back from the bytes that the card shows, and only what differs is sent.
#include "connectors/graph/calendar/request.hpp"

#include <array>

#include "connectors/graph/calendar/render.hpp"

namespace postern::connectors::graph {
namespace {

using ical::Event;
using ical::Reading;

constexpr std::int64_t kMostOccurrences = 1000;
constexpr std::array<std::string_view, 4> kTexts{"subject", "location", "body", "attendees"};

json::array guests_of(const Event& event) {
  json::array guests;
  for (const auto& guest : event.guests) {
    const auto& [name, address] = guest.person;
    if (event.organizer && iequals(address, event.organizer->person.address)) continue;
    json::object person{{"address", address}};
    if (!name.empty()) person["name"] = name;
    guests.emplace_back(json::object{{"emailAddress", std::move(person)}, {"type", guest.role}});
  }
  return guests;
}

json::object texts_of(const Event& event) {
  return {{"subject", event.title},
          {"location", json::object{{"displayName", event.location}}},
          {"body", json::object{{"contentType", "text"}, {"content", event.description}}},
          {"attendees", guests_of(event)}};
}

void add_reminder(json::object& body, const Event& event) {
  if (!event.reminder) return;
  body["isReminderOn"] = true;
  body["reminderMinutesBeforeStart"] = *event.reminder;
}

const Event& master_of(const Reading& reading) {
  for (const auto& event : reading.events) {
    if (!event.form.replaces) return event;
  }
  throw invalid(
      "Outlook gives only single occurrences of this series, so only the owner can change or "
      "cancel it as a whole.");
}

bool has_exceptions(const Reading& reading) {
  return reading.events.size() > 1 || master_of(reading).form.skips;
}

class Translator {
 public:
  Translator(ical::Parser& parser, const ical::Edit& edit, std::string_view before,
             std::string_view after)
      : parser_(parser), edit_(edit), before_(before), after_(after) {}

  json::object request() {
    if (before_.empty()) return {{"method", "POST"}, {"body", creation()}};
    const bool one = edit_.scope == ical::Scope::one;
    json::object made{{"method", "DELETE"}};
    if (one) made["occurrence"] = rfc3339(from_unix(edit_.key));
    if (edit_.verb == ical::Verb::respond) {
      made["method"] = "POST";
      made["action"] = answer();
      auto& body = made["body"].emplace_object();
      body["sendResponse"] = true;
      if (const auto comment = answered().comment; !comment.empty()) body["comment"] = comment;
    } else if (after_.empty()) {
      master_of(read(before_));  // Without that, not all of its guests are known.
    } else if (!one || edit_.verb != ical::Verb::cancel) {
      auto body = one ? change_of_one() : change_of_all();
      if (body.empty()) throw invalid("That would change nothing.");
      made["method"] = "PATCH";
      made["body"] = std::move(body);
    }
    return made;
  }

 private:
  // In UTC, where a date is its own midnight.
  Reading read(std::string_view bytes, ical::Moment other) {
    const auto [from, to] = std::minmax(edit_.key, other);
    auto reading = parser_.read(bytes, {"UTC", from, to + 1, kMostOccurrences});
    if (!reading.problems.empty() || reading.events.empty()) {
      throw invalid("The changed event could not be read back, so it cannot be proposed.");
    }
    return reading;
  }
  Reading read(std::string_view bytes) { return read(bytes, edit_.key); }

  ical::Occurrence occurrence_in(const Reading& reading) const {
    for (const auto& at : reading.occurrences) {
      if (at.key == edit_.key) return at;
    }
    throw invalid("That occurrence no longer exists. List the events again.");
  }

  json::object times(bool all_day, ical::Moment start, ical::Moment end,
                     const std::string& zone = "") const {
    const auto& named = all_day ? edit_.zone : zone;
    const auto when = [&](ical::Moment moment) {
      return json::object{{"dateTime", rfc3339(from_unix(moment)).substr(0, 19)},
                          {"timeZone", named.empty() ? "UTC" : named}};
    };
    return {{"isAllDay", all_day}, {"start", when(start)}, {"end", when(end)}};
  }

  json::object times_of(const Event& event) const {
    return times(event.all_day, event.form.start, event.form.end, event.form.zone);
  }

  static void add(json::object& body, const json::object& more) {
    body.insert(more.begin(), more.end());
  }

  json::object creation() {
    const auto reading = read(after_);
    const auto& event = master_of(reading);
    if (has_exceptions(reading) || event.form.online) {
      throw invalid(cat("In Outlook the rest of this series would lose its ",
                        event.form.online ? "online meeting" : "changed and cancelled occurrences",
                        ". Use the scope \"this\" or \"all\", or ask the owner to split it."));
    }
    auto body = texts_of(event);
    add(body, times_of(event));
    add_reminder(body, event);
    if (!event.rule.empty()) body["recurrence"] = recurrence_of(event);
    if (!event.form.privacy.empty()) body["sensitivity"] = event.form.privacy;
    body["showAs"] = event.form.shown_as.empty() ? "busy" : event.form.shown_as;
    // Or Outlook adds a meeting and its text of its own accord.
    body["isOnlineMeeting"] = false;
    body["transactionId"] = cat(kTransactionMark, event.uid);
    return body;
  }

  Event answered() {
    const auto reading = read(after_);
    return edit_.scope == ical::Scope::one ? reading.events[occurrence_in(reading).event]
                                           : reading.events.front();
  }

  std::string answer() {
    const auto event = answered();
    for (const auto& guest : event.guests) {
      if (!iequals(guest.person.address, edit_.owner.address)) continue;
      if (guest.answer == "accepted") return "accept";
      if (guest.answer == "declined") return "decline";
      if (guest.answer == "tentative") return "tentativelyAccept";
    }
    throw invalid("The owner is not among this event's guests.");
  }

  static json::object changed_texts(const Event& before, const Event& after) {
    const auto old = texts_of(before);
    auto body = texts_of(after);
    for (const auto name : kTexts) {
      if (old.at(name) == body.at(name)) body.erase(name);
    }
    if (before.reminder != after.reminder) add_reminder(body, after);
    if (before.form.online && body.contains("body")) {
      throw invalid(
          "This is an online meeting, and a new description would end that: Outlook keeps the way "
          "to join it there. Leave `description` out.");
    }
    return body;
  }

  json::object change_of_one() {
    const auto after = read(after_);
    const auto now = occurrence_in(after);
    const auto before = read(before_, now.start);
    const auto old = occurrence_in(before);
    auto body = changed_texts(before.events[old.event], after.events[now.event]);
    auto wanted = times(after.events[now.event].all_day, now.start, now.end);
    if (wanted == times(before.events[old.event].all_day, old.start, old.end)) return body;
    for (const auto& other : before.occurrences) {
      if (other.key == old.key || other.start < std::min(old.start, now.start) ||
          other.start > std::max(old.start, now.start)) {
        continue;
      }
      throw invalid(
          "Outlook cannot move an occurrence to or past another of its series. Cancel this one, "
          "and create a single event.");
    }
    add(body, wanted);
    return body;
  }

  // Outlook passes a change on to an exception unless that has a value of its own.
  static void check_exceptions(const Reading& before, const Reading& after) {
    const auto was = texts_of(master_of(before));
    const auto will = texts_of(master_of(after));
    for (const auto& now : after.events) {
      for (const auto& old : before.events) {
        if (!now.form.replaces || old.form.replaces != now.form.replaces) continue;
        const auto own = texts_of(old);
        const auto wanted = texts_of(now);
        for (const auto name : kTexts) {
          if (wanted.at(name) == (own.at(name) == was.at(name) ? will : own).at(name)) continue;
          throw invalid(
              "An occurrence of this series was changed by itself in that respect, and Outlook "
              "would leave it as it is. Use the scope \"this\", or ask the owner to change it.");
        }
      }
    }
  }

  json::object change_of_all() {
    const auto before = read(before_);
    const auto after = read(after_);
    const auto& old = master_of(before);
    const auto& now = master_of(after);
    auto body = changed_texts(old, now);
    check_exceptions(before, after);
    const bool moves = times_of(old) != times_of(now);
    if (!moves && old.rule == now.rule) return body;
    if (has_exceptions(after)) {
      throw invalid(
          "Outlook may undo a series' changed and cancelled occurrences when its times or its end "
          "change, and this one has some. Use the scope \"this\", or ask the owner to change it.");
    }
    if (moves) add(body, times_of(now));
    if (!now.rule.empty()) {
      body["recurrence"] = recurrence_of(now);
    } else if (!old.rule.empty()) {
      body["recurrence"] = nullptr;
    }
    return body;
  }

  ical::Parser& parser_;
  const ical::Edit& edit_;
  std::string_view before_, after_;
};

}  // namespace

std::string calendar_request(ical::Parser& parser, const ical::Edit& edit, std::string_view before,
                             std::string_view after) {
  return pretty_text(Translator(parser, edit, before, after).request());
}

}  // namespace postern::connectors::graph
