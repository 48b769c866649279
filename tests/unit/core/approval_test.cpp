// What can and cannot make an action approved.
#include <gtest/gtest.h>
#include "tests/unit/support/rig.hpp"

namespace postern::test {
namespace {

class Approval : public testing::Test {
 protected:
  Approval() { rig.add_maildir_account("work", rig.path() + "/mail"); }

  Action hold(const std::string& text) {
    const auto answer =
        rig.call(token(), "mail_send", {{"to", to_array({"a@example.org"})}, {"text", text}});
    return outbox().find(rig.actor(), text_at(answer.body, "action_id"));
  }
  Proposal copy_of(const Action& action) {
    return {action.kind, action.account_id, store::content_of(*rig.gateway().db.read(), action)};
  }
  const std::string& token() {
    if (secret.empty())
      secret = rig.token("agent", "[mail.send]\nmode = 'approve'\nrecipients = ['*']");
    return secret;
  }
  Outbox& outbox() { return rig.gateway().outbox; }

  Rig rig;
  std::string secret;
};

TEST_F(Approval, AProofIsGoodForOneDigestAlone) {
  const auto shown = hold("one");
  const auto other = hold("two");
  EXPECT_THROW(outbox().approve(rig.proof(shown.digest), other.id, ""), Error);
  EXPECT_THROW(outbox().order(rig.proof(shown.digest), other.token_id, copy_of(other)), Error);
  EXPECT_EQ(outbox().approve(rig.proof(shown.digest), shown.id, "").state, State::approved);
}

TEST_F(Approval, NeedsTheRightPasswordOrALiveSession) {
  auto& gateway = rig.gateway();
  EXPECT_THROW(gateway.approvals.by_password(Rig::kUser, "wrong", "digest"), Error);
  const auto session = gateway.logins.open_session(rig.user());
  EXPECT_EQ(gateway.approvals.by_session(session, "digest", "").user.name, Rig::kUser);
  gateway.logins.close_session(rig.user(), session);
  EXPECT_THROW(gateway.approvals.by_session(session, "digest", ""), Error);
}

TEST_F(Approval, AToolThatMakesUpItsOwnDecisionSendsNothing) {
  const auto held = hold("one");
  const policy::Decision made_up{policy::Verdict::allow, "mail.send"};
  const auto forged =
      outbox().propose(*rig.gateway().tokens.identify(token()), {"forged"}, made_up, copy_of(held));
  rig.gateway().dispatcher.run_due();
  const auto after = outbox().find(rig.actor(), forged.id);
  EXPECT_EQ(after.state, State::failed);
  EXPECT_NE(after.problem.find("needs approval"), std::string::npos) << after.problem;
}

TEST_F(Approval, UndoingIsNoWayToSendAMail) {
  const auto held = hold("one");
  outbox().approve(rig.proof(held.digest), held.id, "");
  rig.gateway().dispatcher.run_due();
  ASSERT_EQ(outbox().find(rig.actor(), held.id).state, State::done);
  EXPECT_THROW(outbox().undo(rig.actor(), held.id), Error);
}

}  // namespace

}  // namespace postern::test
