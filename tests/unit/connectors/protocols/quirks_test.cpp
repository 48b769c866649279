// The table's quirks, at Dovecot.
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

}  // namespace
}  // namespace postern::test
