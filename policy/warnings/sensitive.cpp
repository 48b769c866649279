// The text comes from an agent or from strangers' mail.
#include "policy/warnings/sensitive.hpp"

#include <array>

#include "policy/prose.hpp"
#include "policy/values/text.hpp"

namespace postern::policy {
namespace {

struct KeyFormat {
  std::string_view prefix;
  std::size_t least;  // Characters after the prefix.
  std::string_view name;
};
constexpr auto kKeyFormats = std::to_array<KeyFormat>({
    {"AKIA", 16, "an AWS access key"},
    {"ASIA", 16, "an AWS access key"},
    {"AIza", 35, "a Google API key"},
    {"ya29.", 30, "a Google access token"},
    {"GOCSPX-", 24, "a Google client secret"},
    {"ghp_", 30, "a GitHub token"},
    {"gho_", 30, "a GitHub token"},
    {"ghu_", 30, "a GitHub token"},
    {"ghs_", 30, "a GitHub token"},
    {"ghr_", 30, "a GitHub token"},
    {"github_pat_", 30, "a GitHub token"},
    {"glpat-", 20, "a GitLab token"},
    {"xoxb-", 20, "a Slack token"},
    {"xoxp-", 20, "a Slack token"},
    {"xapp-", 20, "a Slack token"},
    {"sk_live_", 16, "a Stripe key"},
    {"rk_live_", 16, "a Stripe key"},
    {"sk_test_", 16, "a Stripe test key"},
    {"whsec_", 24, "a webhook secret"},
    {"sk-ant-", 20, "an Anthropic API key"},
    {"sk-", 20, "an API key"},
    {"SG.", 50, "a SendGrid key"},
    {"npm_", 30, "an npm token"},
    {"pst_", 24, "a Postern token"},
    {"pypi-", 50, "a PyPI token"},
    {"hf_", 30, "a Hugging Face token"},
    {"dop_v1_", 40, "a DigitalOcean token"},
    {"shpat_", 30, "a Shopify token"},
    {"AGE-SECRET-KEY-", 50, "an age private key"},
    {"eyJ", 50, "a JSON Web Token"},
});

bool in_key(char c) { return is_alphanumeric(c) || c == '_' || c == '-' || c == '.'; }

// Keys are random; names such as sk-learn-and-other-libraries are not.
bool looks_random(std::string_view text) {
  const auto has = [&](auto test) { return std::ranges::any_of(text, test); };
  return has(is_upper) || (has(is_digit) && std::ranges::count(text, '-') <= 3);
}

std::optional<Sensitive> key_at(std::string_view rest) {
  constexpr std::size_t kLongest = 4096;
  for (const auto& format : kKeyFormats) {
    if (rest.front() != format.prefix.front() || !rest.starts_with(format.prefix)) continue;
    const auto head = rest.substr(0, kLongest);
    std::string_view value(head.begin(), std::ranges::find_if_not(head, in_key));
    while (value.size() > format.prefix.size() && value.ends_with('.')) value.remove_suffix(1);
    const auto body = value.substr(format.prefix.size());
    if (body.size() < format.least || !looks_random(body)) continue;
    if (format.prefix == "eyJ" && std::ranges::count(body, '.') < 2) continue;
    if (format.least == 16 && format.prefix.front() == 'A' &&
        (body.size() != 16 ||
         !std::ranges::all_of(body, [](char c) { return is_upper(c) || is_digit(c); }))) {
      continue;
    }
    return Sensitive{Sensitive::Kind::key, format.name, value, cat(format.prefix, "…")};
  }
  return std::nullopt;
}

// RFC 7468, OpenPGP's armour and OpenSSH's keys share these lines.
std::optional<Sensitive> private_key_at(std::string_view rest) {
  if (!rest.starts_with("BEGIN ")) return std::nullopt;
  const auto line = rest.substr(0, 48);
  const auto dashes = line.find("---");
  if (dashes == npos || line.substr(0, dashes).find("PRIVATE KEY") == npos) return std::nullopt;
  return Sensitive{Sensitive::Kind::key, "a private key", rest.substr(0, rest.find("---END ")),
                   "BEGIN … PRIVATE KEY"};
}

struct Issuer {
  int first;  // The range of the first four digits.
  int last;
  std::string_view lengths;
  std::string_view name;
};
constexpr auto kIssuers = std::to_array<Issuer>({
    {4000, 4999, "16 19", "a Visa card number"},
    {5100, 5599, "16", "a Mastercard number"},
    {2221, 2720, "16", "a Mastercard number"},
    {2200, 2204, "16", "a Mir card number"},
    {3400, 3499, "15", "an American Express card number"},
    {3700, 3799, "15", "an American Express card number"},
    {3000, 3059, "14", "a Diners Club card number"},
    {3600, 3699, "14", "a Diners Club card number"},
    {3800, 3999, "14", "a Diners Club card number"},
    {3528, 3589, "16", "a JCB card number"},
    {6011, 6011, "16 19", "a Discover card number"},
    {6440, 6599, "16 19", "a Discover card number"},
    {6200, 6299, "16 17 18 19", "a UnionPay card number"},
});

// ISO/IEC 7812-1 annex B.
bool passes_luhn(std::string_view digits) {
  int sum = 0;
  for (std::size_t i = 0; i < digits.size(); ++i) {
    const int digit = (digits[digits.size() - 1 - i] - '0') * (i % 2 == 1 ? 2 : 1);
    sum += digit > 9 ? digit - 9 : digit;
  }
  return sum % 10 == 0;
}

std::string_view issuer_of(std::string_view digits) {
  if (digits.size() < 14 || !passes_luhn(digits)) return {};
  const auto start = parse_integer(digits.substr(0, 4)).value_or(0);
  for (const auto& issuer : kIssuers) {
    if (start >= issuer.first && start <= issuer.last &&
        is_one_of(cat(digits.size()), issuer.lengths)) {
      return issuer.name;
    }
  }
  return {};
}

std::size_t gap_at(std::string_view text, std::size_t at) {
  if (text.substr(at).starts_with("\u00A0")) return 2;
  return byte_at(text, at) == ' ' || byte_at(text, at) == '-' || byte_at(text, at) == '.' ? 1 : 0;
}

std::optional<Sensitive> card_at(std::string_view rest) {
  std::string digits;
  for (std::size_t at = 0; digits.size() < 19; at += gap_at(rest, at)) {
    const auto group = at;
    while (is_digit(byte_at(rest, at)) && digits.size() < 20) digits += rest[at++];
    if (at - group < 3 || is_alphanumeric(byte_at(rest, at))) break;
    // A fourth group of four makes it part of a longer number. Three digits are a security code.
    const auto next = rest.substr(at + gap_at(rest, at), 4);
    if (group > 0 && next.size() == 4 && std::ranges::all_of(next, is_digit) &&
        digits.size() >= 16) {
      break;
    }
    if (const auto name = issuer_of(digits); !name.empty()) {
      return Sensitive{Sensitive::Kind::card, name, rest.substr(0, at),
                       cat("…", digits.substr(digits.size() - 4))};
    }
  }
  return std::nullopt;
}

// Whether the digits at `at` go on from a group before them, as in an IBAN or a fraction.
bool continues_number(std::string_view text, std::size_t at) {
  const auto gap = byte_at(text, at - 1);
  if ((gap != ' ' && gap != '-' && gap != '.') || !is_digit(byte_at(text, at - 2))) return false;
  return gap != ' ' || (is_alphanumeric(byte_at(text, at - 4)) &&
                        is_alphanumeric(byte_at(text, at - 5)) && byte_at(text, at + 4) == ' ');
}

}  // namespace

std::vector<Sensitive> find_sensitive(std::string_view text) {
  std::vector<Sensitive> found;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (!is_alphanumeric(text[at]) || is_alphanumeric(byte_at(text, at - 1))) continue;
    const auto rest = text.substr(at);
    std::optional<Sensitive> one;
    if (!is_digit(text[at])) {
      one = text[at] == 'B' ? private_key_at(rest) : key_at(rest);
    } else if (!continues_number(text, at)) {
      one = card_at(rest);
    }
    if (!one) continue;
    at += one->value.size() - 1;
    found.push_back(*std::move(one));
  }
  return found;
}

std::string without_sensitive(std::string_view text) {
  std::string out;
  const char* from = text.data();
  for (const auto& one : find_sensitive(text)) {
    out.append(from, one.value.data()).append(one.hint);
    from = one.value.data() + one.value.size();
  }
  return out.append(from, text.data() + text.size());
}

}  // namespace postern::policy
