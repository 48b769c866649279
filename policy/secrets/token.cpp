// The text comes from strangers' mail.
#include "policy/secrets/token.hpp"

#include <array>

#include "policy/prose.hpp"
#include "policy/values/text.hpp"
#include "policy/values/unicode.hpp"

namespace postern::policy::secrets {
namespace {

constexpr std::size_t kMaxGroups = 12;

// Digits, capitals, the hyphen, and the first bytes of digits outside ASCII.
constexpr auto kMayBeCode = [] {
  std::array<bool, 256> table{};
  for (char32_t c = 0; c < table.size(); ++c) {
    table[c] =
        is_digit(c) || is_upper(c) || c == '-' || c == 0xEF || c == 0xD9 || c == 0xDB || c == 0xE0;
  }
  return table;
}();

// The letter or digit at `at` in ASCII, or zero. Moves past it if there is one.
char take_symbol(std::string_view text, std::size_t& at) {
  const auto first = byte_at(text, at);
  if (is_alphanumeric(first)) return text[at++];
  if (first != 0xEF && first != 0xD9 && first != 0xDB && first != 0xE0) return 0;
  auto rest = text.substr(at);
  char32_t c = take_character(rest);
  if (c >= 0xFF01 && c <= 0xFF5E) c -= 0xFEE0;
  for (const char32_t zero : {U'٠', U'۰', U'०'}) {
    if (c - zero < 10) c = c - zero + '0';
  }
  if (!is_alphanumeric(c)) return 0;
  at = text.size() - rest.size();
  return static_cast<char>(c);
}

std::string take_group(std::string_view text, std::size_t& at) {
  std::string group;
  for (;;) {
    const auto start = at;
    while (is_alphanumeric(byte_at(text, at))) ++at;
    group += text.substr(start, at - start);
    if (byte_at(text, at) < 0x80) return group;
    auto next = at;
    // Senders put these between digits to keep phones from making a link of them.
    for (const std::string_view unseen : {"\u200B", "\u200C", "\u200D", "\u2060", "\uFEFF"}) {
      if (byte_at(text, next) >= 0xE2 && !group.empty() && text.substr(next).starts_with(unseen)) {
        next += unseen.size();
      }
    }
    const char c = take_symbol(text, next);
    if (c == 0) return group;
    group += c;
    at = next;
  }
}

std::size_t starts_with_any(std::string_view text, std::initializer_list<std::string_view> marks) {
  for (const auto mark : marks) {
    if (text.starts_with(mark)) return mark.size();
  }
  return 0;
}

// Whether a space between two groups lies inside one code.
bool belong_together(std::string_view a, std::string_view b) {
  const auto all = [&](auto test) {
    return std::ranges::all_of(a, test) && std::ranges::all_of(b, test);
  };
  if (a.size() > 5 || b.size() > 5) return false;
  if (all(is_digit)) return a.size() == b.size() || (a.size() >= 3 && b.size() >= 3);
  return a.size() == b.size() && a.size() != 2 && all([](char c) { return !is_lower(c); }) &&
         !is_one_of(a, "OTP PIN CODE KOD KODE TAN USE YOUR ENTER LOGIN");
}

void add_group(Token& token, std::string_view group) {
  token.plain += group;
  token.pattern += static_cast<char>('0' + std::min<std::size_t>(group.size(), 9));
}

void read_token(std::string_view text, std::size_t& at, Token& token) {
  token.span.begin = at;
  token.groups.clear();
  token.plain.clear();
  token.pattern.clear();
  auto group = take_group(text, at);
  add_group(token, group);
  while (token.pattern.size() < kMaxGroups) {
    const auto rest = text.substr(at);
    const auto hyphen = starts_with_any(rest, {"-", "‑", "–", "－"});
    auto gap =
        hyphen + starts_with_any(rest, {" - ", "  ", " ", "\u00A0", "\u202F", "\u2009", "　"});
    // A table with one cell for each character.
    if (group.size() == 1) gap = std::max(gap, starts_with_any(rest, {" | ", "\t", "\n", "\r\n"}));
    auto end = at + gap;
    auto next = gap == 0 ? std::string() : take_group(text, end);
    if (next.empty() || (hyphen == 0 && !belong_together(group, next))) break;
    if (token.groups.empty()) token.groups.push_back({token.span.begin, at});
    token.groups.push_back({at + gap, end});
    add_group(token, next);
    group = std::move(next);
    at = end;
  }
  token.span.end = at;
  const auto& plain = token.plain;
  token.digits = static_cast<std::size_t>(std::ranges::count_if(plain, is_digit));
  token.lower = static_cast<std::size_t>(std::ranges::count_if(plain, is_lower));
}

}  // namespace

bool next_token(std::string_view text, std::size_t& at, std::size_t limit, bool words,
                Token& token) {
  while (at < limit) {
    if (!words) {
      // Most text has nothing that a code is made of. Go back to the start of the word that has.
      const auto from = at;
      while (at < limit && !kMayBeCode[static_cast<unsigned char>(text[at])]) ++at;
      while (at > from && is_lower(text[at - 1]) && at < text.size()) --at;
      if (at >= limit) break;
    }
    auto end = at;
    if (take_symbol(text, end) == 0) {
      ++at;
      continue;
    }
    if (!words && is_letter(text[at])) {
      while (is_lower(byte_at(text, end))) ++end;
      const auto next = byte_at(text, end);
      if ((end - at > 1 || is_lower(text[at])) && !is_alphanumeric(next) && next != '-') {
        at = end;
        continue;
      }
    }
    read_token(text, at, token);
    return true;
  }
  return false;
}

}  // namespace postern::policy::secrets
