// What a View shows of a Maildir.
#include <gtest/gtest.h>

#include "policy/secrets/secrets.hpp"
#include "tests/unit/features/mail/site.hpp"

namespace postern::mirror {
namespace {

using connectors::kSeen;

Strings all_pages(const View& view, Search search) {
  Strings all;
  do {
    const auto page = view.search(search);
    EXPECT_TRUE(search.cursor.empty() || !page.messages.empty());
    for (auto& subject : subjects(page)) all.push_back(std::move(subject));
    search.cursor = page.next_cursor;
  } while (!search.cursor.empty());
  return all;
}

Strings addresses(const std::vector<Contact>& contacts) {
  Strings all;
  for (const auto& contact : contacts) all.push_back(contact.address);
  return all;
}

TEST(Search, MatchesWordsAndPhrasesInAnyScript) {
  Site site;
  site.add({.subject = "french", .text = "Le Café est prêt, Straße Ørsted", .age = kDay});
  site.add({.subject = "chinese", .text = "明天在北京大学开会", .age = 2 * kDay});
  site.add({.subject = "japanese", .text = "会議は東京でガスの件", .age = 3 * kDay});
  site.add({.subject = "fox", .text = "quick brown OR NOT near", .age = 4 * kDay});
  site.add({.subject = "dog",
            .text = "brown and quick",
            .age = 5 * kDay,
            .file = "unindexed",
            .file_name = "budget.txt"});
  site.sync();
  const Strings everything{"french", "chinese", "japanese", "fox", "dog"};
  const std::vector<std::pair<std::string, Strings>> cases = {
      {"", everything},
      {"ada@example.org", everything},
      {"CAFE pret", {"french"}},
      {"cafe\u0301 strasse orsted", {"french"}},
      {"北京", {"chinese"}},
      {"北京大学", {"chinese"}},
      {"京", {"chinese", "japanese"}},
      {"会", {"chinese", "japanese"}},
      {"北大", {}},
      {"ｶﾞｽ", {"japanese"}},
      {"quick brown", {"fox", "dog"}},
      {"\"quick brown\"", {"fox"}},
      {"“brown and", {"dog"}},
      {"\"fox ada\"", {}},
      {"quick OR", {"fox"}},
      {"NOT quick* (^brown)", {"fox"}},
      {"budget", {"dog"}},
      {"head:fox", {}},
      {"\"\"\" ' -- ;", {}},
      {std::string("fox\0\xff", 5), {"fox"}},
      {std::string(5000, 'x'), {}},
  };
  for (const auto& [query, expected] : cases) {
    EXPECT_EQ(subjects(site.view().search({.query = query})), expected) << query;
  }
}

TEST(Search, AppliesEveryFilter) {
  Site site;
  site.add({.subject = "a", .from = "Zoë Quist <zq@north.example>", .age = kDay});
  site.add({.subject = "b", .cc = "Bo <bo@south.example>", .age = 2 * kDay, .file = "x"}, "INBOX",
           kSeen);
  site.add({.subject = "c", .to = "bo@south.example", .age = 3 * kDay}, "Sent", kSeen);
  site.add({.subject = "d", .text = "Your verification code is 482913.", .age = 4 * kDay},
           "Projects");
  site.add({.subject = "deleted"}, "INBOX", connectors::kDeleted);
  site.sync();
  const std::vector<std::pair<Search, Strings>> cases = {
      {{.account = "WORK"}, {"a", "b", "c", "d"}},
      {{.folder = "inbox"}, {"a", "b"}},
      {{.folder = "projects"}, {"d"}},
      {{.from = "ZOE q"}, {"a"}},
      {{.from = "zq"}, {"a"}},
      {{.from = "south"}, {}},
      {{.from = "\"%"}, {}},
      {{.to = "@south."}, {"b", "c"}},
      {{.since = kToday - 2 * kDay}, {"a", "b"}},
      {{.before = kToday - 2 * kDay}, {"c", "d"}},
      {{.before = from_unix(-5)}, {}},
      {{.unread = true}, {"a", "d"}},
      {{.unread = false}, {"b", "c"}},
      {{.has_attachment = true}, {"b"}},
      {{.has_attachment = false}, {"a", "c", "d"}},
      {{.only_with_secrets = true}, {"d"}},
      {{.query = "hello", .folder = "INBOX", .from = "ada", .to = "bo", .unread = false}, {"b"}},
  };
  for (std::size_t i = 0; i < cases.size(); ++i) {
    EXPECT_EQ(subjects(site.view().search(cases[i].first)), cases[i].second) << "case " << i;
  }
  const auto view = site.view("folders = ['INBOX']");
  EXPECT_EQ(failure_of([&] { view.search({.folder = "Projects"}); }), Code::not_found);
  EXPECT_EQ(failure_of([&] { view.search({.account = "home"}); }), Code::not_found);
  for (const auto* cursor :
       {"x", "s", "s1-", "s-1-m", "a12", "s99999999999999999-m000000000000000000000000"}) {
    EXPECT_EQ(failure_of([&] { view.search({.cursor = cursor}); }), Code::invalid) << cursor;
  }
}

TEST(Search, PagesReachEveryHitAcrossAccounts) {
  Site work;
  Site home(Server::maildir, "home");
  Strings expected;
  for (int i = 0; i < 300; ++i) {
    const MailPayload letter{
        .subject = cat("n", i), .from = cat('p', i, "@many.example"), .age = Seconds(i / 7)};
    (i % 3 == 0 ? home : work).add(letter, i % 50 == 0 ? "Rare" : "INBOX");
    expected.push_back(letter.subject);
  }
  work.sync();
  home.sync();
  const View view({work.account(), home.account()}, scope_of({""}));
  const auto whole = view.search({.limit = 1000});
  EXPECT_TRUE(std::ranges::is_sorted(whole.messages, std::greater(), &Summary::date));
  EXPECT_TRUE(std::ranges::is_permutation(subjects(whole), expected));
  EXPECT_EQ(all_pages(view, {.limit = 3}), subjects(whole));
  EXPECT_EQ(all_pages(view, {.query = "hello", .from = "many.example", .limit = 50}),
            subjects(whole));
  const View rare({work.account(), home.account()}, scope_of({"folders = ['Rare']"}));
  EXPECT_EQ(all_pages(rare, {.query = "hello"}),
            (Strings{"n0", "n50", "n100", "n150", "n200", "n250"}));
}

TEST(Search, APageFollowsOneWhoseLastMessageLeft) {
  Site site;
  for (int i = 0; i < 4; ++i) site.add({.subject = cat("n", i)});
  site.sync();
  const auto first = site.view("").search({.limit = 2});
  ASSERT_EQ(subjects(first), (Strings{"n3", "n2"}));
  site.account()->move(first.messages[1].id, "INBOX", "Trash");
  // As if it had been deleted: its place in the second is not used.
  EXPECT_EQ(subjects(site.view("").search({.cursor = first.next_cursor})),
            (Strings{"n3", "n1", "n0"}));
}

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

TEST(Threads, SpanFoldersButNeverHiddenMail) {
  Site site;
  site.add({.subject = "ask", .age = 4 * kDay, .name = "1"});
  site.add({.subject = "answer", .age = 3 * kDay, .name = "2", .references = {"1"}}, "Sent");
  site.add({.subject = "thanks", .age = 2 * kDay, .name = "3", .references = {"2"}});
  site.add({.subject = "ring a", .age = kDay, .name = "a", .references = {"b"}});
  site.add({.subject = "ring b", .name = "b", .references = {"a"}});
  site.sync();
  const auto thread_of = [&](const View& view, const std::string& subject) {
    return subjects(view.thread(view.read(site.find(subject).id).value().summary.thread_id));
  };
  EXPECT_EQ(thread_of(site.view(), "thanks"), (Strings{"ask", "answer", "thanks"}));
  EXPECT_EQ(thread_of(site.view(), "ring a"), (Strings{"ring a", "ring b"}));
  EXPECT_EQ(site.find("ring a").thread_id, site.find("ring b").thread_id);
  const auto inbox = site.view("folders = ['INBOX']");
  EXPECT_EQ(thread_of(inbox, "thanks"), Strings{"thanks"});
  EXPECT_EQ(thread_of(inbox, "ask"), Strings{"ask"});
  for (const auto* id : {"", "t", "tzz", "t0000000000000000"})
    EXPECT_TRUE(inbox.thread(id).empty());
}

TEST(Contacts, ComeFromVisibleMailMostFrequentFirst) {
  Site site;
  for (int i = 0; i < 320; ++i)
    site.add({.subject = cat(i), .from = "Ann Often <often@ann.example>", .age = Seconds(i)});
  site.add({.subject = "recent", .from = "Änn Once <once@ann.example>", .age = Seconds(5)});
  site.add({.subject = "old", .cc = "Ann Old <old@ann.example>", .age = 90 * kDay});
  site.add({.subject = "spam",
            .from = "Ann Hidden <hidden@ann.example>",
            .cc = "Alias <old@ann.example>"},
           "Junk");
  site.sync();
  const auto view = site.view("");
  const auto found = view.contacts("ANN", 10);
  EXPECT_EQ(addresses(found),
            (Strings{"often@ann.example", "once@ann.example", "old@ann.example"}));
  EXPECT_EQ(found.back().name, "Ann Old");
  EXPECT_EQ(addresses(view.contacts("ann", 1)), Strings{"often@ann.example"});
  EXPECT_TRUE(view.contacts("alias", 10).empty());
  EXPECT_EQ(view.contacts("", 10).size(), 5);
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
