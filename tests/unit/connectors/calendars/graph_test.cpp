// Outlook's calendars through Microsoft Graph.
#include <gmock/gmock.h>

#include "connectors/graph/client.hpp"
#include "tests/support/cloud.hpp"
#include "tests/unit/connectors/calendars/places.hpp"

namespace postern::test {
namespace {

using connectors::Written;
using ical::Scope;
using ical::Verb;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

ical::Moment at(std::string_view text) { return to_unix(parse_time(text).value()); }

json::object when(ical::Moment local, std::string_view zone = "UTC") {
  return {{"dateTime", rfc3339(from_unix(local)).substr(0, 19)}, {"timeZone", zone}};
}

class Graph : public testing::Test {
 protected:
  // `more` is JSON, and a series runs from its start on.
  void add(std::string_view title, ical::Moment start, std::string_view more = "{}",
           std::string_view zone = "UTC") const {
    auto event = stored_object(more);
    event["subject"] = title;
    event["start"] = when(start, zone);
    event["end"] = when(start + kHour, zone);
    if (auto* recurrence = event.if_contains("recurrence")) {
      recurrence->as_object()["range"].as_object()["startDate"] =
          rfc3339(from_unix(start)).substr(0, 10);
    }
    json::array events;
    events.emplace_back(std::move(event));
    place.steer({{"add", events}});
  }
  void add_series(std::string_view more = "", std::string_view zone = "UTC") const {
    add("Run", soon(0),
        cat('{', more, R"("recurrence": {"pattern": {"type": "daily", "interval": 2},
                           "range": {"type": "numbered", "numberOfOccurrences": 4}}})"),
        zone);
  }
  void change(int day, const json::value& fields) const {
    const auto date = rfc3339(from_unix(soon(day))).substr(0, 10);
    place.steer({{"subject", "Run"}, {"day", date}, {"change", fields}});
  }
  json::object steer(std::string_view body = "{}") const {
    return stored_object(Cloud::shared().steer("graph/" + place.address, stored_object(body)));
  }
  void fail(std::string_view kind, std::string_view match, std::string_view more = "") const {
    steer(cat(R"({"faults": [{"kind": ")", kind, R"(", "match": ")", match, '"', more, "}]}"));
  }
  json::object stored() const { return array_at(place.steer(), "events").at(0).as_object(); }
  std::string refusal(const ical::Edit& edit) {
    return error_of([&] { app.propose(edit); });
  }

  static std::vector<ical::Moment> starts_in(std::string_view bytes) {
    const auto reading = ical::Parser(Seconds(30)).read(bytes, {"UTC", 0, at("2038-01-01"), 999});
    std::vector<ical::Moment> starts;
    starts.reserve(reading.occurrences.size());
    for (const auto& one : reading.occurrences) starts.push_back(one.start);
    return starts;
  }
  // As the double works them out.
  std::vector<ical::Moment> starts_at_graph(const std::string& id) const {
    std::vector<ical::Moment> starts;
    connectors::graph::Client(place.graph)
        .each(cat(app.calendar.url, "/events/", percent_encoded(id), "/instances?$top=999",
                  "&startDateTime=2020-01-01T00:00:00Z&endDateTime=2038-01-01T00:00:00Z"),
              "list", [&](const json::object& one) {
                starts.push_back(at(text_at(object_at(one, "start"), "dateTime").substr(0, 19)));
              });
    return starts;
  }

  Place place{Host::graph};
  App app{place};
};

TEST_F(Graph, ARuleGivesTheSameDatesAsApprovedAtGraphAndInTheMirror) {
  const std::vector<std::pair<const char*, const char*>> cases{
      {"2030-03-28", "FREQ=DAILY;INTERVAL=3;COUNT=5"},
      {"2030-03-28", "FREQ=DAILY;BYDAY=MO,TH;UNTIL=20300408T080000Z"},
      {"2030-03-28", "FREQ=DAILY;UNTIL=20300402T075959Z"},
      {"2030-03-26", "FREQ=WEEKLY;INTERVAL=2;BYDAY=TU,SU;COUNT=6"},
      {"2030-03-26", "FREQ=WEEKLY;INTERVAL=2;BYDAY=TU,SU;WKST=SU;COUNT=6"},
      {"2030-01-15", "FREQ=MONTHLY;INTERVAL=5"},
      {"2030-01-31", "FREQ=MONTHLY;BYMONTHDAY=-1;COUNT=5"},
      {"2030-01-30", "FREQ=MONTHLY;BYMONTHDAY=28,29,30;BYSETPOS=-1;COUNT=5"},
      {"2030-01-08", "FREQ=MONTHLY;BYDAY=+2TU;COUNT=5"},
      {"2030-01-31", "FREQ=MONTHLY;BYDAY=MO,TU,WE,TH,FR;BYSETPOS=-1;COUNT=5"},
      {"2030-01-31", "FREQ=YEARLY"},
      {"2030-02-28", "FREQ=YEARLY;BYMONTH=2;BYMONTHDAY=-1"},
      {"2030-11-28", "FREQ=YEARLY;BYMONTH=11;BYDAY=4TH;INTERVAL=2"}};
  for (const auto& [day, rule] : cases) {
    auto edit = app.creation("Series", at(cat(day, "T10:00:00+01:00")));
    edit.zone = "Europe/Berlin";
    edit.rule = rule;
    app.apply(edit);
    app.sync_whole();  // The dates may lie beyond a delta's span.
    const auto approved = starts_in(ical::Parser(Seconds(30)).edit("", edit).bytes);
    EXPECT_GT(approved.size(), 2) << rule;
    const auto found = std::find_if(app.objects.begin(), app.objects.end(), [&](const auto& one) {
      return one.second.bytes.find(edit.new_uid + '\r') != std::string::npos;
    });
    ASSERT_NE(found, app.objects.end()) << rule;
    EXPECT_EQ(starts_at_graph(found->first), approved) << rule;
    EXPECT_EQ(starts_in(found->second.bytes), approved) << rule;
  }
}

TEST_F(Graph, ARuleWithoutAPatternIsRefused) {
  for (const auto* rule :
       {"FREQ=HOURLY", "FREQ=MONTHLY", "FREQ=MONTHLY;BYMONTHDAY=1,31", "FREQ=DAILY;BYMONTH=1",
        "FREQ=WEEKLY;BYHOUR=10,12", "FREQ=MONTHLY;BYDAY=TH", "FREQ=MONTHLY;BYDAY=5TH",
        "FREQ=MONTHLY;BYDAY=1MO,-1TH", "FREQ=MONTHLY;BYDAY=MO,TH;BYSETPOS=-1",
        "FREQ=YEARLY;BYMONTHDAY=31", "FREQ=YEARLY;BYMONTH=1,3", "FREQ=YEARLY;BYYEARDAY=31",
        "FREQ=DAILY;INTERVAL=2;BYDAY=TH", "FREQ=DAILY;COUNT=1000", "FREQ=WEEKLY;INTERVAL=100"}) {
    auto edit = app.creation("Series", at("2030-01-31T10:00:00Z"));
    edit.rule = rule;
    EXPECT_THAT(refusal(edit), HasSubstr("Outlook has no such pattern")) << rule;
  }
}

TEST_F(Graph, ASeriesInAWindowsZoneKeepsItsHourAndItsExceptions) {
  add("Run", at("2030-01-29T18:00:00"),
      R"({"recurrence": {"pattern": {"type": "absoluteMonthly", "interval": 1, "dayOfMonth": 29},
                         "range": {"type": "endDate", "endDate": "2030-05-29"}}})",
      "Pacific Standard Time");
  place.steer({{"subject", "Run"}, {"day", "2030-03-29"}, {"change", nullptr}});
  const json::object later{{"start", when(at("2030-05-02T09:00:00"))},
                           {"end", when(at("2030-05-02T10:00:00"))}};
  place.steer({{"subject", "Run"}, {"day", "2030-04-29"}, {"change", later}});
  app.sync();
  EXPECT_THAT(starts_in(app.objects.begin()->second.bytes),
              ElementsAre(at("2030-01-30T02:00:00Z"), at("2030-03-01T02:00:00Z"),
                          at("2030-05-02T09:00:00Z"), at("2030-05-30T01:00:00Z")));
}

TEST_F(Graph, ASeriesInAZoneWithoutANameIsShownByItsOccurrences) {
  add_series("", "tzone://Microsoft/Custom");
  EXPECT_EQ(app.agenda().size(), 4);
  const auto starts = starts_in(app.objects.begin()->second.bytes);
  EXPECT_EQ(starts, starts_at_graph(app.objects.begin()->first));
  EXPECT_THAT(refusal(app.change(Verb::cancel, "Run", starts.at(1))), HasSubstr("as a whole"));
  app.apply(app.change(Verb::cancel, "Run", starts.at(1), Scope::one));
  EXPECT_EQ(app.agenda().size(), 3);
}

TEST_F(Graph, AStrangersTextsAddNoLineAndNoGuest) {
  add("Hi\r\nATTENDEE:mailto:a@example.net", soon(0), R"({
    "isOrganizer": false, "showAs": "free", "responseStatus": {"response": "tentativelyAccepted"},
    "iCalUId": "040000007643616C2D55696401000000610A6200",
    "organizer": {"emailAddress": {"name": "B\":mailto:b@example.net\nX:", "address": "bo@example.org"}},
    "body": {"contentType": "html", "content": "<p>a\rEND:VEVENT\\</p>"}})");
  ASSERT_THAT(app.agenda(), ElementsAre("Hi ATTENDEE:mailto:a@example.net 0 10"));
  const auto event = app.read(app.objects.begin()->second.bytes).events.at(0);
  EXPECT_EQ(event.uid, "ab");
  EXPECT_EQ(event.organizer.value().person.address, "bo@example.org");
  EXPECT_EQ(event.description, "aEND:VEVENT\\");
  EXPECT_EQ(event.guests.at(0).answer, "tentative");
  EXPECT_TRUE(event.transparent);
}

TEST_F(Graph, AChangeLeavesAllElseAsItIs) {
  add_series(R"("isOnlineMeeting": true, "sensitivity": "private",
    "body": {"contentType": "html", "content": "<a href=x>Join</a>"},
    "attendees": [{"type": "optional", "emailAddress": {"address": "ada@example.org"}},
                  {"type": "resource", "emailAddress": {"address": "room@example.org"}}],)");
  auto expected = stored();
  app.sync();
  auto edit = app.change(Verb::update, "Run", soon(0));
  edit.add = {{"", "bo@example.org"}};
  app.apply(edit);
  expected["attendees"].as_array().emplace_back(
      stored_object(R"({"type": "required", "emailAddress": {"address": "bo@example.org"}})"));
  expected["@odata.etag"] = stored().at("@odata.etag");
  EXPECT_EQ(canonical_text(stored()), canonical_text(expected));
  EXPECT_THAT(refusal(edit), HasSubstr("change nothing"));
  edit.description = "Agenda";
  EXPECT_THAT(refusal(edit), HasSubstr("online meeting"));
  edit = app.change(Verb::update, "Run", soon(4), Scope::following);
  edit.title = "Walk";
  EXPECT_THAT(refusal(edit), HasSubstr("lose its online meeting"));
}

TEST_F(Graph, TheRestOfAPrivateSeriesStaysPrivate) {
  add_series(R"("sensitivity": "private", "showAs": "oof",)");
  app.sync();
  auto edit = app.change(Verb::update, "Run", soon(4), Scope::following);
  edit.title = "Walk";
  app.apply(edit);
  const auto rest = array_at(place.steer(), "events").at(1).as_object();
  EXPECT_EQ(text_at(rest, "sensitivity"), "private");
  EXPECT_EQ(text_at(rest, "showAs"), "oof");
}

TEST_F(Graph, WhatOutlookWouldDoOtherwiseIsRefused) {
  add_series();
  change(4, json::object{{"subject", "Race"}});
  app.sync();
  const auto edit = [&](int day, Scope scope, std::optional<ical::Moment> start) {
    auto made = app.change(Verb::update, "Run", soon(day), scope);
    if (start) made.start = ical::When{*start};
    if (!start) made.title = "Walk";
    return made;
  };
  EXPECT_THAT(refusal(edit(0, Scope::all, std::nullopt)), HasSubstr("changed by itself"));
  EXPECT_THAT(refusal(edit(0, Scope::all, soon(0, 11))), HasSubstr("may undo"));
  EXPECT_THAT(refusal(edit(6, Scope::following, std::nullopt)), HasSubstr("may undo"));
  EXPECT_THAT(refusal(edit(2, Scope::following, std::nullopt)), HasSubstr("lose its changed"));
  EXPECT_THAT(refusal(edit(0, Scope::one, soon(3))), HasSubstr("past another"));
  const auto written = app.write(app.propose(edit(0, Scope::one, soon(2, 8))).at(0));
  EXPECT_EQ(written.status, Written::refused);
  EXPECT_THAT(written.detail, HasSubstr("the day of another"));
}

TEST_F(Graph, AnswersForASeriesOrOneOccurrence) {
  add_series(
      R"("isOrganizer": false, "organizer": {"emailAddress": {"address": "bo@example.org"}},)");
  app.sync();
  for (const auto& [answer, day, scope] :
       {std::tuple("accepted", 0, Scope::all), std::tuple("tentative", 2, Scope::one),
        std::tuple("declined", 4, Scope::one)}) {
    auto edit = app.change(Verb::respond, "Run", soon(day), scope);
    edit.answer = answer;
    app.apply(edit);
  }
  EXPECT_THAT(place.mailed(),
              ElementsAre("REPLY bo@example.org ACCEPTED", "REPLY bo@example.org TENTATIVE",
                          "REPLY bo@example.org DECLINED"));
  const auto reading = app.read(app.objects.begin()->second.bytes);
  Strings answers;
  answers.reserve(reading.occurrences.size());
  for (const auto& one : reading.occurrences) {
    answers.push_back(reading.events[one.event].guests.at(0).answer);
  }
  EXPECT_THAT(answers, ElementsAre("accepted", "tentative", "accepted"));
}

TEST_F(Graph, TheDefaultCalendarComesFirstAndAnothersIsReadOnly) {
  place.steer(stored_object(R"({"calendar": {"name": "Boss", "owner": "bo@example.org"}})"));
  const auto all = app.source().list().all;
  ASSERT_EQ(all.size(), 2);
  EXPECT_TRUE(all[0].name == "Calendar" && all[0].writable);
  EXPECT_FALSE(all[1].writable);
}

TEST_F(Graph, SyncsByPagesThenByDeltaAndAfterAnExpiredLink) {
  steer(R"({"page_size": 7})");
  add_series();
  for (int day = 10; day < 35; ++day) add("e", soon(day));
  fail("empty-page", "/events[?]");
  EXPECT_EQ(app.agenda().size(), 29);
  EXPECT_LT(array_at(steer(R"({"clear_log": true})"), "log").size(), 20);
  add("New", soon(1));
  EXPECT_THAT(app.agenda(), Contains("New 1 10"));
  EXPECT_THAT(strings_at(steer(), "log"), Not(Contains(HasSubstr("/events?"))));
  change(2, nullptr);
  steer(R"({"expire_deltas": true})");
  EXPECT_THAT(app.agenda(), Not(Contains("Run 2 10")));
  EXPECT_THAT(strings_at(steer(), "log"), Contains(testing::EndsWith(" 410")));
}

TEST_F(Graph, ABadAnswerFailsTheSyncAndLosesNothing) {
  add("Kept", soon(0));
  for (const auto* match : {"calendars[?]", "delta", "/events[?]", "/events/"}) {
    for (const auto* kind : {"empty", "unavailable", "refuse"}) {
      App fresh(place);
      fail(kind, match);
      // Where only the list of changes is broken, the calendar is read without it.
      const bool is_spared =
          std::string_view(match) == "delta" && std::string_view(kind) != "refuse";
      EXPECT_EQ(error_of([&] { fresh.sync(); }).empty(), is_spared) << kind << ' ' << match;
      EXPECT_THAT(fresh.agenda(), ElementsAre("Kept 0 10"));
    }
  }
}

TEST_F(Graph, AListWithoutACalendarIsNotBelieved) {
  fail("no-items", "calendars[?]");
  EXPECT_THAT(error_of([&] { app.source().list(); }), HasSubstr("listed no calendar"));
}

TEST_F(Graph, ExplainsADeadSignInAndAMissingScope) {
  place.graph.bearer = [&](std::string_view /*refused*/) {
    return Cloud::shared().token(place.address, "Calendars.ReadWrite", -1);
  };
  EXPECT_THAT(error_of([&] { App(place).sync(); }), HasSubstr("Sign in again"));
  place.graph.bearer = Cloud::shared().bearer(place.address, "Calendars.Read");
  App reader(place);
  const auto written = reader.write(reader.propose(reader.creation("Talk", soon(0))).at(0));
  EXPECT_EQ(written.status, Written::retry);
  EXPECT_THAT(written.detail, HasSubstr("allow all that is asked"));
}

TEST_F(Graph, AThrottledWriteWaitsAndALostAnswerIsUnknown) {
  auto edit = app.creation("Talk", soon(0));
  edit.add = {{"", "ada@example.org"}};
  const auto write = app.propose(edit).at(0);
  for (const auto* kind : {"hang-up", "hang-up-after", "fail-after"}) {
    fail(kind, "POST");
    EXPECT_EQ(app.write(write).status, Written::unknown) << kind;
  }
  fail("throttle", "POST");
  EXPECT_EQ(app.write(write).status, Written::done);
  EXPECT_THAT(place.mailed(), ElementsAre("REQUEST ada@example.org"));
  fail("throttle", "POST", R"(, "seconds": 600)");
  EXPECT_EQ(app.write(write).status, Written::retry);
  EXPECT_NE(error_of([&] { app.sync(); }), "");
  EXPECT_EQ(integer_at(steer(), "early"), 0);
}

TEST_F(Graph, AChangeAtTheLastMomentIsNotOverwritten) {
  add("Talk", soon(0));
  app.sync();
  const auto write = app.propose(app.change(Verb::cancel, "Talk", soon(0))).at(0);
  const auto written = app.source().write(app.calendar, write, [&] {
    place.steer(stored_object(R"({"subject": "Talk", "change": {"subject": "Moved"}})"));
  });
  EXPECT_EQ(written.status, Written::changed);
  EXPECT_THAT(app.agenda(), ElementsAre("Moved 0 10"));
  EXPECT_THAT(place.mailed(), IsEmpty());
}

}  // namespace
}  // namespace postern::test
