// What searches of a Maildir find.
#include <gtest/gtest.h>
#include <random>
#include "gateway/features/mail/mirror/store/reader.hpp"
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

Strings addresses(const Contacts& contacts) {
  Strings all;
  for (const auto& contact : contacts.people) all.push_back(contact.address);
  return all;
}

using Cases = std::vector<std::pair<std::string, Strings>>;

void expect_hits(const View& view, const Cases& cases) {
  for (const auto& [query, expected] : cases) {
    EXPECT_EQ(
        subjects(view.search({.query = query, .now = kToday, .own_addresses = {"me@example.com"}})),
        expected)
        << query;
  }
}

std::string notes_on(const View& view, const std::string& query) {
  return join(view.search({.query = query}).notes, " ");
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
      {"\"NOT\" quick* (^brown)", {"fox"}},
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

TEST(Query, ObeysGmailsOperators) {
  Site site;
  site.add({.subject = "Budget plan",
            .text = "The lease and the receipt.",
            .from = "\"Nair, Priya\" <pn@north.example>",
            .age = kDay});
  site.add({.subject = "Lunch",
            .text = "About the budget.",
            .cc = "Bo <bo@south.example>",
            .age = 3 * kDay,
            .file = "x",
            .file_name = "menu.pdf"},
           "INBOX", kSeen | connectors::kFlagged);
  site.add({.subject = "Lease",
            .text = "Signed.",
            .from = "me@example.com",
            .to = "bo@south.example",
            .age = 40 * kDay},
           "Sent", kSeen);
  site.add({.subject = "Budgie", .text = "A menu of seeds.", .age = 400 * kDay}, "Old Projects");
  site.sync();
  const std::string a = "Budget plan";
  const std::string b = "Lunch";
  const std::string c = "Lease";
  const std::string d = "Budgie";
  const Cases cases = {
      {"from:priya", {a}},
      {"FROM: priya", {a}},
      {"from:\"Priya K. Nair\"", {a}},
      {"from:*@north.example", {a}},
      {"from:(priya OR me)", {a, c}},
      {"to:me", {a, b, d}},
      {"to:bo", {b, c}},
      {"cc:bo", {b}},
      {"-from:ada", {a, c}},
      {"subject:budget", {a}},
      {"subject:(plans budget)", {a}},
      {"subject:\"budget plan\"", {a}},
      {"subject:budg*", {a, d}},
      {"filename:menu", {b}},
      {"filename:*.pdf", {b}},
      {"filename:menu.pdf", {b}},
      {"has:attachment", {b}},
      {"-has:attachment budget", {a}},
      {"is:unread", {a, d}},
      {"is:read", {b, c}},
      {"-is:unread", {b, c}},
      {"is:flagged", {b}},
      {"is:starred OR in:sent", {b, c}},
      {"in:inbox", {a, b}},
      {"-in:inbox", {c, d}},
      {"in:\"old projects\"", {d}},
      {"in:anywhere lease", {a, c}},
      {"in:nowhere", {}},
      {"budget OR lease", {a, b, c}},
      {"{signed seeds}", {c, d}},
      {"budget AND lease", {a}},
      {"budget lease OR menu", {a, b}},
      {"(budget lease) OR seeds", {a, d}},
      {"budg*", {a, b, d}},
      {"\"the rec\"", {}},
      {"-receipt", {b, c, d}},
      {"NOT receipt", {b, c, d}},
      {"budget -(receipt lease)", {b}},
      {"-\"the budget\" budget", {a}},
      {"seeds OR -budget", {c, d}},
      {"((budget", {a, b}},
      {"budget)) receipt", {a}},
      {"newer_than:2d", {a}},
      {"older_than:1m", {c, d}},
      {"older_than:1w newer_than:1y", {c}},
      {"after:2023/11/12", {a}},
      {"before:2023-11-1", {c, d}},
      {"after:1699900000 OR before:2023/01/01", {a, d}},
  };
  expect_hits(site.view(), cases);
  for (const auto& [query, expected] : cases) {
    EXPECT_EQ(notes_on(site.view(), query).empty(), query != "in:nowhere") << query;
  }
}

TEST(Query, NamesWhatItDoesNotUnderstand) {
  Site site;
  site.add({.subject = "category work", .text = "See https://example.org/a at 10:30."});
  site.sync();
  expect_hits(site.view(), {{"category:work", {"category work"}}});
  for (const std::string part : {"category:work", "is:important", "has:drive", "larger:5M",
                                 "after:yesterday", "newer_than:soon", "or", "OR", "*ork", "w*k"}) {
    EXPECT_NE(notes_on(site.view(), "see " + part).find(in_quotes(part)), npos) << part;
  }
  for (const auto* plain : {"Re: work", "https://example.org/a", "10:30", "", "*", "a - b"})
    EXPECT_EQ(notes_on(site.view(), plain), "") << plain;
  std::string many;
  for (int i = 0; i < 60; ++i) many += cat('w', i, ' ');
  for (const auto& query : {many, std::string("?!"), std::string(20, '(') + "work"})
    EXPECT_NE(notes_on(site.view(), query), "") << query;
}

TEST(Query, MayBeAnyText) {
  Site site;
  site.add({.subject = "fern", .file = "fern"});
  site.sync();
  const Strings pieces = {"(",
                          ")",
                          "{",
                          "}",
                          "\"",
                          "-",
                          "*",
                          " ",
                          " ",
                          "OR",
                          "NOT",
                          "AND",
                          "|",
                          ":",
                          "from:",
                          "subject:",
                          "in:",
                          "after:",
                          "is:",
                          "fern",
                          "京",
                          "\xff",
                          std::string(1, '\0'),
                          "^",
                          "'",
                          "9"};
  for (unsigned seed = 0; seed < 500; ++seed) {
    std::mt19937 dice(seed);
    std::string query;
    for (auto n = dice() % 12; n > 0; --n) query += pieces[dice() % pieces.size()];
    const auto newest = subjects(site.view().search({.query = query}));
    EXPECT_EQ(subjects(site.view().search({.query = query, .order = Search::Order::best})), newest)
        << query;
  }
}

TEST(Query, DaysAreOnTheOwnersClock) {
  Site site;
  site.add({.subject = "late"});  // 22:13 UTC on 14 November.
  site.sync();
  EXPECT_EQ(
      site.view().search({.query = "after:2023/11/15", .time_zone = "Asia/Tokyo"}).messages.size(),
      1);
  EXPECT_EQ(site.view()
                .search({.query = "after:2023/11/15", .time_zone = "Europe/Paris"})
                .messages.size(),
            0);
}

TEST(WordForms, CountInTheLanguageOfTheMail) {
  Site site;
  const std::vector<std::pair<std::string, std::string>> texts = {
      {"en", "Both of the invoices are with the companies that you were meeting on this planet."},
      {"de", "Die Rechnungen für die Häuser sind in der Post und auf dem Weg."},
      {"fr", "Nous avons les factures et les journaux pour vous."},
      {"es", "Hola, las facturaciones y los pedidos son para el lunes."},
      {"it", "Ciao, le fatture che sono per gli ordini."},
      {"pt", "Olá, as reuniões que não são com os clientes."},
      {"nl", "Wij hebben het bedrag van de rekeningen niet."},
      {"sv", "Hej, jag har inte fått fakturorna och avtalen."},
      {"ru", "Мы получили договоры."},
      {"short", "Verträge"},
  };
  for (const auto& [language, text] : texts) site.add({.subject = language, .text = text});
  site.sync();
  expect_hits(site.view(), {{"invoice", {"en"}},      {"invoicing", {"en"}},
                            {"company", {"en"}},      {"meet", {"en"}},
                            {"\"invoice\"", {}},      {"+invoice", {}},
                            {"\"invoices\"", {"en"}}, {"plan", {}},
                            {"Rechnung", {"de"}},     {"Haus", {"de"}},
                            {"facture", {"fr"}},      {"journal", {"fr"}},
                            {"pedido", {"es"}},       {"facturación pedido", {"es"}},
                            {"fattura", {"it"}},      {"reunião", {"pt"}},
                            {"rekening", {"nl"}},     {"faktura", {"sv"}},
                            {"договор", {"ru"}},      {"Vertrag", {"short"}}});
}

TEST(WordForms, DoNotTellTheLanguageOfAClosedBody) {
  Site site;
  site.add({.subject = "Rechnungen a", .text = "Das ist die eine, und wir sind mit ihr fertig."});
  site.add({.subject = "Rechnungen b",
            .text = "This is the one that you will have to pay with your card.",
            .age = kDay});
  site.sync();
  expect_hits(site.view(""), {{"rechnung", {"Rechnungen a"}}});
  expect_hits(site.view("bodies = false"), {{"rechnung", {"Rechnungen a", "Rechnungen b"}}});
}

TEST(Search, APrefixFindsAllItsWordsHoweverMany) {
  Site site;
  for (int i = 0; i < 50; ++i) site.add({.subject = cat('n', i), .text = cat("order", i)});
  site.sync();
  EXPECT_EQ(all_pages(site.view(), {.query = "order*"}).size(), 50);
  EXPECT_EQ(all_pages(site.view(), {.query = "order1*"}).size(), 11);
}

TEST(Search, RanksByRelevanceAcrossPagesAndAccounts) {
  Site work;
  Site home(Server::maildir, "home");
  std::string filler;
  for (int i = 0; i < 200; ++i) filler += "and so on ";
  work.add({.subject = "file", .age = kDay, .file = filler + "lease"});
  home.add({.subject = "late", .text = filler + "lease", .age = 2 * kDay});
  work.add({.subject = "early", .text = "The lease.", .age = 3 * kDay});
  home.add({.subject = "older", .text = "The lease.", .age = 4 * kDay});
  home.add({.subject = "often", .text = "The lease, a lease, all leases.", .age = 5 * kDay});
  work.add({.subject = "Lease", .age = 6 * kDay});
  work.add({.subject = "Lease too", .text = "lease draft", .age = 7 * kDay});
  work.sync();
  home.sync();
  const View view({work.account(), home.account()}, scope_of({"attachments = true"}));
  for (const std::size_t limit : {1, 2, 20}) {
    EXPECT_EQ(
        all_pages(view, {.query = "lease -draft", .order = Search::Order::best, .limit = limit}),
        (Strings{"Lease", "often", "early", "older", "late", "file"}));
  }
}

TEST(Search, ASnippetShowsTheMatch) {
  Site site;
  std::string filler;
  for (int i = 0; i < 100; ++i) filler += "Déjà vu, e-mail – 北京 so\n";
  site.add({.subject = "walrus",
            .text = cat("Hello. ", filler, "> Two walnuts, please. ", filler),
            .file = filler + "We chose oak panels.",
            .file_name = "minutes.txt"});
  site.sync();
  const auto hit = [&](const std::string& query) {
    return site.view().search({.query = query}).messages.at(0);
  };
  EXPECT_NE(hit("walnut").snippet.find("Two walnuts, please."), npos) << hit("walnut").snippet;
  EXPECT_TRUE(hit("walnut").snippet.starts_with("…"));
  EXPECT_EQ(hit("walnut").snippet_place, Summary::Place::text);
  EXPECT_TRUE(hit("walrus -pine").snippet.starts_with("Hello."));
  EXPECT_TRUE(hit("\"oak panels\"").snippet.ends_with("We chose oak panels."));
  EXPECT_EQ(hit("oak").snippet_file, "minutes.txt");
}

TEST(Search, LooksInAttachmentsOnlyWhereTheyMayBeRead) {
  Site site(Server::dovecot);
  site.options.limits.whole_up_to = 2000;
  site.add({.subject = "small", .file = "The walnut panels."});
  site.add({.subject = "large", .age = kDay, .file = std::string(5000, '\n') + "More walnuts."},
           "Archive");
  site.add({.subject = "code", .age = 2 * kDay, .file = "Your verification code is 482913."});
  site.sync();
  expect_hits(site.view("attachments = true"), {{"walnut", {"small", "large"}},
                                                {"hello panels", {"small"}},
                                                {"-walnut", {"code"}},
                                                {"verification", {"code"}},
                                                {"482913", {}}});
  expect_hits(site.view(""), {{"walnut", {}}, {"-walnut", {"small", "large", "code"}}});
  const View mixed({site.account()}, scope_of({"", "folders = ['Archive']\nattachments = true"}));
  expect_hits(mixed, {{"walnut", {"large"}}, {"-walnut", {"small", "code"}}});
  EXPECT_EQ(notes_on(site.view("attachments = true"), "pine"), "");
  EXPECT_NE(notes_on(site.view(""), "walnut").find("attachments was not searched"), npos);
}

TEST(Search, SaysWhenAnAttachmentWasTooLarge) {
  Site site;
  site.add({.subject = "long", .file = cat("first", std::string(1 << 20, ' '), "last")}, "Private");
  site.sync();
  expect_hits(site.view(), {{"first", {"long"}}, {"last", {}}});
  EXPECT_NE(notes_on(site.view(), "last").find("very large files"), npos);
  EXPECT_EQ(notes_on(site.view("folders = ['INBOX']\nattachments = true"), "last"), "");
}

TEST(Search, ForgetsTheWordsAndPeopleOfDeletedMail) {
  Site site;
  const MailPayload gone{.subject = "gone",
                         .text = "quokkas walnuts",
                         .from = "Quentin <q@example.org>",
                         .file = "wombats"};
  site.add(gone);
  site.add({.subject = "kept", .file = "walnuts"});
  site.sync();
  sql::Connection db(site.options.path, sql::Connection::Mode::read);
  const auto held = [&] {
    const sql::Transaction snapshot(db);
    Reader reader(db);
    Strings found;
    for (const auto* word : {"quokkas", "wombats", "walnuts"})
      std::ranges::copy(reader.terms(word, SIZE_MAX), std::back_inserter(found));
    for (const auto* name : {"Quentin", "q@", "me@"}) {
      for (const auto& person : reader.people(Name(name), 9)) found.push_back(person.address);
    }
    return join(found, " ");
  };
  EXPECT_EQ(held(), "quokkas wombats walnuts q@example.org q@example.org me@example.com");
  site.client().remove(site.locate(gone));
  site.sync();
  site.sync();
  expect_hits(site.view(), {{"walnut", {"kept"}}, {"quokka OR wombat", {}}});
  EXPECT_EQ(held(), "walnuts me@example.com");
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
  EXPECT_EQ(found.people.back().name, "Ann Old");
  EXPECT_EQ(addresses(view.contacts("ann", 1)), Strings{"often@ann.example"});
  EXPECT_TRUE(view.contacts("alias", 10).people.empty());
  EXPECT_EQ(view.contacts("", 10).people.size(), 5);
}

TEST(Contacts, AreFoundByAnyOrderOfTheirNamesAndRankedByUse) {
  Site site;
  site.add({.subject = "1", .from = "\"Lund, Ada\" <al@one.example>", .age = kDay});
  site.add({.subject = "2",
            .from = "me@example.com",
            .to = "Ada K. Lund <akl@two.example>",
            .age = 2 * kDay},
           "Sent");
  site.add({.subject = "3", .from = "Ada K. Lund <akl@two.example>", .age = 3 * kDay});
  for (int i = 0; i < 5; ++i) {
    site.add({.subject = cat("old", i), .from = "ada.lund@three.example", .age = 2000 * kDay});
    site.add({.subject = cat("other", i), .from = "Adam Lundgren <adam@four.example>"});
  }
  site.sync();
  const auto found = site.view("").contacts("Ada Lund", 10);
  EXPECT_EQ(addresses(found), (Strings{"akl@two.example", "al@one.example",
                                       "ada.lund@three.example", "adam@four.example"}));
  EXPECT_EQ(found.people[0].messages, 2);
  EXPECT_EQ(found.people[0].written, 1);
  EXPECT_EQ(found.people[0].last, kToday - 2 * kDay);
  EXPECT_EQ(addresses(site.view("").contacts("Lund, Ada", 10)), addresses(found));
}

}  // namespace

}  // namespace postern::mirror
