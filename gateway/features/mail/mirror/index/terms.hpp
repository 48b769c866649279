// Text as the index holds it. Mail is a stranger's text, and queries are the agent's.
#pragma once

#include <bit>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "policy/values/address.hpp"
#include "policy/values/text.hpp"

namespace postern::mirror {

// The text without case, accents or compatibility forms. Punctuation stays.
std::string fold(std::string_view text);
// What a search for part of a name or an address looks in.
std::string fold(const Contact& contact);
// Changes whenever fold() may.
std::string folding_version();

// The columns of the full-text index.
struct Terms {
  std::string body, subject, people;
  std::string marks;  // Of its languages, its people and its thread. No query's words yield them.
};

// Appends the terms of one field, with a space after each. No phrase matches across two fields.
// Scripts that are written without spaces give a term for each character: that character and the
// next one, if there is a next.
void add_terms(std::string& terms, std::string_view field);

// A field that can be searched alone has its terms in the index a second time, each behind a tag.
// So a search in it never passes over the mail that has the word elsewhere.
constexpr std::string_view kSubjectTag = "\u00a7";
constexpr std::string_view kFileNameTag = "\u00a4";
std::string tagged(std::string_view tag, std::string_view terms);

// A bit for each of the first 64 bytes that is a space, and one for the end of a shorter text.
std::uint64_t term_ends(std::string_view terms);

// Calls `each` with every term. Their ends are found many at a time, since terms are short.
template <class Each>
void each_term(std::string_view terms, Each each) {
  for (std::size_t block = 0, start = 0; block <= terms.size(); block += 64) {
    for (auto ends = term_ends(terms.substr(block)); ends != 0; ends &= ends - 1) {
      const std::size_t end = block + std::countr_zero(ends);
      if (end > start) each(std::string_view(terms.data() + start, end - start));
      start = end + 1;
    }
  }
}

// About where in the text its term of that number stands, or npos if it has no more terms.
std::size_t offset_of_term(std::string_view text, std::size_t number);

struct Phrase {
  std::string terms;        // Letters, digits and spaces alone.
  bool open_ended = false;  // The last term is a prefix.
};
// What to ask of the index for that text. It has no terms if the text has no letter or digit.
Phrase phrase_of(std::string_view text);

// A name or an address as someone typed it: "Ada Lund" is also "Lund, Ada" and ada.lund@….
class Name {
 public:
  explicit Name(std::string_view typed = {});
  const Strings& words() const { return words_; }
  // Whether each word is part of the folded text.
  bool is_in(std::string_view folded) const;
  bool matches(const Contact& person) const { return words_.empty() || is_in(fold(person)); }

 private:
  Strings words_;
};

}  // namespace postern::mirror
