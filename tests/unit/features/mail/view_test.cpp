// What a View shows of a Maildir.
#include <gtest/gtest.h>

#include "policy/secrets/secrets.hpp"
#include "tests/unit/features/mail/site.hpp"

namespace postern::mirror {
namespace {

using connectors::kSeen;

TEST(Scope, IsJudgedForEachCopy) {
  Site site;
  const MailPayload both{.subject = "both", .text = "walrus", .file = "inside"};
  site.add(both, "INBOX", kSeen);
  site.add(both, "Private", connectors::kFlagged);
  site.add({.subject = "shallow", .text = "walrus", .age = kDay, .file = "x"});
  site.sync();
  const auto id = site.find("both").id;
  EXPECT_EQ(site.find("both").folders.size(), 2);

  const auto mail = site.view("folders = ['INBOX']").read(id);
  ASSERT_TRUE(mail);
  EXPECT_EQ(mail->summary.folders, (std::vector<Folder>{{"INBOX", Role::inbox}}));
  EXPECT_FALSE(mail->summary.unread || mail->summary.flagged);

  const View mixed({site.account()},
                   scope_of({"folders = ['INBOX']\nbodies = false", "folders = ['Private']"}));
  EXPECT_EQ(subjects(mixed.search({.query = "walrus"})), Strings{"both"});
  EXPECT_EQ(subjects(mixed.search({.query = "shallow"})), Strings{"shallow"});
  EXPECT_EQ(subjects(mixed.search({.has_attachment = true})), Strings{"both"});
  const auto shallow = mixed.read(site.find("shallow").id);
  ASSERT_TRUE(shallow);
  EXPECT_EQ(shallow->message.text + shallow->summary.snippet, "");
  EXPECT_TRUE(shallow->message.attachments.empty());

  const auto file = mail->message.attachments.at(0).id;
  EXPECT_EQ(failure_of([&] { mixed.attachment(id, file); }), Code::denied);
  EXPECT_EQ(site.view("attachments = true").attachment(id, file).content.bytes, "inside");
  EXPECT_EQ(failure_of([&] { site.view().attachment(id, "9.9"); }), Code::not_found);
  EXPECT_EQ(
      failure_of([&] { site.view("folders = ['Sent']\nattachments = true").attachment(id, file); }),
      Code::not_found);
}

TEST(Scope, AForgedDateKeepsNoMailYoung) {
  Site site;
  site.add({.subject = "from the future", .age = -30'000 * kDay});
  site.sync();
  const auto grant =
      std::make_shared<const policy::Grant>(policy::Grant{.read = {{.max_age = 30 * kDay}}});
  const auto seen_at = [&](Time time) {
    return View({site.account()}, {{{{{grant}}}}, time})
        .read(site.find("from the future").id)
        .has_value();
  };
  EXPECT_TRUE(seen_at(site.now));
  EXPECT_FALSE(seen_at(site.now.load() + 40 * kDay));
}

TEST(Secrets, AreShownOnlyWhereGrantedAndNeverMatch) {
  Site site;
  site.add({.subject = "Your verification code is 482913",
            .text = "Enter the code 482913 to sign in.",
            .file = "Keep 482913 safe.",
            .file_name = "482913.txt"});
  site.sync();
  const auto view = site.view("attachments = true");
  EXPECT_TRUE(view.search({.query = "482913"}).messages.empty());
  const auto found = view.search({.query = "verification"}).messages;
  ASSERT_EQ(found.size(), 1);
  const auto mail = view.read(found[0].id);
  ASSERT_TRUE(mail);
  const auto file = view.attachment(found[0].id, mail->message.attachments.at(0).id);
  for (const auto& text : {found[0].subject, found[0].snippet, mail->message.subject,
                           mail->message.text, mail->message.attachments[0].filename,
                           file.content.about.filename, file.content.text.value_or("")}) {
    EXPECT_EQ(text.find("482913"), std::string::npos) << text;
    EXPECT_NE(text.find(policy::kHiddenCode), std::string::npos) << text;
  }
  EXPECT_TRUE(mail->masked && file.masked && mail->hidden.empty());

  const auto shown = site.view("secrets = 'show'").read(found[0].id);
  ASSERT_TRUE(shown);
  EXPECT_EQ(shown->summary.subject, "Your verification code is 482913");
  EXPECT_EQ(shown->hidden, Strings{"482913"});
  EXPECT_FALSE(shown->masked);
}

TEST(Arrivals, GiveNewMailOnceInOrder) {
  Site site;
  Site home(Server::maildir, "home");
  const View view({site.account(), home.account()}, scope_of({""}));
  auto cursor = view.arrivals("", 10).next_cursor;
  const auto take = [&](std::size_t limit) {
    const auto page = view.arrivals(cursor, limit);
    cursor = page.next_cursor;
    return subjects(page);
  };
  site.add({.subject = "old"});
  site.sync();
  home.sync();
  EXPECT_EQ(take(10), Strings{}) << "a first sync is not news";

  for (const auto* subject : {"one", "two", "three"})
    site.add({.subject = subject, .age = 9 * kDay});
  site.add({.subject = "spam"}, "Junk");
  site.add({.subject = "mine"}, "Sent");
  home.add({.subject = "four"});
  site.sync();
  home.now = site.now.load() + Seconds(1);
  home.sync();
  EXPECT_EQ(subjects(view.arrivals(view.arrivals("", 10).next_cursor, 10)), Strings{});
  EXPECT_EQ(take(2), (Strings{"one", "two"}));

  site.client().remove(site.locate({.subject = "two"}));
  site.client().move(site.locate({.subject = "old"}), "Archive");
  site.sync();
  site.sync();
  site.now = home.now = site.now.load() + kDay;
  EXPECT_EQ(take(1), Strings{"three"}) << "after the last one given was deleted";
  EXPECT_EQ(take(10), Strings{"four"});
  EXPECT_EQ(take(10), Strings{});

  site.now = site.now.load() - kDay;
  site.add({.subject = "five"});
  site.sync();
  EXPECT_EQ(take(10), Strings{"five"}) << "after the clock went back";
  for (const auto* bad : {"x", "a", "a1-x", "s1", "a-1"}) {
    EXPECT_EQ(failure_of([&] { view.arrivals(bad, 1); }), Code::invalid) << bad;
  }
}

TEST(Arrivals, AnAnchorCannotBeMadeForHiddenMail) {
  Site site;
  site.sync();
  const auto start = site.view("").arrivals("", 10).next_cursor;
  site.add({.subject = "seen"});
  site.sync();
  site.add({.subject = "hidden"}, "Junk");
  site.sync();
  const auto made_up = cat(start, '-', site.find("hidden").id, "_0000000000000000");
  EXPECT_EQ(subjects(site.view("").arrivals(made_up, 10)), Strings{"seen"});
}

}  // namespace
}  // namespace postern::mirror
