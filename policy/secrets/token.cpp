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
  for (const char32_t zero : {U'٠', U'۰', U'०', U'০', U'๐'}) {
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

Form form_of(const Token& token) {
  const auto size = token.plain.size();
  const auto& pattern = token.pattern;
  if (size < 4 || size > 32) return Form::none;
  if (token.digits == size) {
    // Dates and telephone numbers.
    return size > 12 || is_one_of(pattern, "422 224 334 1334 244 344") ? Form::none : Form::digits;
  }
  // A sender's initials before the digits, as in G-123456.
  if (pattern.size() == 2 && pattern[0] <= '3' && token.digits >= 5 && token.lower == 0 &&
      token.digits == static_cast<std::size_t>(pattern[1] - '0')) {
    return Form::digits;
  }
  if (token.lower > 0 && (size < 6 || pattern.find_first_of("12") != npos)) return Form::none;
  if (token.digits > 0) return Form::mixed;
  const bool word = std::all_of(token.plain.begin() + 1, token.plain.end(), is_lower);
  return token.lower == 0 || (word ? pattern.size() >= 3 : pattern.size() == 1) ? Form::letters
                                                                                : Form::none;
}

bool is_part_of_something(std::string_view text, Span span) {
  const auto before = byte_at(text, span.begin - 1);
  const auto earlier = byte_at(text, span.begin - 2);
  const auto after = byte_at(text, span.end);
  const auto later = byte_at(text, span.end + 1);
  const auto among = [](unsigned char c, std::string_view marks) {
    return marks.find(static_cast<char>(c)) != npos;
  };
  auto head = text.substr(0, span.begin);
  if (before == ' ') head.remove_suffix(1);
  for (const std::string_view sign : {"$", "£", "¥", "©", "(c)", "№", " Rs", " Rp"}) {
    if (head.ends_with(sign)) return true;
  }
  return among(before, "#+/@\\&") || among(after, "%@/\\$") ||
         (among(before, ".,:_") && is_digit(earlier)) || (before == '_' && is_letter(earlier)) ||
         (among(after, ".,:") && is_digit(later) &&
          (!is_digit(byte_at(text, span.end + 4)) || byte_at(text, span.end + 3) == '.')) ||
         (among(after, "._") && is_lower(later)) ||
         (before == ' ' && earlier == ')' && is_digit(byte_at(text, span.begin - 3))) ||
         (before == ' ' && is_digit(earlier) &&
          text.substr(span.begin - std::min<std::size_t>(span.begin, 9), 7).find('+') != npos);
}

bool announces(std::string_view gap) {
  gap = without_ornaments(gap);
  if (gap.empty()) return true;
  for (const std::string_view mark : {":", "：", "-", "–", "—", "为", "為", "是", "は", "は、",
                                      "는", "은", "هو", "है", "это", "це"}) {
    if (gap.ends_with(mark)) return true;
  }
  return is_one_of(lower(gap.substr(gap.find_last_of(" \n") + 1)),
                   "is ist lautet est es és é è är er je este είναι to adalah ialah là below");
}

bool is_amount_or_year(const Reading& reading, const Token& token) {
  for (const auto& cue : reading.cues_in(reading.around(token.span, 24, 16))) {
    const bool follows = cue.begin >= token.span.end;
    if (!follows && cue.end > token.span.begin) {
      // A heading in capitals.
      if (token.digits == 0 && cue.end - cue.begin >= 5) return true;
      continue;
    }
    const auto gap =
        reading.at(follows ? Span{token.span.end, cue.begin} : Span{cue.end, token.span.begin});
    if ((gap.empty() || gap == " ") && (cue.meanings & (follows ? kUnit | kMoney : kMoney)) != 0) {
      return true;
    }
    if (!follows && (cue.meanings & kMonth) != 0 && token.pattern == "4" && gap.size() <= 7 &&
        gap.find_first_of(":\n") == npos) {
      return true;
    }
  }
  return false;
}

Span value_at(std::string_view text, std::size_t at) {
  constexpr std::size_t kMaxGap = 24;
  constexpr std::size_t kMaxSize = 200;
  at = std::min(at, text.size());
  const auto start = at;
  while (at - start < kMaxGap && at < text.size()) {
    const auto c = text[at];
    const auto gap = c == '\n' || c == ':' ? 1 : c == '#' ? 0 : leading_ornament(text.substr(at));
    if (gap == 0) break;
    at += gap;
  }
  auto end = at;
  while (end - at < kMaxSize && byte_at(text, end) > ' ' && byte_at(text, end) < 0x7F) ++end;
  const auto opening = text.substr(start, at - start);
  const auto closes = [&](char c) {
    const auto pair = std::string_view(")]>").find(c);
    return c == '.' || c == ',' || opening.find(pair == npos ? c : "([<"[pair]) != npos;
  };
  while (end > at && closes(text[end - 1])) --end;
  return {at, end};
}

bool is_address(std::string_view value) {
  const auto dot = value.rfind('.');
  return dot != npos && value.size() - dot > 2 &&
         std::all_of(value.begin() + dot + 1, value.end(), is_lower) &&
         value.find_first_of("!$%^&*#") == npos;
}

bool is_unpronounceable(std::string_view value) {
  std::size_t vowels = 0;
  std::size_t run = 0;
  for (const char c : value) {
    const bool vowel = std::string_view("aeiouy").find(static_cast<char>(c | 32)) != npos;
    vowels += vowel ? 1 : 0;
    run = vowel || !is_letter(c) ? 0 : run + 1;
    if (run == 5) return true;
  }
  return vowels * 5 < value.size();
}

bool is_scrambled(std::string_view value) {
  return std::ranges::any_of(value, is_lower) &&
         (value.find_first_of(kPasswordSymbols) != npos ||
          std::ranges::adjacent_find(value, [](char a, char b) {
            return is_alphanumeric(a) && !is_upper(a) && is_upper(b);
          }) != value.end());
}

}  // namespace postern::policy::secrets
