// A change to a calendar, read back from its final bytes. Times are in words, on the owner's clock.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "web/views/views.hpp"

namespace postern::web {

struct EventView {
  std::string title, when, repeats, location, description;
  std::string link, reminder;
  std::string comment;                  // Sent with the answer.
  std::string answer;                   // The owner's, to an invitation.
  std::optional<PersonView> organizer;  // Unless it is the owner.
  std::vector<PersonView> guests;
};

// A day of the owner's calendars, with the change in it.
struct AgendaView {
  struct Entry {
    std::string role;  // "other", "clash", "before" or "after".
    std::string title, times;
    bool all_day = false;
    int start = 0, end = 0;  // Minutes after midnight.
  };
  std::string label;
  std::vector<Entry> entries;  // By start.
};

// Something that would be stored or sent, exactly.
struct ExactView {
  std::string label, text;
};

struct CalendarCard {
  std::string heading;  // "New event", …
  std::string calendar, account, zone;
  std::string scope;  // Of a series: which occurrences it concerns.
  std::optional<EventView> before, after;
  std::vector<PersonView> told;
  std::string told_how;  // A sentence that says by whom.
  std::optional<AgendaView> day;
  std::vector<ExactView> exact;
};

Html content_of(const Frame& frame, const CardView& view, const CalendarCard& content);

}  // namespace postern::web
