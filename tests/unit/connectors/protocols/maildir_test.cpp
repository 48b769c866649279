// The Maildir connector, on real directories.
#include <sys/stat.h>
#include <unistd.h>
#include <utime.h>

#include <thread>
#include "tests/unit/connectors/protocols/peers.hpp"

namespace postern::test {
namespace {

using namespace connectors;
using Held = std::map<std::string, Flags>;

class Maildir : public testing::Test {
 protected:
  void make(const std::string& folder) const {
    for (const auto* part : {"/cur/.keep", "/new/.keep"}) write_file(path(folder + part), "");
  }
  void put(const std::string& file, const std::string& bytes, time_t arrived = 1000) const {
    write_file(path(file), bytes);
    const utimbuf times{arrived, arrived};
    utime(path(file).c_str(), &times);
  }
  std::string path(const std::string& file) const { return cat(root, "/", file); }
  bool exists(const std::string& file) const { return access(path(file).c_str(), F_OK) == 0; }

  TempFolder temp;
  std::string root = temp.path() + "/mail";
  std::unique_ptr<Mailbox> mailbox = open_maildir(root);
  Follower inbox{*mailbox};
};

TEST_F(Maildir, ReadsMaildirPlusPlus) {
  for (const auto* folder : {".", ".Entw&APw-rfe", ".Work.Plans"}) make(folder);
  put(".notmuch/xapian/x", "");
  mailbox->create_folder({"Büro/2026"});
  EXPECT_TRUE(exists(".B&APw-ro.2026/tmp"));
  EXPECT_EQ(
      mailbox->folders(),
      (std::vector<Folder>{
          {"INBOX", Role::inbox}, {"Büro/2026"}, {"Entwürfe", Role::drafts}, {"Work/Plans"}}));
}

TEST_F(Maildir, ReadsWhatMbsyncWrites) {
  for (const auto* folder : {"Inbox", "Inbox/.Old", "[Gmail]/Sent Mail", "v1.2"}) make(folder);
  mailbox->create_folder({"Büro/2026"});
  EXPECT_TRUE(exists("Büro/2026/cur"));
  EXPECT_EQ(mailbox->folders(), (std::vector<Folder>{{"INBOX", Role::inbox},
                                                     {"Büro/2026"},
                                                     {"INBOX/Old"},
                                                     {"[Gmail]/Sent Mail", Role::sent},
                                                     {"v1.2"}}));
  EXPECT_TRUE(fails([&] { mailbox->create_folder({"v1.2/cur"}); }, Code::invalid, "cur, new"));
}

TEST_F(Maildir, ExplainsAWrongPath) {
  EXPECT_TRUE(fails([&] { mailbox->folders(); }, Code::upstream, "no such file"));
  put("notes/today.txt", "");
  EXPECT_TRUE(fails([&] { inbox.sync(); }, Code::upstream, "is not a Maildir. Name the folder"));
}

TEST_F(Maildir, ListsAndFetchesWithoutChangingAFile) {
  put("cur/b,U=7:2,FSa", mail("b"), 100);
  put("new/a", "Subject: a\n\n" + std::string(500, 'x'), 300);
  put("cur/c:2,", mail("c", std::string(500, 'x')), 200);
  const auto entries = inbox.sync().entries;
  ASSERT_EQ(entries.size(), 3);
  EXPECT_EQ(cat(entries[0].key, entries[1].key, entries[2].key), "b,U=7ca");
  EXPECT_FALSE(inbox.sync().complete);

  inbox.held["gone"] = 0;
  ASSERT_EQ(rename(path("cur/c:2,").c_str(), path("cur/c:2,PR").c_str()), 0);
  const auto all = inbox.fetch({.whole_up_to = 10, .most = 100});
  ASSERT_EQ(all.size(), 3);
  EXPECT_EQ(all.at("b,U=7").bytes, mail("b"));
  EXPECT_EQ(all.at("b,U=7").flags, kSeen | kFlagged);
  EXPECT_EQ(all.at("a").extent, Extent::header);
  EXPECT_EQ(all.at("a").bytes, "Subject: a\n\n");
  EXPECT_EQ(all.at("a").size, 512);
  EXPECT_EQ(all.at("a").arrived, from_unix(300));
  EXPECT_EQ(all.at("c").bytes, mail("c", ""));
  EXPECT_TRUE(exists("new/a"));

  inbox.sync(from_unix(150));
  EXPECT_EQ(inbox.held, (Held{{"a", 0}, {"c", kAnswered}}));
  EXPECT_FALSE(inbox.sync(from_unix(200)).complete);
  inbox.sync(from_unix(201));
  EXPECT_EQ(inbox.held, (Held{{"a", 0}}));
}

TEST_F(Maildir, SeesEachChangeToAFolderThatHadLongBeenStill) {
  make(".");
  put("cur/a:2,", mail("a"));
  std::this_thread::sleep_for(std::chrono::milliseconds(2100));
  inbox.sync();
  EXPECT_TRUE(inbox.sync().entries.empty());
  EXPECT_EQ(mailbox->list("INBOX", {}, {}).entries.size(), 1);
  ASSERT_EQ(rename(path("cur/a:2,").c_str(), path("cur/a:2,S").c_str()), 0);
  inbox.sync();
  EXPECT_EQ(inbox.held, (Held{{"a", kSeen}}));
  put("cur/b:2,", mail("b"));
  inbox.sync();
  EXPECT_EQ(inbox.held, (Held{{"a", kSeen}, {"b", 0}}));
}

TEST_F(Maildir, ListsOnlyWhatChanged) {
  make(".");
  put("new/a", mail("a"));
  put("new/b", mail("b"));
  const auto since = from_unix(500);
  inbox.sync(since);
  put("new/c", mail("c"));
  put("new/old", mail("old"), 100);
  mailbox->set_flags(inbox.at("a"), kSeen, 0);
  const auto listing = inbox.sync(since);
  EXPECT_TRUE(!listing.complete && listing.entries.size() == 2);
  EXPECT_EQ(inbox.held, (Held{{"a", kSeen}, {"b", 0}, {"c", 0}}));
  EXPECT_FALSE(inbox.sync(since).complete);
  EXPECT_FALSE(open_maildir(root)->list("INBOX", inbox.state, since).complete) << "after a restart";

  put("new/d", mail("d"));
  mailbox->list("INBOX", inbox.state, since);  // The caller fails to apply this one.
  inbox.sync(since);
  EXPECT_TRUE(inbox.held.contains("d"));
  mailbox->remove(inbox.at("b"));
  EXPECT_TRUE(inbox.sync(since).complete);
  EXPECT_EQ(inbox.held, (Held{{"a", kSeen}, {"c", 0}, {"d", 0}}));
}

TEST_F(Maildir, Writes) {
  for (const auto* folder : {".", ".Archive"}) make(folder);
  put("cur/a,U=7:2,FPa", mail("a"));
  put("new/b", mail("b"));
  inbox.sync();
  mailbox->set_flags(inbox.at("a,U=7"), kSeen | kDraft, kFlagged);
  EXPECT_TRUE(exists("cur/a,U=7:2,DPSa"));
  mailbox->move(inbox.at("a,U=7"), "Archive");
  mailbox->append("Archive", mail("new"), kFlagged);
  Follower archive{*mailbox, "Archive"};
  const auto entries = archive.sync().entries;
  ASSERT_EQ(entries.size(), 2);
  EXPECT_FALSE(holds(entries[0].key, "U=7"));
  EXPECT_EQ(entries[0].flags, kSeen | kDraft);
  EXPECT_EQ(entries[1].flags, kFlagged);
  EXPECT_EQ(archive.fetch().at(entries[1].key).bytes, mail("new"));
  EXPECT_EQ(rmdir(path(".Archive/tmp").c_str()), 0) << "nothing is left in tmp";

  EXPECT_TRUE(fails([&] { mailbox->remove({"INBOX", "0", "b"}); }, Code::conflict, "new numbers"));
  mailbox->remove(inbox.at("b"));
  EXPECT_TRUE(inbox.sync().entries.empty());
  EXPECT_TRUE(fails([&] { mailbox->move(inbox.at("b"), "Archive"); }, Code::conflict, "no longer"));
}

TEST_F(Maildir, StaysInsideItsTree) {
  for (const auto* folder : {".", ".Swapped", "../outside"}) make(folder);
  put("../outside/cur/secret:2,S", mail("secret"));
  mailbox->folders();
  ASSERT_EQ(rename(path(".Swapped").c_str(), path("../old").c_str()), 0);
  ASSERT_EQ(symlink("../outside", path(".Swapped").c_str()), 0);
  ASSERT_EQ(symlink("../../outside/cur/secret:2,S", path("cur/link:2,S").c_str()), 0);
  ASSERT_EQ(mkfifo(path("cur/pipe:2,S").c_str(), 0600), 0);

  for (const auto* name : {"Swapped", "../outside", "/", ".", ""}) {
    EXPECT_TRUE(fails([&] { mailbox->list(name, {}, {}); }, Code::conflict, "does not exist"));
    EXPECT_THROW(mailbox->create_folder({name}), Error) << name;
  }
  EXPECT_TRUE(inbox.sync().entries.empty());
  inbox.held = {{"link", 0}, {"pipe", 0}};
  EXPECT_TRUE(inbox.fetch().empty());
  for (const auto& key : {std::string("../../outside/cur/secret"), path("../outside/cur/secret")}) {
    EXPECT_TRUE(fails([&] { mailbox->remove(inbox.at(key)); }, Code::invalid, "not the name"));
  }
  EXPECT_TRUE(exists("../outside/cur/secret:2,S"));
}

TEST_F(Maildir, WaitsForChanges) {
  make(".");
  inbox.sync();
  const auto wait_during = [this](const std::function<void()>& change) {
    const std::jthread thread([&change] {
      std::this_thread::sleep_for(std::chrono::milliseconds(50));
      change();
    });
    return mailbox->wait("INBOX", Seconds(30));
  };
  EXPECT_FALSE(mailbox->wait("INBOX", Seconds(0)));
  EXPECT_FALSE(wait_during([this] { mailbox->wake(); }));
  EXPECT_TRUE(wait_during([this] { open_maildir(root)->append("INBOX", mail("a"), 0); }));
  inbox.sync();
  put("new/b", mail("b"));
  EXPECT_TRUE(mailbox->wait("INBOX", Seconds(0))) << "it came between the listing and the wait";
  inbox.sync();
  EXPECT_TRUE(fails([&] { wait_during([this] { mailbox->cancel(); }); }, Code::upstream, "cancel"));
  EXPECT_TRUE(fails([&] { inbox.sync(); }, Code::upstream, "cancel"));
}

}  // namespace
}  // namespace postern::test
