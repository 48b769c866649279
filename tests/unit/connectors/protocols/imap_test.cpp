// The IMAP connector against the lab's Dovecot.
#include <glob.h>
#include <sys/stat.h>

#include <random>

#include "tests/unit/connectors/protocols/peers.hpp"

namespace postern::test {
namespace {

using namespace connectors;
using Held = std::map<std::string, Flags>;

// A user, their mailbox behind a relay, and a second connection for another mail program.
class Imap : public testing::Test {
 protected:
  virtual Strings without() const { return {}; }
  void SetUp() override {
    user = lab.new_user(without());
    mailbox = open_imap(relay.login(user));
    other = open_imap(lab.login("imap", user));
  }
  Follower follow(const std::string& folder = "INBOX") const { return {*mailbox, folder}; }
  Follower fill(int count) const {
    for (int i = 1; i <= count; ++i) other->append("INBOX", mail(cat("number ", i)), 0);
    auto inbox = follow();
    inbox.sync();
    return inbox;
  }
  Held on_server(const std::string& folder) const {
    Follower fresh{*other, folder};
    fresh.sync();
    return fresh.held;
  }

  Lab& lab = Lab::shared();
  std::string user;
  Relay relay;
  std::unique_ptr<Mailbox> mailbox;
  std::unique_ptr<Mailbox> other;
};

class AnyImap : public Imap, public testing::WithParamInterface<Strings> {
 protected:
  Strings without() const override { return GetParam(); }
  bool lacks(const char* name) const { return contains(GetParam(), name); }
};

INSTANTIATE_TEST_SUITE_P(Servers, AnyImap,
                         testing::Values(Strings{}, Strings{"CONDSTORE", "UIDPLUS", "TOP-LEVEL"},
                                         Strings{"MOVE", "IDLE", "ESEARCH"},
                                         Strings{"CONDSTORE", "MOVE", "IDLE", "SPECIAL-USE",
                                                 "UIDPLUS", "LITERAL+", "ESEARCH"}));

TEST_P(AnyImap, FindsRolesAndAcceptsEveryNameThatItLists) {
  const Strings names = {"Entwürfe & Ideen", "台北/日本語", "say \"hi\" \\ {3}", "NIL", "📬 (x)"};
  for (const auto& name : names) mailbox->create_folder({name});
  mailbox->create_folder({names[0]});
  const auto folders = mailbox->folders();
  EXPECT_EQ(folders.at(0), (Folder{"INBOX", Role::inbox}));
  for (const auto role : {Role::sent, Role::drafts, Role::archive, Role::junk, Role::trash}) {
    EXPECT_TRUE(contains(folders, Folder{std::string(role_name(role)), role})) << role_name(role);
  }
  for (const auto& name : names) {
    EXPECT_TRUE(contains(folders, Folder{name})) << name;
    mailbox->append(name, mail("x"), kSeen);
    EXPECT_EQ(on_server(name), (Held{{"1", kSeen}})) << name;
  }
  EXPECT_TRUE(holds(lab.run("imap", user, {"LIST \"\" *"}), "Entw&APw-rfe &- Ideen"));
}

TEST_P(AnyImap, ListsOnlyWhatChanged) {
  auto inbox = fill(3);
  EXPECT_EQ(inbox.held, (Held{{"1", 0}, {"2", 0}, {"3", 0}}));
  relay.take_log();
  auto listing = inbox.sync();
  EXPECT_TRUE(!listing.complete && listing.entries.empty());
  EXPECT_EQ(split(relay.take_log(), '\n').size(), 2) << "one command";

  other->append("INBOX", mail("four"), kFlagged);
  listing = inbox.sync();
  EXPECT_TRUE(!listing.complete && listing.entries.size() == 1);
  EXPECT_FALSE(holds(relay.take_log(), "EXAMINE")) << "a large folder is slow to open";
  other->set_flags(inbox.at("2"), kSeen | kAnswered, 0);
  EXPECT_EQ(inbox.sync().complete, lacks("CONDSTORE"));
  EXPECT_EQ(inbox.held, (Held{{"1", 0}, {"2", kSeen | kAnswered}, {"3", 0}, {"4", kFlagged}}));

  // One goes and one comes, so the count stays.
  lab.run("imap", user, {"SELECT INBOX", "UID STORE 1 +FLAGS (\\Deleted)", "EXPUNGE"});
  other->append("INBOX", mail("five"), 0);
  EXPECT_TRUE(inbox.sync().complete);
  EXPECT_EQ(inbox.held, (Held{{"2", kSeen | kAnswered}, {"3", 0}, {"4", kFlagged}, {"5", 0}}));

  follow("Sent").sync();
  EXPECT_FALSE(inbox.sync().complete) << "after another folder was open";
  --inbox.state.count;
  EXPECT_TRUE(inbox.sync().complete) << "the caller has lost a key";
  inbox.state.cursor = "nonsense";
  EXPECT_TRUE(inbox.sync().complete);
}

TEST_P(AnyImap, LeavesOutOlderMail) {
  const auto dated = [](const char* date) { return cat("APPEND INBOX \"", date, "\" {1+}\r\nx"); };
  lab.run("imap", user,
          {dated("01-Jan-2020 10:00:00 +0000"), dated("10-Mar-2024 12:30:00 +0200"),
           dated("10-Mar-2024 09:00:00 +0000"), dated("01-Jun-2024 10:00:00 +0000")});
  const auto time = [](const char* text) { return parse_time(text).value(); };
  auto inbox = follow();
  inbox.sync(time("2024-03-10T10:00:00Z"));
  EXPECT_EQ(inbox.held, (Held{{"2", 0}, {"4", 0}}));
  EXPECT_EQ(inbox.fetch().at("2").arrived, time("2024-03-10T10:30:00Z"));
  lab.run("imap", user, {dated("01-Jan-2019 10:00:00 +0000")});
  EXPECT_FALSE(inbox.sync(time("2024-03-10T10:20:00Z")).complete) << "the bound passed no mail";
  other->set_flags(inbox.at("1"), kSeen, 0);
  inbox.sync(time("2024-03-10T10:20:00Z"));
  EXPECT_EQ(inbox.held, (Held{{"2", 0}, {"4", 0}}));
  inbox.sync(time("2024-03-10T10:40:00Z"));
  EXPECT_EQ(inbox.held, (Held{{"4", 0}}));
  inbox.sync();
  EXPECT_EQ(inbox.held.size(), 5);
  inbox.sync(time("2025-01-01"));
  EXPECT_EQ(inbox.held, Held{});
}

TEST_P(AnyImap, MovesAndRemovesOneMessageAndNoOther) {
  auto inbox = fill(4);
  other->set_flags(inbox.at("1"), kDeleted, 0);
  mailbox->set_flags(inbox.at("2"), kSeen | kFlagged, 0);
  mailbox->set_flags(inbox.at("2"), kAnswered, kFlagged);
  mailbox->move(inbox.at("2"), "Archive");
  mailbox->remove(inbox.at("3"));

  Held left = {{"1", kDeleted}, {"4", 0}};
  if (lacks("UIDPLUS")) left["3"] = kDeleted;
  if (lacks("UIDPLUS") && lacks("MOVE")) left["2"] = kSeen | kAnswered | kDeleted;
  EXPECT_EQ(on_server("INBOX"), left);
  auto archive = follow("Archive");
  archive.sync();
  EXPECT_EQ(archive.held, (Held{{"1", kSeen | kAnswered}}));
  EXPECT_EQ(archive.fetch().at("1").bytes, mail("number 2"));
  // Dovecot obeys commands that it does not advertise.
  const auto log = relay.take_log();
  EXPECT_NE(bool(holds(log, "UID MOVE")), lacks("MOVE"));
  EXPECT_NE(bool(holds(log, "EXPUNGE")), lacks("UIDPLUS"));
  EXPECT_NE(bool(holds(log, "CONDSTORE")), lacks("CONDSTORE"));
}

TEST_P(AnyImap, WaitsForChanges) {
  auto inbox = fill(1);
  mailbox->wake();
  EXPECT_FALSE(mailbox->wait("INBOX", Seconds(60))) << "an early wake counts";
  EXPECT_FALSE(mailbox->wait("INBOX", Seconds(0)));
  const auto wait_during = [this](const std::function<void()>& change) {
    const std::jthread thread([&change] {
      std::this_thread::sleep_for(std::chrono::milliseconds(50));
      change();
    });
    return mailbox->wait("INBOX", Seconds(60));
  };
  EXPECT_FALSE(wait_during([this] { mailbox->wake(); }));
  EXPECT_TRUE(wait_during([this] { other->append("INBOX", mail("two"), 0); }));
  inbox.sync();
  EXPECT_EQ(inbox.fetch().at("2").bytes, mail("two"));
  EXPECT_NE(bool(holds(relay.take_log(), " IDLE")), lacks("IDLE"));

  // What arrived in an open folder may be listed once more when it is next opened.
  follow("Sent").sync();
  inbox.sync();
  follow("Sent").sync();
  EXPECT_FALSE(mailbox->wait("INBOX", Seconds(0)));
  follow("Sent").sync();
  other->set_flags(inbox.at("1"), kSeen, 0);
  EXPECT_TRUE(mailbox->wait("INBOX", Seconds(0))) << "it changed while another folder was open";
  inbox.sync();
  EXPECT_EQ(inbox.held, (Held{{"1", kSeen}, {"2", 0}}));

  EXPECT_TRUE(fails([&] { wait_during([this] { mailbox->cancel(); }); }, Code::upstream, "cancel"));
  EXPECT_TRUE(fails([&] { mailbox->folders(); }, Code::upstream, "cancel"));
}

TEST_P(AnyImap, FollowsRandomChangesOverBrokenConnections) {
  std::mt19937 random(7);
  auto inbox = fill(5);
  for (int round = 0; round < 25; ++round) {
    for (auto changes = random() % 3; changes > 0; --changes) {
      const auto held = on_server("INBOX");
      const auto kind = held.empty() ? 0 : random() % 4;
      if (kind < 2) {
        other->append("INBOX", mail("more"), random() % 4);
        continue;
      }
      const auto where =
          inbox.at(std::next(held.begin(), static_cast<int>(random() % held.size()))->first);
      if (kind == 2) other->set_flags(where, random() % 8, random() % 8);
      if (kind == 3) other->move(where, "Trash");
    }
    if (random() % 4 == 0) follow("Trash").sync();
    if (random() % 4 == 0) mailbox->wait("INBOX", Seconds(0));
    if (random() % 6 == 0) relay.cut_after_bytes(0);
    inbox.sync();
    ASSERT_EQ(inbox.held, on_server("INBOX")) << "round " << round;
  }
}

TEST_F(Imap, WakesForFlagsAndRemovalsAndAfterADrop) {
  auto inbox = fill(2);
  other->set_flags(inbox.at("1"), kSeen, 0);
  EXPECT_TRUE(mailbox->wait("INBOX", Seconds(60)));
  inbox.sync();
  other->remove(inbox.at("2"));
  EXPECT_TRUE(mailbox->wait("INBOX", Seconds(60)));
  inbox.sync();
  EXPECT_FALSE(mailbox->wait("INBOX", Seconds(1)));
  const std::jthread thread([this] {
    lab.run("drop", user);
    lab.deliver(user, "INBOX", {mail("three")});
  });
  EXPECT_TRUE(mailbox->wait("INBOX", Seconds(60)));
}

std::string with_attachment(const std::string& text, const std::string& attachment_header,
                            const std::string& attachment) {
  return cat("Subject: big\r\nContent-Type: multipart/mixed; boundary=a\r\n\r\n",
             "--a\r\nContent-Type: multipart/alternative; boundary=\"b b\"\r\n\r\n--b b\r\n\r\n",
             text, "\r\n--b b\r\nContent-Type: text/html\r\n\r\n<p>Hi</p>\r\n--b b--\r\n",
             "\r\n--a\r\nContent-Type: image/png\r\n\r\nsmall\r\n--a\r\n", attachment_header,
             "Content-Type: application/pdf; name=\"ü.pdf\"\r\n",
             "Content-Transfer-Encoding: base64\r\n\r\n", attachment, "\r\n--a--\r\n");
}

std::string lines(int count) {
  std::string text;
  while (count-- > 0) text += std::string(76, 'A') + "\r\n";
  return text;
}

TEST_F(Imap, FetchesByExtentAndChangesNoFlag) {
  std::string deep = "Subject: deep\r\n";
  for (int i = 0; i < 90; ++i) {
    deep += cat("Content-Type: multipart/mixed; boundary=b", i, "x\r\n\r\n--b", i, "x\r\n");
  }
  const auto forged = with_attachment("Hi", "x-postern-omitted: 1\r\n", lines(1000));
  const struct {
    std::string sent;
    Extent extent;
    std::string fetched;
  } cases[] = {
      {mail("small", "{5}\r\n)\xff\r\n"), Extent::whole},
      {deep + "\r\n" + lines(1000), Extent::whole},
      {with_attachment(lines(500), "", lines(5000)), Extent::skeleton,
       with_attachment(lines(500), "X-Postern-Omitted: 285000\r\n", "")},
      {mail("one part", lines(1000)), Extent::whole},
      {mail("too long", lines(3000)), Extent::header, mail("too long", "")},
      {with_attachment(lines(3000), "", lines(1000)), Extent::header,
       "Subject: big\r\nContent-Type: multipart/mixed; boundary=a\r\n\r\n"},
      {forged, Extent::whole},
  };
  Strings messages;
  for (const auto& c : cases) messages.push_back(c.sent);
  lab.deliver(user, "INBOX", messages);
  auto inbox = follow();
  inbox.sync();
  inbox.held["99"] = 0;
  const auto all = inbox.fetch({.whole_up_to = 10'000, .most = 200'000});
  ASSERT_EQ(all.size(), std::size(cases));
  int uid = 0;
  for (const auto& c : cases) {
    const auto& message = all.at(cat(++uid));
    EXPECT_EQ(message.extent, c.extent) << uid;
    EXPECT_EQ(message.size, c.sent.size()) << uid;
    EXPECT_TRUE(message.bytes == (c.extent == Extent::whole ? c.sent : c.fetched)) << uid;
  }
  EXPECT_TRUE(inbox.fetch({.whole_up_to = SIZE_MAX, .most = SIZE_MAX}).at("3").bytes ==
              messages[2]);
  EXPECT_EQ(lab.run("imap", user, {"EXAMINE INBOX", "SEARCH UNSEEN RECENT"}),
            "* SEARCH 1 2 3 4 5 6 7\r\n");
  const auto log = relay.take_log();
  EXPECT_FALSE(holds(log, "SELECT"));
  EXPECT_FALSE(holds(log, "BODY["));
}

TEST_F(Imap, FetchesBatchesAndGoesOnAfterABreak) {
  lab.run("fill", user, {"600"});
  auto inbox = follow();
  inbox.sync();
  other->remove(inbox.at("17"));
  relay.take_log();
  relay.cut_after_bytes(500'000);
  const auto all = inbox.fetch();
  EXPECT_EQ(all.size(), 599);
  EXPECT_TRUE(holds(all.at("600").bytes, "<fill-599."));
  EXPECT_LT(split(relay.take_log(), '\n').size(), 20);

  follow("Sent").sync();
  inbox.fetch();
  relay.take_log();
  inbox.fetch();
  EXPECT_FALSE(holds(relay.take_log(), "EXAMINE")) << "batches share one opening of the folder";

  const auto give_up = [this](const Fetched&) { mailbox->folders(); };
  const Strings keys = {"1", "2"};
  EXPECT_TRUE(fails([&] { mailbox->fetch("INBOX", inbox.state.validity, keys, {}, give_up); },
                    Code::invalid, "in use"));
  EXPECT_EQ(inbox.sync().entries.size(), 599);
}

TEST_F(Imap, GetsPastAMessageThatTheServerCannotRead) {
  lab.run("fill", user, {"6"});
  auto inbox = follow();
  inbox.sync();
  glob_t found{};
  ASSERT_EQ(
      glob(cat(lab.path(), "/mail/", user, "/Maildir/cur/*.fill1.*").c_str(), 0, nullptr, &found),
      0);
  chmod(found.gl_pathv[0], 0);
  globfree(&found);
  const Strings keys = {"1", "2", "3", "4", "5", "6"};
  Strings got;
  const auto note = [&got](const Fetched& message) { got.push_back(message.key); };
  EXPECT_TRUE(fails([&] { mailbox->fetch("INBOX", inbox.state.validity, keys, {}, note); },
                    Code::upstream, "FETCH failed"));
  std::sort(got.begin(), got.end());
  EXPECT_EQ(got, (Strings{"1", "3", "4", "5", "6"}));
}

TEST_F(Imap, NeverActsOnAStaleLocation) {
  auto inbox = fill(2);
  const auto renumbered = [&](const std::function<void()>& call) {
    return fails(call, Code::conflict, "new numbers");
  };
  lab.run("renumber", user, {"INBOX"});
  const auto stale = inbox.at("3");  // The UID exists, under the new validity.
  inbox.held = {{"3", 0}};
  EXPECT_TRUE(renumbered([&] { inbox.fetch(); }));
  EXPECT_TRUE(renumbered([&] { mailbox->set_flags(stale, kSeen, 0); }));
  EXPECT_TRUE(renumbered([&] { mailbox->move(stale, "Trash"); }));
  EXPECT_TRUE(renumbered([&] { mailbox->remove(stale); }));
  EXPECT_TRUE(inbox.sync().complete);

  EXPECT_TRUE(fails([&] { mailbox->move(inbox.at("1"), "Trash"); }, Code::conflict, "no longer"));
  EXPECT_TRUE(fails([&] { mailbox->set_flags(inbox.at("1"), 1, 0); }, Code::conflict, "no longer"));
  mailbox->remove(inbox.at("1"));
  for (const auto* key : {"1:*", "3,4", "*", "", "03", "3\r\nx EXPUNGE", "4294967299"}) {
    EXPECT_TRUE(fails([&] { mailbox->remove(inbox.at(key)); }, Code::invalid, "UID")) << key;
  }
  EXPECT_EQ(on_server("INBOX"), (Held{{"3", 0}, {"4", 0}}));
}

TEST_F(Imap, SaysWhenAFolderIsGone) {
  auto inbox = fill(1);
  mailbox->create_folder({"Brief"});
  auto brief = follow("Brief");
  brief.sync();
  lab.run("imap", user, {"DELETE Brief"});
  const auto gone = [](const std::function<void()>& call) {
    return fails(call, Code::conflict, "does not exist");
  };
  EXPECT_TRUE(gone([&] { brief.sync(); }));
  EXPECT_TRUE(gone([&] { mailbox->append("Brief", mail("x"), 0); }));
  EXPECT_TRUE(gone([&] { mailbox->move(inbox.at("1"), "x\r\ny DELETE Sent"); }));
  for (const auto* name : {"", "a//b", "../x", "a\r\nb", "\xff"}) {
    EXPECT_TRUE(fails([&] { mailbox->create_folder({name}); }, Code::invalid, "another name"));
  }
  EXPECT_EQ(on_server("INBOX").size(), 1);
}

TEST_F(Imap, RepeatsOnlyWhatHasHadNoEffect) {
  auto inbox = fill(2);
  lab.run("drop", user);
  mailbox->append("INBOX", mail("after a drop"), 0);
  relay.cut_after("APPEND");
  mailbox->append("INBOX", mail("cut before the text"), 0);
  relay.cut_after("SELECT");
  mailbox->move(inbox.at("1"), "Archive");
  EXPECT_EQ(on_server("INBOX").size(), 3);

  relay.cut_after("cut after the text");
  EXPECT_TRUE(fails([&] { mailbox->append("Sent", mail("cut after the text"), 0); }, Code::upstream,
                    "may or may not"));
  relay.cut_after("UID MOVE");
  EXPECT_TRUE(
      fails([&] { mailbox->move(inbox.at("2"), "Archive"); }, Code::upstream, "may or may not"));
  EXPECT_EQ(on_server("Sent").size(), 1);
  EXPECT_EQ(on_server("Archive").size(), 2);
}

TEST(ImapRoles, ComeFromNamesWhereTheServerGivesNone) {
  auto& lab = Lab::shared();
  const auto mailbox =
      open_imap(lab.login("imap_starttls", lab.new_user({"FOLDERS", "SPECIAL-USE"})));
  const std::vector<Folder> expected = {{"INBOX", Role::inbox},
                                        {"Отправленные", Role::sent},
                                        {"Entwürfe", Role::drafts},
                                        {"INBOX/Spam", Role::junk},
                                        {"Old/Trash", Role::none}};
  for (const auto& folder : expected) mailbox->create_folder({folder.name});
  const auto folders = mailbox->folders();
  EXPECT_TRUE(
      std::is_permutation(folders.begin(), folders.end(), expected.begin(), expected.end()));
}

}  // namespace
}  // namespace postern::test
