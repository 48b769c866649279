// Two mailboxes that differ only in what a scope hides must look the same through it.
#include <gtest/gtest.h>

#include <random>

#include "tests/unit/features/mail/site.hpp"

namespace postern::mirror {
namespace {

const Strings kWords = {"apple", "apples", "birch", "cedar",   "Déjà",
                        "北京",  "fern",   "ferne", "the and", "und der"};
const Strings kPeople = {"Ada Lund <ada@example.org>", "A. L. <ada@example.org>",
                         "Bo <bo@example.net>", "Cy Lund <cy@example.net>", "di@example.org"};
constexpr int kNames = 30;

class Dice {
 public:
  explicit Dice(unsigned seed) : engine_(seed) {}
  int below(int bound) { return static_cast<int>(engine_() % static_cast<unsigned>(bound)); }
  const std::string& pick(const Strings& from) { return from[engine_() % from.size()]; }
  std::string words() {
    const auto first = pick(kWords);
    return cat(first, ' ', pick(kWords));
  }

  // Few dates and few Message-IDs, so that visible and hidden mail share seconds and threads.
  MailPayload letter() {
    MailPayload letter{.subject = words(),
                       .text = words(),
                       .from = pick(kPeople),
                       .to = pick(kPeople),
                       .age = below(4) * kDay,
                       .name = cat(below(kNames))};
    for (int n = below(3); n > 0; --n) letter.references.push_back(cat(below(kNames)));
    if (below(3) == 0) letter.file = words();
    if (below(2) == 0) letter.text = cat(letter.text, std::string(200, '.'), ' ', words());
    if (below(3) == 0) letter.subject = pick({"Plan", "Re: Plan"});
    if (below(4) == 0)
      letter.headers =
          cat("Thread-Index: ", base64(cat('\1', std::string(21 + 5 * below(2), 'a'))), '\n');
    return letter;
  }

 private:
  std::mt19937 engine_;
};

// Writes down all that a View says.
class Transcript {
 public:
  // With `rename`, ids are written as the order in which they were first seen.
  Transcript(View view, bool rename) : view_(std::move(view)), rename_(rename) {}

  std::string str() const { return text_; }
  std::size_t messages() const { return ids_.size(); }

  void searches(const Strings& queries) {
    for (const auto& query : queries) {
      search({.query = query, .limit = 4, .own_addresses = {"bo@example.net"}});
      search({.query = query, .order = Search::Order::best, .limit = 4});
      search({.from = query});
      const auto contacts = view_.contacts(query, 4);
      for (const auto& contact : contacts.people)
        line(contact.name, contact.address, contact.messages, contact.written,
             rfc3339(contact.last));
      line(join(contacts.notes, "|"));
    }
    for (const auto* folder : {"INBOX", "Sent", "Junk", "Private", "Privat"})
      search({.folder = folder});
    for (const bool flag : {false, true}) {
      search({.unread = flag});
      search({.has_attachment = flag});
    }
    search({.to = "lund", .since = kToday - 20 * kDay, .before = kToday});
    search({.only_with_secrets = true});
    for (const auto& entry : view_.folders()) line(entry.account, entry.folder.name);
    line(join(view_.caveats(), "|"), view_.partial());
  }

  void reads(const Strings& ids) {
    for (const auto& id : ids) {
      attempt([&] { file(view_.attachment(id, "9")); });
      search({.limit = 50, .cursor = cat('s', to_unix(kToday), '-', id)});
      const auto mail = view_.read(id);
      line("read", mail.has_value());
      if (!mail) continue;
      summary(mail->summary);
      const auto& m = mail->message;
      line(m.subject, m.text, join(m.notes, "|"), m.unreadable, mail->masked,
           join(mail->hidden, "|"));
      for (const auto& part : m.attachments) {
        line(part.id, part.filename);
        attempt([&] { file(view_.attachment(id, part.id)); });
      }
      threads({mail->summary.thread_id});
    }
  }

  void threads(const Strings& ids) {
    for (const auto& id : ids) {
      for (const auto& member : view_.thread(id)) summary(member);
    }
  }

  void arrivals(std::string& cursor) {
    for (bool more = true; more;) {
      const auto page = view_.arrivals(cursor, 2);
      write(page);
      more = !page.messages.empty();
      cursor = page.next_cursor;
    }
    write(view_.arrivals("", 2));
  }

  // In the order in which they were first seen.
  const Strings& seen() const { return ids_; }

 private:
  template <class... Parts>
  void line(const Parts&... parts) {
    ((text_ += cat(parts, ' ')), ...);
    text_ += '\n';
  }
  void attempt(const std::function<void()>& call) {
    try {
      call();
    } catch (const Error& error) {
      line("error", static_cast<int>(error.code()), error.message());
    }
  }

  void file(const View::File& given) {
    line(given.content.about.filename, given.content.text.value_or("-"), given.masked);
  }
  void summary(const Summary& m) {
    if (!contains(ids_, m.id)) ids_.push_back(m.id);
    line(rename_ ? cat(std::ranges::find(ids_, m.id) - ids_.begin()) : m.id, m.thread_id, m.account,
         m.from.name, m.from.address, m.subject, rfc3339(m.date), m.snippet, m.snippet_file,
         m.unread, m.flagged, m.has_attachment, m.unreadable);
    for (const auto& folder : m.folders) line(folder.name);
  }
  void write(const Page& page) {
    for (const auto& message : page.messages) summary(message);
    line(join(page.notes, "|"), "cursor",
         rename_ ? cat(page.next_cursor.size()) : page.next_cursor);
  }
  void search(Search wanted) {
    attempt([&] {
      do {
        const auto page = view_.search(wanted);
        write(page);
        wanted.cursor = page.next_cursor;
      } while (!wanted.cursor.empty());
    });
  }

  View view_;
  bool rename_;
  std::string text_;
  Strings ids_;
};

void expect_same(const Transcript& a, const Transcript& b) {
  const auto left = a.str();
  const auto right = b.str();
  const auto at = static_cast<std::size_t>(std::ranges::mismatch(left, right).in1 - left.begin());
  const auto from = at - std::min<std::size_t>(at, 200);
  EXPECT_EQ(left.substr(from, 500), right.substr(from, 500));
}

void add_hidden(Site& site, Dice& dice) {
  auto letter = dice.letter();
  letter.text += " hidden";
  std::string folder = "INBOX";
  switch (dice.below(4)) {
    case 0:
      letter.age = 11 * kDay;
      break;
    case 1:
      letter.cc = "Lund Bank <desk@mail.bank.example>";
      break;
    default:
      folder = dice.pick({"Junk", "Private"});
      letter.from =
          dice.pick({letter.from, "Lund Apple <bo@example.net>", "Ed Lund <ed@example.org>"});
  }
  site.add(letter, folder, dice.below(4));
}

// The same visible mail for one seed, among hidden mail that differs by the other.
struct World {
  World(unsigned shared, unsigned own) : visible(shared), hidden(own) { site.now = kToday; }

  void grow(int count, int hidden_share) {
    for (int i = 0; i < count; ++i) {
      for (int n = hidden.below(hidden_share); n > 0; --n) add_hidden(site, hidden);
      const auto letter = visible.letter();
      const auto flags = visible.below(4);
      site.add(letter, "INBOX", flags);
      if (visible.below(5) == 0) site.add(letter, "Sent", connectors::kSeen);
      if (hidden_share > 1 && hidden.below(3) == 0) site.add(letter, "Trash", hidden.below(4));
    }
    site.sync();
  }

  Site site;
  Dice visible, hidden;
};

const std::string kScope =
    "folders = ['INBOX', 'Sent']\nmax_age = '10d'\nexclude_addresses = ['*@bank.example']\n";

TEST(TwoWorlds, MailOutsideTheScopeLeavesNoSign) {
  const Strings depths = {"attachments = true", "bodies = false", "secrets = 'show'"};
  const Strings queries = {"",
                           "apple",
                           "\"cedar fern\"",
                           "京",
                           "hidden",
                           "lund",
                           "bo",
                           "fern OR birch",
                           "-apple",
                           "ap* -from:bo",
                           "subject:ferns",
                           "in:private OR is:flagged",
                           "filename:notes is:read",
                           "is:needs-reply",
                           "is:awaiting-reply OR label:private"};
  for (unsigned seed = 1; seed <= 3; ++seed) {
    SCOPED_TRACE(cat("seed ", seed));
    World bare(seed, 0);
    World full(seed, seed + 100);
    bare.grow(14, 1);
    full.grow(14, 4);
    Transcript a(bare.site.view(kScope + depths[seed % 3]), false);
    Transcript b(full.site.view(kScope + depths[seed % 3]), false);
    std::string cursor_a;
    std::string cursor_b;
    for (const int step : {0, 1, 60}) {
      bare.site.now = full.site.now = bare.site.now.load() + Seconds(step);
      a.arrivals(cursor_a);
      b.arrivals(cursor_b);
      // New mail goes to INBOX alone: no listing says which of two folders got a mail first.
      for (int i = 0; i < 3; ++i) {
        bare.site.add(bare.visible.letter());
        full.site.add(full.visible.letter());
        add_hidden(full.site, full.hidden);
      }
      full.site.account()->append(Role::trash, full.hidden.letter().bytes(), 0);
      bare.site.sync();
      full.site.sync();
    }
    a.arrivals(cursor_a);
    b.arrivals(cursor_b);

    // The reader has somehow learnt the ids of the hidden mail too.
    Strings ids;
    Strings threads;
    for (const auto& message : full.site.view().search({.limit = 1000}).messages) {
      if (ids.size() < 25) ids.push_back(message.id);
      if (!contains(threads, message.thread_id)) threads.push_back(message.thread_id);
    }
    for (auto* transcript : {&a, &b}) {
      transcript->searches(queries);
      transcript->reads(ids);
      transcript->threads(threads);
    }
    EXPECT_EQ(a.messages(), 23);
    expect_same(a, b);
  }
}

TEST(TwoWorlds, AHiddenValueLeavesNoSign) {
  const Strings codes = {"482913", "90417755"};
  const Strings keys = {"Zk3vQ8xLm2Pw9RtY5bNc", "h7GdT4sWq1Ue6JoAy8KfB3nVx0Ci"};
  for (unsigned seed = 1; seed <= 2; ++seed) {
    std::vector<Transcript> transcripts;
    std::array<Site, 2> sites;
    for (std::size_t world = 0; world < 2; ++world) {
      Dice dice(seed);
      const auto code = cat("Your verification code is ", codes[world]);
      const auto link = cat("Reset your password: https://id.example/reset?token=", keys[world]);
      for (int i = 0; i < 10; ++i) {
        auto letter = dice.letter();
        if (i % 5 == 0) letter.subject = code;
        if (i % 5 == 1)
          letter.text = cat(std::string(120 + dice.below(20), 'x'), ' ', code, ". Bye.");
        if (i % 5 == 2) letter.text = link;
        if (i % 5 == 3) letter.file = cat(code, ".\n", link);
        if (i % 5 == 4)
          letter = {.subject = cat("Sign in ", i),
                    .text = code,
                    .from = cat("No ", codes[world], " <n@example.org>"),
                    .file = codes[world],
                    .file_name = codes[world] + ".txt"};
        sites.at(world).add(letter);
      }
      sites.at(world).now = kToday;
      sites.at(world).sync();
      auto& transcript = transcripts.emplace_back(
          sites.at(world).view(seed == 1 ? "attachments = true" : "bodies = false"), true);
      transcript.searches({"", "code", codes[0], codes[1], "4829*", "904*", "-482913",
                           "verification OR bye", keys[0], "\"is " + codes[0], "token", "reset"});
      transcript.reads(Strings(transcript.seen()));
      EXPECT_EQ(transcript.messages(), 10);
    }
    expect_same(transcripts[0], transcripts[1]);
  }
}

TEST(TwoWorlds, BodiesLeaveNoSignInHeaders) {
  std::vector<Transcript> transcripts;
  std::array<Site, 2> sites;
  for (std::size_t world = 0; world < 2; ++world) {
    Dice headers(7);
    Dice bodies(world);
    for (int i = 0; i < 12; ++i) {
      auto letter = headers.letter();
      letter.text = bodies.below(3) == 0 ? "Your verification code is 482913" : bodies.words();
      letter.file = bodies.below(2) == 0 ? "" : bodies.words();
      sites.at(world).add(letter);
    }
    sites.at(world).sync();
  }
  for (const auto* secrets : {"hide", "show"}) {
    transcripts.clear();
    for (auto& site : sites) {
      // The second grant opens bodies, but of no mail that is there.
      const auto scope =
          scope_of({cat("bodies = false\nsecrets = '", secrets, "'"), "folders = ['Archive']"});
      auto& transcript = transcripts.emplace_back(View({site.account()}, scope), true);
      transcript.searches({"", "apple", "fern birch", "notes", "verification", "-apple", "fern",
                           "filename:notes", "cedar OR has:attachment"});
      transcript.reads(Strings(transcript.seen()));
      EXPECT_EQ(transcript.messages(), 12);
    }
    expect_same(transcripts[0], transcripts[1]);
  }
}

TEST(TwoWorlds, ClosedAttachmentsLeaveNoSign) {
  std::vector<Transcript> transcripts;
  std::array<Site, 2> sites;
  for (std::size_t world = 0; world < 2; ++world) {
    Dice letters(3);
    Dice files(world);
    for (int i = 0; i < 12; ++i) {
      auto letter = letters.letter();
      letter.file = files.words();
      sites.at(world).add(letter);
    }
    sites.at(world).sync();
    // The second grant opens attachments, but of no mail that is there.
    const auto scope = scope_of({"", "folders = ['Archive']\nattachments = true"});
    auto& transcript = transcripts.emplace_back(View({sites.at(world).account()}, scope), true);
    transcript.searches({"", "apple", "fern OR birch", "-cedar", "b*"});
    EXPECT_EQ(transcript.messages(), 12);
  }
  expect_same(transcripts[0], transcripts[1]);
}

TEST(TwoWorlds, AnAccountOutsideTheScopeLeavesNoSign) {
  Site work;
  Site home(Server::maildir, "home");
  Site broken(Server::maildir, "broken");
  broken.options.open = []() -> std::unique_ptr<connectors::Mailbox> {
    throw Error(Code::upstream, "No route.");
  };
  Dice dice(1);
  for (int i = 0; i < 10; ++i) (i % 2 == 0 ? work : home).add(dice.letter());
  work.sync();
  home.sync();
  EXPECT_EQ(broken.try_sync(), "No route.");
  const auto scope = scope_of({"accounts = ['work']\n[mail.read]"});
  const View all({home.account(), broken.account(), work.account()}, scope);
  Transcript a(View({work.account()}, scope), false);
  Transcript b(all, false);
  for (auto* transcript : {&a, &b}) {
    transcript->searches({"", "apple"});
    transcript->reads({home.view().search({}).messages.at(0).id});
  }
  expect_same(a, b);
  EXPECT_EQ(failure_of([&] { all.search({.account = "home"}); }), Code::not_found);
}

}  // namespace
}  // namespace postern::mirror
