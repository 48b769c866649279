// Works out what a search did not look at, from visible mail alone. An empty answer is a claim.
#pragma once

#include "gateway/features/mail/mirror/search/finder.hpp"

namespace postern::mirror {

class Omissions {
 public:
  explicit Omissions(const Clause& query);

  // `exhausted`: the account has no more hits.
  void add(ScopedReader& scoped, bool exhausted);
  // Adds to the page's notes.
  void tell(Page& page) const;

 private:
  Strings unknown_folders_;
  bool asks_turns_ = false;
  bool lacks_sent_ = false;
  bool has_words_ = false;
  bool closed_bodies_ = false, closed_files_ = false, waiting_ = false, cut_ = false;
};

}  // namespace postern::mirror
