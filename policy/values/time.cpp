#include "policy/values/time.hpp"

#include <array>
#include <cstdio>
#include <ctime>

#include "policy/values/text.hpp"

namespace postern {
namespace {

struct Unit {
  std::string_view name;
  std::string_view letter;
  std::string_view abbreviation;
  std::int64_t seconds;
};
constexpr std::int64_t kDay = 86'400;
constexpr std::array<Unit, 7> kUnits = {{{"year", "y", "yr", 365 * kDay},
                                         {"month", "mo", "mth", 30 * kDay},
                                         {"week", "w", "wk", 7 * kDay},
                                         {"day", "d", "day", kDay},
                                         {"hour", "h", "hr", 3600},
                                         {"minute", "m", "min", 60},
                                         {"second", "s", "sec", 1}}};

std::string format(Time time, const char* pattern) {
  const std::time_t seconds = to_unix(time);
  std::tm fields{};
  static_cast<void>(gmtime_r(&seconds, &fields));
  std::array<char, 64> text{};
  // The program never leaves the C locale, so names are English.
  return {text.data(), std::strftime(text.data(), text.size(), pattern, &fields)};
}

// Takes fields off the front of a time, and remembers whether any was malformed.
class Scanner {
 public:
  explicit Scanner(std::string_view text) : rest_(text) {}
  bool skip(std::string_view one_of) {
    if (rest_.empty() || one_of.find(rest_.front()) == std::string_view::npos) return false;
    rest_.remove_prefix(1);
    return true;
  }
  void expect(std::string_view one_of) { good_ = skip(one_of) && good_; }
  int number(int digits, int most) {
    int value = 0;
    for (int i = 0; i < digits && good_; ++i) {
      const char digit = rest_.empty() ? ' ' : rest_.front();
      expect("0123456789");
      value = value * 10 + (digit - '0');
    }
    good_ = good_ && value <= most;
    return good_ ? value : 1;
  }
  bool finished() const { return good_ && rest_.empty(); }

 private:
  std::string_view rest_;
  bool good_ = true;
};

// The colon may be left out, as ISO 8601 and strftime's %z do.
Seconds clock_time(Scanner& in) {
  const std::chrono::hours hours(in.number(2, 23));
  in.skip(":");
  return hours + std::chrono::minutes(in.number(2, 59));
}

}  // namespace

std::string rfc3339(Time time) {
  const auto text = format(time, "%Y-%m-%dT%H:%M:%SZ");
  // strftime does not pad a year before 1000.
  return std::string(20 - std::min<std::size_t>(text.size(), 20), '0') + text;
}

std::string rfc5322(Time time) { return format(time, "%a, %d %b %Y %H:%M:%S +0000"); }

Result<Time> parse_time(std::string_view text) {
  Scanner in(trim(text));
  const std::chrono::year year(in.number(4, 9999));
  in.expect("-");
  const int month = in.number(2, 12);
  in.expect("-");
  const auto date = year / month / in.number(2, 31);
  Seconds offset{0};
  if (in.skip("Tt ")) {
    offset = clock_time(in);
    if (in.skip(":")) {
      offset += Seconds(in.number(2, 60));
      if (in.skip(".")) {
        in.number(1, 9);
        while (in.skip("0123456789")) continue;
      }
    }
    if (in.skip("+")) {
      offset -= clock_time(in);
    } else if (in.skip("-")) {
      offset += clock_time(in);
    } else {
      in.skip("Zz");
    }
  }
  if (!in.finished() || !date.ok()) {
    return invalid(cat(in_quotes(text), " is not a time. Write it like 2026-03-10T09:30:00Z or ",
                       "2026-03-10."));
  }
  return Time(std::chrono::sys_days(date)) + offset;
}

Result<Seconds> parse_duration(std::string_view text) {
  const auto typed = trim(text);
  const auto digits = std::min(typed.find_first_not_of("0123456789"), typed.size());
  const auto count = parse_integer(typed.substr(0, digits)).value_or(0);
  auto written = trim(typed.substr(digits));
  if (written.starts_with("\u00A0")) written.remove_prefix(2);
  auto word = lower(written);
  if (word.size() > 2 && word.back() == 's') word.pop_back();
  for (const auto& unit : kUnits) {
    // A capital M could mean months.
    if (written == "M" || (word != unit.name && word != unit.letter && word != unit.abbreviation)) {
      continue;
    }
    if (count > 0 && count <= 100 * kUnits[0].seconds / unit.seconds) {
      return Seconds(count * unit.seconds);
    }
  }
  return invalid(
      cat(in_quotes(text), " is not a duration. Write a whole number above zero and ",
          "one unit (seconds, minutes, hours, days, weeks, months or years), such as \"30d\"."));
}

std::string describe_duration(Seconds duration) {
  for (const auto& unit : kUnits) {
    if (unit.seconds <= kDay && duration.count() % unit.seconds == 0) {
      return counted(duration.count() / unit.seconds, unit.name);
    }
  }
  return {};
}

}  // namespace postern
