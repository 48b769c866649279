// The mirror of an account at the double of Gmail.
#include <gtest/gtest.h>

#include <map>
#include <random>

#include "tests/support/gmail.hpp"
#include "tests/unit/features/mail/site.hpp"

namespace postern::mirror {
namespace {

class Gmail : public testing::Test {
 protected:
  Gmail() {
    site.options.open = [this] { return connectors::open_imap(login); };
  }
  void add(const std::string& name, int count, const Strings& labels) const {
    Strings messages;
    messages.reserve(count);
    for (int i = 0; i < count; ++i) messages.push_back(MailPayload{cat(name, i)}.bytes());
    user.deliver(messages, labels);
  }
  Strings seen_in(const std::string& folder) {
    auto found = subjects(site.view(cat("folders = [\"", folder, "\"]")).search({.limit = 2000}));
    std::ranges::sort(found);
    return found;
  }

  test::GmailUser user;
  connectors::Login login = user.login();
  Site site;
};

TEST_F(Gmail, EachFolderFollowsItsLabelAndArchiveHoldsWhatHasNone) {
  const std::map<std::string, std::string> folders{
      {"\\Inbox", "INBOX"}, {"\\Draft", "Drafts"}, {"Work", "Work"}, {"\\Trash", "Trash"}};
  const std::vector<Strings> choices{{},          {"\\Important"},     {"\\Starred", "Work"},
                                     {"\\Inbox"}, {"\\Inbox", "Work"}, {"\\Trash"},
                                     {"\\Draft"}, {"Hidden"},          {"\\Starred"}};
  user.steer({{"hidden", to_array(Strings{"Hidden"})}});
  site.options.history = 30 * kDay;
  add("m", 8, {});
  std::map<std::string, Strings> labels;
  for (int i = 0; i < 8; ++i) labels[cat("m", i)] = {};
  std::mt19937 random(8);
  for (int round = 0; round < 25; ++round) {
    for (auto n = random() % 3 + 1; n > 0; --n) {
      const auto subject = cat("m", random() % 8);
      user.relabel(subject, labels[subject] = choices[random() % choices.size()]);
    }
    if (round % 10 == 9) site.close();
    site.sync();
    std::map<std::string, Strings> expected;
    for (auto [subject, own] : labels) {
      std::erase_if(own,
                    [](const auto& one) { return one == "\\Important" || one == "\\Starred"; });
      if (own.empty()) expected["Archive"].push_back(subject);
      for (const auto& label : own) {
        if (folders.contains(label)) expected[folders.at(label)].push_back(subject);
      }
    }
    for (const auto* folder : {"Archive", "INBOX", "Drafts", "Work", "Trash"}) {
      ASSERT_EQ(seen_in(folder), expected[folder]) << folder << " in round " << round;
    }
  }
}

TEST_F(Gmail, DownloadsAMessageOnce) {
  add("m", 5, {"\\Inbox", "\\Important", "Work", "Work/Old"});
  site.sync();
  site.account()->move(site.find("m0").id, "Work", "[Gmail]/Trash");
  EXPECT_EQ(site.find("m0").folders.size(), 1);
  user.relabel("m1", {});
  site.sync();
  EXPECT_EQ(site.find("m2").folders.size(), 3);
  const auto state = user.steer();
  for (const auto& mail : array_at(state, "mails")) {
    EXPECT_EQ(integer_at(mail.as_object(), "downloads"), 1) << mail;
  }
  EXPECT_EQ(integer_at(state, "most_connections"), 2);
}

TEST_F(Gmail, ARemovalFromALargeFolderCostsLittle) {
  add("m", 1005, {"\\Inbox"});
  site.sync();
  const auto before = user.downloaded();
  user.relabel("m7", {"\\Trash"});
  user.relabel("m8", {});
  site.sync();
  EXPECT_LT(user.downloaded() - before, 20'000);  // One listing has 45,000.
  EXPECT_EQ(site.find("m7").folders, (std::vector<Folder>{{"[Gmail]/Trash", Role::trash}}));
  EXPECT_EQ(seen_in("Archive"), Strings{"m8"});
  EXPECT_EQ(seen_in("INBOX").size(), 1003);
}

}  // namespace
}  // namespace postern::mirror
