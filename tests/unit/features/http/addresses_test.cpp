// The guard on where a name may lead, with a double for DNS. Only the loopback server that the
// test starts is ever dialled; other addresses are judged and no more.
#include <gmock/gmock.h>

#include "connectors/net/zone.hpp"
#include "gateway/features/http/services.hpp"
#include "gateway/features/registry/command.hpp"
#include "gateway/frontends/agent/runner.hpp"
#include "gateway/programs/postern/wiring/gateway.hpp"
#include "tests/support/lab.hpp"
#include "web/server/server.hpp"

namespace postern {
namespace {

using testing::HasSubstr;

constexpr const char* kPublic = "203.0.113.7";  // For documentation only (RFC 5737).

struct Counter : web::Service {
  std::variant<std::size_t, web::Response> admit(const web::Request&) override {
    return kSmallBody;
  }
  void handle(web::Request, web::Respond respond) override {
    ++requests;
    respond({200, {}, "hello"});
  }
  web::Response error(int status, std::string_view) override { return {status}; }
  std::atomic<int> requests = 0;
};

class Addresses : public testing::Test {
 protected:
  Addresses() {
    server.start();
    gateway.egress.set_resolver([this](const std::string&, net::Deadline, const net::Signal*) {
      ++lookups;
      return answer;
    });
    gateway.db.write(
        [](Tx& tx) { store::insert_user(tx.db, {.name = "ada", .time_zone = "UTC"}); });
  }

  static std::string made_home(const std::string& path) {
    Home::create(path);
    return path;
  }

  void add(const std::string& host, NewUpstream wanted = {}, bool remote = false) {
    wanted.name = "s";
    wanted.url = cat("http://", host, ':', port);
    const auto user = store::user_by_id(*gateway.db.read(), 1).value();
    gateway.services.add(remote ? Actor::remote_user(user) : Actor::home_owner(user),
                         Upstream::kService, wanted);
  }

  json::object request(std::string_view mode = "allow") {
    const auto grant = policy::parse_grant_toml(
        cat("[[http]]\nservice = 's'\nmethods = ['GET']\npaths = ['/']\nmode = '", mode, "'"));
    const auto made =
        gateway.registry.run(Actor::home_owner(), "token.create",
                             {{"name", cat("bot", ++tokens)}, {"grant", policy::to_json(*grant)}});
    return call(secret = text_at(made, "token"), "http_request",
                {{"service", "s"}, {"method", "GET"}, {"path", "/"}});
  }

  json::object call(const std::string& token, const std::string& tool, const json::object& args) {
    json::object result;
    Runner(gateway.core, gateway.tokens, gateway.rate_limits, gateway.registry,
           [](const auto& job) { job(); })
        .run({token, tool, args}, [&](Answer given) { result = std::move(given.body); });
    return result;
  }

  std::string refusal(bool may_be_local) {
    try {
      gateway.egress.locate("api.example.org", 443, may_be_local, net::Deadline::max(), nullptr);
      return "";
    } catch (const Error& error) {
      return error.what();
    }
  }

  Counter service;
  web::Server server{[](std::string_view line) { ADD_FAILURE() << line; }};
  std::uint16_t port = server.listen("127.0.0.1", 0, service);
  test::TempFolder folder;
  Home home{made_home(folder.path() + "/home")};
  Time now = system_time();
  Gateway gateway{home, {}, [this] { return now; }};

  Strings answer{"127.0.0.1"};
  int lookups = 0;
  int tokens = 0;
  std::string secret;
};

TEST_F(Addresses, EachAddressOfANameIsJudged) {
  for (const char* address :
       {"127.0.0.1", "127.9.9.9", "10.0.0.1", "172.31.255.255", "192.168.0.1", "100.64.0.1", "::1",
        "fd12::1", "::ffff:10.0.0.1", "64:ff9b::7f00:1", "2002:c0a8:1::"}) {
    answer = {kPublic, address};
    EXPECT_THAT(refusal(false), HasSubstr("private address")) << address;
    EXPECT_EQ(refusal(true), "") << address;
  }
  for (const char* address : {"169.254.0.1", "fe80::1%lo", "0.0.0.0", "::", "224.0.0.1",
                              "255.255.255.255", "ff02::1", "x"}) {
    answer = {address};
    EXPECT_THAT(refusal(true), HasSubstr("never connects")) << address;
  }
  answer = {kPublic, "172.32.0.0", "2001:db8::1", "::ffff:203.0.113.7"};
  EXPECT_EQ(refusal(false), "");
}

TEST_F(Addresses, APublicNameThatLeadsHereGetsNothing) {
  add("api.example.org");
  const auto result = request();
  EXPECT_EQ(text_at(result, "state"), "failed");
  EXPECT_THAT(text_at(result, "problem"), HasSubstr("private address"));
  EXPECT_EQ(service.requests, 0);
}

TEST_F(Addresses, TheAddressThatWasJudgedIsDialled) {
  add("nas.home.arpa");
  EXPECT_EQ(text_at(request("approve"), "state"), "held");
  EXPECT_EQ(lookups, 0) << "a lookup is an effect too";
  EXPECT_EQ(text_at(object_at(request(), "response"), "body"), "hello");
  EXPECT_EQ(lookups, 1);
}

TEST_F(Addresses, TheOwnerMayCallAPublicNameLocal) {
  add("git.example.org", {.local = true});
  EXPECT_EQ(text_at(request(), "state"), "done");
}

TEST_F(Addresses, TheGatewaysOwnListenerIsRefusedThoughLocal) {
  add("nas.home.arpa");
  gateway.egress.set_own_listeners({cat("http://localhost:", port)});
  EXPECT_THAT(text_at(request(), "problem"), HasSubstr("this gateway itself"));
  EXPECT_EQ(service.requests, 0);
  for (const char* address : {"::1", "::ffff:127.0.0.1", "127.0.0.2", "0.0.0.0"}) {
    EXPECT_TRUE(net::is_this_machine(address)) << address;
  }
  EXPECT_FALSE(net::is_this_machine(kPublic));
}

TEST_F(Addresses, ARemoteUserReachesNothingLocalThenOrLater) {
  constexpr bool kRemote = true;
  EXPECT_THROW(add("api.example.org", {}, kRemote), Error);
  answer = {kPublic};
  for (const char* host : {"127.0.0.1", "localhost", "[::1]", "2130706433", "nas.lan"}) {
    EXPECT_THROW(add(host, {}, kRemote), Error) << host;
  }
  EXPECT_THROW(add("api.example.org", {.local = true}, kRemote), Error);
  add("api.example.org", {}, kRemote);
  answer = {"127.0.0.1"};
  EXPECT_THAT(text_at(request(), "problem"), HasSubstr("private address"));
  EXPECT_EQ(service.requests, 0);
}

TEST_F(Addresses, AnAccountsPasswordIsNoServicesSecret) {
  Account account{
      .user_id = 1, .name = "work", .address = "ada@example.org", .imap = "imaps://localhost:1"};
  gateway.credentials.seal_password(account, "mail password");
  gateway.db.write([&](Tx& tx) { store::insert_account(tx.db, account); });
  EXPECT_THROW(add("nas.lan", {.secret = "Basic " + base64("ada:mail password")}), Error);
  EXPECT_NO_THROW(add("nas.lan", {.secret = "Basic " + base64("ada:another")}));
}

TEST_F(Addresses, AResponseIsNotForgottenByTheClock) {
  add("nas.home.arpa");
  const json::object status{{"action_id", text_at(request(), "action_id")}};
  now += std::chrono::days(30);
  gateway.services.start();
  EXPECT_TRUE(call(secret, "action_status", status).contains("response"));
}

}  // namespace
}  // namespace postern
