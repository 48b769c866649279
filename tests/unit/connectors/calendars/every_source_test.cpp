// What holds for every calendar connector.
#include <gmock/gmock.h>

#include <array>

#include "tests/unit/connectors/calendars/places.hpp"

namespace postern::test {
namespace {

using connectors::Written;
using ical::Scope;
using ical::Verb;
using testing::ElementsAre;
using testing::IsEmpty;

class EverySource : public testing::TestWithParam<Host> {
 protected:
  static bool schedules() { return GetParam() == Host::google || GetParam() == Host::graph; }

  void add_series() {
    auto edit = app.creation("Run", soon(0));
    edit.rule = "FREQ=WEEKLY;COUNT=4";
    app.apply(edit);
  }

  static ical::Edit moved(ical::Edit edit, ical::Moment start) {
    edit.start = ical::When{start};
    return edit;
  }

  Place place{GetParam()};
  App app{place}, other{place};
};

TEST_P(EverySource, ListsItsCalendarAndSaysWhoTellsGuests) {
  EXPECT_THAT(app.agenda(), IsEmpty());
  EXPECT_TRUE(app.calendar.writable);
  EXPECT_NE(app.calendar.name, "");
  EXPECT_EQ(app.calendar.schedules, schedules());
  EXPECT_THAT(app.source().fetch(app.calendar, {"gone.ics"}), IsEmpty());
}

TEST_P(EverySource, GivesBackWhatWasWritten) {
  auto edit = app.creation("Café, \"north\"; a\\b", soon(1));
  edit.location = "Room 1: <east> & west";
  edit.description = "One\nATTENDEE:mailto:x@example.net\n日本語";
  edit.add = {{"Ada L", "ada@example.org"}};
  app.apply(edit);
  EXPECT_EQ(app.commits, 1);
  ASSERT_THAT(other.agenda(), ElementsAre(*edit.title + " 1 10 ada@example.org"));
  const auto reading = other.read(other.objects.begin()->second.bytes);
  const auto& event = reading.events.at(0);
  EXPECT_EQ(event.uid, edit.new_uid);
  EXPECT_EQ(event.location, edit.location);
  EXPECT_EQ(event.description, edit.description);
  EXPECT_EQ(event.organizer.value().person.address, place.address);
  EXPECT_EQ(reading.occurrences.at(0).end, soon(1, 11));
}

TEST_P(EverySource, KeepsAnAllDayEventOnItsDate) {
  auto edit = app.creation("Trip", 0);
  edit.zone = "Pacific/Auckland";
  edit.start = {soon(2, 0), true};
  edit.end = {soon(4, 0), true};
  app.apply(edit);
  ASSERT_THAT(app.agenda(), ElementsAre("Trip 2 all day"));
  EXPECT_EQ(app.read(app.objects.begin()->second.bytes).occurrences.at(0).end, soon(4, 0));
}

TEST_P(EverySource, FollowsAnotherAppAndFetchesOnlyWhatChanged) {
  for (int day = 0; day < 3; ++day) other.apply(other.creation(cat('e', day), soon(day)));
  EXPECT_THAT(app.agenda(), ElementsAre("e0 0 10", "e1 1 10", "e2 2 10"));
  other.apply(moved(other.change(Verb::update, "e0", soon(0)), soon(5, 8)));
  EXPECT_THAT(app.agenda(), ElementsAre("e1 1 10", "e2 2 10", "e0 5 8"));
  other.apply(other.change(Verb::cancel, "e1", soon(1)));
  other.apply(other.creation("e3", soon(3)));
  EXPECT_THAT(app.agenda(), ElementsAre("e2 2 10", "e3 3 10", "e0 5 8"));
  app.sync();
  EXPECT_EQ(app.fetched, 5);
}

TEST_P(EverySource, ChangesAndCancelsOneOccurrence) {
  add_series();
  other.sync();
  app.apply(moved(app.change(Verb::update, "Run", soon(7), Scope::one), soon(8, 12)));
  EXPECT_THAT(other.agenda(), ElementsAre("Run 0 10", "Run 8 12", "Run 14 10", "Run 21 10"));
  app.apply(app.change(Verb::cancel, "Run", soon(14), Scope::one));
  EXPECT_THAT(other.agenda(), ElementsAre("Run 0 10", "Run 8 12", "Run 21 10"));
  auto all = app.change(Verb::update, "Run", soon(0));
  all.title = "Walk";
  app.apply(all);
  EXPECT_THAT(other.agenda(), ElementsAre("Walk 0 10", "Walk 8 12", "Walk 21 10"));
  app.apply(app.change(Verb::cancel, "Walk", soon(7), Scope::one));
  EXPECT_THAT(other.agenda(), ElementsAre("Walk 0 10", "Walk 21 10"));
  app.apply(app.change(Verb::cancel, "Walk", soon(0)));
  EXPECT_THAT(other.agenda(), IsEmpty());
}

TEST_P(EverySource, MovesSplitsAndEndsASeries) {
  add_series();
  app.apply(moved(app.change(Verb::update, "Run", soon(7)), soon(8, 9)));
  EXPECT_THAT(other.agenda(), ElementsAre("Run 1 9", "Run 8 9", "Run 15 9", "Run 22 9"));
  auto rest = moved(app.change(Verb::update, "Run", soon(15, 9), Scope::following), soon(15, 7));
  rest.title = "Swim";
  app.apply(rest);
  EXPECT_THAT(other.agenda(), ElementsAre("Run 1 9", "Run 8 9", "Swim 15 7", "Swim 22 7"));
  app.apply(app.change(Verb::cancel, "Swim", soon(22, 7), Scope::following));
  EXPECT_THAT(other.agenda(), ElementsAre("Run 1 9", "Run 8 9", "Swim 15 7"));
}

TEST_P(EverySource, WritesNothingOverAnotherVersion) {
  add_series();
  auto rename = app.change(Verb::update, "Run", soon(0));
  rename.title = "Stale";
  const auto writes = {app.propose(rename).at(0),
                       app.propose(app.change(Verb::cancel, "Run", soon(0))).at(0)};
  other.sync();
  other.apply(moved(other.change(Verb::update, "Run", soon(7), Scope::one), soon(7, 12)));
  for (const auto& write : writes) EXPECT_EQ(app.write(write).status, Written::changed);
  EXPECT_THAT(app.agenda(), ElementsAre("Run 0 10", "Run 7 12", "Run 14 10", "Run 21 10"));
  other.apply(other.change(Verb::cancel, "Run", soon(0)));
  for (const auto& write : writes) EXPECT_EQ(app.write(write).status, Written::changed);
  EXPECT_THAT(app.agenda(), IsEmpty());
}

TEST_P(EverySource, TellsEachGuestOnceEvenIfACreationIsRepeated) {
  auto edit = app.creation("Talk", soon(0));
  edit.add = {{"", "ada@example.org"}};
  app.apply(edit);
  other.write(other.propose(edit).at(0));
  EXPECT_THAT(app.agenda(), ElementsAre("Talk 0 10 ada@example.org"));
  auto swap = app.change(Verb::update, "Talk", soon(0));
  swap.add = {{"", "bo@example.org"}};
  swap.remove = {"ada@example.org"};
  app.apply(swap);
  EXPECT_THAT(app.agenda(), ElementsAre("Talk 0 10 bo@example.org"));
  app.apply(app.change(Verb::cancel, "Talk", soon(0)));
  if (!schedules()) return;
  EXPECT_THAT(place.mailed(), ElementsAre("REQUEST ada@example.org", "REQUEST bo@example.org",
                                          "CANCEL ada@example.org", "CANCEL bo@example.org"));
}

TEST_P(EverySource, WritesNothingIfTheCommitObjects) {
  app.sync();
  const auto write = app.propose(app.creation("Talk", soon(0))).at(0);
  const auto object = [] { throw Error(Code::denied, "Revoked."); };
  EXPECT_EQ(error_of([&] { app.source().write(app.calendar, write, object); }), "Revoked.");
  EXPECT_THAT(app.agenda(), IsEmpty());
}

constexpr std::array kNames{"Folder", "Radicale", "Google", "Graph"};

INSTANTIATE_TEST_SUITE_P(On, EverySource,
                         testing::Values(Host::folder, Host::radicale, Host::google, Host::graph),
                         [](const auto& one) { return kNames.at(one.index); });

}  // namespace
}  // namespace postern::test
