#include "gateway/features/mail/mirror/store/people.hpp"

#include "gateway/features/mail/mirror/index/terms.hpp"
#include "policy/values/unicode.hpp"

namespace postern::mirror {

// A term has no space, and the parser lets no name or address hold a control character.
std::string key_of(const Contact& person) {
  auto key = cat(lower(person.address), '\1', fold(person.name));
  std::ranges::replace(key, ' ', '\2');
  return key;
}

Strings trigrams(std::string_view folded) {
  Strings found;
  for (; !folded.empty(); take_character(folded)) {
    auto rest = folded;
    for (int i = 0; i < 3; ++i) {
      if (rest.empty()) return found;
      take_character(rest);
    }
    const auto trigram = folded.substr(0, folded.size() - rest.size());
    if (std::ranges::all_of(trigram, [](unsigned char c) { return c > ' '; }))
      found.emplace_back(trigram);
  }
  return found;
}

}  // namespace postern::mirror
