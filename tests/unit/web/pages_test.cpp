// The dashboard's pages: what they show, what they offer, and that no input becomes markup.
#include <gtest/gtest.h>

#include <random>
#include <set>

#include "policy/values/text.hpp"
#include "policy/values/unicode.hpp"
#include "web/markup/html.hpp"
#include "web/pages/embedded.hpp"
#include "web/pages/pages.hpp"
#include "web/pages/words.hpp"

namespace postern::web {
namespace {

static_assert(place_after(R"(<p class="a">)") == Place::content);
static_assert(place_after(R"(<p class="a )") == Place::label);
static_assert(place_after("<title>") == Place::label);
static_assert(place_after(R"(<a class="a" href=")") == Place::link);
static_assert(place_after(R"(<a href="/)") == Place::forbidden);
static_assert(place_after("<p class=") == Place::forbidden);
static_assert(place_after(R"(<p class="a" )") == Place::forbidden);
static_assert(place_after(R"(<p onclick=")") == Place::forbidden);
static_assert(place_after(R"(<p style=")") == Place::forbidden);
static_assert(place_after("<script>") == Place::forbidden);
static_assert(!fits<std::string>(Place::link) && !fits<Html>(Place::label));

constexpr Moment kNow = 1773134580;  // Tue 10 Mar 2026, 09:23 UTC.
constexpr auto kAbsent = std::string::npos;

// U+202E, in bytes, since compilers rightly warn of it in a literal.
std::string right_to_left() { return {'\xE2', '\x80', '\xAE'}; }

Frame frame() { return {.base = "/s/key", .csrf = "proof", .user = "ana", .now = kNow}; }

CardView held_mail() {
  return {.item = {.id = "act_1",
                   .kind = "mail",
                   .state = "held",
                   .agent = "helper",
                   .labels = {"Mail", "Sending", "Sent"}},
          .digest = "d1g",
          .content = MailCard{.to = {{"Bo", "bo@team.example"}}, .subject = "Hi", .text = "Hello"}};
}

MailCard& mail_of(CardView& card) { return const_cast<MailCard&>(card.content.get<MailCard>()); }

std::string page_of(const CardView& card) { return list_page(frame(), {.card = card}).body; }

// What lies between each `open` and the next `close`.
Strings between(std::string_view text, std::string_view open, std::string_view close) {
  Strings found;
  for (auto at = text.find(open); at != kAbsent; at = text.find(open)) {
    text.remove_prefix(at + open.size());
    found.emplace_back(text.substr(0, text.find(close)));
  }
  return found;
}

std::string header_of(const Response& response, std::string_view name) {
  return std::string(Request{.headers = response.headers}.header(name).value_or(""));
}

std::string repeated(std::string_view piece, int times) {
  std::string out;
  while (times-- > 0) out += piece;
  return out;
}

// Every page, with `s` in every string that does not choose what is drawn.
std::vector<Response> every_page(const std::string& s) {
  const Frame around{"/s/key", s, s, kNow, frame().utc_offset,
                     1,        1, s, s,    {{s, AsideView{s, LocalUrl("/s/key") / "agents"}}}};
  const PersonView who{s, s, s, s};
  const ReceivedView original{{who}, {who}, {who}, s, kNow, s, {s}, s};
  const MailCard mail{.account = s,
                      .from = who,
                      .to = {who},
                      .cc = {who},
                      .bcc = {who},
                      .subject = s,
                      .text = s,
                      .files = {{s, s, s, 1, s + '.'}},
                      .original = original,
                      .thread = {original}};
  const std::pair<std::string, std::string> kinds[] = {{"mail", "held"},     {"mail", "unknown"},
                                                       {"mail", "draft"},    {"permission", "held"},
                                                       {"organize", "done"}, {s, s}};
  std::vector<Response> pages;
  for (const auto& [kind, state] : kinds) {
    const ItemView item{.id = s,
                        .draft = state == "draft",
                        .kind = kind,
                        .state = state,
                        .agent = s,
                        .title = s,
                        .recipients = {s, s},
                        .created = kNow,
                        .updated = kNow,
                        .troubled = true,
                        .problem = s,
                        .line = {s, s, s, Warning{Severity::danger, s}},
                        .news = s,
                        .newer_id = s};
    CardView card{.item = item,
                  .digest = s,
                  .reason = s,
                  .note = s,
                  .problem = s,
                  .expires = kNow,
                  .next_try = kNow,
                  .warnings = {4, {Severity::danger, s}},
                  .error = s,
                  .warnings_seen = s,
                  .steps = {{s, s}},
                  .content = PlainCard{{s}},
                  .can_undo = true,
                  .standing = s,
                  .waits_for = s};
    if (kind == "mail") card.content = mail;
    card.edit = {{s}, {{EditView::Piece::added, s}}, {{EditView::Piece::removed, s}}};
    card.finding = s;
    pages.push_back(list_page(
        around, {.items = {item}, .older = s, .card = card, .undoable = {{s, s, "other"}}}));
    pages.push_back(list_page(around, {Section::history, {item}, s, card}));
    card.editor = {{{"to", "To"}}, true, {{s, s, s, 1}}, {}, s, "to"};
    card.editing = true;
    pages.push_back(list_page(around, {Section::queue, {item}, s, card}));
  }
  pages.push_back(list_page(around, {}));
  pages.push_back(hidden_page(around, {{{who, s, kNow, {s}}}, s}));
  pages.push_back(login_page({s, s}));
  pages.push_back(error_page(&around, 404, s));
  pages.push_back(error_page(nullptr, 500, s));
  return pages;
}

// A page's tags and attribute names, without the marks that stand for what cannot be seen.
std::string skeleton(const std::string& page) {
  std::string out;
  bool in_mark = false;
  for (const auto& tag : between(page, "<", ">")) {
    if (std::exchange(in_mark, false) && tag == "/span") continue;
    in_mark = tag.starts_with(R"(span class="unseen")") ||
              tag.starts_with(R"(span class="joiner")") ||
              tag.starts_with(R"(span class="padding)");
    if (in_mark) continue;
    const auto pieces = split(tag, '"');
    for (std::size_t i = 0; i < pieces.size(); i += 2) out += pieces[i];
    out += '\n';
  }
  return out;
}

std::string awkward_text(std::mt19937& random) {
  static const Strings kPieces = {"<",
                                  ">",
                                  "\"",
                                  "'",
                                  "&",
                                  "&lt;",
                                  "{}",
                                  "<script>",
                                  "</div>",
                                  "<!--",
                                  "</title>",
                                  "\" x=\"",
                                  "//",
                                  "\\",
                                  "..",
                                  "javascript:",
                                  "?",
                                  "#",
                                  "\n",
                                  "\r",
                                  "\t",
                                  "\xC3",
                                  "\xE2\x80",
                                  "\xFF",
                                  "é",
                                  "שלום",
                                  "\U000E0041",
                                  "\u200B",
                                  "\u00A0",
                                  {'\0'},
                                  right_to_left(),
                                  std::string(70, ' '),
                                  std::string(9, '\n')};
  std::string text;
  for (auto count = 1 + random() % 6; count > 0; --count)
    text += kPieces[random() % kPieces.size()];
  return text;
}

bool has_invisible(std::string_view page) {
  while (!page.empty()) {
    const char32_t c = take_character(page);
    const bool layout = c == '\n' || c == '\t' || (c == '\r' && page.starts_with('\n'));
    if (is_invisible(c) && !layout) return true;
  }
  return false;
}

void expect_local_links(const std::string& page) {
  for (const char* attribute : {" href=\"", " src=\"", " action=\""}) {
    for (const auto& url : between(page, attribute, "\"")) {
      EXPECT_TRUE(url.starts_with("/s/key/") || url.starts_with("/assets/") || url == "/" ||
                  url.starts_with("/login") || url == "#main" || url == "#original")
          << url;
      EXPECT_FALSE(contains(split(url, '/'), "..") || contains(url, '\\')) << url;
    }
  }
}

TEST(Pages, NoInputGainsMarkupALinkOrInvisibility) {
  Strings expected;
  for (const auto& page : every_page("plain")) expected.push_back(skeleton(page.body));
  std::mt19937 random(2026);
  for (int round = 0; round < 40 && !HasFailure(); ++round) {
    const std::string text = round == 0 ? ".." : awkward_text(random);
    SCOPED_TRACE(hex(text));
    const auto pages = every_page(text);
    for (std::size_t i = 0; i < pages.size(); ++i) {
      const std::string& page = pages[i].body;
      ASSERT_EQ(skeleton(page), expected[i]);
      EXPECT_TRUE(is_utf8(page));
      EXPECT_FALSE(has_invisible(page));
      expect_local_links(page);
    }
  }
}

TEST(Pages, HaveNoInlineStyleOrScriptAndEveryFormOfASessionHasItsProof) {
  for (const auto& page : every_page("plain")) {
    const std::string tags = skeleton(page.body);
    for (const char* unwanted : {"\nstyle", " style=", " on"})
      EXPECT_EQ(tags.find(unwanted), kAbsent);
    const Strings scripts = between(page.body, "<script", "</script>");
    ASSERT_FALSE(scripts.empty());
    for (const auto& script : scripts) EXPECT_TRUE(script.ends_with(".js\">"));
    for (const auto& form : between(page.body, "<form", "</form>")) {
      if (form.find(R"(role="search")") != kAbsent) continue;
      EXPECT_NE(form.find(R"(method="post")"), kAbsent);
      if (form.find(R"(action="/login")") != kAbsent) continue;
      EXPECT_NE(form.find(R"(name="csrf" value="plain")"), kAbsent) << form;
    }
  }
}

TEST(Html, ShowsWhatCannotBeSeen) {
  const auto unseen = [](std::string_view names) {
    return cat(R"(<span class="unseen" dir="ltr" title="Invisible in a mail program">)", names,
               "</span>");
  };
  const std::pair<std::string, std::string> cases[] = {
      {"<b a=\"1\" b='2'>&amp;", "&lt;b a=&quot;1&quot; b=&#39;2&#39;&gt;&amp;amp;"},
      {"a\r\n\r\n\tb 日本語 שלום", "a\r\n\r\n\tb 日本語 שלום"},
      {"a\xFFz", "a\uFFFDz"},
      {"a\rb", "a" + unseen("⟨U+000D⟩") + "b"},
      {"a" + right_to_left() + "b", "a" + unseen("⟨U+202E⟩") + "b"},
      {repeated("\u200B", 500), unseen(repeated("⟨U+200B⟩", 6) + " and 494 more")},
      {"a\u200Cb", "a" + unseen("⟨U+200C⟩") + "b"},
      {"می\u200Cروم", "می\u200C<span class=\"joiner\" title=\"⟨U+200C⟩\"></span>روم"},
      {"é\u200C\u200D\u200C", "é" + unseen("⟨U+200C⟩⟨U+200D⟩⟨U+200C⟩")},
      {"a\n\n\n\n\nb", "a\n\n\n\n\nb"},
      {"a" + repeated("\u00A0\r\n", 41) + "b",
       R"(a<span class="padding lines" dir="ltr">40 blank lines</span>b)"},
      {"a" + repeated(" \u3000", 50) + "b",
       R"(a<span class="padding" dir="ltr">100 blank spaces</span>b)"},
  };
  for (const auto& [text, shown] : cases) EXPECT_EQ(html("{}", Prose{text}).release(), shown);
  EXPECT_EQ(html("{}", Typed{"</textarea>\"\u200C"}).release(), "&lt;/textarea&gt;&quot;\u200C");
  EXPECT_EQ(html("{}", "a\nb").release(), "a" + unseen("⟨U+000A⟩") + "b");
  EXPECT_EQ(html("{}", "a.pdf" + repeated(" ", 9) + ".exe").release(),
            R"(a.pdf<span class="padding" dir="ltr">9 blank spaces</span>.exe)");
  EXPECT_EQ(html(R"(<p title="{}">)", "\"\n").release(), R"(<p title="&quot;⟨U+000A⟩">)");
}

TEST(LocalUrl, StaysOnThisOrigin) {
  EXPECT_EQ(LocalUrl("//other.example/a").str(), "/other.example/a");
  EXPECT_EQ(LocalUrl("/\\other.example").str(), "/%5Cother.example");
  EXPECT_EQ(LocalUrl("javascript:f()").str(), "/javascript:f%28%29");
  EXPECT_EQ((LocalUrl("") / "" / "" / "a").str(), "/a");
  EXPECT_EQ((LocalUrl("/s") / ".." / "a/b?c#d" / "").str(), "/s/-/a%2Fb%3Fc%23d/");
  EXPECT_EQ(LocalUrl("/a").with_query("b", "c&d=+").with_query("e", "f").str(),
            "/a?b=c%26d%3D%2B&e=f");
}

// The card's buttons, each as "route: label".
Strings offers(const CardView& card) {
  Strings found;
  const std::string article = between(page_of(card), "<article", "</article>").at(0);
  for (const auto& form : between(article, "<form", "</form>")) {
    const std::string route = between(form, R"(action="/s/key/)", "\"").at(0);
    if (route.ends_with("/approve") || route.ends_with("/send")) {
      EXPECT_EQ(between(form, R"(name="digest" value=")", "\""), Strings{card.digest});
    }
    for (const auto& button : between(form, "<button", "</button>")) {
      const Strings values = between(button, "value=\"", "\"");
      found.push_back(cat(route, values.empty() || values[0].empty() ? "" : " " + values[0], ": ",
                          split(button, '>')[1]));
    }
  }
  return found;
}

TEST(Card, OffersWhatItsStateAllowsAndNamesTheConsequence) {
  const std::string reject = "actions/act_1/reject: Reject";
  const std::string move = "actions/act_1/to-drafts: Move to Drafts";
  const struct {
    void (*change)(CardView&);
    Strings expected;
  } cases[] = {
      {[](CardView&) {}, {move, "actions/act_1/approve: Send to 1 person", reject}},
      {[](CardView& c) {
         mail_of(c).cc = {{"", "cy@team.example"}, {"", "bo@team.example"}};
         mail_of(c).bcc = {{"", "di@other.example"}};
       },
       {move, "actions/act_1/approve: Send to 3 people", reject}},
      {[](CardView& c) { mail_of(c).only_filed = true; },
       {move, "actions/act_1/approve: File in Sent without sending", reject}},
      {[](CardView& c) { c.digest.clear(); }, {reject}},
      {[](CardView& c) { mail_of(c).to.clear(); }, {move, reject}},
      {[](CardView& c) { c.item = {"dr_1", true, "mail", "draft"}; },
       {"drafts/dr_1/send: Send to 1 person", "drafts/dr_1/discard: Discard draft"}},
      {[](CardView& c) { c.item.state = "unknown"; },
       {"actions/act_1/settle sent: It was sent",
        "actions/act_1/settle not-sent: It was not sent"}},
      {[](CardView& c) {
         c = {
             .item = {"act_1", false, "permission", "held"}, .digest = "d", .content = PlainCard{}};
         c.choices = {{"hour", "Allow for 1 hour"}, {"token", "Allow until the token ends"}};
       },
       {"actions/act_1/approve hour: Allow for 1 hour",
        "actions/act_1/approve token: Allow until the token ends", reject}},
      {[](CardView& c) {
         c = {.item = {"act_1", false, "organize", "done"},
              .content = PlainCard{},
              .can_undo = true};
       },
       {"actions/act_1/undo: Undo"}},
  };
  for (const auto& c : cases) {
    CardView card = held_mail();
    card.expires = kNow;
    c.change(card);
    EXPECT_EQ(offers(card), c.expected);
  }
}

TEST(Card, SaysHonestlyWhatBecameOfIt) {
  const std::pair<const char*, const char*> cases[] = {
      {"approved", "Approved"},  {"sending", "Sending"}, {"done", "Sent"},
      {"rejected", "Rejected"},  {"expired", "Expired"}, {"failed", "Failed"},
      {"withdrawn", "Withdrawn"}};
  CardView card = held_mail();
  card.note = "Too early";
  for (const auto& [state, label] : cases) {
    card.item.state = state;
    const std::string page = page_of(card);
    EXPECT_TRUE(between(page, R"(class="state)", "<").at(0).ends_with(cat('>', label))) << state;
    EXPECT_NE(between(page, "owner-note", "</section>").at(0).find("Too early"), kAbsent);
    EXPECT_EQ(offers(card), Strings()) << state;
  }
  card.item.state = "done";
  card.item.labels.done = "Filed, not sent";
  EXPECT_NE(page_of(card).find("Filed, not sent"), kAbsent);
}

TEST(Card, ShowsAllThatLeavesBeforeTheButtonAndFoldsOnlyLaterWarnings) {
  CardView card = held_mail();
  MailCard& mail = mail_of(card);
  Strings shown = {"bücher.example",
                   "first mail",
                   "the last words",
                   "plan.pdf",
                   "application/pdf",
                   "48 kB",
                   "/s/key/actions/act_1/files/2",
                   "forwarded words",
                   "warning 2"};
  for (int i = 0; i < 50; ++i) {
    mail.bcc.push_back({"", shown.emplace_back(cat("reader", i, "@other.example"))});
  }
  mail.cc = {{"", "cy@xn--bcher-kva.example", "bücher.example", "first mail"}};
  mail.text = repeated("A line of https://other.example/link\n", 2000) + "the last words";
  mail.files = {{"2", "plan.pdf", "application/pdf", 48'200}};
  mail.forwards = true;
  mail.original = {.text = "forwarded words"};
  for (int i = 0; i < 5; ++i) card.warnings.push_back({.text = cat("warning ", i)});

  const std::string page = page_of(card);
  const Strings folded = between(page, "<details", "</details>");
  ASSERT_EQ(folded.size(), 2U);
  EXPECT_NE(folded[1].find("<iframe sandbox "), kAbsent);
  EXPECT_EQ(between(folded[0], "<span>", "<"), (Strings{"warning 3", "warning 4"}));
  for (const auto& words : shown)
    EXPECT_LT(page.find(words), page.find("Send to 52 people")) << words;
  EXPECT_EQ(between(page, R"(class="decision")", "</section>").size(), 1U);
  expect_local_links(page);
}

TEST(Words, PutTimesInTheOwnersZone) {
  Frame tokyo = frame();
  tokyo.utc_offset = [](Moment) { return 9 * 3600; };
  const std::pair<Html, const char*> cases[] = {
      {short_time(tokyo, kNow - Moment{10} * 3600), "08:23"},
      {short_time(frame(), kNow - Moment{10} * 3600), "9 Mar"},
      {short_time(frame(), kNow - Moment{365} * 86400), "10 Mar 2025"},
      {long_time(tokyo, kNow), "Tue 10 Mar 2026, 18:23"},
      {long_time(tokyo, INT64_MAX), "Thu 30 Dec 9999, 09:00"},
      {long_time(frame(), INT64_MIN), "Thu 1 Jan 1970, 00:00"},
      {time_until(tokyo, kNow - 5), "within a minute"},
      {time_until(tokyo, kNow + 300), "in 5 minutes"},
      {time_until(tokyo, kNow + Moment{3} * 86400 - 1), "in 3 days"},
  };
  for (auto [time, words] : cases)
    EXPECT_EQ(between(std::move(time).release(), ">", "<")[0], words);
  EXPECT_EQ(file_size(1), "1 byte");
  EXPECT_EQ(file_size(999'499), "999 kB");
  EXPECT_EQ(file_size(999'500), "1.0 MB");
}

TEST(Login, TellsTheScriptWhatToDoWithARememberedSession) {
  const std::pair<LoginView, const char*> cases[] = {
      {{}, "resume"}, {{"ana", "Wrong password."}, "offer"}, {{.ended = true}, "resume"}};
  for (const auto& [view, order] : cases) {
    EXPECT_EQ(between(login_page(view).body, R"(data-memory=")", "\""), Strings{order});
  }
}

TEST(Responses, AllCarryTheSecurityHeaders) {
  auto responses = every_page("plain");
  responses.insert(responses.end(), {redirect("/"), plain_text("1"), download("a.html", "<p>")});
  for (const auto& response : responses)
    EXPECT_EQ(header_of(response, "Cache-Control"), "no-store");
  for (const auto& file : embedded_files()) responses.push_back(asset(file.path).value());
  for (const auto& response : responses) {
    const std::string policy = header_of(response, "Content-Security-Policy");
    EXPECT_TRUE(policy.starts_with("default-src 'none';"));
    EXPECT_NE(policy.find("frame-ancestors 'none'"), kAbsent);
    for (const char* loose : {"unsafe", "*", ":"}) EXPECT_EQ(policy.find(loose), kAbsent);
    EXPECT_EQ(header_of(response, "X-Content-Type-Options"), "nosniff");
    EXPECT_EQ(header_of(response, "Referrer-Policy"), "same-origin");
    EXPECT_EQ(header_of(response, "Cross-Origin-Opener-Policy"), "same-origin");
    EXPECT_EQ(header_of(response, "Cross-Origin-Resource-Policy"), "same-origin");
  }
}

TEST(Responses, ServeTheAssetsThatPagesName) {
  std::set<std::string> types;
  for (const auto& name : between(login_page({}).body, "\"/assets/", "\"")) {
    const Response response = asset("/assets/" + name).value();
    EXPECT_FALSE(response.body.empty());
    types.insert(header_of(response, "Content-Type"));
  }
  EXPECT_EQ(types,
            (std::set<std::string>{"application/manifest+json", "image/png", "image/svg+xml",
                                   "text/css; charset=utf-8", "text/javascript; charset=utf-8"}));
  EXPECT_FALSE(asset("/assets/../CMakeLists.txt"));
}

TEST(Responses, RedirectOnlyWithinThisOrigin) {
  const std::pair<const char*, const char*> cases[] = {
      {"/s/key/?did=reject", "/s/key/?did=reject"},
      {"//other.example", "/"},
      {"https://other.example", "/"},
      {"/\\other.example", "/%5Cother.example"},
      {"/\t/other.example\r\nA: b", "/%09/other.example%0D%0AA:%20b"}};
  for (const auto& [path, location] : cases)
    EXPECT_EQ(header_of(redirect(path), "Location"), location);
}

TEST(Responses, DownloadsAreSavedUnderAHarmlessName) {
  const std::pair<std::string, std::string> cases[] = {
      {"Café plan.pdf", "Caf%C3%A9%20plan.pdf"},
      {"", "attachment"},
      {"../a\\b\"\r\n;.html", "_._a_b%22__%3B.html"},
      {"a" + right_to_left() + "fdp.exe", "a_fdp.exe"},
      {repeated("a", 300) + ".pdf", repeated("a", 96) + "_" + repeated("a", 96) + ".pdf"}};
  for (const auto& [given, saved] : cases) {
    const Response response = download(given, "<script>");
    EXPECT_EQ(header_of(response, "Content-Disposition"), "attachment; filename*=UTF-8''" + saved);
    EXPECT_EQ(header_of(response, "Content-Type"), "application/octet-stream");
    EXPECT_TRUE(header_of(response, "Content-Security-Policy").ends_with("sandbox"));
  }
}

}  // namespace
}  // namespace postern::web
