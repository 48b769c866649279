// A clock that is set forward or back must erase nothing, and lock nobody out.
#include <gtest/gtest.h>

#include "gateway/features/upkeep/retention.hpp"
#include "tests/unit/support/rig.hpp"

namespace postern::test {
namespace {

constexpr Seconds kOneHour = std::chrono::hours(1);
constexpr Seconds kOneDay = std::chrono::days(1);
constexpr Seconds kThreeYears = 1096 * kOneDay;

struct Sender {
  explicit Sender(Settings settings = {}, int per_day = 50) : rig(std::move(settings)) {
    rig.add_maildir_account("work", rig.path() + "/mail");
    token = rig.token(
        "agent",
        cat("expires = 'never'\n[mail.send]\nmode = 'approve'\nrecipients = ['*']\nper_day = ",
            per_day));
  }
  Answer send() {
    return rig.call(token, "mail_send",
                    {{"to", to_array({"a@example.org"})}, {"text", cat("Mail ", ++mails)}});
  }
  // Leaves an action that has ended.
  void make_history() {
    const auto id = text_at(send().body, "action_id");
    ASSERT_EQ(rig.call(token, "action_withdraw", {{"action_id", id}}).status, 200);
  }
  void start_after(Seconds step) {
    rig.pass(step);
    rig.restart();
    upkeep::sweep(rig.gateway().core, Seconds(0));
  }
  void run_for(int days) {
    for (int day = 0; day < days; ++day) {
      rig.pass(kOneDay);
      upkeep::sweep(rig.gateway().core, kOneDay);
    }
  }
  std::optional<std::int64_t> actions() {
    return rig.gateway().db.read()->integer("SELECT count(*) FROM actions");
  }
  std::optional<std::int64_t> pruned() { return integer_at(rig.command("audit.verify"), "pruned"); }

  Rig rig;
  std::string token;
  int mails = 0;
};

Settings keeping(const char* span) {
  return parse_settings(cat("[retention]\nactions = '", span, "'\naudit = '", span, "'")).value();
}

TEST(Retention, KeepsEverythingUnlessASpanIsSet) {
  Sender home;
  home.make_history();
  home.rig.pass(kThreeYears);
  upkeep::sweep(home.rig.gateway().core, kThreeYears);
  EXPECT_EQ(home.actions(), 1);
  EXPECT_EQ(home.pruned(), 0);
}

TEST(Retention, RemovesWhatIsOldAndTheLogVerifiesFromItsCheckpoint) {
  Sender home(keeping("10d"));
  home.make_history();
  const auto early = text_at(home.rig.command("audit.verify"), "head");
  home.run_for(1);
  home.make_history();
  home.run_for(9);
  EXPECT_EQ(home.actions(), 2);
  home.run_for(1);
  EXPECT_EQ(home.actions(), 1);
  EXPECT_GT(home.pruned(), 0);
  home.run_for(1);
  EXPECT_THROW(home.rig.command("audit.verify", {{"head", early}}), Error);

  // An entry that is made to look old must not be swept away with the evidence.
  home.rig.gateway().db.write([](Tx& tx) { tx.db.run("UPDATE audit SET at = 5"); });
  EXPECT_THROW(home.run_for(1), Error);
  EXPECT_FALSE(flag_at(home.rig.command("audit.verify"), "ok"));
}

TEST(Retention, DeletesNothingOnAClockThatHasJustJumped) {
  for (const int days_before : {0, 2}) {
    Sender home(keeping("30d"));
    home.make_history();
    home.run_for(days_before);
    for (int start = 0; start < 10; ++start) home.start_after(start == 0 ? kThreeYears : kOneDay);
    home.run_for(6);
    home.start_after(-kThreeYears);
    home.run_for(8);
    EXPECT_EQ(home.actions(), 1);
    EXPECT_EQ(home.pruned(), 0);
  }
}

TEST(Retention, BelievesAStepThatHasLastedAWeekButNotTheNextWithIt) {
  Sender home(keeping("100d"));
  home.make_history();
  home.run_for(60);
  home.make_history();
  home.start_after(50 * kOneDay);
  home.run_for(6);
  EXPECT_EQ(home.actions(), 2);
  home.start_after(kThreeYears);
  home.run_for(2);
  EXPECT_EQ(home.actions(), 1);
}

TEST(Retention, KeepsWhatASlowClockDated) {
  Sender home(keeping("30d"));
  home.make_history();
  home.start_after(-kThreeYears);
  home.make_history();
  home.run_for(1);
  home.start_after(kThreeYears);
  home.run_for(10);
  EXPECT_EQ(home.actions(), 2);
  EXPECT_EQ(home.pruned(), 0);
  home.run_for(30);
  EXPECT_EQ(home.actions(), 0);
}

TEST(ClockSteps, LeaveTheRateLimitAsItWas) {
  for (const auto step : {kOneHour, kThreeYears}) {
    for (const bool restarts : {false, true}) {
      Rig rig({.calls_per_second = 1, .call_burst = 5});
      const auto token = rig.token("agent", "expires = 'never'");
      const auto burst = [&] {
        int calls = 0;
        while (calls < 20 && rig.call(token, "whoami").status == 200) ++calls;
        return calls;
      };
      rig.pass(step);
      EXPECT_EQ(burst(), 5);
      rig.pass(-step);
      if (restarts) rig.restart();
      EXPECT_EQ(burst(), 5);
      rig.restart();
      EXPECT_EQ(burst(), 0) << "a restart still forgives nothing";
    }
  }
}

TEST(ClockSteps, NeitherRefillAQuotaByAnHourNorSpendItForYears) {
  Sender home({}, 2);
  const auto quota = [&] {
    int mails = 0;
    while (mails < 5 && home.send().status == 200) ++mails;
    return mails;
  };
  home.rig.pass(kThreeYears);
  EXPECT_EQ(quota(), 2);
  home.rig.pass(-kThreeYears);
  EXPECT_EQ(quota(), 2);
  home.rig.pass(-kOneHour);
  EXPECT_EQ(quota(), 0);
  home.rig.pass(kOneHour + kOneDay);
  EXPECT_EQ(quota(), 2);
}

TEST(ClockSteps, DoNotLengthenTheWaitAfterWrongPasswords) {
  Rig rig;
  const auto log_in = [&](const char* password) {
    rig.gateway().logins.check_password(Rig::kUser, password, "test");
  };
  rig.pass(kThreeYears);
  for (int i = 0; i < 5; ++i) EXPECT_THROW(log_in("wrong"), Error);
  rig.pass(-kThreeYears);
  EXPECT_THROW(log_in(Rig::kPassword), Error);
  rig.pass(Seconds(10));
  EXPECT_NO_THROW(log_in(Rig::kPassword));
}

}  // namespace
}  // namespace postern::test
