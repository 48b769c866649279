// What strangers put in events, the edits that agents ask for, and the worker's answers.
#include <libical/ical.h>

#include "connectors/graph/calendar/request.hpp"
#include "connectors/ical/wire/wire.hpp"
#include "connectors/ical/worker/tasks.hpp"
#include "connectors/ical/worker/zones.hpp"
#include "connectors/mime/reader/text/visible.hpp"
#include "gateway/features/calendar/wording.hpp"
#include "policy/values/unicode.hpp"
#include "tests/fuzz/support/fuzz.hpp"

namespace postern::fuzz {
namespace {

using namespace ical;

constexpr Moment kNewYear = 1'767'225'600;  // Of 2026.
constexpr const char* kZone = "Europe/Berlin";

template <class Answer>
std::string encoded(const Answer& answer) {
  return wire::encode(answer).substr(sizeof(std::uint64_t));
}

// As the gateway gets it.
Reading reading_of(std::string_view bytes) {
  Reading reading;
  try {
    reading = read_events(bytes, {kZone, kNewYear, kNewYear + 365 * kDay, 40});
  } catch (const Error& error) {
    reading.problems = {error.what()};
  }
  require(wire::decode_reading(encoded(reading)).has_value(), "the gateway takes the reading");
  return reading;
}

void events(std::string_view bytes) {
  static const WallClock clock(kZone);
  const auto reading = reading_of(bytes);
  for (const auto& at : reading.occurrences) {
    require(at.start <= at.end, "nothing ends before it starts");
  }
  if (!reading.occurrences.empty()) calendar::when_words(clock, reading.occurrences.back(), false);
  for (const auto& event : reading.events) {
    if (event.rule.empty()) continue;
    calendar::rule_words(clock, event.rule);
    attempt([&] { connectors::graph::rule_of(connectors::graph::recurrence_of(event)); });
  }
}

std::string series(std::string_view rule) {
  return cat("BEGIN:VCALENDAR\r\nBEGIN:VEVENT\r\nUID:a\r\nDTSTART;TZID=America/New_York:",
             "20260302T090000\r\nDURATION:PT1H\r\nORGANIZER:mailto:owner@example.org\r\n",
             "ATTENDEE;CN=Ana:mailto:ana@example.org\r\nRRULE:", rule,
             "\r\nEND:VEVENT\r\nEND:VCALENDAR\r\n");
}

void rule(std::string_view text) { events(series(text)); }

void invitation(std::string_view text) {
  require(is_utf8(calendar_to_text(repair_utf8(mime::unfold_calendar(text)))),
          "an event gives UTF-8");
}

// The fields are the object, a digit for each choice, a title and a rule.
void edit(std::string_view text) {
  const auto bytes = take_field(text);
  const auto choices = take_field(text) + "100100";
  const auto choice = [&](std::size_t i, int count) { return (choices[i] & 0x0F) % count; };
  const auto before = reading_of(bytes);
  if (before.occurrences.empty()) return;
  const auto& at = before.occurrences[choice(2, 16) % before.occurrences.size()];
  Edit asked{.verb = static_cast<Verb>(choice(0, 4)),
             .zone = kZone,
             .now = kNewYear,
             .owner = {"", choice(5, 2) == 0 ? "owner@example.org" : "ana@example.org"},
             .uid = before.events[at.event].uid,
             .key = at.key,
             .scope = static_cast<Scope>(choice(1, 3)),
             .new_uid = "new",
             .answer = "accepted",
             .from_mail = choice(5, 4) == 3};
  // The gateway refuses this before it asks the worker.
  if (asked.verb == Verb::respond && asked.scope == Scope::following) return;
  if (const Moment hours = choice(3, 16); hours > 0) {
    asked.start = When{std::min(at.start + hours * hours * 3600, kLatest), choice(4, 2) == 1};
    asked.end = When{std::min(asked.start->moment + kDay, kLatest), asked.start->is_date};
  }
  if (const auto title = repair_utf8(take_field(text)); !title.empty()) asked.title = title;
  if (!text.empty()) asked.rule = repair_utf8(text);
  if (choice(4, 4) == 2) asked.add = {{"Bo", "bo@example.net"}};
  if (choice(4, 8) == 4) asked.remove = {"ana@example.org"};
  Edited edited;
  if (!attempt([&] { edited = apply_edit(bytes, asked); })) return;
  require(wire::decode_edited(encoded(edited)).has_value(), "the gateway takes the edit");
  for (const auto* object : {&edited.bytes, &edited.second}) {
    if (!object->empty()) reading_of(*object);
  }
}

void question(std::string_view bytes) {
  const auto asked = wire::decode_question(bytes);
  require(!asked || wire::encode(*asked) == bytes, "a question has one encoding");
}

void reading_answer(std::string_view bytes) {
  require_one_encoding(
      bytes, [](const Reading& reading) { return wire::encode(reading); }, wire::decode_reading);
}

void edit_answer(std::string_view bytes) {
  require_one_encoding(
      bytes, [](const Edited& edited) { return wire::encode(edited); }, wire::decode_edited);
}

}  // namespace

std::vector<Parser> parsers() {
  icalerror_set_errors_are_fatal(0);
  load_zones();
  const auto weekly = series("FREQ=WEEKLY;COUNT=5");
  return {
      {"events", events, "cases/calendar/*.ics e2e/support/calendar*"},
      {"rule", rule, "e2e/calendar/calendar.test.mjs",
       "FREQ=MONTHLY;INTERVAL=2;BYDAY=MO;BYSETPOS=1;WKST=SU;UNTIL=20270101T000000Z"},
      {"edit", edit, "cases/calendar/*.ics", fields({weekly, "112520", "Review", ""})},
      {"invitation", invitation, "cases/calendar/*.ics"},
      {"question", question, "", wire::encode(wire::Question{{kZone}, Edit{.title = "Review"}})},
      {"answer", reading_answer, "", encoded(reading_of(weekly))},
      {"edit-answer", edit_answer, "", encoded(Edited{.notices = {{"REQUEST", {"a"}}}})},
  };
}

}  // namespace postern::fuzz
