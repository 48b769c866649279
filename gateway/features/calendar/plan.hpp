// The payload of a calendar action: every byte that would be stored or sent, and the earlier copy.
#pragma once

#include "connectors/ical/wire/event.hpp"
#include "gateway/features/mail/mail.hpp"
#include "policy/calendar.hpp"
#include "policy/values/json.hpp"

namespace postern::calendar {

struct Plan {
  static constexpr const char* kKind = "calendar";

  struct Write {
    std::string name;
    std::string etag;     // Of the version that it replaces.
    std::string before;   // Empty: it is new.
    std::string after;    // Empty: it is deleted.
    std::string request;  // What is sent in its place, to a calendar that takes no iCalendar.
  };
  struct Mail {
    Strings to;
    std::string message_id;
    std::string bytes;
  };
  // Who tells the guests. It is stored by number.
  enum class Notifier { nobody = 0, server = 1, postern = 2, only_filed = 3 };

  std::int64_t account_id = 0;
  policy::CalendarRequest request;
  std::string calendar_url;
  bool schedules = false;  // As the server said then.

  ical::Verb verb = ical::Verb::create;
  ical::Scope scope = ical::Scope::all;
  std::string uid, new_uid;        // Of the occurrence in question, before and after,
  ical::Key key = 0, new_key = 0;  // likewise.
  std::string owner;               // Their address in this event.
  std::string mail_id;             // Of the mail that it answers or takes over, if any.
  std::string words;               // What the agent wrote.

  bool joins = false;  // The owner answers an invitation that does not name them.

  json::object fields;  // The arguments that it was made from.
  Notifier notifier = Notifier::nobody;
  std::int64_t sender_id = 0;  // The account that sends the mails.
  // The steps, in order: each write, each mail unless only filed, and filing the mails.
  std::vector<Write> writes;
  std::vector<Mail> mails;

  static Plan read(std::string_view payload);
  Content content(std::string title, Strings told, bool file_copies) const;
};

// Of the user's actions that are waiting or approved, but for that one.
std::vector<Plan> open_plans(sql::Connection& db, std::int64_t user_id,
                             std::string_view except_action);

// The occurrence of that series with that key, or else its first.
const ical::Occurrence* occurrence_in(const ical::Reading& reading, std::string_view uid,
                                      ical::Key key);
// A window in which a rule gives that occurrence.
ical::Window window_around(const std::string& zone, ical::Key key);

}  // namespace postern::calendar
