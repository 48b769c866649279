#include <gtest/gtest.h>
#include "gateway/base/zones.hpp"
#include "tests/unit/support/rig.hpp"

namespace postern::test {
namespace {

using std::chrono::hours;
using std::chrono::minutes;

json::object asking_to_send() {
  return stored_object(R"({"grant":{"mail":{"send":{"mode":"draft","recipients":["*"]}}}})");
}

TEST(Permission, LastsAnHourOrTheTokensLife) {
  for (const std::string span : {"hour", "token"}) {
    Rig rig;
    const auto token = rig.token("agent", "may_ask = true");
    const auto may_draft = [&] {
      return has(rig.gateway().tokens.identify(token)->authority, policy::Ability::draft);
    };
    const auto id =
        text_at(rig.call(token, "permission_request", asking_to_send()).body, "action_id");
    EXPECT_FALSE(may_draft());
    auto& outbox = rig.gateway().outbox;
    const auto card = rig.gateway().actions.card_of(outbox.find(rig.actor(), id));
    const auto& choice = card.choices.at(span == "token" ? 1 : 0);
    const auto end = rig.now() + (span == "token" ? Seconds(std::chrono::days(90)) : minutes(60));
    EXPECT_EQ(choice.label, cat(span == "token" ? "Allow until " : "Allow for 1 hour, until ",
                                moment_words(rig.user().time_zone, end)));
    outbox.approve(rig.proof(card.digest), id, choice.value);
    rig.gateway().dispatcher.run_due();
    rig.pass(minutes(59));
    EXPECT_TRUE(may_draft());
    rig.pass(minutes(1));
    EXPECT_EQ(may_draft(), span == "token");
  }
}

TEST(Permission, CannotBeAskedForADayAfterARefusal) {
  Rig rig;
  const auto token = rig.token("agent", "may_ask = true");
  const auto ask = [&] { return rig.call(token, "permission_request", asking_to_send()); };
  rig.command("actions.reject", {{"id", text_at(ask().body, "action_id")}});
  rig.pass(hours(23));
  rig.restart();
  EXPECT_EQ(ask().status, 429);
  rig.pass(hours(1));
  EXPECT_EQ(ask().status, 200);
}

}  // namespace

}  // namespace postern::test
