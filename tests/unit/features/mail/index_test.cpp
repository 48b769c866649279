// The full-text index, against a search through the plain terms.
#include <gtest/gtest.h>

#include <future>

#include "gateway/features/mail/mirror/store/store.hpp"
#include "tests/unit/features/mail/site.hpp"
#include "tests/unit/support/rig.hpp"

namespace postern::mirror {
namespace {

// An empty mirror, whose clock the test sets.
struct BareMirror {
  test::TempFolder folder;
  std::string path = folder.path() + "/mirror.db";
  std::atomic<Time> now = kToday;
  Store store{{.path = path, .clock = [this] { return now.load(); }, .damaged = [] {}}};
  sql::Connection db{path, sql::Connection::Mode::write};
};

// A hit: its position, its counts in the subject and the body, and its first place in the body.
using Found = std::tuple<Position, int, int, std::uint32_t>;

class IndexModel {
 public:
  explicit IndexModel(int seed) : dice_(seed) {}

  void change() {
    const auto choice = dice_.below(8);
    if (choice < 4) return add();
    if (choice < 6) return remove();
    for (auto steps = dice_.below(6); steps > 0; --steps)
      merge_segments(mirror_.db, Index::mail, 2);
  }

  void expect_same_hits() {
    Spelling wanted;
    for (auto words = 1 + dice_.below(3) / 2; words > 0; --words) {
      std::set<std::string> terms{term(), term()};
      wanted.phrase.push_back(dice_.one_in(3) ? Word{.prefix = term().substr(0, 1 + dice_.below(9))}
                                              : Word{Strings(terms.begin(), terms.end())});
    }
    Reader reader(mirror_.db);
    auto hits = reader.hits(Index::mail, {wanted});
    const auto expected = expected_hits(wanted.phrase);
    // The second round starts anew, and leaps.
    for (const bool leaps : {false, true}) {
      for (Position at_most = kEndless; at_most > kNowhere;) {
        const auto next = std::ranges::find_if(
            expected, [&](const Found& hit) { return std::get<0>(hit) <= at_most; });
        const Position position = hits.seek(at_most);
        ASSERT_EQ(position, next == expected.end() ? kNowhere : std::get<0>(*next));
        if (position == kNowhere) break;
        const auto at = hits.at(position).value_or(Occurrences());
        ASSERT_EQ(Found(position, at.in_subject, at.in_body, at.first), *next);
        at_most = position - 1 - static_cast<Position>(leaps ? dice_.below(99) << kTurnBits : 0);
      }
    }
  }

  void expect_same_terms() {
    std::set<std::string> expected;
    for (const auto& [position, terms] : mail_) {
      for (const auto* column : {&terms.body, &terms.subject})
        each_term(*column, [&](auto term) { expected.emplace(term); });
    }
    EXPECT_EQ(Reader(mirror_.db).terms("", SIZE_MAX), expected);
  }

  std::size_t segments_once_merged() {
    while (merge_segments(mirror_.db, Index::mail, 2)) continue;
    return segments_of(mirror_.db, Index::mail).size();
  }

  // Overwrites a few bytes of one leaf.
  void damage() {
    const auto rowid = mirror_.db.integer("SELECT max(rowid) FROM leaves").value_or(0);
    auto bytes = mirror_.db.blob("leaves", "bytes", rowid);
    for (int i = 0; i < 3; ++i) dice_.pick(bytes) = static_cast<char>(dice_.below(256));
    mirror_.db.run("UPDATE leaves SET bytes = ? WHERE rowid = ?", sql::Blob{bytes}, rowid);
  }

  void read_all() {
    Reader reader(mirror_.db);
    reader.terms("", SIZE_MAX);
    auto hits = reader.hits(Index::mail, {{{Word{.prefix = "l"}}}});
    for (Position at = kEndless; at > kNowhere;) at = hits.seek(at - 1);
  }

 private:
  // Some are in every mail and some in one. The long ones share 8 or 15 bytes at the start.
  std::string term() {
    const auto number = dice_.below(dice_.one_in(2) ? 3 : 400);
    const auto* start = dice_.one_in(2) ? "a" : dice_.one_in(2) ? "longterm" : "longtermsharing";
    return cat(start, number == 0 ? "" : cat(number));
  }
  std::string text(std::size_t terms) {
    std::string out;
    for (; terms > 0; --terms) out += term() + ' ';
    return out;
  }

  // Many share a second, and a deleted mail's position comes again.
  void add() {
    std::vector<Terms> batch;
    std::vector<Position> positions;
    for (auto count = 1 + dice_.below(40); count > 0; --count) {
      const Position position = first_position(kToday - Seconds(dice_.below(300))) +
                                static_cast<Position>(dice_.below(3));
      batch.push_back({text(dice_.below(dice_.one_in(40) ? 2000 : 40)), text(dice_.below(3))});
      positions.push_back(mail_.emplace(position, batch.back()).second ? position : kNowhere);
    }
    add_to_index(mirror_.db, Index::mail, Inversion(batch), positions);
  }

  void remove() {
    std::vector<Terms> batch;
    std::vector<Position> positions;
    std::erase_if(mail_, [&](const auto& mail) {
      if (!dice_.one_in(6)) return false;
      positions.push_back(mail.first);
      batch.push_back(mail.second);
      return true;
    });
    remove_from_index(mirror_.db, Index::mail, Inversion(batch), positions);
  }

  static std::vector<std::uint32_t> starts_in(std::string_view column,
                                              const std::vector<Word>& phrase) {
    std::vector<std::string_view> terms;
    each_term(column, [&](auto term) { terms.push_back(term); });
    const auto is = [](const Word& word, std::string_view term) {
      return word.prefix.empty() ? contains(word.terms, term) : term.starts_with(word.prefix);
    };
    std::vector<std::uint32_t> starts;
    for (std::uint32_t i = 0; i + phrase.size() <= terms.size(); ++i) {
      if (std::equal(phrase.begin(), phrase.end(), terms.begin() + i, is)) starts.push_back(i);
    }
    return starts;
  }

  std::vector<Found> expected_hits(const std::vector<Word>& phrase) const {
    std::vector<Found> hits;
    for (const auto& [position, terms] : mail_) {
      const auto body = starts_in(terms.body, phrase);
      const auto subject = starts_in(terms.subject, phrase);
      if (body.empty() && subject.empty()) continue;
      hits.emplace_back(position, subject.size(), std::min<std::size_t>(body.size(), 255),
                        body.empty() ? Occurrences().first : body.front());
    }
    return hits;
  }

  test::Dice dice_;
  BareMirror mirror_;
  std::map<Position, Terms, std::greater<>> mail_;
};

TEST(FullTextIndex, SplitsTermsOfAnyLengthAtAnyPlace) {
  test::Dice dice(1);
  for (std::size_t size = 0; size < 300; ++size) {
    std::string text(size, ' ');
    const auto usual_length = 1 + dice.below(80);
    // Each differs from a space in one bit.
    for (char& c : text)
      c = static_cast<char>(c ^ (dice.one_in(usual_length) ? 0 : 1 << dice.below(8)));
    auto expected = split(text, ' ');
    std::erase(expected, "");
    decltype(expected) terms;
    each_term(text, [&](auto term) { terms.push_back(term); });
    EXPECT_EQ(terms, expected) << size;
  }
}

TEST(FullTextIndex, KeepsEveryTermOfATextThatRepeatsNone) {
  Terms mail;
  std::set<std::string> expected;
  for (int i = 0; i < 5000; ++i) mail.body += *expected.emplace(cat(i)).first + ' ';
  Strings terms;
  const Position position = first_position(kToday);
  Inversion({&mail, 1}).each_posting({&position, 1}, [&](Posting it) {
    EXPECT_EQ(cat(take_varint(it.spots)), it.term);
    terms.emplace_back(it.term);
  });
  EXPECT_EQ(terms, Strings(expected.begin(), expected.end()));
}

TEST(Packer, PutsTheLengthBeforeAStringOfAnySize) {
  for (const std::size_t size : {0, 127, 128, 16'383, 16'384}) {
    Packer packer;
    packer.put_varint(UINT64_MAX);
    const auto begin = packer.begin_string();
    std::string expected;
    for (std::size_t i = 0; i < size; ++i) {
      packer.put_varint(i % 101);
      expected += static_cast<char>(i % 101);
    }
    packer.end_string(begin);
    packer.put_string("last");
    const auto bytes = packer.take();
    std::string_view rest = bytes;
    EXPECT_EQ(take_varint(rest), UINT64_MAX);
    EXPECT_EQ(take_string(rest), expected);
    EXPECT_EQ(rest, "\4last");
  }
}

TEST(FullTextIndex, FindsWhatAPlainSearchFindsAtEveryStageOfMerging) {
  for (int seed = 1; seed <= test::seed_count(3); ++seed) {
    SCOPED_TRACE(cat("seed ", seed));
    IndexModel model(seed);
    for (int step = 0; step < 30; ++step) {
      model.change();
      model.expect_same_hits();
      if (step % 5 == 0) model.expect_same_terms();
    }
    EXPECT_LE(model.segments_once_merged(), 4);
    model.expect_same_terms();
    for (int i = 0; i < 5; ++i) model.expect_same_hits();
  }
}

TEST(FullTextIndex, ADamagedLeafEndsASearchAsDamage) {
  IndexModel model(1);
  for (int step = 0; step < 4; ++step) model.change();
  int noticed = 0;
  for (int round = 0; round < 60; ++round) {
    model.damage();
    try {
      model.read_all();
    } catch (const Damaged&) {
      ++noticed;
    }
  }
  EXPECT_GT(noticed, 30);
}

TEST(Settling, WaitsForADeliveryAndForNoOtherWrite) {
  BareMirror mirror;
  const auto lags = [&] {
    mirror.now = mirror.now.load() + Seconds(10);
    return mirror.store.settled() < mirror.now.load() - Seconds(5);
  };
  mirror.store.write([&](Writer&) { EXPECT_FALSE(lags()); });

  std::optional<sql::Transaction> in_the_way(mirror.db);
  auto delivering = std::async(std::launch::async, [&] {
    Batch<Delivery> batch{{}, Inversion(std::vector<Terms>())};
    mirror.store.deliver({}, batch);
  });
  EXPECT_TRUE(eventually(lags));
  in_the_way.reset();
  delivering.get();
  EXPECT_FALSE(lags());
}

}  // namespace
}  // namespace postern::mirror
