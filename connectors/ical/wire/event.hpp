// Events and changes to them, as plain values. Every string is valid UTF-8 unless it is called
// bytes, and every time is in seconds since 1970.
#pragma once

#include "policy/values/address.hpp"
#include "policy/values/text.hpp"

namespace postern::ical {

using Moment = std::int64_t;
constexpr Moment kDay = 86'400;
// A little beyond the years 1 and 9999.
constexpr Moment kEarliest = -62'200'000'000;
constexpr Moment kLatest = 253'500'000'000;

// Names one occurrence of a series by its original start: in UTC, or for a date or a floating time
// as if that were UTC. So it stays the same when the occurrence moves, and when the owner does.
using Key = std::int64_t;

struct Guest {
  Contact person;
  std::string answer;     // PARTSTAT in lower case, such as "accepted" or "needs-action".
  bool unserved = false;  // Marked so that a scheduling server tells them nothing.
  std::string role;       // "required", "optional" or "resource".

  bool operator==(const Guest&) const = default;
};

// How a VEVENT is written, for a calendar that takes no iCalendar.
struct Form {
  std::string zone;             // Its start's TZID.
  Moment start = 0, end = 0;    // On that clock, as if it were UTC,
  std::optional<Moment> until;  // and so is the last time that its rule allows.
  std::optional<Key> replaces;  // The occurrence that it changes.
  bool onwards = false;         // It changes all that follow too.
  bool skips = false;           // It has an EXDATE.
  bool online = false;          // Its description holds an online meeting.
  std::string privacy, shown_as;
};

// One VEVENT: a single event, a series, or one changed occurrence of a series.
struct Event {
  std::string uid;
  std::string title, location, description;
  std::string link;                      // To its online meeting.
  std::string comment;                   // What the owner said with their answer.
  std::optional<std::int64_t> reminder;  // Minutes before its start.
  std::optional<Guest> organizer;
  std::vector<Guest> guests;
  bool mails_alarm = false;  // It has an alarm that sends mail,
  Strings alarm_addresses;   // to these.
  std::string rule;          // Of its series.
  bool recurring = false;
  bool all_day = false;
  bool cancelled = false;
  bool transparent = false;  // It leaves the owner free.
  std::int64_t sequence = 0;
  Form form;
};

// An all-day one runs from midnight to midnight in the window's zone.
struct Occurrence {
  std::size_t event = 0;
  Key key = 0;
  Moment start = 0, end = 0;

  // One of no length belongs to the span in which it lies (RFC 4791 section 9.9).
  bool overlaps(Moment from, Moment to) const {
    return start < to && (end > from || start >= from);
  }
};

struct Window {
  std::string zone;  // For dates and floating times.
  Moment from = 0, to = 0;
  std::int64_t most = 0;  // Occurrences of one rule.
};

struct Reading {
  std::string method;  // Of a scheduling message, such as "REQUEST".
  std::vector<Event> events;
  // By start. A rule gives those that lie in the window, or did before they were moved. All others
  // are here wherever they lie.
  std::vector<Occurrence> occurrences;
  bool has_rule = false;      // Another window may give other occurrences.
  std::optional<Moment> cut;  // A rule was not followed beyond this.
  Strings problems;           // One for each event that is left out.
};

constexpr std::int64_t kLongestReminder = 40'320;  // Four weeks, in minutes.

// Held actions store these two by number.
enum class Verb { create = 0, update = 1, cancel = 2, respond = 3 };
enum class Scope { one = 0, following = 1, all = 2 };

// A start or an end. A date is its midnight in the owner's zone.
struct When {
  Moment moment = 0;
  bool is_date = false;
};

struct Edit {
  Verb verb = Verb::create;
  std::string zone;  // The owner's.
  Moment now = 0;
  Contact owner;  // As organizer, or as the guest who answers.
  std::string uid;
  Key key = 0;
  Scope scope = Scope::all;
  std::string new_uid;  // For a new event, or the second half of a series.

  std::optional<std::string> title, location, description, rule;
  std::optional<When> start, end;
  std::optional<std::int64_t> reminder;
  std::vector<Contact> add;
  Strings remove;  // Addresses, in lower case.

  std::string answer;  // As in Guest.
  std::string comment;
  bool joins = false;  // The owner answers, though only a group of theirs was invited.
  // The bytes are a stranger's invitation, to be stored for the first time.
  bool from_mail = false;

  // A later scheduling message about the event, to be worked in first. With any verb but `respond`
  // that is the whole edit.
  std::string message;
  // The object as an earlier edit of this one occurrence left it. The whole edit is to take that
  // occurrence over.
  std::string rebased;
};

// An iTIP message (RFC 5546).
struct Notice {
  std::string method;
  Strings to;
  bool of_second = false;  // It concerns Edited::second.
  std::string bytes;
};

struct Edited {
  std::string refusal;       // Why the edit makes no sense. If set, nothing else is.
  std::string bytes;         // Empty: nothing is left, so the object is to be deleted.
  std::string second;        // The bytes of a new object that continues the series.
  Scope scope = Scope::all;  // As it turned out: all that follow the first occurrence are all.
  Key key = 0;               // Of the edited occurrence, afterwards.
  std::vector<Notice> notices;
};

}  // namespace postern::ical
