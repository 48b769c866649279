#include "gateway/features/mail/mirror/store/people.hpp"

#include "gateway/base/crypto.hpp"
#include "gateway/features/mail/mirror/store/terms.hpp"
#include "policy/values/unicode.hpp"

namespace postern::mirror {

std::string key_of(const Contact& person) {
  constexpr std::size_t kKeyBytes = 8;
  return hex(crypto::sha256({fold(person), lower(person.address)}).substr(0, kKeyBytes));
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
