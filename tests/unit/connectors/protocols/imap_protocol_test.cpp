// IMAP's grammar, and the habits of servers other than Dovecot.
#include <random>

#include "connectors/folder_names.hpp"
#include "connectors/imap/skeleton.hpp"
#include "policy/values/unicode.hpp"
#include "tests/unit/connectors/protocols/peers.hpp"

namespace postern::test {
namespace {

using namespace connectors;
using imap::Value;

std::string show(const Value& value) {
  if (value.kind == Value::Kind::string) return cat("'", value.text, "'");
  if (value.kind != Value::Kind::list) return value.text;
  Strings items;
  for (const auto& item : value.items) items.push_back(show(item));
  return cat("(", join(items, " "), ")");
}

std::string parse(std::string_view bytes, std::size_t step = SIZE_MAX) {
  imap::ResponseReader reader;
  std::string shown;
  while (!bytes.empty()) {
    auto piece = bytes.substr(0, step);
    bytes.remove_prefix(piece.size());
    while (auto response = reader.feed(piece)) {
      if (response->name != "fetch" && response->name != "list") {
        shown += cat(response->tag, "|", response->name, "|", response->rest, ";");
        continue;
      }
      const auto values = response->take_values();
      if (const auto* tree = values.at(0).find("BODYSTRUCTURE")) imap::Skeleton::plan(*tree, 1);
      shown += show(values);
    }
  }
  return shown;
}

const std::pair<std::string, std::string> kResponses[] = {
    {"* 1 FETCH (UID 7 BODY[]<0> {5}\r\n{2}\r\n X {0}\r\n FLAGS ())\r\n",
     "((UID 7 BODY[]<0> '{2}\r\n' X '' FLAGS ()))"},
    {"* LIST (\\Sent) NIL \"a \\\"b\\\" \\\\ {3}\"\r\n", "((\\Sent) NIL 'a \"b\" \\ {3}')"},
    {"* list () \"/\" [Gmail]/x\n", "(() '/' [Gmail]/x)"},
    {"* OK text {3}\r\np1 NO [X] {4}\r\n+\r\n", "*|ok|text {3};p1|no|[X] {4};+||;"},
    {"* 2 FETCH (BODYSTRUCTURE ((\"a\" \"b\" NIL NIL NIL \"base64\" 9) \"x\" (\"boundary\" "
     "\"b\")))\r\n",
     "((BODYSTRUCTURE (('a' 'b' NIL NIL NIL 'base64' 9) 'x' ('boundary' 'b'))))"},
};

TEST(ImapParser, ReadsResponsesHoweverTheyAreCut) {
  for (const auto& [bytes, expected] : kResponses) {
    for (std::size_t step = 1; step <= bytes.size(); ++step)
      EXPECT_EQ(parse(bytes, step), expected);
  }
}

TEST(ImapParser, HasBounds) {
  std::string many = "* 1 FETCH ";
  for (int i = 0; i < 60'000; ++i) many += "a ";
  const std::pair<std::string, const char*> cases[] = {
      {"* 1 FETCH " + std::string(100'000, '('), "too deeply"},
      {many, "too many values"},
      {"* 1 FETCH (X {2000000}", "more than was asked"},
      {"* 1 FETCH (X {99999999999999999999999}", "more than was asked"},
      {"* 1 FETCH (X {600000}\r\n" + std::string(600'000, 'x') + " {600000}", "more than"},
      {std::string(imap::ResponseReader::kMaxText + 1, 'x'), "too long"},
      {"* 1 FETCH (X \"open", "without an end"},
      {"* 1 FETCH (X {1} Y {1}\r\nx)", "misplaced"},
      {"* 1 FETCH (X))", "do not match"},
  };
  for (const auto& c : cases) {
    EXPECT_TRUE(fails([&] { parse(c.first + "\r\n"); }, Code::upstream, c.second));
  }
}

TEST(ImapParser, TreatsDamagedInputAlikeInAnyPieces) {
  std::mt19937 random(1);
  const std::string_view noise = "(){}\"\\\r\n 019*+-";
  const auto outcome = [](const std::string& bytes, std::size_t step) -> std::string {
    try {
      return parse(bytes, step);
    } catch (const imap::Malformed& error) {
      return error.what();
    }
  };
  for (int round = 0; round < 2000; ++round) {
    auto bytes = kResponses[random() % std::size(kResponses)].first;
    for (int i = 0; i < 3; ++i) {
      bytes.replace(random() % bytes.size(), random() % 3, 1, noise[random() % noise.size()]);
    }
    ASSERT_EQ(outcome(bytes, SIZE_MAX), outcome(bytes, 1 + random() % 7)) << bytes;
  }
}

TEST(ImapParser, ReadsAndWritesValues) {
  const auto time = parse_time("2026-03-07T10:53:00Z").value();
  EXPECT_EQ(imap::read_date_time(" 7-mar-2026 09:23:00 -0130"), time);
  for (const auto* bad : {"", "30-Feb-2026 09:23:00 +0000", "7-Foo-2026 09:23:00 +0000",
                          "7-Mar-2026 09:23:00", "7-Mar-99999999999 09:23:00 +0000"}) {
    EXPECT_FALSE(imap::read_date_time(bad)) << bad;
  }
  EXPECT_EQ(imap::write_date(time), "7-Mar-2026");
  EXPECT_EQ(imap::write_uids({1, 2, 3, 5, 7, 8}), "1:3,5,7:8");
}

TEST(FolderNames, ConvertToAndFromModifiedUtf7) {
  EXPECT_EQ(to_utf7("~peter/mail/台北/日本語"), "~peter/mail/&U,BTFw-/&ZeVnLIqe-");  // RFC 3501.
  for (const auto* bad : {"&", "&Jjo!", "&U,BTFw-&ZeVnLIqe-", "&AGE-", "&2D0-", "&3Ow-", "ü"}) {
    EXPECT_FALSE(from_utf7(bad)) << bad;
  }
  std::mt19937 random(2);
  const std::u32string_view alphabet = U"a&-,/ü\u00ff\uffff日📬\n";
  for (int round = 0; round < 500; ++round) {
    std::string name;
    for (auto n = random() % 8; n > 0; --n)
      append_character(name, alphabet[random() % alphabet.size()]);
    ASSERT_EQ(from_utf7(to_utf7(name)), name);
  }
}

// Answers each command that starts with a known text, and any other with BAD. "$" is the tag.
class Scripted {
 public:
  using Answers = std::vector<std::pair<std::string, std::string>>;
  Scripted(const std::string& capabilities, Answers answers, std::string greeting = "hi")
      : answers_(std::move(answers)),
        greeting_(std::move(greeting)),
        server_([this](Peer& peer) { serve(peer); }) {
    answers_.insert(answers_.end(), {{"LOGIN", cat("$ OK [CAPABILITY ", capabilities, "] in")},
                                     {"NOOP", "$ OK"},
                                     {"", "$ BAD unknown"}});
    mailbox = open_imap(server_.login());
  }

 private:
  void serve(Peer& peer) const {
    peer.start_tls();
    peer.send(cat("* OK [CAPABILITY IMAP4rev1] ", greeting_, "\r\n"));
    for (;;) {
      const auto tag = peer.read_until(" ");
      const auto command = peer.read_line();
      auto answer = std::find_if(answers_.begin(), answers_.end(), [&](const auto& known) {
                      return command.starts_with(known.first);
                    })->second;
      peer.send(answer.replace(answer.rfind('$'), 1, tag) + "\r\n");
    }
  }
  Answers answers_;
  std::string greeting_;
  Server server_;

 public:
  std::unique_ptr<Mailbox> mailbox;
};

constexpr const char* kOpened = "* 3 EXISTS\r\n* OK [UIDVALIDITY 5]\r\n* OK [UIDNEXT 4]\r\n$ OK";

TEST(OtherServers, ListFoldersInTheirOwnWays) {
  const std::string list =
      "* LIST () \".\" Inbox\r\n* LIST (\\Noselect) \".\" Top\r\n* LIST (\\All) \".\" Top.All\r\n"
      "* LIST (\\Flagged) \".\" Top.Starred\r\n* LIST () \".\" Sent\r\n"
      "* LIST (\\Sent) \".\" {3}\r\na/b\r\n* LIST () \".\" R&D\r\n* LIST () \".\" R&-D\r\n$ OK";
  std::vector<Folder> expected = {
      {"INBOX", Role::inbox}, {"R&D"}, {"R&D'"}, {"Sent"}, {"a∕b", Role::sent}};
  EXPECT_EQ(Scripted("IMAP4rev1", {{"LIST", list}}).mailbox->folders(), expected);
  expected.push_back({"Top/All", Role::archive});
  EXPECT_EQ(Scripted("X-GM-EXT-1", {{"LIST", list}}).mailbox->folders(), expected);
}

TEST(OtherServers, PassARoleOnWithoutGivingItTwice) {
  const struct {
    const char *attributes, *name;
    Role role, counts_as;
  } cases[] = {
      {"\\Trash", "Ablage", Role::trash, Role::trash},
      {"", "Ablage/Alt/2020", Role::none, Role::trash},
      {"", "Ablagen", Role::none, Role::none},
      {"\\Trash", "Weg", Role::none, Role::trash},
      {"", "Weg/Alt", Role::none, Role::trash},
      {"\\Junk \\Noselect", "Werbung", Role::none, Role::none},
      {"", "Werbung/Alt", Role::none, Role::junk},
      {"", "Corbeille", Role::none, Role::trash},
      {"", "INBOX/Entwürfe/Alt", Role::none, Role::drafts},
      {"", "[Gmail]/Spam/Old", Role::none, Role::junk},
      {"\\Sent", "Raus", Role::sent, Role::sent},
      {"", "Raus/2020", Role::none, Role::sent},
      {"\\Archive", "Bin", Role::archive, Role::archive},
      {"", "Bin/Old", Role::none, Role::trash},
      {"", "Projects/Trash", Role::none, Role::none},
  };
  std::string list;
  for (const auto& one : cases) {
    list += cat("* LIST (", one.attributes, R"() "/" ")", to_utf7(one.name), "\"\r\n");
  }
  const auto folders = Scripted("IMAP4rev1", {{"LIST", list + "$ OK"}}).mailbox->folders();
  ASSERT_EQ(folders.size(), std::size(cases) - 1);
  for (const auto& folder : folders) {
    const auto* one = std::ranges::find(cases, folder.name, [](auto& c) { return c.name; });
    EXPECT_EQ(folder.role, one->role) << folder.name;
    EXPECT_EQ(folder.counts_as(), one->counts_as) << folder.name;
  }
}

TEST(OtherServers, ExchangeListsFoldersThatAreNotMail) {
  const auto kept = [](std::string_view names, const char* greeting) {
    std::string list;
    for (const auto name : split(names, '|')) {
      list += cat(R"(* LIST () "/" ")", to_utf7(name), "\"\r\n");
    }
    const Scripted server("IMAP4rev1", {{"LIST", list + "$ OK"}}, greeting);
    Strings found;
    for (const auto& folder : server.mailbox->folders()) found.push_back(folder.name);
    return join(found, "|");
  };
  const auto* exchange = "The Microsoft Exchange IMAP4 service is ready.";
  EXPECT_EQ(kept("INBOX|Calendar|Calendar/Birthdays|Contacts|Work|Work/Tasks", exchange),
            "INBOX|Work|Work/Tasks");
  EXPECT_EQ(kept("INBOX|Kalender|Kontakte|Aufgaben|Notizen|Journal|Postausgang|Notes", exchange),
            "INBOX|Notes");
  EXPECT_EQ(kept("INBOX|Календарь|Контакты|Задачи|Заметки|Дневник", "Welcome"), "INBOX");
  EXPECT_EQ(kept("INBOX|Calendar|Contacts|Notes", "Dovecot ready."),
            "INBOX|Calendar|Contacts|Notes");
}

TEST(OtherServers, HandOverAFolderInSlices) {
  const Scripted server("MESSAGELIMIT=2",
                        {{"EXAMINE", kOpened},
                         {"UID FETCH 1:3",
                          "* 3 FETCH (FLAGS (\\Seen) UID 3)\r\n* 2 FETCH (UID 2 FLAGS ())\r\n$ OK "
                          "[MESSAGELIMIT 2 2]"},
                         {"UID FETCH 1:1", "* 1 FETCH (UID 1 FLAGS (\\flagged Work))\r\n$ OK"}});
  Follower inbox{*server.mailbox};
  EXPECT_EQ(inbox.sync().entries.at(0).key, "1");
  EXPECT_EQ(inbox.held, (decltype(inbox.held){{"1", kFlagged}, {"2", 0}, {"3", kSeen}}));
}

TEST(OtherServers, NeverPassAFailureOffAsAnEmptyOrMissingFolder) {
  const Scripted server("IMAP4rev1", {{"EXAMINE \"INBOX\"", kOpened},
                                      {"EXAMINE", "$ NO busy"},
                                      {"SELECT", std::string(kOpened) + " [READ-ONLY]"},
                                      {"LIST", "* LIST () \"/\" Work\r\n$ OK"},
                                      {"UID FETCH", "* 1 FETCH (UID 1 FLAGS ())\r\n$ NO busy"}});
  for (const auto* folder : {"INBOX", "Work"}) {
    EXPECT_TRUE(fails([&] { server.mailbox->list(folder, {}, {}); }, Code::upstream, "busy"));
  }
  EXPECT_TRUE(
      fails([&] { server.mailbox->remove({"INBOX", "5", "1"}); }, Code::upstream, "read-only"));
  const Scripted busy("IMAP4rev1", {{"LOGIN", "$ NO [UNAVAILABLE] later"}});
  EXPECT_TRUE(fails([&] { busy.mailbox->folders(); }, Code::upstream, "later"));
}

TEST(OtherServers, GuessSizesAndWithholdMessages) {
  const Scripted server(
      "X-GM-EXT-1",
      {{"EXAMINE", kOpened},
       {"UID FETCH 1:2 (UID FLAGS",
        "* 1 FETCH (UID 1 RFC822.SIZE 3)\r\n* 2 FETCH (X-GM-MSGID 77 UID 2 RFC822.SIZE 3)\r\n$ OK"},
       {"UID FETCH 1:2 (UID BODY.PEEK[]<0.5>",
        "* 1 FETCH (UID 1 BODY[]<0> NIL)\r\n* 2 FETCH (BODY[]<0> \"longe\" UID 2)\r\n$ NO damaged"},
       {"UID FETCH 2 (UID BODY.PEEK[]<0.101>", "* 2 FETCH (UID 2 BODY[]<0> \"longer\")\r\n$ OK"},
       {"UID FETCH 1 (UID BODY.PEEK", "$ NO damaged"},
       {"UID FETCH 1 (UID FLAGS", "* 1 FETCH (UID 1 RFC822.SIZE 3)\r\n$ OK"}});
  const Strings keys = {"1", "2"};
  Strings got;
  const auto note = [&got](const Fetched& m) {
    got.push_back(cat(m.bytes, m.size, "/", m.stable_id));
  };
  EXPECT_TRUE(fails([&] { server.mailbox->fetch("INBOX", "5", keys, {4, 100}, note); },
                    Code::upstream, "message 1: \"damaged\""));
  EXPECT_EQ(got, Strings{"longer6/77"});
}

}  // namespace
}  // namespace postern::test
