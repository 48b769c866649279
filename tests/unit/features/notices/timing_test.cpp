#include <gtest/gtest.h>

#include "gateway/features/notices/notices.hpp"
#include "gateway/features/notices/timing.hpp"

namespace postern::test {
namespace {

using std::chrono::hours;
using std::chrono::minutes;

TEST(Notices, QuietHoursFollowTheOwnersClock) {
  const auto night = canonical_quiet_hours("22 - 7:30").value();
  EXPECT_EQ(night, "22:00-07:30");
  EXPECT_EQ(canonical_quiet_hours("20-24").value(), "20:00-00:00");
  for (const char* bad : {"22", "7-7", "0-24", "22-25", "1-2-3", "a-b", "-7"}) {
    EXPECT_FALSE(canonical_quiet_hours(bad)) << bad;
  }
  // Berlin's clocks go forward in this night.
  const std::pair<const char*, bool> cases[] = {{"2026-03-28T20:59:59Z", false},
                                                {"2026-03-28T21:00:00Z", true},
                                                {"2026-03-29T05:29:59Z", true},
                                                {"2026-03-29T05:30:00Z", false}};
  for (const auto& [time, quiet] : cases) {
    EXPECT_EQ(is_quiet(night, "Europe/Berlin", parse_time(time).value()), quiet) << time;
    EXPECT_EQ(is_quiet("07:30-22:00", "Europe/Berlin", parse_time(time).value()), !quiet) << time;
  }
}

TEST(Notices, AreGatheredSpacedAndRetried) {
  const auto start = from_unix(1'000'000);
  const std::vector<Concern> waiting{{"h1", start}, {"h2", start + Seconds(4)}};
  const auto due = [&](const Channel& channel) {
    return notice_due(channel, waiting, {"", Seconds(15), minutes(5)}, Seconds(30));
  };
  EXPECT_EQ(due({}), start + Seconds(15));
  EXPECT_EQ(due({.told = {"h1"}}), start + Seconds(19));
  EXPECT_EQ(due({.told = {"h0", "h1", "h2"}}), std::nullopt);
  EXPECT_EQ(due({.arrived = start}), start + minutes(5));
  EXPECT_EQ(due({.tried = start, .failures = 3}), start + minutes(2));
  EXPECT_EQ(due({.tried = start, .failures = 1000}), start + hours(1));
  EXPECT_EQ(due({.gone = true}), std::nullopt);
}

}  // namespace

}  // namespace postern::test
