#include "gateway/features/mail/mirror/index/terms.hpp"

#include <utf8proc.h>

#include <array>
#include <boost/endian/conversion.hpp>
#include <span>

#include <utility>
#include "policy/values/text.hpp"
#include "policy/values/unicode.hpp"

namespace postern::mirror {
namespace {

using CodePoint = utf8proc_int32_t;

constexpr std::size_t kMostTermBytes = 64;
constexpr std::size_t kMostPhraseTerms = 64;

// Punctuation, so that no query yields it.
constexpr std::string_view kFieldEnd = "\u00b6 ";

struct Range {
  CodePoint first, last;
};

// Marks that writers often leave out: Latin, Greek and Cyrillic accents, Hebrew and Arabic vowels.
constexpr std::array<Range, 9> kAccents = {{{0x300, 0x36F},
                                            {0x591, 0x5BD},
                                            {0x5C1, 0x5C2},
                                            {0x640, 0x640},
                                            {0x64B, 0x65F},
                                            {0x670, 0x670},
                                            {0x1AB0, 0x1AFF},
                                            {0x1DC0, 0x1DFF},
                                            {0x20D0, 0x20FF}}};

// Thai, Lao, Burmese, Hangul, Khmer, kana and Han.
constexpr std::array<Range, 9> kUnspaced = {{{0xE00, 0xEFF},
                                             {0x1000, 0x109F},
                                             {0x1100, 0x11FF},
                                             {0x1780, 0x17FF},
                                             {0x2E80, 0x9FFF},
                                             {0xAC00, 0xD7FF},
                                             {0xF900, 0xFAFF},
                                             {0x1B000, 0x1B16F},
                                             {0x20000, 0x323AF}}};

bool within(std::span<const Range> ranges, CodePoint c) {
  const auto range = std::ranges::lower_bound(ranges, c, {}, &Range::last);
  return range != ranges.end() && range->first <= c;
}

// Letters that Unicode does not decompose, as people type them on a plain keyboard.
std::string_view plain_spelling(CodePoint c) {
  switch (c) {
    case U'æ':
      return "ae";
    case U'œ':
      return "oe";
    case U'ø':
      return "o";
    case U'ł':
      return "l";
    case U'đ':
    case U'ð':
      return "d";
    case U'þ':
      return "th";
    case U'ħ':
      return "h";
    case U'ı':
      return "i";
    case U'ŧ':
      return "t";
    default:
      return {};
  }
}

void decompose(CodePoint c, std::vector<CodePoint>& out) {
  // Spelt out, the sign in "Acme™" would join the word before it.
  if (utf8proc_category(c) == UTF8PROC_CATEGORY_SO && c < 0x2460) {
    out.push_back(c);
    return;
  }
  constexpr int kOptions =
      UTF8PROC_DECOMPOSE | UTF8PROC_COMPAT | UTF8PROC_CASEFOLD | UTF8PROC_IGNORE;
  std::array<CodePoint, 32> parts{};
  const auto count = utf8proc_decompose_char(c, parts.data(), parts.size(),
                                             static_cast<utf8proc_option_t>(kOptions), nullptr);
  for (const CodePoint part : std::span(parts).first(std::clamp<std::ptrdiff_t>(count, 0, 32))) {
    if (const auto plain = plain_spelling(part); !plain.empty()) {
      out.insert(out.end(), plain.begin(), plain.end());
    } else if (!within(kAccents, part)) {
      out.push_back(part);
    }
  }
}

bool is_ascii(char c) { return static_cast<unsigned char>(c) < 0x80; }

bool is_plain(char c) { return (c >= 'a' && c <= 'z') || (c >= '0' && c <= '9'); }

enum class Kind { separator, spaced, unspaced };

// Takes the first character off folded text.
Kind take_kind(std::string_view& text) {
  if (const char c = text.front(); is_ascii(c)) {
    text.remove_prefix(1);
    return is_plain(c) ? Kind::spaced : Kind::separator;
  }
  const auto c = static_cast<CodePoint>(take_character(text));
  const auto category = utf8proc_category(c);
  if (category < UTF8PROC_CATEGORY_LU || category > UTF8PROC_CATEGORY_NO) return Kind::separator;
  return within(kUnspaced, c) ? Kind::unspaced : Kind::spaced;
}

// Gives the length in characters of the unspaced run that the terms end with, or 0.
std::size_t split_terms(std::string& out, std::string_view folded) {
  std::size_t final_run = 0;
  while (!folded.empty()) {
    const char* start = folded.data();
    // Most words are plain ASCII, and end at a space.
    const std::size_t plain =
        std::ranges::find_if_not(folded, [](char c) { return is_plain(c); }) - folded.begin();
    if (plain > 0 && plain <= kMostTermBytes && plain < folded.size() && is_ascii(folded[plain])) {
      out.append(start, plain + 1).back() = ' ';
      folded.remove_prefix(plain + 1);
      final_run = 0;
      continue;
    }
    const Kind kind = take_kind(folded);
    if (kind == Kind::separator) continue;
    if (kind == Kind::spaced) {
      for (auto rest = folded; !rest.empty() && take_kind(rest) == Kind::spaced;) folded = rest;
      out += utf8_prefix({start, folded.data()}, kMostTermBytes);
      out += ' ';
      final_run = 0;
      continue;
    }
    out.append(start, folded.data());
    for (final_run = 1;; ++final_run) {
      auto rest = folded;
      // These scripts wrap in the middle of a word.
      if (rest.starts_with('\n')) rest.remove_prefix(1);
      start = rest.data();
      if (rest.empty() || take_kind(rest) != Kind::unspaced) break;
      folded = rest;
      out.append(start, folded.data()).append(1, ' ').append(start, folded.data());
    }
    out += ' ';
  }
  return final_run;
}

// Each ASCII character as a term has it, and a space for one that parts terms.
constexpr auto kPlainForms = [] {
  std::array<char, 256> forms{};
  for (int c = 0; c < 256; ++c) {
    const int letter = c | 0x20;
    const bool is_plain = (c >= '0' && c <= '9') || (letter >= 'a' && letter <= 'z');
    forms.at(c) = static_cast<char>(is_plain ? letter : ' ');
  }
  return forms;
}();

// What split_terms() makes of the folded text, in one pass without a branch to mispredict. False,
// and no change, unless the text is ASCII and has no overlong word.
bool add_plain_terms(std::string& out, std::string_view text) {
  const auto before = out.size();
  out.resize(before + text.size() + 1, ' ');
  char* end = out.data() + before;
  unsigned all_bits = 0;
  std::size_t length = 0;
  std::size_t longest = 0;
  for (const unsigned char c : text) {
    all_bits |= c;
    const char form = *end = kPlainForms.at(c);
    const std::size_t in_term = form != ' ' ? 1 : 0;
    end += in_term | (length > 0 ? 1 : 0);
    length = (length + 1) * in_term;
    longest = std::max(longest, length);
  }
  if (length > 0) *end++ = ' ';
  const bool is_plain = all_bits < 0x80 && longest <= kMostTermBytes;
  out.resize(is_plain ? static_cast<std::size_t>(end - out.data()) : before);
  return is_plain;
}

std::size_t count_terms(std::string_view text) {
  // Without a table or a branch, so that the compiler does many bytes at once.
  const auto in_term = [](unsigned char c) -> unsigned char {
    const bool is_digit = static_cast<unsigned char>(c - '0') < 10;
    const bool is_letter = static_cast<unsigned char>((c | 0x20) - 'a') < 26;
    return (is_digit ? 1 : 0) | (is_letter ? 1 : 0);
  };
  if (text.empty()) return 0;
  const char* bytes = text.data();
  std::size_t count = in_term(bytes[0]);
  unsigned char all_bits = bytes[0];
  // The count of a block fits in a byte, which lets it do four times as many.
  for (std::size_t block = 1; block < text.size(); block += 256) {
    unsigned char in_block = 0;
    for (std::size_t i = block, end = std::min(block + 256, text.size()); i < end; ++i) {
      all_bits |= bytes[i];
      in_block += static_cast<unsigned char>(in_term(bytes[i]) & ~in_term(bytes[i - 1]));
    }
    count += in_block;
  }
  if (all_bits < 0x80) return count;
  std::string terms;
  split_terms(terms, fold(text));
  return static_cast<std::size_t>(std::ranges::count(terms, ' '));
}

}  // namespace

std::string fold(std::string_view text) {
  std::string out;
  out.reserve(text.size());
  std::vector<CodePoint> run;
  while (!text.empty()) {
    const auto ascii = text.substr(
        0, std::ranges::find_if_not(text, [](char c) { return is_ascii(c); }) - text.begin());
    const auto from = out.size();
    for (char& c : std::span(out.append(ascii)).subspan(from)) {
      c = static_cast<char>(c + (c >= 'A' && c <= 'Z' ? 'a' - 'A' : 0));
    }
    text.remove_prefix(ascii.size());
    if (text.empty()) break;
    run.clear();
    while (!text.empty() && !is_ascii(text.front())) {
      decompose(static_cast<CodePoint>(take_character(text)), run);
    }
    // Puts Hangul syllables and voiced kana together again.
    const auto count = utf8proc_normalize_utf32(run.data(), std::ssize(run), UTF8PROC_COMPOSE);
    for (std::ptrdiff_t i = 0; i < count; ++i) append_character(out, static_cast<char32_t>(run[i]));
  }
  return out;
}

std::string fold(const Contact& contact) {
  return fold(cat(contact.name, " <", contact.address, '>'));
}

std::string folding_version() { return utf8proc_version(); }

void add_terms(std::string& terms, std::string_view field) {
  if (field.empty()) return;
  if (!terms.empty()) terms += kFieldEnd;
  if (!add_plain_terms(terms, field)) split_terms(terms, fold(field));
}

std::uint64_t term_ends(std::string_view terms) {
  constexpr std::uint64_t kEachByte = 0x0101010101010101;
  constexpr std::uint64_t kLowBits = 0x7F * kEachByte;
  std::array<char, 64> padded;
  if (terms.size() < padded.size()) {
    padded.fill('-');
    padded.at(terms.copy(padded.data(), terms.size())) = ' ';
    terms = {padded.data(), padded.size()};
  }
  const auto* bytes = reinterpret_cast<const unsigned char*>(terms.data());
  std::uint64_t ends = 0;
  for (std::size_t at = 0; at < padded.size(); at += 8) {
    const auto others = boost::endian::load_little_u64(bytes + at) ^ ' ' * kEachByte;
    // The top bit of each byte that is now zero. The product gathers the eight in its top byte.
    const auto spaces = ~(((others & kLowBits) + kLowBits) | others | kLowBits);
    ends |= (spaces >> 7) * 0x0102040810204080 >> 56 << at;
  }
  return ends;
}

std::string tagged(std::string_view tag, std::string_view terms) {
  std::string out;
  each_term(terms, [&](std::string_view term) { out.append(tag).append(term).append(1, ' '); });
  return out;
}

std::size_t offset_of_term(std::string_view text, std::size_t number) {
  // Passes over many words at a time, and over single ones once the term is near.
  for (std::size_t start = 0, stride = 512; start < text.size();) {
    auto end = std::min(start + stride, text.size());
    while (end < text.size() && text[end] != ' ' && text[end] != '\n') ++end;
    const auto words = text.substr(start, end - start);
    if (const auto count = count_terms(words); number >= count) {
      number -= count;
      start = end + 1;
    } else if (std::exchange(stride, stride / 32) == 0) {
      // Without spaces, a word may be a whole paragraph.
      return start + utf8_prefix(words, words.size() * number / count).size();
    }
  }
  return npos;
}

Phrase phrase_of(std::string_view text) {
  Phrase phrase;
  const auto run = split_terms(phrase.terms, fold(text));
  phrase.terms = std::string(trim(phrase.terms));
  if (const auto terms = split(phrase.terms, ' '); terms.size() > kMostPhraseTerms) {
    return {phrase.terms.substr(0, terms[kMostPhraseTerms].data() - phrase.terms.data() - 1)};
  }
  // In a mail the run may go on, so that its last character begins a pair.
  phrase.open_ended = run == 1;
  if (run > 1) phrase.terms.erase(phrase.terms.rfind(' '));
  return phrase;
}

Name::Name(std::string_view typed) {
  const auto whole = fold(trim(typed));
  auto spaced = whole;
  std::ranges::replace_if(spaced, [](char c) { return c == ',' || c == '"'; }, ' ');
  each_term(spaced, [&](std::string_view word) {
    const bool initial = word.size() == 2 && word.back() == '.';
    if (!initial && !contains(words_, word)) words_.emplace_back(word);
  });
  if (words_.empty() && !whole.empty()) words_.push_back(whole);
}

bool Name::is_in(std::string_view folded) const {
  return std::ranges::all_of(words_, [&](const auto& word) { return folded.find(word) != npos; });
}

}  // namespace postern::mirror
