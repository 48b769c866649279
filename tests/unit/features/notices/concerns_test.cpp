#include "gateway/features/notices/concerns.hpp"

#include <gtest/gtest.h>

namespace postern::test {
namespace {

// One account that is synced every minute, and a channel that is told at once.
class Syncing : public testing::Test {
 protected:
  // Gives the notices of that time.
  std::size_t pass(int minutes, std::optional<bool> failing) {
    std::size_t notices = 0;
    for (int look = 0; look < 2 * minutes; ++look) {
      history.look({{1, failing}}, now += history.interval());
      Concerns concerns;
      history.add_to(concerns);
      channel.told = concerns.still_told(channel);
      notices += concerns.notice_for(channel).accounts;
      channel.told = concerns.told_after_notice(channel);
    }
    return notices;
  }

  SyncHistory history{Seconds(60)};
  Channel channel;
  Time now = from_unix(1'000'000);
};

TEST_F(Syncing, HiccupsAreNotTold) {
  for (int round = 0; round < 5; ++round) EXPECT_EQ(pass(9, true) + pass(1, false), 0U);
}

TEST_F(Syncing, SleepDoesNotCountAsFailing) {
  EXPECT_EQ(pass(1, true), 0U);
  now += std::chrono::hours(9);
  EXPECT_EQ(pass(1, true), 0U);
}

TEST_F(Syncing, EachLastingFailureIsToldOnce) {
  EXPECT_EQ(pass(11, true), 1U);
  EXPECT_EQ(pass(600, true), 0U);
  history = SyncHistory(Seconds(60));  // A restart.
  EXPECT_EQ(pass(5, std::nullopt) + pass(60, true), 0U);
  EXPECT_EQ(pass(5, false), 0U);
  EXPECT_EQ(pass(11, true), 1U);
}

TEST(Concerns, ANoticeLeadsToItsWorstNews) {
  const Concerns concerns{{{"sync1", {}, Concern::account, "/settings"},
                           {"h1", {}, Concern::held, "/actions/one"},
                           {"h2", {}, Concern::held, "/actions/two"},
                           {"f3", {}, Concern::trouble, "/actions/three"}}};
  const std::pair<Strings, const char*> cases[] = {{{}, "/actions/three"},
                                                   {{"f3"}, "/actions/one"},
                                                   {{"f3", "h1"}, "/actions/two"},
                                                   {{"f3", "h1", "h2"}, "/settings"}};
  for (const auto& [told, page] : cases) {
    const auto notice = concerns.notice_for({.told = told});
    EXPECT_EQ(notice.link, page);
    EXPECT_EQ(notice.held, 2U);
    EXPECT_EQ(notice.troubled, told.empty() ? 1U : 0U);
  }
}

TEST(Concerns, AStuckActionStaysToldWhileItIsTriedAgain) {
  const Channel channel{.told = {"a1", "f2"}};
  const Concerns being_tried{{{"h3"}}, {"a1", "a4"}};
  EXPECT_EQ(being_tried.still_told(channel), Strings{"a1"});
  EXPECT_EQ(being_tried.told_after_notice(channel), (Strings{"h3", "a1"}));
}

}  // namespace
}  // namespace postern::test
