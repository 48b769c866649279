// Dates as strangers write them: RFC 5322 sections 3.3 and 4.3, asctime, ISO 8601 and their
// mixtures. Each word is recognised by its form, in any order.
#include <array>

#include "connectors/mime/reader/syntax/header.hpp"

namespace postern::mime {
namespace {

using Integer = std::optional<std::int64_t>;

struct Zone {
  std::string_view name;
  int minutes;
};
// RFC 5322 section 4.3, and other names that have one meaning in practice. The rest count as UTC.
constexpr auto kZones = std::to_array<Zone>({
    {"est", -300}, {"edt", -240}, {"cst", -360}, {"cdt", -300},  {"mst", -420},  {"mdt", -360},
    {"pst", -480}, {"pdt", -420}, {"hst", -600}, {"akst", -540}, {"akdt", -480}, {"bst", 60},
    {"cet", 60},   {"cest", 120}, {"met", 60},   {"mest", 120},  {"mez", 60},    {"mesz", 120},
    {"eet", 120},  {"eest", 180}, {"msk", 180},  {"hkt", 480},   {"sgt", 480},   {"jst", 540},
    {"kst", 540},  {"aest", 600}, {"aedt", 660}, {"nzst", 720},  {"nzdt", 780},
});
constexpr std::array<std::string_view, 12> kMonths = {"jan", "feb", "mar", "apr", "may", "jun",
                                                      "jul", "aug", "sep", "oct", "nov", "dec"};

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_letter(char c) { return c >= 'a' && c <= 'z'; }

class DateReader {
 public:
  explicit DateReader(std::string_view text) : rest_(text) {
    while (!rest_.empty()) {
      const char c = rest_.front();
      if (is_digit(c)) {
        read_number();
      } else if (is_letter(c)) {
        read_word(take_while(is_letter));
      } else if ((c == '+' || c == '-') && hour_ && !offset_ && is_offset()) {
        read_offset();
      } else {
        rest_.remove_prefix(c == '(' ? std::min(rest_.find(')'), rest_.size()) : 1);
      }
    }
  }

  std::optional<Time> time() const {
    if (!year_ || !month_ || !day_) return std::nullopt;
    // RFC 5322 section 4.3.
    const auto year = *year_ + (*year_ < 50 ? 2000 : *year_ < 1000 ? 1900 : 0);
    // A date in 1970 is a clock that was never set.
    if (year < 1971 || year > 9998 || *month_ > 12 || *day_ > 31) return std::nullopt;
    const auto date = std::chrono::year(static_cast<int>(year)) / static_cast<int>(*month_) /
                      static_cast<int>(*day_);
    const auto hour = hour_.value_or(0);
    if (!date.ok() || hour > 24 || minute_ > 59 || second_ > 60) return std::nullopt;
    const auto minutes = hour * 60 + minute_ - offset_.value_or(named_offset_);
    return Time(std::chrono::sys_days(date)) + Seconds(minutes * 60 + second_);
  }

 private:
  std::string_view take_while(bool (*test)(char)) {
    const auto taken = rest_.substr(0, std::ranges::find_if_not(rest_, test) - rest_.begin());
    rest_.remove_prefix(taken.size());
    return taken;
  }
  std::int64_t take_number() {
    return parse_integer(take_while(is_digit).substr(0, 9)).value_or(0);
  }
  // The number after one of these marks, if that comes next.
  Integer take_after(std::string_view marks) {
    if (rest_.size() < 2 || !contains(marks, rest_[0]) || !is_digit(rest_[1])) return std::nullopt;
    rest_.remove_prefix(1);
    return take_number();
  }

  void read_number() {
    const auto first = take_number();
    if (const auto minute = hour_ ? std::nullopt : take_after(day_ && year_ ? ":." : ":")) {
      hour_ = first;
      minute_ = *minute;
      second_ = take_after(":.").value_or(0);
      take_after(".");
    } else if (const auto second = month_ ? std::nullopt : take_after("-/.")) {
      read_numeric_date(first, *second);
    } else if (!day_ && first <= 31) {
      day_ = first;
    } else if (!year_) {
      year_ = first;
    }
  }

  // 2026-03-10, 10.03.2026, or with slashes the month first unless it cannot be one.
  void read_numeric_date(std::int64_t first, std::int64_t second) {
    const bool month_first = rest_.starts_with('/') && first <= 12;
    const auto third = take_after("-/.");
    year_ = first > 31 ? first : third;
    month_ = month_first ? first : second;
    day_ = first > 31 ? third : month_first ? second : first;
  }

  void read_word(std::string_view word) {
    const auto* month = std::ranges::find(kMonths, word.substr(0, 3));
    if (month != kMonths.end()) month_ = month - kMonths.begin() + 1;
    if (hour_ && *hour_ <= 12 && (word == "am" || word == "pm")) {
      hour_ = *hour_ % 12 + (word == "pm" ? 12 : 0);
    }
    for (const auto& zone : kZones) {
      if (zone.name == word) named_offset_ = zone.minutes;
    }
  }

  bool is_offset() const { return rest_.size() > 1 && is_digit(rest_[1]); }

  // +0100, +01:00 or +1.
  void read_offset() {
    const int sign = rest_.front() == '-' ? -1 : 1;
    rest_.remove_prefix(1);
    const auto digits = take_while(is_digit);
    const auto number = parse_integer(digits.substr(0, 4)).value_or(0);
    const auto minutes = digits.size() > 2 ? number / 100 * 60 + number % 100
                                           : number * 60 + take_after(":").value_or(0);
    if (minutes <= 24 * std::int64_t{60}) offset_ = sign * minutes;
  }

  std::string_view rest_;
  Integer year_, month_, day_, hour_, offset_;
  std::int64_t minute_ = 0, second_ = 0, named_offset_ = 0;
};

}  // namespace

std::optional<Time> parse_date(std::string_view value) {
  const auto text = lower(value.substr(0, 200));
  return DateReader(text).time();
}

}  // namespace postern::mime
