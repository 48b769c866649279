// Text as the index holds it. Mail is a stranger's text, and queries are the agent's.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "policy/values/address.hpp"

namespace postern::mirror {

// The text without case, accents or compatibility forms. Punctuation stays.
std::string fold(std::string_view text);
// What a search for part of a name or an address looks in.
std::string fold(const Contact& contact);
// Changes whenever fold() may.
std::string folding_version();

// Appends the terms of one field, with a space after each. No phrase matches across two fields.
// Scripts that are written without spaces give a term for each character: that character and the
// next one, if there is a next.
void add_terms(std::string& terms, std::string_view field);

struct Phrase {
  std::string terms;        // Letters, digits and spaces alone.
  bool open_ended = false;  // The last term is a prefix.
  bool operator==(const Phrase&) const = default;
};

// The phrases that must all occur. None if the query has no letter or digit.
std::vector<Phrase> parse_query(std::string_view query);

}  // namespace postern::mirror
