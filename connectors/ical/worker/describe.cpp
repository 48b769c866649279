// An attachment as a few readable lines. Only what a calendar program would show is kept.
#include <array>
#include <utility>

#include "connectors/ical/worker/tasks.hpp"

namespace postern::ical {
namespace {

struct Label {
  std::string_view property;
  std::string_view shown;
  enum { text, time, person } kind = text;
};
constexpr auto kLabels = std::to_array<Label>({
    {"summary", "Title"},
    {"dtstart", "Start", Label::time},
    {"dtend", "End", Label::time},
    {"due", "Due", Label::time},
    {"duration", "Duration"},
    {"rrule", "Repeats"},
    {"rdate", "Also on", Label::time},
    {"exdate", "Not on", Label::time},
    {"recurrence-id", "Instead of", Label::time},
    {"location", "Location"},
    {"status", "Status"},
    {"organizer", "Organizer", Label::person},
    {"attendee", "Attendee", Label::person},
    {"url", "Link"},
    {"comment", "Comment"},
    {"description", "Description"},
});

std::string describe_time(std::string_view time) {
  const bool date = time.size() >= 8 && parse_integer(time.substr(0, 8));
  if (!date) return std::string(time);
  auto out = cat(time.substr(0, 4), '-', time.substr(4, 2), '-', time.substr(6, 2));
  if (time.size() < 15 || !parse_integer(time.substr(9, 6))) return out;
  return cat(out, ' ', time.substr(9, 2), ':', time.substr(11, 2),
             time.ends_with('Z') ? " UTC" : "");
}

std::string in_brackets(std::string_view remark) {
  return remark.empty() ? "" : cat(" (", remark, ')');
}

std::string describe(const Label& label, const Line& line) {
  auto value = trim(line.value);
  if (label.kind == Label::text) return std::string(trim(line.text()));
  if (label.kind == Label::person) {
    if (istarts_with(value, "mailto:")) value.remove_prefix(7);
    return cat(trim(cat(line.parameter("cn"), " <", value, '>')),
               in_brackets(lower(line.parameter("partstat"))));
  }
  return join(mapped(split(value, ','), describe_time), ", ") + in_brackets(line.parameter("tzid"));
}

}  // namespace

std::string calendar_to_text(std::string_view calendar) {
  std::string out;
  Strings open;
  bool any_entry = false;
  const auto in_entry = [&open] {
    return !open.empty() &&
           (open.back() == "vevent" || open.back() == "vtodo" || open.back() == "vjournal");
  };
  for (const auto text : split(calendar, '\n')) {
    const auto line = Line::parse(text);
    const auto& name = line.name;
    const auto value = trim(line.value);
    if (name == "begin") {
      open.push_back(lower(value));
      if (in_entry() && std::exchange(any_entry, true)) out += '\n';
    } else if (name == "end" && !open.empty()) {
      open.pop_back();
    } else if (name == "method") {
      out += cat("Method: ", value, '\n');
    } else if (in_entry() && !value.empty()) {
      for (const auto& label : kLabels) {
        if (label.property == name) out += cat(label.shown, ": ", describe(label, line), '\n');
      }
    }
  }
  return any_entry ? visible(out) : std::string(calendar);
}

}  // namespace postern::ical
