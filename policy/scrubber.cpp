// The text comes from a server that knows the secret, and an agent may have chosen what it echoes.
#include "policy/scrubber.hpp"

#include <utility>

namespace postern::policy {
namespace {

constexpr std::size_t kUndecided = std::string_view::npos;
constexpr std::string_view kEscapeStarts = "%\\&+";

// The ways in which a character can be escaped, in lower case.
Strings escapes_of(char c) {
  const auto digits = hex(std::string_view(&c, 1));
  const int code = static_cast<unsigned char>(c);
  Strings forms{cat("%25", digits),      cat('%', digits),     cat("\\u00", digits),
                cat("&#x", digits, ';'), cat("&#", code, ';'), cat("&#0", code, ';')};
  if (c == '/' || c == '"' || c == '\\') forms.push_back(cat('\\', c));
  if (c == ' ') forms.emplace_back("+");
  if (c == '&') forms.emplace_back("&amp;");
  if (c == '"') forms.emplace_back("&quot;");
  if (c == '<') forms.emplace_back("&lt;");
  if (c == '>') forms.emplace_back("&gt;");
  return forms;
}

const Strings& known_escapes(char c) {
  static const auto table = [] {
    std::vector<Strings> all;
    all.reserve(256);
    for (int code = 0; code < 256; ++code) all.push_back(escapes_of(static_cast<char>(code)));
    return all;
  }();
  return table[static_cast<unsigned char>(c)];
}

// How many bytes at the start of `text` spell the needle: 0 for none, or kUndecided.
std::size_t match(std::string_view text, std::string_view needle, bool more_follows) {
  if (text.starts_with(needle)) return needle.size();
  if (more_follows && needle.starts_with(text)) return kUndecided;
  std::size_t at = 0;
  for (const char c : needle) {
    if (at == text.size()) return more_follows ? kUndecided : 0;
    const auto rest = text.substr(at);
    std::size_t length = rest.front() == c ? 1 : 0;
    if (contains(kEscapeStarts, rest.front())) {
      for (const auto& form : known_escapes(c)) {
        if (more_follows && rest.size() < form.size() && istarts_with(form, rest))
          return kUndecided;
        if (!istarts_with(rest, form)) continue;
        length = form.size();
        break;
      }
    }
    if (length == 0) return 0;
    at += length;
  }
  return at;
}

}  // namespace

Scrubber::Scrubber(std::string_view secret) {
  look_for(secret);
  if (const auto space = secret.find(' '); space != std::string_view::npos) {
    const auto credential = trim(secret.substr(space));
    look_for(credential);
    if (const auto pair = istarts_with(secret, "Basic ") ? from_base64(credential) : std::nullopt) {
      const auto colon = std::min(pair->find(':'), pair->size());
      const auto password = pair->substr(std::min(colon + 1, pair->size()));
      // Some services take a key as the user's name, with a dummy for a password.
      look_for(password.size() < kShortest ? pair->substr(0, colon) : password);
    }
  }
  std::ranges::sort(needles_, [](const auto& a, const auto& b) { return a.size() > b.size(); });
  for (const auto& needle : needles_) starts_.set(static_cast<unsigned char>(needle.front()));
  for (const char c : kEscapeStarts) starts_.set(static_cast<unsigned char>(c));
}

void Scrubber::look_for(std::string_view value) {
  if (value.size() < kShortest) return;
  needles_.emplace_back(value);
  needles_.push_back(hex(value));
  // Inside longer base64 it can start at three places. The digits at its edges depend on its
  // neighbours.
  for (std::size_t shift = 0; shift < 3; ++shift) {
    const auto first = (shift * 8 + 5) / 6;
    const auto end = (shift + value.size()) * 8 / 6;
    auto digits = base64(std::string(shift, '\0').append(value)).substr(first, end - first);
    needles_.push_back(digits);
    std::ranges::replace(digits, '+', '-');
    std::ranges::replace(digits, '/', '_');
    if (digits != needles_.back()) needles_.push_back(std::move(digits));
  }
}

std::string Scrubber::settle(std::string_view& text, bool more_follows) const {
  std::string out;
  std::size_t at = 0;
  while (at < text.size()) {
    std::size_t length = 0;
    if (starts_[static_cast<unsigned char>(text[at])]) {
      const bool escape = contains(kEscapeStarts, text[at]);
      for (const auto& needle : needles_) {
        if (escape || needle.front() == text[at]) {
          length = match(text.substr(at), needle, more_follows);
        }
        if (length != 0) break;
      }
    }
    if (length == kUndecided) break;
    if (length == 0) {
      ++at;
      continue;
    }
    out.append(text.substr(0, at)).append(kMark);
    text.remove_prefix(std::exchange(at, 0) + length);
  }
  out.append(text.substr(0, at));
  text.remove_prefix(at);
  return out;
}

std::string Scrubber::scrub(std::string_view text) const { return settle(text, false); }

void Scrubber::scrub_json(json::value& value) const {
  if (needles_.empty()) return;
  if (auto* text = value.if_string()) *text = scrub(*text);
  if (auto* list = value.if_array()) {
    for (auto& item : *list) scrub_json(item);
  }
  if (auto* members = value.if_object()) {
    json::object cleaned;
    for (auto& member : *members)
      scrub_json(cleaned[scrub(member.key())] = std::move(member.value()));
    *members = std::move(cleaned);
  }
}

std::string Scrubber::feed(std::string_view piece) {
  const auto joined = std::move(held_.append(piece));
  std::string_view rest = joined;
  auto out = settle(rest, true);
  held_ = rest;
  return out;
}

std::string Scrubber::flush() { return scrub(std::exchange(held_, {})); }

}  // namespace postern::policy
