// These lines are known by their shape, since they come in every language. They are left out of a
// thread, so one that a person could have typed does not count.
#include "connectors/mime/introductions.hpp"

#include "policy/values/text.hpp"

namespace postern::mime {
namespace {

constexpr std::string_view kDecimals = "0123456789";
constexpr std::size_t kLongestAttribution = 300;
constexpr std::size_t kLongestWeekday = 24;
constexpr std::size_t kLongestLabel = 32;
constexpr std::size_t kLongestSummary = 20;  // Lines.

// In the pattern, '0' stands for any digit.
bool has_shape(std::string_view line, std::string_view pattern) {
  const auto fits = [](char c, char wanted) {
    return wanted == '0' ? c >= '0' && c <= '9' : c == wanted;
  };
  return std::search(line.begin(), line.end(), pattern.begin(), pattern.end(), fits) != line.end();
}

bool has_date_and_time(std::string_view line) {
  return (has_shape(line, "0:00") || has_shape(line, " 00.00") || has_shape(line, " 0.00")) &&
         (has_shape(line, "0000") || has_shape(line, "0/00") || has_shape(line, "0.00.00"));
}

// Nothing but "Am Di., " or "Den " before the first digit: no sentence of the writer's own.
bool starts_with_date(std::string_view line) {
  const auto opening = line.substr(0, line.find_first_of(kDecimals));
  const auto word = opening.substr(0, opening.find(' '));
  if (opening.size() > kLongestWeekday || word.find_first_of(".!?") != npos) return false;
  const auto rest = opening.substr(word.size());
  return word == "On" || word == "Am" || lower(rest) == rest;
}

bool is_attribution(std::string_view line) {
  if (line.size() > kLongestAttribution || !(line.ends_with(':') || line.ends_with("："))) {
    return false;
  }
  if (line.ends_with(" wrote:") && std::ranges::count(line, ' ') == 1) return true;
  const bool english = line.starts_with("On ") && line.ends_with(" wrote:");
  if (english && contains(line, ',') && std::ranges::count(line, ' ') <= 3) return true;
  if (!starts_with_date(line)) return false;
  const bool address = contains(line, '@');
  const bool worded = english || line.find(" schrieb ") != npos || line.find(" a écrit") != npos;
  return worded ? address || has_date_and_time(line) : address && has_date_and_time(line);
}

bool is_wrapped_attribution(std::string_view first, std::string_view second) {
  first = trim(unquoted(first));
  return !first.empty() && !contains(std::string_view(".!?"), first.back()) &&
         first.find_first_of(kDecimals) != npos &&
         is_attribution(cat(first, ' ', trim(unquoted(second))));
}

// "Label: value".
bool is_field(std::string_view line) {
  const auto start = line.substr(0, kLongestLabel);
  const auto colon = std::min(start.find(':'), start.find("："));
  if (colon == 0 || colon == npos || line.starts_with('>')) return false;
  const auto label = trim(start.substr(0, colon));
  return label.find_first_of(kDecimals) == npos && std::ranges::count(label, ' ') <= 2 &&
         !line.substr(colon).starts_with("://");
}

// "-----Original Message-----".
bool is_title(std::string_view line) {
  return line.starts_with("-----") && trim(line).ends_with("-----") && !is_rule(line) &&
         std::ranges::count(trim(line), ' ') <= 4;
}

}  // namespace

std::string_view unquoted(std::string_view line) {
  return line.substr(std::min(line.find_first_not_of("> \t"), line.size()));
}

std::size_t attribution_ending(Lines lines) {
  if (lines.empty()) return 0;
  const bool whole = is_attribution(trim(lines.back()));
  if (whole && !lines.back().starts_with('<')) return 1;
  const bool wrapped = lines.size() > 1 && !lines[lines.size() - 2].starts_with('>') &&
                       is_wrapped_attribution(lines[lines.size() - 2], lines.back());
  return wrapped ? 2 : whole ? 1 : 0;
}

std::size_t attribution_starting(Lines lines) {
  const auto filled = [&](std::size_t at) {
    while (at < lines.size() && trim(unquoted(lines[at])).empty()) ++at;
    return at;
  };
  const auto depth = [&](std::size_t at) {
    return std::ranges::count(lines[at].substr(0, lines[at].size() - unquoted(lines[at]).size()),
                              '>');
  };
  const auto at = filled(0);
  if (at + 1 >= lines.size()) return 0;
  const auto end = is_attribution(trim(unquoted(lines[at])))          ? at + 1
                   : is_wrapped_attribution(lines[at], lines[at + 1]) ? at + 2
                                                                      : 0;
  // One above a deeper quotation is part of the mail that is quoted.
  return end > 0 && filled(end) < lines.size() && depth(filled(end)) == depth(at) ? end : 0;
}

Summary summary_at(Lines lines) {
  const bool titled = is_title(lines[0]);
  const std::size_t first = titled ? 1 : 0;
  auto at = first;
  int fields = 0;
  int date = 0;  // Which field it is.
  for (; at < std::min(lines.size(), kLongestSummary); ++at) {
    if (is_field(lines[at])) {
      ++fields;
      if (date == 0 && has_date_and_time(lines[at])) date = fields;
      continue;
    }
    // A long list of recipients is wrapped.
    const bool wrapped = fields > 0 && at + 1 < lines.size() && is_field(lines[at + 1]) &&
                         (contains(lines[at], '@') || contains(lines[at - 1], ';'));
    if (!wrapped || trim(lines[at]).empty()) break;
  }
  if (fields < 3) return {};
  if (!titled && date == 0 && !contains(lines[0], '@')) return {};
  // The date follows the sender, so a field further above it may be the writer's own.
  return {at, titled || date == 2};
}

bool is_divider(std::string_view line) {
  return line.starts_with("---") || line.starts_with("___");
}

bool is_rule(std::string_view line) {
  return is_divider(line) && line.find_first_not_of("-_ ") == npos;
}

}  // namespace postern::mime
