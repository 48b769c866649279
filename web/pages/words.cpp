#include "web/pages/words.hpp"

#include <array>
#include <ctime>

#include "policy/values/enums.hpp"
#include "policy/values/text.hpp"
#include "policy/values/time.hpp"

namespace postern::web {
namespace {

constexpr Moment kMinute = 60;
constexpr Moment kHour = 60 * kMinute;
constexpr Moment kDay = 24 * kHour;

// A mail's date is whatever its sender wrote.
Moment within_calendar(Moment moment) {
  constexpr Moment kLast = 253402128000;  // Late in the year 9999.
  return std::clamp<Moment>(moment, 0, kLast);
}

std::tm local(const Frame& frame, Moment moment) {
  const std::time_t shifted = within_calendar(moment) + frame.utc_offset(within_calendar(moment));
  std::tm fields{};
  static_cast<void>(::gmtime_r(&shifted, &fields));
  return fields;
}

std::string clock_of(const std::tm& time) {
  const auto padded = [](int number) { return cat(number < 10 ? "0" : "", number); };
  return cat(padded(time.tm_hour), ':', padded(time.tm_min));
}

std::string day_of(const std::tm& time) {
  static constexpr std::array kMonths{"Jan", "Feb", "Mar", "Apr", "May", "Jun",
                                      "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"};
  return cat(time.tm_mday, ' ', kMonths[time.tm_mon]);
}

std::string in_full(const std::tm& time) {
  static constexpr std::array kDays{"Sun", "Mon", "Tue", "Wed", "Thu", "Fri", "Sat"};
  return cat(kDays[time.tm_wday], ' ', day_of(time), ' ', time.tm_year + 1900, ", ",
             clock_of(time));
}

std::string for_machines(Moment moment) { return rfc3339(from_unix(within_calendar(moment))); }

struct SectionWords {
  std::string_view name, segment;
};

constexpr std::pair<Section, SectionWords> kSections[] = {
    {Section::queue, {"Queue", ""}},
    {Section::drafts, {"Drafts", "drafts"}},
    {Section::history, {"History", "history"}},
    {Section::hidden, {"Hidden codes", "hidden"}},
    {Section::agents, {"Agents", "agents"}},
    {Section::activity, {"Activity", "activity"}},
    {Section::settings, {"Settings", "settings"}}};

struct StateWords {
  std::string_view label;
  std::string_view tone;
};

StateWords words_for(const ItemView& item) {
  static constexpr std::pair<std::string_view, StateWords> kStates[] = {
      {"held", {"Waiting for you", "active"}},     {"approved", {"Approved", "active"}},
      {"rejected", {"Rejected", "quiet"}},         {"withdrawn", {"Withdrawn", "quiet"}},
      {"expired", {"Expired", "quiet"}},           {"failed", {"Failed", "danger"}},
      {"unknown", {"Outcome unknown", "caution"}}, {"draft", {"Draft", "active"}},
      {"discarded", {"Discarded", "quiet"}},       {"sent", {"Passed on to be sent", "quiet"}},
      {"gone", {"No longer in Drafts", "quiet"}}};
  if (item.unread)
    return item.urgent ? StateWords{"Urgent", "caution"} : StateWords{"New", "active"};
  if (item.amiss) return {item.labels.amiss, "danger"};
  if (item.scheduled) return {"Scheduled", "active"};
  if (item.troubled && item.state == "expired") return {"Expired after approval", "danger"};
  if (item.troubled && (item.state == "approved" || item.state == "sending"))
    return {"Stuck", "caution"};
  if (item.troubled && item.state == "done") return {"Partly done", "caution"};
  if (item.state == "done") return {item.labels.done, "good"};
  if (item.state == "sending") return {item.labels.under_way, "active"};
  for (const auto& [state, words] : kStates) {
    if (state == item.state) return words;
  }
  return {item.state, "quiet"};
}

}  // namespace

Html short_time(const Frame& frame, Moment moment) {
  const std::tm then = local(frame, moment);
  const std::tm now = local(frame, frame.now);
  std::string words = day_of(then);
  if (then.tm_year != now.tm_year) {
    words += cat(' ', then.tm_year + 1900);
  } else if (then.tm_yday == now.tm_yday) {
    words = clock_of(then);
  }
  return html(R"(<time datetime="{}">{}</time>)", for_machines(moment), words);
}

Html long_time(const Frame& frame, Moment moment) {
  return html(R"(<time datetime="{}">{}</time>)", for_machines(moment),
              in_full(local(frame, moment)));
}

Html time_until(const Frame& frame, Moment moment) {
  const Moment left = within_calendar(moment) - within_calendar(frame.now);
  const auto about = [left](Moment unit, std::string_view noun) {
    return "in " + counted((left + unit / 2) / unit, noun);
  };
  std::string words = "within a minute";
  if (left >= kMinute) words = about(kMinute, "minute");
  if (left >= kHour) words = about(kHour, "hour");
  if (left >= 2 * kDay) words = about(kDay, "day");
  return html(R"(<time datetime="{}" title="{}">{}</time>)", for_machines(moment),
              in_full(local(frame, moment)), words);
}

Html countdown(const Frame& frame, Moment moment) {
  const Moment left = std::max<Moment>(within_calendar(moment) - within_calendar(frame.now), 0);
  if (left > 90) return time_until(frame, moment);
  return html(R"(<span data-seconds="{}">in {}</span>)", cat(left), counted(left, "second"));
}

std::string file_size(std::uint64_t bytes) {
  if (bytes < 1000) return counted(static_cast<std::int64_t>(bytes), "byte");
  if (bytes < 999'500) return cat((bytes + 500) / 1000, " kB");
  const std::uint64_t tenths = (bytes / 50'000 + 1) / 2;
  return cat(tenths / 10, '.', tenths % 10, " MB");
}

bool is_mail(const ItemView& item) { return item.kind == "mail"; }

std::string kind_of(const ItemView& item) {
  const std::string kind(item.line.heading.empty() ? item.labels.name : item.line.heading);
  if (item.by_owner) return "Undo";
  return !item.draft ? kind : kind == "Mail" ? "Draft" : "Draft " + lower(kind);
}

std::string_view severity_word(Severity level) {
  return level == Severity::danger ? "Danger" : level == Severity::caution ? "Caution" : "Note";
}

std::string one_line(std::string_view text) {
  std::string line;
  for (const char c : trim(text)) {
    const bool blank = c == ' ' || c == '\n' || c == '\t';
    if (!blank || !line.ends_with(' ')) line += blank ? ' ' : c;
  }
  return line;
}

Html title_of(std::string_view title) {
  if (title.empty()) return html(R"(<span class="absent">No subject</span>)");
  return html("<bdi>{}</bdi>", title);
}

Html state_badge(const ItemView& item) {
  const auto [label, tone] = words_for(item);
  return html(R"(<span class="state {}">{}</span>)", tone, label);
}

std::string_view section_name(Section section) { return value_for(kSections, section).name; }

LocalUrl url_of(const Frame& frame, Section section) {
  return LocalUrl(frame.base) / value_for(kSections, section).segment;
}

LocalUrl url_of(const Frame& frame, const ItemView& item) {
  return LocalUrl(frame.base) / (item.draft ? "drafts" : "actions") / item.id;
}

}  // namespace postern::web
