// Finds the vocabulary in strangers' mail. Every synced byte passes through here, so one table
// look-up rules out most positions.
#include "policy/secrets/cues.hpp"

#include <utf8proc.h>

#include <array>
#include <bit>
#include <bitset>
#include <cstring>
#include <map>
#include <stdexcept>

#include "policy/prose.hpp"
#include "policy/values/text.hpp"
#include "policy/values/unicode.hpp"

namespace postern::policy::secrets {
namespace {

constexpr int kSlotBits = 14;
constexpr std::size_t kSlots = std::size_t{1} << kSlotBits;

// The first byte is the lowest.
std::uint32_t four_bytes(const char* at) {
  std::uint32_t bytes = 0;
  std::memcpy(&bytes, at, sizeof bytes);
  return std::endian::native == std::endian::little ? bytes : __builtin_bswap32(bytes);
}

std::uint64_t eight_bytes(std::string_view text) {
  std::uint64_t bytes = 0;
  if (text.size() >= sizeof bytes) {
    std::memcpy(&bytes, text.data(), sizeof bytes);
  } else {
    std::memcpy(&bytes, text.data(), text.size());
  }
  return bytes;
}

// By the first three bytes, whatever their ASCII case. The fourth picks a bit of the slot.
std::size_t slot_of(std::uint32_t bytes) {
  return (bytes | 0x202020) * (0x9E3779B1U << 8) >> (32 - kSlotBits);
}
unsigned bit_of(std::uint32_t bytes) { return bytes >> 24 & 15; }

// Whether a letter of an alphabet that has case starts at `at`.
bool starts_letter(std::string_view text, std::size_t at) {
  const auto c = byte_at(text, at);
  return is_letter(c) || (c >= 0xC3 && c <= 0xD4) || c == 0xE1;
}

bool follows_letter(std::string_view text, std::size_t at) {
  const auto continues = [&](std::size_t i) { return (byte_at(text, i) & 0xC0) == 0x80; };
  return starts_letter(text, !continues(at - 1) ? at - 1 : !continues(at - 2) ? at - 2 : at - 3);
}

// Letters among digits are part of a code or a token, and must not sway what is hidden.
bool among_digits(std::string_view text, std::size_t begin, std::size_t end) {
  constexpr std::size_t kReach = 12;
  if (!is_ascii(text[begin])) return false;
  // Nor may a part of a name in a program, such as check_login_code.
  if (byte_at(text, end) == '_' && is_letter(byte_at(text, end + 1))) return true;
  if (byte_at(text, begin - 1) == '_' && is_letter(byte_at(text, begin - 2))) return true;
  for (auto at = begin - 1; begin - at <= kReach && is_alphanumeric(byte_at(text, at)); --at) {
    if (is_digit(text[at])) return true;
  }
  for (auto at = end; at - end < kReach && is_alphanumeric(byte_at(text, at)); ++at) {
    if (is_digit(text[at])) return true;
  }
  return false;
}

// With that many characters in upper case. ASCII is left, since matching ignores its case.
std::string capitalized(std::string_view phrase, std::size_t characters) {
  std::string out;
  for (std::size_t i = 0; !phrase.empty(); ++i) {
    const auto c = static_cast<utf8proc_int32_t>(take_character(phrase));
    const auto upper = c < 0x80 || i >= characters ? c : utf8proc_toupper(c);
    append_character(out, static_cast<char32_t>(upper == 'I' ? 'i' : upper));
  }
  return out;
}

struct Entry {
  std::string phrase;
  Meanings meanings = kNothing;
  bool starts_word = false;
  bool ends_word = false;
  // Its first bytes up to any gap, without ASCII case, and which of the eight those are.
  std::uint64_t head = 0;
  std::uint64_t head_mask = 0;

  // Where it ends if it stands at `at`, else zero.
  std::size_t match(std::string_view text, std::size_t at) const {
    for (const char wanted : phrase) {
      const auto c = byte_at(text, at);
      if (wanted == ' ') {
        const auto start = at;
        while (at - start < 4 && at < text.size() &&
               std::string_view(" -\r\n\xC2\xA0").find(text[at]) != std::string_view::npos) {
          ++at;
        }
        if (at == start) return 0;
      } else if (wanted == '\'' && text.substr(at).starts_with("’")) {
        at += 3;
      } else if ((is_upper(c) && !is_upper(wanted) ? c + 32 : c) ==
                 static_cast<unsigned char>(wanted)) {
        ++at;
      } else {
        return 0;
      }
    }
    return ends_word && starts_letter(text, at) ? 0 : at;
  }
};

class Lexicon {
 public:
  explicit Lexicon(std::span<const Phrases> phrases) {
    std::map<std::string, Meanings> spellings;
    for (const auto& [meanings, list] : phrases) {
      for (const auto phrase : split(list, '|')) {
        const std::size_t first = phrase.starts_with('~') ? 2 : 1;
        for (const auto capitals : {std::size_t{0}, first, phrase.size()}) {
          auto spelling = capitalized(phrase, capitals);
          spellings[spelling] |= meanings;
          // The Turkish capital of i.
          if (capitals == first && spelling.starts_with('i'))
            spellings["İ" + spelling.substr(1)] |= meanings;
          // Gaps near the start fall within the bytes that choose the slot.
          if (const auto gap = spelling.find(' '); gap < 4) {
            spellings[spelling.replace(gap, 1, "-")] |= meanings;
          }
        }
      }
    }
    for (const auto& [spelling, meanings] : spellings) add(spelling, meanings);
    std::ranges::stable_sort(entries_, [](const Entry& a, const Entry& b) {
      return std::pair(slot(a), b.phrase.size()) < std::pair(slot(b), a.phrase.size());
    });
    for (const auto& entry : entries_) ++starts_[slot(entry) + 1];
    for (std::size_t i = 0; i < kSlots; ++i) starts_[i + 1] += starts_[i];
  }

  std::vector<Cue> find(std::string_view text) const {
    std::vector<Cue> cues;
    cues.reserve(text.size() / 32);
    std::size_t resume = 0;
    const auto look = [&](std::size_t at, std::uint32_t bytes) {
      if (at < resume) return;
      if (const auto cue = cue_at(text, at, slot_of(bytes)); cue.end != 0) {
        if (cue.meanings != kNothing) cues.push_back(cue);
        resume = cue.end;
      }
    };
    std::size_t at = 0;
    // A block at a time, so that the common path has no branch to mispredict.
    for (constexpr unsigned kBlock = 64; at + kBlock + 3 <= text.size(); at += kBlock) {
      const char* block = text.data() + at;
      std::uint64_t hits = 0;
#pragma GCC unroll 16
      for (unsigned i = kBlock; i-- > 0;) hits = hits * 2 + may_start(four_bytes(block + i));
      for (; hits != 0; hits &= hits - 1) {
        const auto offset = static_cast<std::size_t>(std::countr_zero(hits));
        look(at + offset, four_bytes(block + offset));
      }
    }
    for (; at < text.size(); ++at) {
      std::array<char, 4> padded{};
      text.copy(padded.data(), padded.size(), at);
      if (may_start(four_bytes(padded.data())) != 0) look(at, four_bytes(padded.data()));
    }
    return cues;
  }

 private:
  static std::size_t slot(const Entry& entry) { return slot_of(four_bytes(entry.phrase.c_str())); }
  unsigned may_start(std::uint32_t bytes) const {
    return filter_[slot_of(bytes)] >> bit_of(bytes) & 1U;
  }

  void add(std::string_view phrase, Meanings meanings) {
    const bool anywhere = phrase.starts_with('~');
    const bool ends_word = phrase.ends_with('$');
    phrase.remove_prefix(anywhere ? 1 : 0);
    phrase.remove_suffix(ends_word ? 1 : 0);
    if (phrase.size() < 3) throw std::logic_error(cat("The phrase '", phrase, "' is too short."));
    auto& entry = entries_.emplace_back(
        Entry{std::string(phrase), meanings, !anywhere && starts_letter(phrase, 0), ends_word});
    const auto head = phrase.substr(0, phrase.find_first_of(" '"));
    entry.head_mask = eight_bytes(std::string(head.size(), '\xDF'));
    entry.head = eight_bytes(head) & entry.head_mask;
    if (!entry.starts_word) inside_words_.set(slot(entry));
    const bool any_fourth = phrase.size() == 3 || phrase[3] == ' ' || phrase[3] == '\'';
    filter_[slot(entry)] |= any_fourth ? 0xFFFF : 1U << bit_of(four_bytes(phrase.data()));
  }

  Cue cue_at(std::string_view text, std::size_t at, std::size_t slot) const {
    const bool inside_word = follows_letter(text, at);
    if (inside_word && !inside_words_[slot]) return {};
    const auto head = eight_bytes(text.substr(at));
    for (std::size_t i = starts_[slot]; i < starts_[slot + 1]; ++i) {
      const auto& entry = entries_[i];
      if ((head & entry.head_mask) != entry.head || (entry.starts_word && inside_word)) continue;
      const auto end = entry.match(text, at);
      if (end != 0 && !among_digits(text, at, end)) return {at, end, entry.meanings};
    }
    return {};
  }

  std::array<std::uint16_t, kSlots> filter_{};
  std::bitset<kSlots> inside_words_;  // Whether a phrase of the slot may start inside a word.
  std::array<std::uint16_t, kSlots + 1> starts_{};  // Into entries_.
  std::vector<Entry> entries_;                      // By slot, then the longest first.
};

}  // namespace

std::vector<Cue> find_cues(std::string_view text) {
  static const Lexicon lexicon(vocabulary());
  return lexicon.find(text);
}

std::vector<Cue> find_alert_cues(std::string_view text) {
  static const Lexicon lexicon(alert_vocabulary());
  return lexicon.find(text);
}

}  // namespace postern::policy::secrets
