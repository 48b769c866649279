// Logins by access token, at real Dovecot and at the lab's SMTP server.
#include "connectors/mail_server.hpp"
#include "connectors/submit.hpp"
#include "tests/support/cloud.hpp"
#include "tests/unit/connectors/protocols/peers.hpp"

namespace postern::test {
namespace {

using namespace connectors;

class XOAuth2 : public testing::Test {
 protected:
  std::string token(int life = 3600) const {
    return Cloud::shared().token(user, "https://outlook.office.com/SMTP.Send", life);
  }
  // Its sign-in gives the first of `tokens`, and drops that if it is refused.
  Login with_tokens(Login login) {
    login.password.clear();
    login.bearer = [this](std::string_view refused) {
      if (!refused.empty()) refusals.emplace_back(refused);
      if (!tokens.empty() && refused == tokens.front()) tokens.erase(tokens.begin());
      if (tokens.empty()) throw Error(Code::unauthorized, "Sign in again. It was revoked.");
      return tokens.front();
    };
    return login;
  }
  Login at(const std::string& endpoint) { return with_tokens(lab.login(endpoint, user)); }
  Submitted send(const std::string& endpoint = "smtp_starttls") {
    const auto address = Address::parse(user).value();
    return submit_smtp(at(endpoint), {address, {address}}, mail("x"), {});
  }

  Lab& lab = Lab::shared();
  std::string user = lab.new_user();
  Strings tokens;
  Strings refusals;
};

TEST_F(XOAuth2, LogsInWithAToken) {
  tokens = {token()};
  lab.deliver(user, "INBOX", {mail("one")});
  for (const auto* endpoint : {"imap", "imap_starttls"}) {
    EXPECT_EQ(open_imap(at(endpoint))->list("INBOX", {}, {}).entries.size(), 1);
  }
  for (const auto* endpoint : {"smtp", "smtp_starttls"}) {
    EXPECT_EQ(send(endpoint).delivery, Delivery::sent);
  }
  EXPECT_EQ(lab.sent(user).size(), 2);
  EXPECT_EQ(refusals, Strings{});
}

TEST_F(XOAuth2, ReplacesARefusedTokenOnce) {
  const auto expired = token(-60);
  tokens = {expired, token()};
  EXPECT_FALSE(open_imap(at("imap"))->folders().empty());
  tokens = {expired, token()};
  EXPECT_EQ(send().delivery, Delivery::sent);
  EXPECT_EQ(refusals, (Strings{expired, expired}));

  const auto strangers = Cloud::shared().token(lab.new_user(), "https://mail.google.com/");
  tokens = {expired, strangers, token()};
  EXPECT_TRUE(fails([&] { open_imap(at("imap"))->folders(); }, Code::unauthorized, "Sign in"));
  tokens = {expired, Cloud::shared().token(user, "another"), token()};
  EXPECT_TRUE(fails([&] { check_smtp(at("smtp")); }, Code::unauthorized, "lack the scope"));
}

TEST_F(XOAuth2, ADeadSignInMakesASendWait) {
  for (const auto& given : {Strings{}, Strings{token(-60)}}) {
    tokens = given;
    const auto result = send();
    EXPECT_EQ(result.delivery, Delivery::retry);
    EXPECT_EQ(result.detail, "Nothing was sent. Sign in again. It was revoked.");
  }
  EXPECT_TRUE(fails([&] { open_imap(at("imap"))->folders(); }, Code::unauthorized, "revoked"));
  EXPECT_TRUE(lab.sent(user).empty());
}

TEST_F(XOAuth2, ExplainsWhatATenantRefuses) {
  tokens = {token()};
  for (const auto& [fault, remedy] :
       {std::pair{"smtp-disabled", "--via graph"}, std::pair{"crowded", "at once"}}) {
    lab.run("fault", user, {fault});
    const auto result = send();
    EXPECT_EQ(result.delivery, Delivery::retry);
    EXPECT_TRUE(holds(result.detail, remedy));
  }
  EXPECT_EQ(refusals, Strings{});
  EXPECT_TRUE(holds(send("smtp_basic").detail, "the token was not sent"));
}

TEST_F(XOAuth2, ReconnectsWithEachNewToken) {
  Relay relay;
  tokens = {token()};
  const auto mailbox = open_imap(with_tokens(relay.login(user)));
  mailbox->folders();
  relay.take_log();
  mailbox->folders();
  EXPECT_FALSE(holds(relay.take_log(), "AUTHENTICATE"));
  tokens = {token()};
  mailbox->folders();
  EXPECT_TRUE(holds(relay.take_log(), xoauth2_credentials(relay.login(user), tokens.front())));
}

TEST_F(XOAuth2, NeverRepeatsAToken) {
  tokens = {token(), token()};
  const Server server([last = tokens.back()](Peer& peer) {
    peer.start_tls();
    peer.send("* OK [CAPABILITY IMAP4rev1 AUTH=XOAUTH2] hi\r\n");
    for (;;) {
      const auto tag = peer.read_until(" ");
      peer.read_line();
      peer.send("+\r\n");
      const auto said = peer.read_line();
      peer.send(cat(tag, " NO ", said.substr(0, 150), " or ", last.substr(30), " is bad\r\n"));
    }
  });
  EXPECT_TRUE(fails([&] { open_imap(with_tokens(server.login()))->folders(); }, Code::unauthorized,
                    "\"[token] or [token] is bad\""));
}

}  // namespace
}  // namespace postern::test
