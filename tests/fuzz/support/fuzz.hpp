// A fuzz program is a table of parsers. An input's first line names one, and the rest is its text.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "policy/values/result.hpp"
#include "policy/values/text.hpp"
#include "policy/values/unicode.hpp"

namespace postern::fuzz {

struct Parser {
  std::string_view name;
  // Any exception that leaves it is a finding.
  void (*run)(std::string_view text);
  // Patterns below tests/, with spaces between, of the files from which seed.py takes its seeds.
  std::string_view seeds;
  // One more seed, for a form that no test spells out. It should meet no refusal.
  std::string example;
};

// Each program defines this, and starts there what its parsers need.
std::vector<Parser> parsers();

// Stands between the fields of a text that has several.
constexpr char kNextField = '\x1e';
std::string fields(const Strings& each);
// Takes the first field off the text.
std::string take_field(std::string_view& text);

[[noreturn]] void fail(std::string_view promise);
inline void require(bool holds, std::string_view promise) {
  if (!holds) fail(promise);
}

// UTF-8 without a control character.
bool is_line(std::string_view text);

void note_refusal(const Error& error);

// Whether there is a value.
template <class Value>
bool accepted(const Result<Value>& result) {
  if (!result) note_refusal(result.error());
  return static_cast<bool>(result);
}

// For work that may throw Error, and nothing else. False if it did.
template <class Work>
bool attempt(const Work& work) {
  try {
    work();
    return true;
  } catch (const Error& error) {
    note_refusal(error);
    return false;
  }
}

// Joins what `take` makes of the text, given to it a few bytes at a time.
template <class Take>
std::string in_pieces(std::string_view text, const Take& take) {
  std::string out;
  const std::size_t step = 1 + text.size() % 7 + text.size() / 64;
  for (std::size_t at = 0; at < text.size(); at += step) out += take(text.substr(at, step));
  return out;
}

// For a function that gives the one spelling of a text.
template <class Canonical>
void require_settled(std::string_view text, const Canonical& canonical) {
  const auto once = canonical(text);
  if (!accepted(once)) return;
  const auto twice = canonical(*once);
  require(twice && *twice == *once, "a canonical form is its own canonical form");
}

// For a worker's answer: `encode` puts the length in front, and `decode` takes none.
template <class Encode, class Decode>
void require_one_encoding(std::string_view bytes, const Encode& encode, const Decode& decode) {
  const auto value = decode(std::string(bytes));
  require(!value || encode(*value).substr(sizeof(std::uint64_t)) == bytes,
          "an answer that is taken has no other encoding");
}

}  // namespace postern::fuzz
