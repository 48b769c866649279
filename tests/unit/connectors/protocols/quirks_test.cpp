// What providers' servers do, at Dovecot and at scripted servers.
#include "connectors/providers/provider.hpp"
#include "tests/unit/connectors/protocols/peers.hpp"

namespace postern::test {
namespace {

using namespace connectors;

TEST(Quirks, ADistrustedCapabilityIsNotUsed) {
  Relay relay;
  auto login = relay.login(Lab::shared().new_user());
  login.quirks.distrusted = {"move", "condstore"};
  const auto mailbox = open_imap(login);
  mailbox->append("INBOX", mail("a"), 0);
  Follower inbox{*mailbox};
  mailbox->move(inbox.at(inbox.sync().entries.at(0).key), "Archive");
  inbox.sync();
  EXPECT_TRUE(inbox.held.empty());
  EXPECT_EQ(mailbox->list("Archive", {}, {}).entries.size(), 1);
  const auto log = relay.take_log();
  EXPECT_TRUE(holds(log, "UID COPY"));
  EXPECT_FALSE(holds(log, "CONDSTORE"));
}

// Has the UIDs 1 to 8, and cuts each search and fetch to three without a word.
void serve_capped(Peer& peer, bool keeps_newest) {
  peer.start_tls();
  peer.send("* OK [CAPABILITY IMAP4rev1 ESEARCH] hi\r\n");
  for (;;) {
    const auto tag = peer.read_until(" ");
    const auto command = peer.read_line();
    const auto words = split(command, ' ');
    std::string answer;
    if (words[0] == "CAPABILITY") answer = "* CAPABILITY IMAP4rev1 ESEARCH\r\n";
    if (words[0] == "EXAMINE")
      answer = "* 8 EXISTS\r\n* OK [UIDVALIDITY 5]\r\n* OK [UIDNEXT 9]\r\n";
    if (command.starts_with("UID SEARCH")) {
      answer = words[2] == "RETURN" ? "* ESEARCH UID MIN 6\r\n" : "* SEARCH 6 7 8\r\n";
    } else if (command.starts_with("UID FETCH")) {
      const auto ends = split(words[2], ':');
      const auto low = parse_integer(ends.front()).value();
      const auto high = parse_integer(ends.back()).value();
      for (auto uid = low; uid <= high; ++uid) {
        if ((keeps_newest ? high - uid : uid - low) >= 3) continue;
        answer += cat("* ", uid, " FETCH (UID ", uid, " FLAGS () RFC822.SIZE 1 BODY[] \"x\" ",
                      "INTERNALDATE \"01-Mar-2026 09:00:00 +0000\")\r\n");
      }
    }
    peer.send(cat(answer, tag, " OK\r\n"));
  }
}

TEST(Quirks, ASilentCapHidesNoMail) {
  for (const bool keeps_newest : {false, true}) {
    const Server server([keeps_newest](Peer& peer) { serve_capped(peer, keeps_newest); });
    auto login = server.login();
    login.quirks.search_cap = 3;
    const auto mailbox = open_imap(login);
    Follower inbox{*mailbox};
    EXPECT_EQ(inbox.sync(from_unix(1'700'000'000)).entries.size(), 8);
    EXPECT_EQ(inbox.fetch().size(), 8);
  }
}

// Answers each command with what `answer` gives, whose last line lacks the tag. Empty: OK.
Server::Script answering(const std::string& capabilities,
                         const std::function<std::string(const std::string&)>& answer) {
  return [=](Peer& peer) {
    peer.start_tls();
    peer.send(cat("* OK [CAPABILITY ", capabilities, "] hi\r\n"));
    for (;;) {
      const auto tag = peer.read_until(" ");
      const auto command = peer.read_line();
      auto lines =
          command == "CAPABILITY" ? cat("* CAPABILITY ", capabilities, "\r\nOK") : answer(command);
      if (lines.empty()) lines = "OK";
      peer.send(lines.insert(lines.rfind('\n') + 1, tag + ' ') + "\r\n");
    }
  };
}

TEST(Quirks, AFolderIsWholeUnderUidOnlyOrSaysThatItIsNot) {
  for (const bool offers : {true, false}) {
    std::atomic<bool> enabled = false;
    const Server server(answering(
        cat("IMAP4rev1 ENABLE MESSAGELIMIT=1000", offers ? " UIDONLY" : ""),
        [&](const std::string& command) -> std::string {
          if (command == "ENABLE UIDONLY") {
            enabled = true;
            return "* ENABLED UIDONLY\r\nOK";
          }
          if (command.starts_with("EXAMINE"))
            return cat("* ", enabled ? 3 : 2,
                       " EXISTS\r\n* OK [UIDVALIDITY 5]\r\n* OK [UIDNEXT 31]\r\nOK");
          if (!command.starts_with("UID FETCH")) return "";
          return enabled ? "* 10 UIDFETCH (FLAGS ())\r\n* 20 UIDFETCH (FLAGS ())\r\n* 30 UIDFETCH "
                           "(FLAGS ())\r\nOK"
                         : "* 1 FETCH (UID 20 FLAGS ())\r\n* 2 FETCH (UID 30 FLAGS ())\r\nOK";
        }));
    auto login = server.login();
    login.quirks.folder_cap = 2;
    const auto listing = open_imap(login)->list("INBOX", {}, {});
    EXPECT_EQ(listing.entries.at(0).key, offers ? "10" : "20");
    EXPECT_EQ(listing.withheld.empty(), offers);
  }
}

TEST(Quirks, LoginServesWherePlainIsRefused) {
  for (const bool known : {true, false}) {
    const Server server(
        answering("IMAP4rev1 AUTH=PLAIN", [&](const std::string& command) -> std::string {
          if (command == "AUTHENTICATE PLAIN")
            return known ? "NO [AUTHENTICATIONFAILED] no" : "BAD Parse Error";
          return command.starts_with("LIST") ? "* LIST () \"/\" INBOX\r\nOK" : "";
        }));
    auto login = server.login();
    if (known) login.quirks = provider_named(built_in_providers(), "icloud")->mail;
    EXPECT_EQ(open_imap(login)->folders().size(), 1);
  }
}

TEST(Quirks, NoConnectionIsMadeForTheTimeThatExchangeNames) {
  const Server server(answering("IMAP4rev1", [](const std::string& command) -> std::string {
    return command.starts_with("LIST")
               ? "BAD Request is throttled. Suggested Backoff Time: 299961 milliseconds"
               : "";
  }));
  auto login = server.login();
  login.user = "throttled@example.com";
  EXPECT_TRUE(fails([&] { open_imap(login)->folders(); }, Code::upstream, "fewer requests"));
  EXPECT_TRUE(fails([&] { open_imap(login)->folders(); }, Code::upstream, "leaves it alone until"));
  EXPECT_EQ(server.connections(), 1);
}

TEST(Quirks, AServerThatKeepsNoKeywordsHasNoLabels) {
  const Server server(answering("IMAP4rev1", [](const std::string& command) -> std::string {
    return command.starts_with("SELECT")
               ? "* OK [UIDVALIDITY 5]\r\n* OK [PERMANENTFLAGS (\\Seen $MDNSent)]\r\nOK"
               : "";
  }));
  EXPECT_TRUE(fails([&] { open_imap(server.login())->check_labels("INBOX", {"Work"}); },
                    Code::invalid, "no labels"));
}

}  // namespace
}  // namespace postern::test
