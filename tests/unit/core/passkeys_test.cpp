// What depends on the clock or on a restart. The browser tests have the rest.
#include "gateway/core/identity/passkeys.hpp"

#include <gtest/gtest.h>

#include "tests/unit/support/rig.hpp"

namespace postern::test {
namespace {

constexpr Occasion kOccasion{"session", "purpose"};

// A new Ed25519 credential at localhost. Nothing signs that answer, so any key will do.
std::string credential(const std::string& challenge, char id) {
  const auto localhost_hash = from_base64("SZYN5YgOjGh0NBcPZHZgW4/krrmihjLHmVzzuoMdl2M=").value();
  const json::object client{{"type", "webauthn.create"},
                            {"challenge", base64(challenge)},
                            {"origin", "http://localhost"}};
  const auto data = cat(localhost_hash, '\x45', std::string(21, '\0'), '\1', id);
  return to_text(json::object{{"id", base64(cat(id))},
                              {"client", base64(to_text(client))},
                              {"data", base64(data)},
                              {"key", "MCowBQYDK2VwAyEA" + base64(std::string(32, '\1'))}});
}

TEST(Passkeys, AChallengeWorksOnceForMinutesAndNotAfterARestart) {
  Rig rig;
  const auto challenge = [&] { return rig.gateway().logins.passkeys().challenge(kOccasion); };
  char id = 'a';
  const auto outcome = [&](const std::string& given) -> std::string {
    auto& passkeys = rig.gateway().logins.passkeys();
    rig.gateway().core.site = Site::of("", {"localhost", 80}, false, {});
    try {
      passkeys.add(rig.user(), kOccasion, credential(given, ++id), "key");
      return "taken";
    } catch (const Error& error) {
      return error.what();
    }
  };
  const auto first = challenge();
  const auto second = challenge();
  rig.pass(Passkeys::kChallengeLife - Seconds(1));
  EXPECT_EQ(outcome(first), "taken");
  EXPECT_TRUE(outcome(first).starts_with("That confirmation has been used"));
  rig.pass(Seconds(1));
  EXPECT_TRUE(outcome(first).starts_with("That took too long"));
  EXPECT_TRUE(outcome(second).starts_with("That took too long"));
  EXPECT_TRUE(outcome("9" + second).starts_with("The passkey confirmed something else"));
  const auto third = challenge();
  rig.restart();
  EXPECT_TRUE(outcome(third).starts_with("The passkey confirmed something else"));
}

}  // namespace
}  // namespace postern::test
