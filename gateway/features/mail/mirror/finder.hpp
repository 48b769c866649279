// Walks the hits of one search in one account, newest first.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "gateway/features/mail/mirror/scoped_reader.hpp"

namespace postern::mirror {

// The indexes only propose messages. Each is then judged by the scope and by the filters.
class Finder {
 public:
  // Begins at `at_most`. `also` is one more set that holds every hit that the caller wants.
  Finder(ScopedReader& scoped, const Search& search, Position at_most = kEndless, Seek also = {});

  std::optional<Sight> next();

 private:
  void add_words(std::vector<Seek>& sets);
  void add_folders(std::vector<Seek>& sets);
  bool accepts(const Sight& sight);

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

}  // namespace postern::mirror
