// Walks the hits of one search in one account, newest first.
#pragma once

#include "gateway/features/mail/mirror/scoped_reader.hpp"

namespace postern::mirror {

// The indexes only propose messages. Each is then judged by the scope and by the filters.
class Finder {
 public:
  // Begins at `at_most`. `also` is one more set that holds every hit that the caller wants.
  Finder(ScopedReader& scoped, const Search& search, Position at_most = kEndless, Seek also = {});

  std::optional<VisibleMessage> next();

 private:
  void add_words(std::vector<Seek>& sets);
  void add_folders(std::vector<Seek>& sets);
  bool accepts(const VisibleMessage& visible);

  ScopedReader& scoped_;
  const Search& search_;
  const std::string from_, to_;  // Folded.
  Position at_most_;
  Position at_least_ = kNowhere + 1;
  Seek candidates_;
  Seek in_headers_;  // For the candidates whose bodies are closed to the reader.
};

// Whether the folded text is part of the person's name or address.
bool matches(const Contact& person, std::string_view part);

// Unions and intersections of sets of positions, walked newest first and never held in memory.
Seek any_of(std::vector<Seek> sets);
// There must be at least one.
Seek all_of(std::vector<Seek> sets);
// Admits every position for so many calls, and only then makes the set. Where most mail belongs
// to a costly set, a page is full before that. Whoever uses this must check each hit.
Seek deferred(std::size_t calls, std::function<Seek()> make);

// At least the mail that names, on one of those sides, someone who matches the folded text.
Seek naming_anyone(Reader& reader, const std::string& part, const std::vector<Side>& sides);

}  // namespace postern::mirror
