#include "gateway/features/mail/mirror/store/text_index.hpp"

#include <sqlite3.h>
#include <future>
#include "gateway/features/mail/mirror/store/terms.hpp"

namespace postern::mirror {
namespace {

// Stepping over this many hits costs about as much as asking the index anew.
constexpr int kMostSteps = 200;

// FTS5 reads and writes rising rowids much quicker than falling ones, and both a search and a first
// sync begin with the newest mail. So rowids fall as positions rise. This converts either way.
std::int64_t reversed(std::int64_t number) {
  constexpr Position kLast = (kLastSecond + 2) << kTurnBits;
  return kLast - std::min(number, kLast);
}

// In the order of the schema. Occurrences travel as one integer: a byte each for these three
// columns, and above them the first place in the body.
enum Column { kBody, kSubject, kPeople, kCounted };

void count_occurrences(const Fts5ExtensionApi* api, Fts5Context* row, sqlite3_context* result,
                       int /*count*/, sqlite3_value** /*arguments*/) {
  std::array<std::int64_t, kCounted> counts{};
  int first = std::numeric_limits<int>::max();
  for (int phrase = 0; phrase < api->xPhraseCount(row); ++phrase) {
    Fts5PhraseIter places;
    int column = -1;
    int offset = 0;
    if (const int code = api->xPhraseFirst(row, phrase, &places, &column, &offset);
        code != SQLITE_OK) {
      return sqlite3_result_error_code(result, code);
    }
    for (; column >= 0 && column < kCounted; api->xPhraseNext(row, &places, &column, &offset)) {
      counts.at(column) = std::min<std::int64_t>(counts.at(column) + 1, 0xFF);
      if (column == kBody) first = std::min(first, offset);
    }
  }
  sqlite3_result_int64(result, counts[kBody] | counts[kSubject] << 8 | counts[kPeople] << 16 |
                                   std::int64_t{first} << 24);
}

// Sorted, which is how a table takes them quickest.
std::vector<std::string_view> terms_not_in(RecentTerms& recent, const std::vector<Indexed>& rows) {
  std::vector<std::string_view> terms;
  for (const auto& row : rows) {
    for (const auto* column : {&row.terms->body, &row.terms->subject, &row.terms->people})
      recent.note(*column, terms);
  }
  std::ranges::sort(terms);
  return terms;
}

// In rising order, since FTS5 starts a new segment at each rowid that falls.
void write_rows(sql::Connection& db, Index index, std::vector<Indexed>& rows,
                std::optional<std::string_view> command) {
  std::ranges::sort(rows, std::greater(), &Indexed::position);
  for (const auto& [position, terms] : rows) {
    db.run(index == Index::mail
               ? sql::Literal("INSERT INTO words (words, rowid, body, subject, people, marks) "
                              "VALUES (?, ?, ?, ?, ?, ?)")
               : sql::Literal(
                     "INSERT INTO file_words (file_words, rowid, body, subject, people, marks) "
                     "VALUES (?, ?, ?, ?, ?, ?)"),
           command, reversed(position), terms->body, terms->subject, terms->people, terms->marks);
  }
}

}  // namespace

std::string fts_string(std::string_view text) {
  std::string out = "\"";
  for (const char c : text) out.append(c == '"' ? 2 : 1, c);
  return out + '"';
}

void Hits::set_up(sql::Connection& db) {
  // This is how SQLite hands out the interface of FTS5.
  fts5_api* api = nullptr;
  sqlite3_stmt* statement = nullptr;
  if (sqlite3_prepare_v2(db.handle(), "SELECT fts5(?)", -1, &statement, nullptr) == SQLITE_OK) {
    sqlite3_bind_pointer(statement, 1, static_cast<void*>(&api), "fts5_api_ptr", nullptr);
    sqlite3_step(statement);
  }
  sqlite3_finalize(statement);
  if (api == nullptr ||
      api->xCreateFunction(api, "occurrences", nullptr, count_occurrences, nullptr) != SQLITE_OK) {
    throw sql::Failure(sqlite3_errcode(db.handle()),
                       cat("the index cannot be opened: ", sqlite3_errmsg(db.handle())));
  }
}

void Hits::step() { current_ = rows_ && rows_->next() ? reversed(rows_->integer(0)) : kNowhere; }

Position Hits::seek(Position at_most) {
  if (std::exchange(asked_, at_most) < at_most) rows_.reset();
  for (int i = 0; i < kMostSteps && rows_ && current_ > at_most; ++i) step();
  if (!rows_ || current_ > at_most) {
    rows_.reset();
    rows_.emplace(
        db_.query(index_ == Index::mail
                      ? sql::Literal("SELECT rowid, occurrences(words) FROM words "
                                     "WHERE words MATCH ? AND rowid >= ? ORDER BY rowid")
                      : sql::Literal("SELECT rowid, occurrences(file_words) FROM file_words "
                                     "WHERE file_words MATCH ? AND rowid >= ? ORDER BY rowid"),
                  expression_, reversed(at_most)));
    step();
  }
  return current_;
}

std::optional<std::int64_t> Hits::packed_at(Position position) {
  if (position >= remembered_from_) {
    const auto found = std::ranges::lower_bound(remembered_, position, std::greater(),
                                                [](const auto& entry) { return entry.first; });
    return found != remembered_.end() && found->first == position ? std::optional(found->second)
                                                                  : std::nullopt;
  }
  if (remembers_) remembered_from_ = position;
  if (seek(position) != position || !rows_) return std::nullopt;
  if (remembers_) remembered_.emplace_back(position, rows_->integer(1));
  return rows_->integer(1);
}

std::optional<Occurrences> Hits::at(Position position) {
  const auto found = packed_at(position);
  if (!found) return std::nullopt;
  const auto packed = *found;
  const auto count = [&](Column column) { return static_cast<int>(packed >> (8 * column) & 0xFF); };
  return Occurrences{count(kSubject), count(kPeople), count(kBody),
                     static_cast<std::size_t>(packed >> 24)};
}

Strings vocabulary(sql::Connection& db, std::string_view prefix, std::size_t longest,
                   std::size_t most) {
  Strings terms;
  auto rows =
      db.query("SELECT term FROM vocabulary WHERE term >= ? AND term < ? AND length(term) <= ?",
               sql::Blob{prefix}, sql::Blob{cat(prefix, '\xFF')}, longest);
  while (terms.size() < most && rows.next()) terms.push_back(rows.text(0));
  return terms;
}

void RecentTerms::note(std::string_view terms, std::vector<std::string_view>& unmet) {
  constexpr std::size_t kSlots = std::size_t{1} << 19;
  if (fingerprints_.empty()) fingerprints_.resize(kSlots);
  // FNV-1a, in the same pass that finds the ends of the terms.
  constexpr std::uint64_t kBasis = 0xCBF29CE484222325;
  constexpr std::uint64_t kPrime = 0x100000001B3;
  std::uint64_t hash = kBasis;
  for (std::size_t start = 0, at = 0; at <= terms.size(); ++at) {
    if (at < terms.size() && terms[at] != ' ') {
      hash = (hash ^ static_cast<unsigned char>(terms[at])) * kPrime;
      continue;
    }
    const auto fingerprint = static_cast<std::uint32_t>(hash >> 32) | 1U;
    if (at > start && std::exchange(fingerprints_[hash % kSlots], fingerprint) != fingerprint)
      unmet.push_back(terms.substr(start, at - start));
    start = at + 1;
    hash = kBasis;
  }
}

void add_to_index(sql::Connection& db, Index index, std::vector<Indexed> rows,
                  RecentTerms& recent) {
  // A first sync waits for the writer alone, so another thread looks for the new terms.
  auto unmet = std::async(std::launch::async, terms_not_in, std::ref(recent), rows);
  write_rows(db, index, rows, std::nullopt);
  for (const auto term : unmet.get())
    db.run("INSERT OR IGNORE INTO vocabulary VALUES (?)", sql::Blob{term});
}

void remove_from_index(sql::Connection& db, Index index, std::vector<Indexed> rows) {
  write_rows(db, index, rows, "delete");
  // The words of deleted mail must not stay behind.
  RecentTerms checked;
  for (const auto term : terms_not_in(checked, rows)) {
    const auto phrase = fts_string(term);
    if (!db.integer("SELECT 1 FROM words WHERE words MATCH ?", phrase) &&
        !db.integer("SELECT 1 FROM file_words WHERE file_words MATCH ?", phrase)) {
      db.run("DELETE FROM vocabulary WHERE term = ?", sql::Blob{term});
    }
  }
}

bool merge_segments(sql::Connection& db) {
  // FTS5 counts each command as a change, and more only if it has found work.
  const auto before = sqlite3_total_changes64(db.handle());
  db.run("INSERT INTO words (words, rank) VALUES ('merge', 500)");
  db.run("INSERT INTO file_words (file_words, rank) VALUES ('merge', 500)");
  return sqlite3_total_changes64(db.handle()) - before > 2;
}

}  // namespace postern::mirror
