// What depends on the clock when clients sign in, and when strangers guess passwords.
#include <gtest/gtest.h>

#include "connectors/oauth/flows.hpp"
#include "gateway/base/networks.hpp"
#include "tests/unit/support/rig.hpp"

namespace postern::test {
namespace {

class SigningIn : public testing::Test {
 protected:
  AuthorizationServer& server() { return rig_.gateway().authorization; }
  std::string add_client() {
    return text_at(server().register_client({{"redirect_uris", to_array({"https://a.example/"})}}),
                   "client_id");
  }
  std::string code_for(const std::string& client) {
    const auto request = server().read_request(
        rig_.actor(), {{"client_id", client},
                       {"response_type", "code"},
                       {"code_challenge_method", "S256"},
                       {"code_challenge", connectors::oauth::code_challenge(verifier_)}});
    const auto url = server().consent(rig_.proof(AuthorizationServer::kConsent), request.value(),
                                      "client", policy::preset("replies").value());
    return url.substr(url.find("code=") + 5);
  }
  // These two give the answer, or its error.
  json::object redeem(const std::string& code) {
    return exchange(
        {{"grant_type", "authorization_code"}, {"code", code}, {"code_verifier", verifier_}});
  }
  json::object refresh(const json::object& earlier) {
    return exchange(
        {{"grant_type", "refresh_token"}, {"refresh_token", text_at(earlier, "refresh_token")}});
  }
  json::object exchange(TypedFields form) {
    form["client_id"] = client_;
    try {
      return server().exchange(std::move(form));
    } catch (const OAuthError& refusal) {
      return {{"error", refusal.error}};
    }
  }
  int status_of(const json::object& answer) {
    return rig_.call(text_at(answer, "access_token"), "whoami").status;
  }

  Rig rig_;
  const std::string verifier_ = std::string(43, 'v');
  const std::string client_ = add_client();
};

TEST_F(SigningIn, ACodeLastsFiveMinutesAndAnAccessTokenAnHour) {
  const auto [late, timely] = std::pair(code_for(client_), code_for(client_));
  rig_.pass(Seconds(299));
  const auto answer = redeem(timely);
  rig_.pass(Seconds(1));
  EXPECT_EQ(text_at(redeem(late), "error"), "invalid_grant");
  rig_.pass(Seconds(3598));
  EXPECT_EQ(status_of(answer), 200);
  rig_.pass(Seconds(1));
  EXPECT_EQ(status_of(answer), 401);
  const auto renewed = refresh(answer);
  EXPECT_EQ(status_of(renewed), 200);
  rig_.pass(std::chrono::days(90));
  EXPECT_EQ(text_at(refresh(renewed), "error"), "invalid_grant");
}

TEST_F(SigningIn, ARefreshCanBeRepeatedForAMinuteAndIsATheftAfterThat) {
  const auto first = redeem(code_for(client_));
  const auto second = refresh(first);
  rig_.pass(Seconds(60));
  EXPECT_EQ(text_at(refresh(first), "refresh_token"), text_at(second, "refresh_token"));
  EXPECT_EQ(status_of(second), 200);
  rig_.pass(Seconds(1));
  EXPECT_EQ(text_at(refresh(first), "error"), "invalid_grant");
  EXPECT_EQ(status_of(second), 401);
}

TEST_F(SigningIn, ClientsToWhichNobodyConsentedAreBoundedAndPruned) {
  redeem(code_for(client_));
  auto& db = rig_.gateway().db;
  const auto count = [&] { return db.read()->integer("SELECT count(*) FROM oauth_clients"); };
  db.write([&](Tx& tx) {
    for (int n = 0; n < 1005; ++n) store::insert_oauth_client(tx.db, {cat("flood", n)}, rig_.now());
  });
  const auto newest = add_client();
  EXPECT_EQ(count(), 1001);
  EXPECT_TRUE(store::oauth_client(*db.read(), newest));
  rig_.pass(std::chrono::hours(25));
  add_client();
  EXPECT_EQ(count(), 2);
  EXPECT_TRUE(store::oauth_client(*db.read(), client_));
}

TEST(Guesses, FromManyAddressesAreSlowedTogetherButShutOutNoFamiliarSource) {
  Guesses guesses;
  const Time now = from_unix(1'800'000'000);
  guesses.count("ada", {"her office"}, now);
  guesses.succeeded("ada", {"her office"});
  for (int n = 0; n < 50; ++n) guesses.count("ada", {cat("address ", n)}, now);
  EXPECT_THROW(guesses.count("ada", {"one more"}, now), Error);
  EXPECT_NO_THROW(guesses.count("ada", {"her browser", true}, now));
  EXPECT_NO_THROW(guesses.count("ada", {"her office"}, now));
  guesses.succeeded("ada", {"her office"});
  EXPECT_THROW(guesses.count("ada", {"one more"}, now), Error) << "her login forgives no stranger";
  EXPECT_NO_THROW(guesses.count("bob", {"one more"}, now));
}

TEST(Networks, HoldTheirAddressesInEitherSpelling) {
  const auto network = Network::parse("172.16.0.0/12").value();
  for (const auto* inside : {"172.16.0.1", "172.31.255.255", "::ffff:172.20.0.1"})
    EXPECT_TRUE(network.has(inside)) << inside;
  for (const auto* outside : {"172.32.0.1", "::1", "", "ac10"})
    EXPECT_FALSE(network.has(outside)) << outside;
  for (const auto* wrong : {"172.16.0.0/33", "::/0", "10.0.0.0/8/8", "abcd", ""})
    EXPECT_FALSE(Network::parse(wrong)) << wrong;
  EXPECT_EQ(subscriber_of("2001:db8::1"), subscriber_of("2001:DB8::ffff:2"));
  EXPECT_NE(subscriber_of("2001:db8::1"), subscriber_of("2001:db8:0:1::1"));
  EXPECT_NE(subscriber_of("::ffff:192.0.2.1"), subscriber_of("::ffff:192.0.2.2"));
}

}  // namespace
}  // namespace postern::test
