// Graph's events, written as iCalendar for the mirror. None of it is ever sent back as it is.
#pragma once

#include "connectors/ical/wire/event.hpp"
#include "policy/values/json.hpp"

namespace postern::connectors::graph {

// Before the UID, in the transactionId of an event that Postern creates.
constexpr std::string_view kTransactionMark = "postern-";

// A single event or a series, as Graph gives it.
struct Item {
  json::object event;
  std::string zone;                  // Of all its times. Empty: UTC.
  std::vector<json::object> others;  // Its exceptions,
  bool listed = false;               // or else its occurrences, in place of a rule.

  // It changes with the event and with any of its occurrences.
  std::string version() const;
  // The original start of one of its occurrences.
  std::optional<ical::Key> key_of(const json::object& occurrence) const;
};

// `own` holds the owner's addresses, the main one first. It is empty in another's calendar.
std::string render(const Item& item, const Strings& own);

}  // namespace postern::connectors::graph
