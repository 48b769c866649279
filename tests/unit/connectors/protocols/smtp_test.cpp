// Submission to the lab's SMTP server, and the ways in which reaching any mail server fails.
#include "connectors/submit.hpp"
#include "tests/unit/connectors/protocols/peers.hpp"

namespace postern::test {
namespace {

using namespace connectors;

Envelope to(const Strings& recipients) {
  Envelope envelope{Address::parse("me@example.com").value()};
  for (const auto& text : recipients) envelope.to.push_back(Address::parse(text).value());
  return envelope;
}

class Smtp : public testing::Test {
 protected:
  Submitted send(const Login& login, const std::string& message = mail("x"),
                 const Strings& recipients = {"ada@example.org"}) {
    return submit_smtp(login, to(recipients), message, [this] { ++commits; });
  }
  Lab& lab = Lab::shared();
  std::string user = lab.new_user();
  int commits = 0;
};

TEST_F(Smtp, SendsTheExactBytes) {
  const auto message = mail("dots", ".\r\n..\r\n.x\r\n\r\n.\r\nMAIL FROM:<x@example.org>\r\n.\r\n");
  const Strings recipients = {"Ada@example.org", "bo@example.net"};
  for (const auto* endpoint : {"smtp", "smtp_starttls", "smtp_basic"}) {
    check_smtp(lab.login(endpoint, user));
    EXPECT_EQ(send(lab.login(endpoint, user), message, recipients).delivery, Delivery::sent);
  }
  ASSERT_EQ(lab.sent(user).size(), 3);
  for (const auto& sent : lab.sent(user)) {
    EXPECT_EQ(sent.bytes, message);
    EXPECT_EQ(sent.from, "me@example.com");
    EXPECT_EQ(sent.to, recipients);
    EXPECT_EQ(sent.options, Strings{cat("SIZE=", message.size())});
  }
  std::string large = mail("large");
  while (large.size() < 300'000) large += "." + std::string(900, 'x') + "\r\n";
  send(lab.login("smtp", user), large + "no line end");
  EXPECT_TRUE(lab.sent(user).at(3).bytes == large + "no line end\r\n");
}

TEST_F(Smtp, AsksForSmtpUtf8OnlyWhereNeeded) {
  const struct {
    std::string message;
    std::string recipient;
    bool needed;
  } cases[] = {{mail("x"), "ada@bücher.example", false},
               {mail("x", "Grüße\r\n"), "ada@example.org", false},
               {mail("Grüße"), "ada@example.org", true},
               {mail("x"), "jürgen@example.org", true}};
  for (const auto& c : cases) {
    ASSERT_EQ(send(lab.login("smtp", user), c.message, {c.recipient}).delivery, Delivery::sent);
    EXPECT_EQ(contains(lab.sent(user).back().options, "SMTPUTF8"), c.needed) << c.message;
    const auto basic = send(lab.login("smtp_basic", user), c.message, {c.recipient});
    EXPECT_EQ(basic.delivery, c.needed ? Delivery::refused : Delivery::sent) << basic.detail;
    EXPECT_EQ(bool(holds(basic.detail, "lacks SMTPUTF8")), c.needed);
  }
}

TEST_F(Smtp, SortsEachFault) {
  const struct {
    const char* fault;
    Delivery delivery;
    const char* words;
    int commits;
    std::size_t stored;
  } cases[] = {
      {"refuse-login", Delivery::retry, "Check the user name and the password", 0, 0},
      {"tempfail", Delivery::retry, "ada@example.org: \"451 4.3.0 Try again later\"", 0, 0},
      {"reject", Delivery::refused,
       "reject1@example.org: \"550 5.1.1 No such recipient\". The server refused reject2@", 0, 0},
      {"reject-data", Delivery::refused, "554 5.7.1 Message refused", 1, 0},
      {"drop-after-data", Delivery::unknown, "may have been sent", 1, 1},
      {"file-in-sent", Delivery::sent, "250", 1, 1},
  };
  for (const auto& c : cases) {
    user = lab.new_user();
    commits = 0;
    lab.run("fault", user, {c.fault});
    const auto result = send(lab.login("smtp", user), mail("x"),
                             {"reject1@example.org", "ada@example.org", "reject2@example.org"});
    EXPECT_EQ(result.delivery, c.delivery) << c.fault;
    EXPECT_TRUE(holds(result.detail, c.words));
    EXPECT_EQ(commits, c.commits) << c.fault;
    EXPECT_EQ(lab.sent(user).size(), c.stored) << c.fault;
  }
}

TEST_F(Smtp, SilenceAfterTheDotIsUnknown) {
  lab.run("fault", user, {"hang-after-data"});
  auto login = lab.login("smtp", user);
  // The wait for the last answer is worked out at the end, so only that one is cut short.
  const auto result = submit_smtp(login, to({"ada@example.org"}), mail("x"),
                                  [&login] { login.timeout = std::chrono::milliseconds(20); });
  EXPECT_EQ(result.delivery, Delivery::unknown);
  EXPECT_TRUE(holds(result.detail, "did not answer in time"));
}

TEST_F(Smtp, SendsNothingIfBeforeCommitThrows) {
  const auto login = lab.login("smtp", user);
  const auto envelope = to({"ada@example.org"});
  EXPECT_TRUE(fails([&] { submit_smtp(login, envelope, mail("x"), [] { throw invalid("no"); }); },
                    Code::invalid, "no"));
  send(login, mail("later"));
  ASSERT_EQ(lab.sent(user).size(), 1);
  EXPECT_EQ(lab.sent(user)[0].bytes, mail("later"));
}

TEST_F(Smtp, RefusesWhatCannotBeSentSafely) {
  const auto login = lab.login("smtp_basic", user);
  for (const auto& body : Strings{"a\n.\r\n", "a\r.\r\n", "a\r", std::string("a\0\r\n", 4)}) {
    EXPECT_TRUE(holds(send(login, mail("x", body)).detail, "bare line break"));
  }
  EXPECT_EQ(send(login, mail("x"), {}).delivery, Delivery::refused);
  const auto large = send(login, mail("x", std::string(10'000, 'x')));
  EXPECT_EQ(large.delivery, Delivery::refused);
  EXPECT_TRUE(holds(large.detail, "at most 10000"));
  EXPECT_EQ(commits, 0);
}

TEST_F(Smtp, KnowsTheOutcomeOfABreakAtEachStep) {
  const Strings replies = {
      "220 hi", "250-hi\r\n250 AUTH=PLAIN", "334 ", "235 ok", "250 ok", "250 ok", "354 go"};
  for (std::size_t step = 0; step <= replies.size(); ++step) {
    for (const std::string last : {"", "421 bye\r\n", "nonsense\r\n"}) {
      const Server server([&](Peer& peer) {
        peer.start_tls();
        for (std::size_t i = 0; i < step; ++i) {
          peer.send(replies[i] + "\r\n");
          peer.read_until(i + 1 == replies.size() ? "\r\n.\r\n" : "\r\n");
        }
        if (!last.empty()) peer.send(last);
      });
      commits = 0;
      const bool committed = step == replies.size();
      EXPECT_EQ(send(server.login()).delivery,
                committed && !last.starts_with("421") ? Delivery::unknown : Delivery::retry)
          << step << last;
      EXPECT_EQ(commits, committed ? 1 : 0);
    }
  }
}

void check(const std::string& endpoint, const Login& login) {
  if (endpoint.starts_with("smtp")) return check_smtp(login);
  open_imap(login)->folders();
}

TEST(MailServer, NamesCauseAndRemedy) {
  using Change = void (*)(Login&);
  const Change none = [](Login&) {};
  const Change wrong_password = [](Login& login) { login.password += "ü\"\r\n"; };
  const Change system_trust = [](Login& login) { login.ca_pem.clear(); };
  const Change other_mode = [](Login& login) {
    login.endpoint.starttls = !login.endpoint.starttls;
    if (login.endpoint.starttls) login.timeout = Seconds(1);
  };
  const struct {
    std::string endpoint;
    Change change;
    const char* words;
    Code code = Code::upstream;
  } cases[] = {
      {"imap", wrong_password, "app password", Code::unauthorized},
      {"smtp_starttls", wrong_password, "app password", Code::unauthorized},
      {"smtp", [](Login& login) { login.password.clear(); }, "empty", Code::unauthorized},
      {"imap", system_trust, "--ca-file"},
      {"imap_starttls", system_trust, "--ca-file"},
      {"smtp_starttls", system_trust, "--ca-file"},
      {"smtp", [](Login& login) { login.ca_pem = "x"; }, "no certificate", Code::invalid},
      {"smtp_expired", none, "has expired"},
      {"smtp_misnamed", none, "another host name"},
      {"smtp_misnamed", [](Login& login) { login.endpoint.host = "127.0.0.1"; }, "another host"},
      {"imap_plain", none, "does not offer STARTTLS"},
      {"smtp_plain", none, "does not offer STARTTLS"},
      {"imap_starttls", other_mode, "STARTTLS port, use imap://localhost:"},
      {"smtp_starttls", other_mode, "STARTTLS port, use smtp://localhost:"},
      {"imap", other_mode, "TLS port, use imaps://localhost:"},
      {"smtp", other_mode, "TLS port, use smtps://localhost:"},
      {"imap", [](Login& login) { login.endpoint.port = Server([](Peer&) {}).port(); }, "is down"},
  };
  auto& lab = Lab::shared();
  for (const auto& c : cases) {
    auto login = lab.login(c.endpoint, "me@example.com");
    c.change(login);
    EXPECT_TRUE(fails([&] { check(c.endpoint, login); }, c.code, c.words)) << c.endpoint;
  }
  EXPECT_TRUE(fails([&] { check("imap", lab.login("smtp", "x")); }, Code::upstream, "speak IMAP"));
  EXPECT_TRUE(fails([&] { check("smtp", lab.login("imap", "x")); }, Code::upstream, "speak SMTP"));
}

TEST(MailServer, TrustsAServersOwnCertificate) {
  auto login = Lab::shared().login("imap", "me@example.com");
  login.ca_pem = read_file(Lab::shared().path() + "/tls/server.pem");
  EXPECT_FALSE(open_imap(login)->folders().empty());
}

TEST(MailServer, SendsNoPasswordWithoutTls) {
  const struct {
    std::string protocol;
    Strings replies;
    const char* words;
  } cases[] = {
      {"imap", {"* OK [CAPABILITY AUTH=PLAIN] hi"}, "STARTTLS"},
      {"imap", {"* OK [CAPABILITY STARTTLS AUTH=PLAIN] hi", "p1 NO later"}, "STARTTLS"},
      {"imap", {"* PREAUTH [CAPABILITY STARTTLS] hi"}, "did not ask for a login"},
      {"imap", {"* OK [CAPABILITY STARTTLS] hi", "p1 OK go\r\np2 OK forged"}, "more plain text"},
      {"smtp", {"220 hi", "250-hi\r\n250 AUTH PLAIN"}, "STARTTLS"},
      {"smtp", {"220 hi", "250-hi\r\n250-AUTH PLAIN\r\n250 STARTTLS", "454 later"}, "STARTTLS"},
      {"smtp", {"220 hi", "250-hi\r\n250 STARTTLS", "220 go\r\n250 forged"}, "more plain text"},
  };
  for (const auto& c : cases) {
    const Server server([&c](Peer& peer) {
      for (const auto& reply : c.replies) {
        peer.send(reply + "\r\n");
        if (&reply != &c.replies.back()) peer.read_line();
      }
      const auto unexpected = peer.read_until(" ");
      ADD_FAILURE() << "the client went on: " << unexpected;
    });
    auto login = server.login(true);
    login.timeout = Seconds(10);
    EXPECT_TRUE(fails([&] { check(c.protocol, login); }, Code::upstream, c.words));
  }
}

TEST(MailServer, KeepsAnEchoedPasswordOutOfErrors) {
  for (const std::string capability : {"AUTH=PLAIN", "IMAP4rev1"}) {
    const Server server([&capability](Peer& peer) {
      peer.start_tls();
      peer.send(cat("* OK [CAPABILITY ", capability, "] hi\r\n"));
      auto line = peer.read_line();
      if (line.ends_with("PLAIN")) {
        peer.send("+ \r\n");
        line = peer.read_line();
      }
      peer.send(cat("p1 NO \x1b", line.substr(line.rfind(' ') + 1), "\r\n"));
    });
    auto login = server.login();
    login.password = "se\"cret";
    EXPECT_TRUE(fails([&] { check("imap", login); }, Code::unauthorized,
                      capability == "AUTH=PLAIN" ? "⟩[password]\"." : "⟩\"[password]\"\"."));
  }
}

TEST(MailServer, GivesUpOnSilenceOrWhenCancelled) {
  const Server silent([](Peer& peer) { peer.hang(); });
  auto login = silent.login();
  {
    const auto mailbox = open_imap(login);
    const std::jthread thread([&] {
      while (silent.connections() == 0) std::this_thread::yield();
      mailbox->cancel();
    });
    EXPECT_TRUE(fails([&] { mailbox->folders(); }, Code::upstream, "cancelled"));
  }
  login.timeout = std::chrono::milliseconds(100);
  EXPECT_TRUE(fails([&] { check("imap", login); }, Code::upstream, "did not answer in time"));
}

TEST(Endpoint, ReadsUrls) {
  const auto read = [](Protocol protocol, const char* url) {
    const auto endpoint = Endpoint::parse(protocol, url);
    if (!endpoint) return endpoint.error().message();
    return cat(endpoint->host, " ", endpoint->port, endpoint->starttls ? " starttls" : " tls");
  };
  EXPECT_EQ(read(Protocol::imap, "IMAPS://Mail.Example.com./"), "mail.example.com 993 tls");
  EXPECT_EQ(read(Protocol::imap, "imap://[::1]"), "::1 143 starttls");
  EXPECT_EQ(read(Protocol::smtp, "smtps://example.com"), "example.com 465 tls");
  EXPECT_EQ(read(Protocol::smtp, "smtp://example.com"), "example.com 587 starttls");
  EXPECT_EQ(read(Protocol::smtp, "smtp://127.0.0.1:1025"), "127.0.0.1 1025 starttls");
  for (const auto* url : {"", "example.com", "example.com:993", "smtps://example.com", "imaps://",
                          "imaps://x:0", "imaps://x:65536", "imaps://x/INBOX", "imaps://x?y",
                          "imaps://a b", "imaps://a%00b", "imaps://.x", "imaps://me:secret@x"}) {
    EXPECT_TRUE(holds(read(Protocol::imap, url), "Write it like imaps://")) << url;
    EXPECT_FALSE(holds(read(Protocol::imap, url), "secret"));
  }
}

}  // namespace
}  // namespace postern::test
