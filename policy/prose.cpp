#include "policy/prose.hpp"

#include <array>

#include "policy/values/text.hpp"
#include "policy/values/unicode.hpp"

namespace postern::policy {
namespace {

constexpr std::size_t kLongestScheme = 32;

constexpr auto kInLink = [] {
  std::array<bool, 256> table{};
  for (std::size_t c = '!'; c <= '~'; ++c) table[c] = true;
  for (const unsigned char c : std::string_view("<>\"`()[]")) table[c] = false;
  return table;
}();

// Letters of alphabets may stand in a link (RFC 3987). Scripts that put no space after a link, and
// spaces and punctuation outside ASCII, end it.
bool continues_link(char32_t c) { return (c >= 0xC0 && c < 0xE00) || (c >= 0x1E00 && c < 0x2000); }

std::size_t link_end(std::string_view text, std::size_t start) {
  std::size_t at = start;
  for (int brackets = 0;;) {
    while (kInLink[byte_at(text, at)]) ++at;
    const auto c = byte_at(text, at);
    if (c == '(' || c == '[' || ((c == ')' || c == ']') && brackets > 0)) {
      brackets += c == '(' || c == '[' ? 1 : -1;
      ++at;
      continue;
    }
    auto rest = text.substr(at);
    if (c < 0x80 || !continues_link(take_character(rest))) break;
    at = text.size() - rest.size();
  }
  while (at > start + 1 && std::string_view(".,;:!?'*([").find(text[at - 1]) != npos) --at;
  return at;
}

}  // namespace

bool is_one_of(std::string_view word, std::string_view list, char separator) {
  if (word.empty() || word.find(separator) != npos) return false;
  for (auto at = list.find(word); at != npos; at = list.find(word, at + 1)) {
    const auto end = at + word.size();
    if ((at == 0 || list[at - 1] == separator) && (end == list.size() || list[end] == separator)) {
      return true;
    }
  }
  return false;
}

LinkFinder::LinkFinder(std::string_view text)
    : text_(text), scheme_(find_scheme(0)), www_(find_www(0)) {}

std::size_t LinkFinder::find_scheme(std::size_t from) const {
  for (auto colon = text_.find("://", from); colon != npos; colon = text_.find("://", colon + 3)) {
    auto start = colon;
    while (start > from && colon - start < kLongestScheme && is_letter(text_[start - 1])) --start;
    // A word may run straight into a link.
    for (const std::string_view web : {"https", "http"}) {
      if (colon - start > web.size() && istarts_with(text_.substr(colon - web.size()), web)) {
        return colon - web.size();
      }
    }
    if (start < colon) return start;
  }
  return npos;
}

std::size_t LinkFinder::find_www(std::size_t from) const {
  // Full stops are rarer than the letter.
  for (auto dot = text_.find('.', from + 3); dot != npos; dot = text_.find('.', dot + 1)) {
    const auto before = byte_at(text_, dot - 4);
    if ((text_[dot - 1] | 0x20) == 'w' && iequals(text_.substr(dot - 3, 3), "www") &&
        !is_alphanumeric(before) && before != '@' && is_alphanumeric(byte_at(text_, dot + 1))) {
      return dot - 3;
    }
  }
  return npos;
}

std::string_view LinkFinder::next() {
  const auto start = std::min(scheme_, www_);
  if (start == npos) return {};
  const auto end = link_end(text_, start);
  if (scheme_ < end) scheme_ = find_scheme(end);
  if (www_ < end) www_ = find_www(end);
  return text_.substr(start, end - start);
}

std::string_view without_scheme(std::string_view link) {
  const auto colon = link.find_first_of(":/.");
  return colon != npos && link.substr(colon).starts_with("://") ? link.substr(colon + 3) : link;
}

}  // namespace postern::policy
