// CalDAV with a sign-in, and with providers' quirks.
#include <gmock/gmock.h>

#include "tests/support/cloud.hpp"
#include "tests/unit/connectors/calendars/places.hpp"

namespace postern::test {
namespace {

using connectors::Written;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

constexpr const char* kScope = "https://www.googleapis.com/auth/calendar";

class Google : public testing::Test {
 protected:
  void fail(const char* method, int status, json::object more = {}) const {
    more["method"] = method;
    more["status"] = status;
    json::array faults;
    faults.emplace_back(std::move(more));
    place.steer({{"faults", faults}});
  }
  Strings requests() const { return strings_at(place.steer(), "requests"); }
  std::string sync_error() const {
    return error_of([&] { App(place).sync(); });
  }

  Place place{Host::google};
};

TEST_F(Google, AsksOnceForANewTokenAndThenGivesUp) {
  auto token = Cloud::shared().token(place.address, kScope, -1);
  auto next = token;
  int renewals = 0;
  place.dav.bearer = [&](std::string_view refused) {
    if (refused == token) ++renewals;
    return refused == token ? token = next : token;
  };
  EXPECT_THAT(sync_error(), HasSubstr("Sign in again"));
  EXPECT_EQ(requests().size(), 2);
  next = Cloud::shared().token(place.address, kScope);
  EXPECT_EQ(sync_error(), "");
  EXPECT_EQ(renewals, 2);
}

TEST_F(Google, AWriteWaitsIfTheSignInDiesUnderIt) {
  place.dav.bearer = [good = place.dav.bearer](std::string_view refused) {
    return refused.empty() ? good("") : throw Error(Code::unauthorized, "Sign in again.");
  };
  App app(place);
  fail("PUT", 401);
  const auto written = app.write(app.propose(app.creation("Talk", soon(0))).at(0));
  EXPECT_EQ(written.status, Written::retry);
  EXPECT_EQ(written.detail, "Sign in again.");
}

TEST_F(Google, ExplainsWhatKeepsItOut) {
  place.steer({{"enabled", false}});
  EXPECT_THAT(sync_error(), HasSubstr("CalDAV API is not enabled"));
  place.dav.bearer = Cloud::shared().bearer(place.address, "https://mail.google.com/");
  EXPECT_THAT(sync_error(), HasSubstr("does not cover calendars"));
  place.dav.bearer = nullptr;
  place.dav.password = "an app password";
  EXPECT_THAT(sync_error(), HasSubstr("--client-id"));
}

TEST_F(Google, SitsOutAShortPauseAndSendsNothingDuringALongOne) {
  App app(place);
  fail("PUT", 429, {{"retry_after", 1}});
  app.apply(app.creation("Talk", soon(0)));
  fail("PUT", 429, {{"retry_after", 600}});
  const auto written = app.write(app.propose(app.creation("Later", soon(1))).at(0));
  EXPECT_EQ(written.status, Written::retry);
  EXPECT_THAT(written.detail, HasSubstr("wait 10 minutes"));
  const auto before = requests();
  EXPECT_THAT(sync_error(), HasSubstr("too many requests"));
  // It must not pass for an event that cannot be had.
  EXPECT_NE(error_of([&] { app.source().fetch(app.calendar, {app.objects.begin()->first}); }), "");
  EXPECT_EQ(requests(), before);
}

TEST_F(Google, FollowsPagesAndSurvivesAForgottenTokenAndAnEmptyAnswer) {
  App app(place), other(place);
  app.sync();
  for (int day = 0; day < 5; ++day) other.apply(other.creation("e", soon(day)));
  place.steer({{"requests", json::array()}});
  EXPECT_EQ(app.agenda().size(), 5);
  EXPECT_THAT(requests(), Not(Contains("PROPFIND localhost events/")));
  other.apply(other.change(ical::Verb::cancel, "e", soon(0)));
  place.steer({{"oldest_token", 6}});
  EXPECT_EQ(app.agenda().size(), 4);
  fail("PROPFIND", 207);
  EXPECT_THAT(error_of([&] { app.sync(); }), HasSubstr("broken XML"));
}

TEST_F(Google, NeitherAConflictNorALostAnswerIsTriedAgain) {
  App app(place);
  auto edit = app.creation("Talk", soon(0));
  edit.add = {{"", "ada@example.org"}};
  const auto write = app.propose(edit).at(0);
  fail("PUT", 409);
  EXPECT_EQ(app.write(write).status, Written::refused);
  fail("PUT", 0);
  EXPECT_EQ(app.write(write).status, Written::unknown);
  EXPECT_THAT(place.mailed(), IsEmpty());
  fail("PUT", 0, {{"stored", true}});
  EXPECT_EQ(app.write(write).status, Written::done);
  EXPECT_THAT(place.mailed(), ElementsAre("REQUEST ada@example.org"));
}

// The double answers to two names.
TEST_F(Google, TheLoginGoesToAnotherHostOnlyIfTheProviderIsKnownToUseIt) {
  place.steer({{"home_host", "127.0.0.1"}});
  for (const auto* known : {"27.0.0.1", "*.27.0.0.1", "*.127.0.0.1", "*.0.0"}) {
    place.dav.quirks.other_hosts = {known};
    EXPECT_THAT(sync_error(), HasSubstr("will not send the sign-in")) << known;
  }
  EXPECT_THAT(requests(), Not(Contains(HasSubstr("127.0.0.1"))));
  for (const auto* known : {"127.0.0.1", "*.0.0.1"}) {
    place.dav.quirks.other_hosts = {known};
    EXPECT_EQ(sync_error(), "") << known;
  }
  EXPECT_THAT(requests(), Contains("PROPFIND 127.0.0.1 events/"));
}

}  // namespace
}  // namespace postern::test
