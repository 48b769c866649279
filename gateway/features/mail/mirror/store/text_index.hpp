// The full-text indexes in the mirror's file, and the vocabulary of the terms that they hold.
#pragma once

#include "gateway/base/sqlite.hpp"
#include "gateway/features/mail/mirror/store/rows.hpp"

namespace postern::mirror {

// Attachments are read after their mail, and only some tokens may search them.
enum class Index { mail, files };

// Where an expression's terms stand in one message. Nothing here depends on any other message.
struct Occurrences {
  int in_subject = 0, in_people = 0, in_body = 0;
  std::size_t first = 0;  // The number of the first such term of the body.
};

// An FTS5 string, inside which nothing is syntax.
std::string fts_string(std::string_view text);

// The messages that match an FTS5 expression, newest first.
class Hits {
 public:
  Hits(sql::Connection& db, Index index, std::string expression)
      : db_(db), index_(index), expression_(std::move(expression)) {}
  // Every connection that reads hits needs this once.
  static void set_up(sql::Connection& db);

  // As a Seek. It is quick while the arguments fall.
  Position seek(Position at_most);
  // Empty if the message is no hit.
  std::optional<Occurrences> at(Position position);
  // From now on at() keeps its answers. Once asked in falling order, it can be asked again in any.
  void remember() { remembers_ = true; }

 private:
  void step();
  std::optional<std::int64_t> packed_at(Position position);

  sql::Connection& db_;
  Index index_;
  std::string expression_;
  std::optional<sql::Rows> rows_;
  Position asked_ = kEndless, current_ = kEndless;
  bool remembers_ = false;
  Position remembered_from_ = kEndless;
  std::vector<std::pair<Position, std::int64_t>> remembered_;
};

// The terms that begin with `prefix` and have at most `longest` bytes, up to `most` of them. They
// come from all the mail, so they may only spare a search the asking for what is not there.
Strings vocabulary(sql::Connection& db, std::string_view prefix, std::size_t longest,
                   std::size_t most);

struct Indexed {
  Position position = kNowhere;
  const Terms* terms = nullptr;
};

// Spares the vocabulary most of the terms that it has already. It must be cleared whenever the
// vocabulary may have lost one.
class RecentTerms {
 public:
  // Adds to `unmet` those of the terms that were not noted before, or have been forgotten since.
  void note(std::string_view terms, std::vector<std::string_view>& unmet);
  void clear() { fingerprints_ = std::vector<std::uint32_t>(); }

 private:
  std::vector<std::uint32_t> fingerprints_;
};

void add_to_index(sql::Connection& db, Index index, std::vector<Indexed> rows, RecentTerms& recent);
// The indexes keep no text, so they must be told again what they held.
void remove_from_index(sql::Connection& db, Index index, std::vector<Indexed> rows);
// Each write adds a segment to an index, and a search looks into them all. This does a little of
// the merging, and tells whether there may be more.
bool merge_segments(sql::Connection& db);

}  // namespace postern::mirror
