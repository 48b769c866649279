// One word or phrase of a query, looked up in one account's indexes.
#pragma once

#include "gateway/features/mail/mirror/scoped_reader.hpp"
#include "gateway/features/mail/mirror/search/query.hpp"

namespace postern::mirror {

// Where the words stand in one message, as far as its reader may look.
struct Match {
  std::optional<Occurrences> mail, files;

  explicit operator bool() const { return mail || files; }
  // How well they match. It follows from this message alone.
  int score() const;
};

class WordMatch {
 public:
  WordMatch(ScopedReader& scoped, const Clause& clause);

  // A Seek over all the mail that at() may find.
  Position seek(Position at_most);
  Match at(Position position, const policy::ReadAccess& access);
  // The most that any reader's match can score. After calls in falling order, at() is quick for
  // those positions in any order.
  int best_score(Position position);

 private:
  // Each is set if the scope has mail for which it is needed.
  std::optional<Hits> headers_, mail_, files_;
};

}  // namespace postern::mirror
