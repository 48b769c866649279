// The mirror follows a mailbox that others change, over connections that fail.
#include <gtest/gtest.h>
#include <utime.h>

#include <random>
#include <set>

#include "tests/unit/features/mail/site.hpp"

namespace postern::mirror {
namespace {

using namespace connectors;

// A real connection, with a hook before each listing and each message that it hands over.
class Tapped : public connectors::Mailbox {
 public:
  struct Hooks {
    std::function<void(const std::string& folder)> listing;
    std::function<void(Fetched&)> fetched;
  };
  static void install(Site& site, const Hooks& hooks) {
    site.options.open = [open = site.options.open, hooks] {
      return std::make_unique<Tapped>(open(), hooks);
    };
  }
  Tapped(std::unique_ptr<connectors::Mailbox> real, Hooks hooks)
      : real_(std::move(real)), hooks_(std::move(hooks)) {}

  Listing list(const std::string& folder, const FolderState& known,
               std::optional<Time> since) override {
    if (hooks_.listing) hooks_.listing(folder);
    return real_->list(folder, known, since);
  }
  void fetch(const std::string& folder, const std::string& validity,
             std::span<const std::string> keys, const FetchLimits& limits,
             const std::function<void(Fetched)>& each) override {
    std::vector<Fetched> all;
    real_->fetch(folder, validity, keys, limits,
                 [&](Fetched one) { all.push_back(std::move(one)); });
    for (auto& one : all) {
      if (hooks_.fetched) hooks_.fetched(one);
      each(std::move(one));
    }
  }
  std::vector<Folder> folders() override { return real_->folders(); }
  void create_folder(const Folder& folder) override { real_->create_folder(folder); }
  void append(const std::string& folder, std::string_view bytes, Flags flags) override {
    real_->append(folder, bytes, flags);
  }
  void set_flags(const Location& where, Flags add, Flags remove) override {
    real_->set_flags(where, add, remove);
  }
  void move(const Location& where, const std::string& folder) override {
    real_->move(where, folder);
  }
  void remove(const Location& where) override { real_->remove(where); }
  bool wait(const std::string& folder, Seconds timeout) override {
    return real_->wait(folder, timeout);
  }
  void wake() override { real_->wake(); }
  void cancel() override { real_->cancel(); }

 private:
  std::unique_ptr<connectors::Mailbox> real_;
  Hooks hooks_;
};

bool mentions(const Fetched& fetched, std::string_view text) {
  return fetched.bytes.find(text) != std::string::npos;
}

Strings all_subjects(Site& site) { return subjects(site.view().search({.limit = 10'000})); }

std::multiset<std::string> on_server(Site& site) {
  std::multiset<std::string> copies;
  for (const auto& folder : site.client().folders()) {
    const auto listing = site.client().list(folder.name, {}, std::nullopt);
    Strings keys;
    for (const auto& entry : listing.entries) keys.push_back(entry.key);
    site.client().fetch(folder.name, listing.validity, keys, {}, [&](const Fetched& one) {
      const auto from = one.bytes.find("Subject: ") + 9;
      const auto subject = one.bytes.substr(from, one.bytes.find('\r', from) - from);
      if ((one.flags & kDeleted) == 0)
        copies.insert(cat(folder.name, ' ', subject, ' ', one.flags));
    });
  }
  return copies;
}

std::multiset<std::string> in_mirror(Site& site) {
  std::multiset<std::string> copies;
  for (const auto& message : site.view().search({.query = "hello", .limit = 10'000}).messages) {
    for (const auto& place : site.account()->places(message.id)) {
      copies.insert(cat(place.folder.name, ' ', message.subject, ' ', place.flags));
    }
  }
  return copies;
}

class Sync : public testing::TestWithParam<Server> {};
const Strings kServerNames = {"Maildir", "Dovecot", "PlainDovecot"};
INSTANTIATE_TEST_SUITE_P(, Sync,
                         testing::Values(Server::maildir, Server::dovecot, Server::plain_dovecot),
                         [](const auto& given) { return kServerNames[given.index]; });

TEST_P(Sync, EndsEqualToAMailboxThatChangesAtRandom) {
  Site site(GetParam());
  std::mt19937 dice(static_cast<unsigned>(GetParam()) + 11);
  const Strings folders = {"INBOX", "INBOX", "Archive", "Sent", "Trash"};
  const auto any_folder = [&] { return folders[dice() % folders.size()]; };
  int letters = 0;
  while (letters < 20) site.add({.subject = cat("n", ++letters)}, any_folder());
  site.account()->start();
  std::map<std::string, std::string> ids;
  for (int step = 1; step <= 150; ++step) {
    const auto folder = any_folder();
    const auto listing = site.client().list(folder, {}, std::nullopt);
    const auto choice = listing.entries.empty() ? 0 : dice() % 10;
    Location where{folder, listing.validity};
    if (choice > 0) where.key = listing.entries[dice() % listing.entries.size()].key;
    const Flags flag = 1U << (dice() % 3);
    if (choice <= 1) site.add({.subject = cat("n", ++letters)}, folder, flag & kSeen);
    if (choice == 2) site.add({.subject = cat("n", 1 + dice() % letters)}, folder);
    if (choice == 3) site.client().set_flags(where, flag, 0);
    if (choice == 4) site.client().set_flags(where, 0, flag);
    if (choice == 5) site.client().set_flags(where, dice() % 3 == 0 ? kDeleted : kSeen, 0);
    if (choice == 6) site.client().remove(where);
    if (const auto to = any_folder(); choice >= 7 && to != folder) site.client().move(where, to);
    if (step % 4 == 0) site.account()->request_pass();
    if (step % 40 == 0) site.drop();
    if (step == 70) site.close();
    if (step % 30 != 0) continue;
    ASSERT_TRUE(eventually([&] { return site.try_sync().empty(); }));
    ASSERT_EQ(in_mirror(site), on_server(site)) << "step " << step;
    for (const auto& message : site.view().search({.limit = 1000}).messages) {
      EXPECT_EQ(ids.try_emplace(message.subject, message.id).first->second, message.id);
    }
  }
}

TEST_P(Sync, FollowsInboxUnasked) {
  Site site(GetParam());
  std::atomic<int> changes = 0;
  site.options.changed = [&] { ++changes; };
  site.sync();
  const auto cursor = site.view().arrivals("", 10).next_cursor;
  const int before = changes;
  site.add({.subject = "first"});
  EXPECT_TRUE(
      eventually([&] { return all_subjects(site) == Strings{"first"} && changes > before; }));
  site.drop();
  site.add({.subject = "second"});
  EXPECT_TRUE(eventually([&] { return all_subjects(site) == Strings{"second", "first"}; }));
  site.client().move(site.locate({.subject = "first"}), "Archive");
  EXPECT_TRUE(eventually(
      [&] { return subjects(site.view().search({.folder = "Archive"})) == Strings{"first"}; }));
  EXPECT_EQ(subjects(site.view().arrivals(cursor, 10)), (Strings{"first", "second"}));
  site.close();
}

TEST_P(Sync, WritesAreInTheMirrorWhenTheyReturn) {
  Site site(GetParam());
  Account& account = *site.account();
  EXPECT_EQ(account.find_folder("archive"), (Folder{"Archive", Role::archive}));
  EXPECT_FALSE(account.find_folder("nowhere"));

  const MailPayload letter{.subject = "plan", .to = "Bo <Bo@example.net>"};
  const auto draft = account.append(Role::drafts, letter.bytes(), kDraft);
  EXPECT_EQ(site.find("plan").id, draft);
  const auto bo = Address::parse("bo@example.net").value();
  EXPECT_FALSE(account.has_written_to(bo));
  EXPECT_EQ(account.correspondents()->written, Strings{});

  site.add(letter, "Sent");
  site.drop();
  EXPECT_EQ(account.find_copies(Role::sent, letter.message_id()), Strings{draft});
  EXPECT_EQ(account.find_copies(Role::sent, "<other@ids.example>"), Strings{});
  EXPECT_TRUE(account.has_written_to(bo));

  EXPECT_EQ(account.correspondents()->written, Strings{"bo@example.net"});

  account.remove_draft(draft);
  account.set_flags(draft, "Sent", kSeen | kFlagged, 0);
  account.move(draft, "Sent", "Archive");
  account.set_flags(draft, "Archive", 0, kSeen);
  EXPECT_EQ(in_mirror(site), std::multiset{cat("Archive plan ", Flags{kFlagged})});
  EXPECT_EQ(in_mirror(site), on_server(site));
  EXPECT_EQ(account.correspondents()->written, Strings{});

  EXPECT_EQ(failure_of([&] { account.move(draft, "Archive", "Nowhere"); }), Code::not_found);
  site.client().move(site.locate(letter, "Archive"), "Trash");
  EXPECT_EQ(failure_of([&] { account.set_flags(draft, "Archive", kSeen, 0); }), Code::not_found);
  account.stop();
  EXPECT_EQ(failure_of([&] { account.append(Role::sent, letter.bytes(), 0); }), Code::upstream);
  EXPECT_LE(account.request_pass(), account.status().passes);
}

TEST_P(Sync, LargeMailIsFetchedWhenAskedFor) {
  Site site(GetParam());
  site.options.limits = {.whole_up_to = 2000, .most = 900'000};
  const auto lines = [](int count) { return join(Strings(count, std::string(70, 'x')), "\r\n"); };
  const auto unix_lines = [](int count) {
    return join(Strings(count, std::string(70, 'x')), "\n");
  };
  const MailPayload large{.subject = "large", .text = "See the walrus.", .file = unix_lines(5000)};
  site.add(large);
  site.add({.subject = "huge", .text = unix_lines(14'000), .age = kDay});
  site.sync();
  EXPECT_EQ(subjects(site.view().search({.query = "walrus", .has_attachment = true})),
            Strings{"large"});
  EXPECT_NE(site.find("huge").unreadable, "");
  const auto id = site.find("large").id;
  const auto file = site.view().read(id).value().message.attachments.at(0).id;
  EXPECT_TRUE(site.view().attachment(id, file).content.bytes == lines(5000));
  site.client().remove(site.locate(large));
  EXPECT_EQ(failure_of([&] { site.view().attachment(id, file); }), Code::not_found);
}

TEST(Mirror, ANewValidityKeepsEachIdWithItsMessage) {
  Site site(Server::dovecot);
  for (const auto* subject : {"a", "b", "c"}) site.add({.subject = subject});
  site.sync();
  const auto a = site.find("a").id;
  const auto b = site.find("b").id;
  const auto cursor = site.view().arrivals("", 10).next_cursor;
  const auto old = site.locate({.subject = "b"});
  site.close();
  site.client().remove(site.locate({.subject = "a"}));
  site.renumber();
  site.add({.subject = "d"});
  ASSERT_NE(site.locate({.subject = "b"}).validity, old.validity);
  ASSERT_NE(site.locate({.subject = "b"}).key, old.key);

  EXPECT_EQ(failure_of([&] { site.account()->set_flags(a, "INBOX", kSeen, 0); }), Code::not_found);
  site.account()->set_flags(b, "INBOX", kFlagged, 0);
  site.sync();
  EXPECT_EQ(on_server(site), (std::multiset<std::string>{"INBOX b 2", "INBOX c 0", "INBOX d 0"}));
  EXPECT_EQ(in_mirror(site), on_server(site));
  EXPECT_FALSE(site.view().read(a));
  EXPECT_EQ(site.find("b").id, b);
  EXPECT_EQ(subjects(site.view().arrivals(cursor, 10)), Strings{"d"});
}

TEST(Mirror, AFirstSyncIsNewestFirstAndResumes) {
  Site site;
  for (int i = 0; i < 120; ++i) site.add({.subject = cat("n", i), .age = Seconds(120 - i)});
  site.add({.subject = "filed"}, "Archive");
  std::atomic<int> fetched = 0;
  std::atomic<bool> failing = true;
  Tapped::install(site, {.fetched = [&](const Fetched&) {
                    if (failing && fetched >= 40)
                      throw Error(Code::unauthorized, "The login was refused.");
                    ++fetched;
                  }});
  EXPECT_TRUE(site.view().partial());
  EXPECT_EQ(site.try_sync(), "The login was refused.");
  const auto status = site.account()->status();
  EXPECT_FALSE(status.complete);
  EXPECT_EQ(status.total, 121);
  EXPECT_EQ(status.done, status.messages);
  EXPECT_EQ(subjects(site.view().search({.limit = 2})), (Strings{"n119", "n118"}));
  EXPECT_EQ(site.view().caveats().size(), 2);
  EXPECT_FALSE(site.view("folders = ['Sent']").partial());

  site.close();
  failing = false;
  fetched = 0;
  site.sync();
  EXPECT_EQ(fetched, 121 - status.messages);
  EXPECT_TRUE(site.account()->status().complete);
  EXPECT_EQ(site.account()->status().messages, 121);
  EXPECT_EQ(site.view().caveats(), Strings{});
  site.close();
}

TEST(Mirror, NewMailOvertakesAFirstSync) {
  Site site;
  for (int i = 0; i < 200; ++i) site.add({.subject = cat("n", i), .age = kDay}, "Archive");
  Strings order;
  Tapped::install(site, {.fetched = [&](const Fetched& one) {
                    if (order.empty()) {
                      site.add({.subject = "urgent"});
                      // Reads go on while the server stalls.
                      EXPECT_TRUE(site.view().search({}).messages.empty());
                      const auto until =
                          std::chrono::steady_clock::now() + std::chrono::milliseconds(400);
                      eventually([&] { return std::chrono::steady_clock::now() > until; });
                    }
                    order.emplace_back(mentions(one, "urgent") ? "urgent" : "old");
                  }});
  const auto cursor = site.view().arrivals("", 10).next_cursor;
  site.sync();
  EXPECT_EQ(subjects(site.view().arrivals(cursor, 10)), Strings{"urgent"});
  site.close();
  EXPECT_EQ(order.back(), "old");
}

TEST(Mirror, OneBadMessageOrFolderStopsNothing) {
  Site site;
  for (const auto* subject : {"a", "cursed", "b"}) site.add({.subject = subject});
  site.add({.subject = "locked"}, "Private");
  std::string deep = "Subject: deep\r\n";
  for (int i = 0; i < 200; ++i)
    deep += cat("Content-Type: multipart/mixed; boundary=b", i, "x\r\n\r\n--b", i, "x\r\n");
  site.client().append("Archive", deep, 0);
  std::atomic<bool> bad_message = true;
  std::atomic<bool> bad_folder = true;
  Tapped::install(site, {.listing =
                             [&](const std::string& folder) {
                               if (bad_folder && folder == "Private")
                                 throw Error(Code::upstream, "No access.");
                             },
                         .fetched =
                             [&](const Fetched& one) {
                               if (bad_message && mentions(one, "cursed"))
                                 throw Error(Code::upstream, "Corrupt.");
                             }});
  EXPECT_NE(site.try_sync().find("1 message could not be fetched"), std::string::npos);
  EXPECT_EQ(all_subjects(site), (Strings{"deep", "b", "a"}));
  EXPECT_NE(site.find("deep").unreadable, "");

  bad_message = false;
  EXPECT_EQ(site.try_sync(), "In 'Private': No access.");
  EXPECT_EQ(site.view("folders = ['INBOX']").caveats(), Strings{});
  EXPECT_EQ(site.view("").caveats().size(), 2);
  bad_folder = false;
  EXPECT_TRUE(eventually([&] { return site.account()->status().complete; }))
      << "it tries again unasked";
  EXPECT_EQ(all_subjects(site).size(), 5);
  site.close();
}

TEST(Mirror, NewMailOnTheMoveIsNotMissed) {
  Site site;
  std::atomic<bool> stalled = false;
  Tapped::install(site, {.listing = [&](const std::string& folder) {
                    if (folder == "Archive") eventually([&] { return !stalled; });
                  }});
  site.sync();
  auto cursor = site.view().arrivals("", 10).next_cursor;
  site.add({.subject = "moved"});
  site.add({.subject = "later"});
  site.sync();
  stalled = true;
  site.client().move(site.locate({.subject = "moved"}), "Archive");
  EXPECT_TRUE(eventually([&] { return all_subjects(site) == Strings{"later"}; }));
  site.now = site.now.load() + Seconds(10);
  const auto meanwhile = site.view().arrivals(cursor, 10);
  stalled = false;
  site.sync();
  EXPECT_EQ(subjects(meanwhile), Strings{});
  EXPECT_EQ(subjects(site.view().arrivals(meanwhile.next_cursor, 10)), (Strings{"moved", "later"}));
  site.close();
}

TEST(Mirror, AProvidersOwnIdsNameTheMessages) {
  Site site;
  site.options.limits.whole_up_to = 10;
  std::string provider_id = "17";
  Tapped::install(site, {.fetched = [&](Fetched& one) { one.stable_id = provider_id; }});
  const auto id =
      site.account()->append(Role::drafts, MailPayload{.subject = "a", .file = "x"}.bytes(), 0);
  const auto file = site.view().read(id).value().message.attachments.at(0).id;
  EXPECT_EQ(site.view().attachment(id, file).content.bytes, "x");
  provider_id = "18";
  EXPECT_EQ(failure_of([&] { site.view().attachment(id, file); }), Code::not_found)
      << "the server handed over another message under the same key";
}

TEST(Mirror, ARenamedFolderKeepsItsIdsAndIsNoNews) {
  Site site;
  site.add({.subject = "a"}, "Before");
  site.sync();
  const auto id = site.find("a").id;
  const auto cursor = site.view().arrivals("", 10).next_cursor;
  ASSERT_EQ(
      std::rename(cat(site.maildir(), "/.Before").c_str(), cat(site.maildir(), "/.After").c_str()),
      0);
  site.add({.subject = "b"}, "New");
  site.sync();
  EXPECT_EQ(site.view().read(id).value().summary.folders, std::vector<Folder>{{"After"}});
  EXPECT_EQ(subjects(site.view().arrivals(cursor, 10)), Strings{"b"});
  EXPECT_EQ(failure_of([&] { site.view().search({.folder = "Before"}); }), Code::not_found);
}

TEST(Mirror, HistoryBoundsTheMirror) {
  Site site;
  for (const int days : {100, 20, 1}) {
    const auto path =
        cat(site.maildir(), "/cur/", to_unix(site.now.load() - days * kDay), ".aged:2,");
    test::write_file(path, MailPayload{.subject = cat(days), .age = days * kDay}.bytes());
    const auto time = to_unix(site.now.load() - days * kDay - Seconds(60));
    const utimbuf times{time, time};
    ASSERT_EQ(::utime(path.c_str(), &times), 0);
  }
  site.options.history = 30 * kDay;
  site.sync();
  EXPECT_EQ(all_subjects(site), (Strings{"1", "20"}));
  const auto cursor = site.view().arrivals("", 10).next_cursor;
  site.now = site.now.load() + 15 * kDay;
  site.sync();
  site.sync();
  EXPECT_EQ(all_subjects(site), Strings{"1"});
  site.close();
  site.options.history.reset();
  site.sync();
  EXPECT_EQ(all_subjects(site), (Strings{"1", "20", "100"}));
  EXPECT_EQ(subjects(site.view().arrivals(cursor, 10)), Strings{});
}

TEST(Mirror, TheOwnersRolesOverrideTheServers) {
  Site site;
  site.add({.subject = "unwanted"}, "Quarantine");
  site.sync();
  site.close();
  site.options.roles = {{Role::junk, "Quarantine"}, {Role::sent, "Outgoing"}};
  EXPECT_EQ(subjects(site.view("").search({})), Strings{}) << "before any sync";
  site.account()->append(Role::sent, MailPayload{.subject = "mine"}.bytes(), kSeen);
  EXPECT_EQ(site.find("mine").folders, (std::vector<Folder>{{"Outgoing", Role::sent}}));
}

TEST(Mirror, ADamagedFileIsRebuiltWithTheSameIds) {
  Site site;
  for (int i = 0; i < 30; ++i) site.add({.subject = cat("n", i), .references = {"root"}});
  site.sync();
  const auto before = site.find("n7");
  site.close();
  const auto sound = test::read_file(site.options.path);
  // All of it, which is seen at once; then its tables alone, which is seen when they are read.
  for (const std::size_t from : {std::size_t{0}, sound.size() / 2}) {
    test::write_file(site.options.path,
                     sound.substr(0, from) + std::string(sound.size() - from, 'x'));
    site.account()->start();
    EXPECT_TRUE(eventually([&] {
      try {
        return site.view().thread(before.thread_id).size() == 30 && site.view().read(before.id);
      } catch (const std::runtime_error&) {
        return false;
      }
    })) << from;
    site.close();
  }
  site.options.id_key = "another key";
  site.sync();
  EXPECT_NE(site.find("n7").id, before.id);
}

}  // namespace
}  // namespace postern::mirror
