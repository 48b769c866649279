#include "gateway/features/calendar/change_kind.hpp"
#include "web/views/calendar.hpp"

namespace postern::calendar {
namespace {

std::string literal(const std::string& text) { return to_text(json::value(text)); }

json::object event_json(const web::EventView& event) {
  json::object result{{"title", event.title},
                      {"when", event.when},
                      {"repeats", event.repeats},
                      {"location", event.location},
                      {"description", event.description},
                      {"attendees", people_json(event.guests)}};
  if (event.organizer) result["organizer"] = people_json({*event.organizer}).front();
  if (!event.answer.empty()) result["response"] = event.answer;
  if (!event.link.empty()) result["meeting_link"] = event.link;
  if (!event.reminder.empty()) result["reminder"] = event.reminder;
  if (!event.comment.empty()) result["comment"] = event.comment;
  return result;
}

// What others wrote stands in quotes, so that it cannot pass for Postern's words.
void add_lines(Strings& lines, std::string_view label, const web::EventView& event) {
  lines.push_back(cat(label, ": ", event.when, ", ", literal(event.title)));
  if (!event.repeats.empty()) lines.push_back("  Repeats: " + event.repeats);
  if (!event.location.empty()) lines.push_back("  Where: " + literal(event.location));
  if (!event.link.empty()) lines.push_back("  Call: " + literal(event.link));
  if (!event.reminder.empty()) lines.push_back("  Reminder: " + event.reminder);
  if (event.organizer) lines.push_back("  Organizer: " + event.organizer->address);
  for (const auto& guest : event.guests) {
    lines.push_back(cat("  Guest: ", guest.address,
                        guest.name.empty() ? "" : ", named " + literal(guest.name)));
  }
  if (!event.answer.empty())
    lines.push_back((event.organizer ? "  Your answer: " : "  Answers: ") + event.answer);
  if (!event.comment.empty()) lines.push_back("  Your comment: " + literal(event.comment));
}

}  // namespace

void ChangeKind::describe(const web::CardContent& content, json::object& result) const {
  const auto& card = content.get<web::CalendarCard>();
  result["account"] = card.account;
  result["calendar"] = card.calendar;
  result["time_zone"] = card.zone;
  result["scope"] = card.scope;
  result["told"] = people_json(card.told);
  result["told_how"] = card.told_how;
  Strings lines{
      cat(card.heading, " in ", literal(card.calendar), "; times are in ", card.zone, '.')};
  if (!card.scope.empty()) lines.push_back(card.scope + '.');
  if (card.before) {
    result["before"] = event_json(*card.before);
    result["quoted"] = card.before->description;
    add_lines(lines, "Before", *card.before);
  }
  if (card.after) {
    result["after"] = event_json(*card.after);
    result["quoted"] = card.after->description;
    add_lines(lines, "After", *card.after);
  }
  for (const auto& person : card.told) {
    lines.push_back(
        cat("Told: ", person.address, person.remark.empty() ? "" : cat(" (", person.remark, ')')));
  }
  lines.push_back(card.told_how);
  result["lines"] = to_array(lines);
}

}  // namespace postern::calendar
