// The input comes from agents and from strangers' mail. Whatever two mail programs could read as
// different addresses is refused.
#include "policy/values/address.hpp"

#include <idn2.h>
#include <utf8proc.h>

#include <array>
#include <memory>

#include "policy/values/text.hpp"
#include "policy/values/unicode.hpp"

namespace postern {
namespace {

using IdnText = std::unique_ptr<char, decltype(&idn2_free)>;

bool is_ascii(char c) { return static_cast<unsigned char>(c) < 0x80; }
bool is_alphanumeric(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9');
}

bool has_invisible(std::string_view text) {
  while (!text.empty()) {
    const char32_t c = take_character(text);
    if (is_invisible(c) || c == kReplacementCharacter) return true;
  }
  return false;
}

// The text as a program that normalises to NFKC would read its punctuation: a full-width @ is an @.
std::string with_plain_marks(std::string_view text) {
  std::string out;
  while (!text.empty()) {
    const char32_t c = take_character(text);
    std::array<utf8proc_int32_t, 20> parts{};
    int boundary = 0;
    const auto count = utf8proc_decompose_char(
        static_cast<utf8proc_int32_t>(c), parts.data(), std::ssize(parts),
        static_cast<utf8proc_option_t>(UTF8PROC_DECOMPOSE | UTF8PROC_COMPAT), &boundary);
    for (utf8proc_ssize_t i = 0; i < count; ++i) append_character(out, parts.at(i));
  }
  return out;
}

// RFC 5322 section 3.2.3, with RFC 6532's UTF-8.
bool is_dot_atom(std::string_view text) {
  constexpr std::string_view kMarks = "#$&'*+-/=?^_`{|}~.";
  return !text.empty() && text.front() != '.' && text.back() != '.' && text.find("..") == npos &&
         std::ranges::all_of(text, [&](char c) {
           return is_alphanumeric(c) || !is_ascii(c) || kMarks.find(c) != npos;
         });
}

// The text with its comments blanked, and a copy of the same length in which quoted characters are
// blanked too, so that a search of the copy finds only real punctuation.
struct Lexed {
  std::string text;
  std::string shape;
};

std::optional<Lexed> lex(std::string_view input) {
  Lexed out{std::string(input), std::string(input)};
  int comments = 0;
  bool quoted = false;
  bool escaped = false;
  for (std::size_t i = 0; i < input.size(); ++i) {
    const char c = input[i];
    const bool in_comment = comments > 0 || (!quoted && c == '(');
    if (in_comment) out.text[i] = ' ';
    if (in_comment || quoted) out.shape[i] = in_comment ? ' ' : '_';
    if (std::exchange(escaped, false)) continue;
    if (c == '\\') {
      escaped = in_comment || quoted;
    } else if (in_comment) {
      comments += c == '(' ? 1 : c == ')' ? -1 : 0;
    } else if (c == '"') {
      quoted = !quoted;
    }
  }
  if (quoted || comments > 0) return std::nullopt;
  return out;
}

std::string unquote(std::string_view text) {
  std::string out;
  bool quoted = false;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (text[i] == '"') {
      quoted = !quoted;
      continue;
    }
    if (quoted && text[i] == '\\' && i + 1 < text.size()) ++i;
    out += text[i];
  }
  return out;
}

Error refuse(std::string_view text, std::string_view why) {
  return invalid(cat(in_quotes(text), " is not a usable address: ", why,
                     ". Write one address, like ada@example.org or Ada <ada@example.org>."));
}

}  // namespace

bool is_subaddress(std::string_view address, std::string_view own) {
  const auto at = address.rfind('@');
  const auto plus = address.find('+');
  return iequals(address, own) || (at != npos && plus < at &&
                                   iequals(cat(address.substr(0, plus), address.substr(at)), own));
}

Result<std::string> canonical_domain(std::string_view text) {
  const auto bad = [&] { return invalid(cat(in_quotes(text), " is not a domain name.")); };
  if (text.size() > 1024 || has_invisible(text)) return bad();
  auto name = lower(text);
  if (!std::ranges::all_of(name, is_ascii) || name.find("xn--") != npos) {
    char* ascii = nullptr;
    const int code = idn2_to_ascii_8z(name.c_str(), &ascii, IDN2_NFC_INPUT | IDN2_NONTRANSITIONAL);
    const IdnText owned(ascii, &idn2_free);
    if (code != IDN2_OK) return bad();
    name = ascii;
  }
  if (name.ends_with('.')) name.pop_back();
  for (const auto label : split(name, '.')) {
    const bool plain =
        std::ranges::all_of(label, [](char c) { return is_alphanumeric(c) || c == '-'; });
    if (!plain || label.empty() || label.size() > 63 || label.front() == '-' ||
        label.back() == '-') {
      return bad();
    }
  }
  if (name.size() > 253) return bad();
  return name;
}

Result<Address> Address::parse(std::string_view text) {
  if (text.find_first_of("\r\n") != npos) return refuse(text, "it holds a line break");
  if (has_invisible(trim(text))) return refuse(text, "it holds an invisible character");
  const auto lexed = lex(text);
  if (!lexed) return refuse(text, "a quote or a bracket is not closed");
  const auto at = lexed->shape.find('@');
  if (at == npos) return refuse(text, "it has no @");
  if (at != lexed->shape.rfind('@')) return refuse(text, "it has more than one @");

  const std::string_view whole = lexed->text;
  const auto local = unquote(trim(whole.substr(0, at)));
  const auto plain = std::ranges::all_of(local, is_ascii) ? local : with_plain_marks(local);
  // A relay may send user%other.example@ours.example on to the other domain.
  if (plain.find_first_of("%!@") != npos) {
    return refuse(text, "%, ! or @ before the domain could route it elsewhere");
  }
  // RFC 2047 section 5 forbids encoded words here, but some programs decode them.
  if (plain.find("=?") != npos) return refuse(text, "the part before the @ looks encoded");
  if (!is_dot_atom(plain)) return refuse(text, "the part before the @ is malformed");
  const auto domain = canonical_domain(trim(whole.substr(at + 1)));
  // No top-level domain is a number (RFC 3696 section 2): that would be an IP address.
  if (!domain || domain->find_first_not_of("0123456789", domain->rfind('.') + 1) == npos) {
    return refuse(text, "the part after the @ is not a domain name");
  }

  auto canonical = cat(local, '@', *domain);
  // RFC 5321 section 4.5.3.1.3.
  if (canonical.size() > 254) return refuse(text, "it is longer than 254 bytes");
  auto key = lower(canonical);
  return Address(std::move(canonical), std::move(key));
}

std::string Address::unicode_domain() const {
  std::string ascii(domain());
  char* unicode = nullptr;
  if (ascii.find("xn--") == npos || idn2_to_unicode_8z8z(ascii.c_str(), &unicode, 0) != IDN2_OK) {
    return ascii;
  }
  return IdnText(unicode, &idn2_free).get();
}

Result<Person> Person::parse(std::string_view text) {
  if (text.find_first_of("\r\n") != npos) return refuse(text, "it holds a line break");
  const auto lexed = lex(text);
  if (!lexed) return refuse(text, "a quote or a bracket is not closed");
  const std::string_view shape = lexed->shape;
  const auto open = shape.find('<');
  std::string name;
  auto spec = text;
  if (open != npos) {
    const auto close = shape.find('>', open);
    if (close == npos) return refuse(text, "its < is not closed");
    const auto before = shape.substr(0, open);
    if (!trim(shape.substr(close + 1)).empty() ||
        (before.find('@') != npos && before.find_first_of(",;") != npos)) {
      return refuse(text, "it holds more than one address");
    }
    // A name keeps its brackets, as in Ada (Sales) <ada@example.org>.
    name = unquote(trim(text.substr(0, open)));
    spec = text.substr(open + 1, close - open - 1);
  }
  auto address = Address::parse(spec);
  if (!address) return address.error();
  return Person{std::move(name), std::move(address).value()};
}

}  // namespace postern
