#include "connectors/mime/reader/office/number_format.hpp"

#include <array>
#include <charconv>
#include <cmath>

#include "policy/values/text.hpp"
#include "policy/values/time.hpp"

namespace postern::mime::office {
namespace {

constexpr std::int64_t kDay = 86'400;
// 1970-01-01 and 10000-01-01, in days from 1899-12-30.
constexpr std::int64_t kUnixEpoch = 25'569, kEndOfDates = 2'958'466;
constexpr int kDaysTo1904 = 1462;

std::string decimal(double value) {
  std::array<char, 32> text{};
  const auto written =
      std::to_chars(text.data(), text.data() + text.size(), value, std::chars_format::general, 15);
  return {text.data(), written.ptr};
}

// "09:30", or "09:30:15".
std::string clock_time(std::int64_t seconds) {
  const auto two = [](std::int64_t number) { return cat(number < 10 ? "0" : "", number); };
  return cat(two(seconds / 3600), ':', two(seconds / 60 % 60),
             seconds % 60 == 0 ? "" : ':' + two(seconds % 60));
}

}  // namespace

NumberFormat::NumberFormat(std::string_view code) {
  const auto sections = split(code, ';');
  hides_numbers_ = sections.size() > 1 && sections[0].empty();
  hides_text_ = sections.size() == 4 && sections[3].empty();
  if (code.find_first_not_of('0') == npos) digits_ = std::min<std::size_t>(code.size(), 30);
  // The first section, without its literal text and what stands in brackets.
  std::string symbols;
  for (std::size_t i = 0; i < code.size() && code[i] != ';'; ++i) {
    if (code[i] == '"' || code[i] == '[') {
      const auto end = std::min(code.find(code[i] == '[' ? ']' : '"', i + 1), code.size());
      const auto inside = lower(code.substr(i + 1, end - i - 1));
      if (code[i] == '[' && !inside.empty() && inside.find_first_not_of("hms") == npos)
        elapsed_ = true;
      if (code[i] == '[' && inside.starts_with('$'))
        currency_ = code.substr(i + 2, std::min(inside.find('-'), inside.size()) - 1).substr(0, 16);
      i = end;
    } else if (code[i] == '\\' || code[i] == '_' || code[i] == '*') {
      ++i;
    } else {
      symbols += code[i];
    }
  }
  for (const std::string_view sign : {"$", "€", "£", "¥", "₹"}) {
    if (code.find("[$") == npos && code.find(sign) != npos) currency_ = sign;
  }
  symbols = lower(symbols);
  const auto has = [&](const char* letters) { return symbols.find_first_of(letters) != npos; };
  percent_ = has("%");
  if (symbols.find("general") != npos) return;
  time_ = has("hs");
  date_ = has("dy") || (has("m") && !time_);
}

NumberFormat NumberFormat::built_in(int id) {
  const auto within = [id](int first, int last) { return id >= first && id <= last; };
  if (within(9, 10)) return NumberFormat("0%");
  if (id == 46) return NumberFormat("[h]:mm");
  if (id == 22) return NumberFormat("d h");
  if (within(18, 21) || within(32, 33) || within(45, 47)) return NumberFormat("h");
  return within(14, 17) || within(27, 36) || within(50, 58) ? NumberFormat("d") : NumberFormat();
}

std::string NumberFormat::text_of(double value, bool from_1904) const {
  if ((date_ || time_ || elapsed_) && value >= 0 && value < kEndOfDates - kDaysTo1904) {
    const std::int64_t seconds = std::llround(value * kDay);
    if (elapsed_) return clock_time(seconds);
    if (!date_) return clock_time(seconds % kDay);
    // Excel counts a 29 February 1900, as its day 60.
    const auto days = seconds / kDay + (from_1904 ? kDaysTo1904 : value < 60 ? 1 : 0);
    const auto day = rfc3339(from_unix((days - kUnixEpoch) * kDay)).substr(0, 10);
    return time_ ? cat(day, ' ', clock_time(seconds % kDay)) : day;
  }
  if (percent_) return decimal(value * 100) + '%';
  auto text = decimal(value);
  if (text.size() < digits_ && text.find_first_not_of("0123456789") == npos)
    text.insert(0, digits_ - text.size(), '0');
  return currency_.empty() ? text : cat(text, ' ', currency_);
}

}  // namespace postern::mime::office
