// Strangers wrote every text here. None can end its line or its parameter.
#include "connectors/graph/calendar/render.hpp"

#include <charconv>

#include "connectors/graph/calendar/request.hpp"

namespace postern::connectors::graph {
namespace {

// Graph gives a date as a midnight in UTC, or as another zone's midnight converted to UTC.
constexpr std::chrono::hours kFurthestEast{13};

bool is_control(char c) { return static_cast<unsigned char>(c) < ' '; }

std::string bare(std::string text, std::string_view without = "") {
  std::erase_if(text, [&](char c) { return is_control(c) || contains(without, c); });
  return text;
}

std::string text_line(std::string_view name, std::string_view text) {
  if (trim(text).empty()) return "";
  auto line = cat(name, ':');
  for (const char c : trim(text)) {
    if (c == '\\' || c == ';' || c == ',' || c == '\n') line += '\\';
    if (c == '\n' || c == '\t' || !is_control(c)) line += c == '\n' ? 'n' : c;
  }
  return line + "\r\n";
}

// As if it were UTC.
std::optional<Time> time_in(std::string_view text) {
  const auto time = parse_time(text.substr(0, std::string_view("2026-03-10T09:23:00").size()));
  return time ? std::optional(*time) : std::nullopt;
}

std::optional<Time> time_at(const json::object& event, std::string_view key) {
  return time_in(text_at(object_at(event, key), "dateTime"));
}

Time date_of(Time time) { return std::chrono::floor<std::chrono::days>(time + kFurthestEast); }

std::string time_line(std::string_view name, std::optional<Time> time, bool is_date,
                      const std::string& zone) {
  if (!time) return "";
  const auto value = bare(rfc3339(is_date ? date_of(*time) : *time), "-:");
  if (is_date) return cat(name, ";VALUE=DATE:", value.substr(0, 8), "\r\n");
  if (zone.empty()) return cat(name, ':', value, "\r\n");
  return cat(name, ";TZID=\"", bare(zone, "\""), "\":", value.substr(0, 15), "\r\n");
}

// Exchange wraps the UID of an invitation from elsewhere (MS-OXOCAL 2.2.1.27).
std::string uid_of(const json::object& event) {
  const auto transaction = text_at(event, "transactionId");
  if (flag_at(event, "isOrganizer") && transaction.starts_with(kTransactionMark)) {
    return transaction.substr(kTransactionMark.size());
  }
  auto id = optional_text(event, "iCalUId").value_or(text_at(event, "id"));
  const auto mark = hex(std::string_view("vCal-Uid\1\0\0\0", 12));
  const auto at = lower(id).find(mark);
  if (at == std::string::npos) return id;
  std::string uid;
  for (auto i = at + mark.size(); i + 2 <= id.size(); i += 2) {
    unsigned char byte = 0;
    std::from_chars(id.data() + i, id.data() + i + 2, byte, 16);
    uid += static_cast<char>(byte);
  }
  return uid;
}

std::string address_of(const json::object& person) {
  return text_at(object_at(person, "emailAddress"), "address");
}

std::string person_line(std::string_view head, const json::object& person,
                        const std::string& address) {
  const auto name = bare(text_at(object_at(person, "emailAddress"), "name"), "\"\\^");
  return cat(head, name.empty() ? "" : cat(";CN=\"", name, '"'), ":mailto:", bare(address), "\r\n");
}

std::string guest_head(const json::object& status, std::string_view type) {
  const auto response = text_at(status, "response");
  return cat("ATTENDEE;PARTSTAT=",
             response == "accepted" || response == "organizer" ? "ACCEPTED"
             : response == "declined"                          ? "DECLINED"
             : response == "tentativelyAccepted"               ? "TENTATIVE"
                                                               : "NEEDS-ACTION",
             type == "optional"   ? ";ROLE=OPT-PARTICIPANT"
             : type == "resource" ? ";CUTYPE=RESOURCE"
                                  : "");
}

std::string people_lines(const json::object& event, const Strings& own) {
  const bool organizes = !own.empty() && flag_at(event, "isOrganizer");
  std::string lines;
  // The owner may be invited through a list, and their own answer is kept apart from the guests'.
  if (!own.empty() && !organizes) {
    lines = person_line(guest_head(object_at(event, "responseStatus"), ""), {}, own.front());
  }
  for (const auto& value : array_at(event, "attendees")) {
    const auto* guest = value.if_object();
    if (guest == nullptr || contains(own, lower(address_of(*guest)))) continue;
    lines += person_line(guest_head(object_at(*guest, "status"), text_at(*guest, "type")), *guest,
                         address_of(*guest));
  }
  if (lines.empty()) return "";
  const auto& organizer = object_at(event, "organizer");
  return person_line("ORGANIZER", organizer, organizes ? own.front() : address_of(organizer)) +
         lines;
}

std::string event_lines(const json::object& event, const Item& item, const Strings& own) {
  const bool all_day = flag_at(event, "isAllDay");
  const auto& body = object_at(event, "body");
  const auto shown_as = text_at(event, "showAs");
  const auto privacy = text_at(event, "sensitivity");
  return cat("BEGIN:VEVENT\r\nUID:", bare(uid_of(item.event)), "\r\n",
             time_line("DTSTART", time_at(event, "start"), all_day, item.zone),
             time_line("DTEND", time_at(event, "end"), all_day, item.zone),
             text_line("SUMMARY", text_at(event, "subject")),
             text_line("LOCATION", text_at(object_at(event, "location"), "displayName")),
             text_line("DESCRIPTION", iequals(text_at(body, "contentType"), "text")
                                          ? text_at(body, "content")
                                          : text_at(event, "bodyPreview")),
             people_lines(event, own), flag_at(event, "isCancelled") ? "STATUS:CANCELLED\r\n" : "",
             shown_as == "free" || shown_as == "workingElsewhere" ? "TRANSP:TRANSPARENT\r\n" : "",
             text_line("X-POSTERN-SHOW-AS", shown_as == "busy" ? "" : shown_as),
             text_line("CLASS", privacy == "normal" ? "" : privacy),
             flag_at(event, "isOnlineMeeting") ? "X-POSTERN-ONLINE-MEETING:TRUE\r\n" : "");
}

std::string series_lines(const Item& item) {
  auto lines = cat("RRULE:", rule_of(object_at(item.event, "recurrence")), "\r\n");
  // Each is like OID.<the series' id>.2026-03-10.
  for (const auto& id : strings_at(item.event, "cancelledOccurrences")) {
    lines += time_line("EXDATE", time_in(id.substr(id.rfind('.') + 1)), true, "");
  }
  return lines;
}

// The last lines of a VEVENT.
std::string closing_lines(const json::object& event) {
  const auto link = bare(text_at(object_at(event, "onlineMeeting"), "joinUrl"));
  auto lines = link.empty() ? "" : cat("CONFERENCE;VALUE=URI:", link, "\r\n");
  if (const auto lead = integer_at(event, "reminderMinutesBeforeStart");
      lead && flag_at(event, "isReminderOn")) {
    lines += cat("BEGIN:VALARM\r\nACTION:DISPLAY\r\nTRIGGER:-PT", *lead, "M\r\nEND:VALARM\r\n");
  }
  return lines + "END:VEVENT\r\n";
}

}  // namespace

std::string Item::version() const {
  auto all = text_at(event, "@odata.etag");
  if (all.empty()) return "";
  for (const auto& other : others) all += cat('\n', text_at(other, "@odata.etag"));
  const auto cancelled = array_at(event, "cancelledOccurrences").size();
  return cancelled == 0 ? all : cat(all, '\n', cancelled);
}

std::optional<ical::Key> Item::key_of(const json::object& occurrence) const {
  const auto original = parse_time(text_at(occurrence, "originalStart"));
  if (!original) return std::nullopt;
  return to_unix(flag_at(event, "isAllDay") ? date_of(*original) : *original);
}

std::string render(const Item& item, const Strings& own) {
  std::string out = "BEGIN:VCALENDAR\r\nVERSION:2.0\r\nPRODID:-//Postern//Graph//EN\r\n";
  if (!item.listed) {
    const bool repeats = text_at(item.event, "type") == "seriesMaster";
    out += cat(event_lines(item.event, item, own), repeats ? series_lines(item) : "",
               closing_lines(item.event));
  }
  for (const auto& other : item.others) {
    const auto key = item.key_of(other);
    // An empty one makes the series unreadable, which is said, and not a time that is wrong.
    out +=
        cat(event_lines(other, item, own),
            key ? time_line("RECURRENCE-ID", from_unix(*key), flag_at(item.event, "isAllDay"), "")
                : "RECURRENCE-ID:\r\n",
            closing_lines(other));
  }
  return out + "END:VCALENDAR\r\n";
}

}  // namespace postern::connectors::graph
