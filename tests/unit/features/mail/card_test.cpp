// What lists and cards call a mail.
#include <gtest/gtest.h>

#include "tests/unit/support/rig.hpp"

namespace postern::test {
namespace {

TEST(MailCard, DoesNotCallAMailSentThatWasOnlyFiled) {
  Rig rig;
  rig.add_maildir_account("work", rig.path() + "/work");
  rig.sync();
  const auto token = rig.token("agent", "[mail.send]\nmode = 'approve'\nrecipients = ['*']");
  const json::object mail{{"to", to_array({"bo@example.org"})}, {"subject", "Hi"}, {"text", "Hi"}};
  const auto id = text_at(rig.call(token, "mail_send", mail).body, "action_id");
  auto& gateway = rig.gateway();
  gateway.outbox.approve(rig.proof(gateway.outbox.find(rig.actor(), id).digest), id, "");
  gateway.dispatcher.run_due();
  const auto item = gateway.actions.item_of(gateway.outbox.find(rig.actor(), id));
  EXPECT_EQ(item.state, "done");
  EXPECT_EQ(item.labels.done, "Filed, not sent");
}

}  // namespace
}  // namespace postern::test
