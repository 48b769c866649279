// One stored object as the worker has read it, and a calendar of them.
#pragma once

#include <map>
#include <mutex>

#include "connectors/calendar/source.hpp"
#include "connectors/ical/wire/event.hpp"

namespace postern::calendar {

using ical::Moment;

// The occurrences of an object in one window.
struct Expansion {
  Moment from = 0, to = 0;
  std::vector<ical::Occurrence> occurrences;  // By start.
  Moment longest = 0;
  std::optional<Moment> cut;
};

class Entry {
 public:
  Entry(connectors::CalendarObject stored, ical::Reading reading, const ical::Window& window);

  // Null unless the worker has been asked about those times.
  std::shared_ptr<const Expansion> known(Moment from, Moment to) const;
  std::shared_ptr<const Expansion> learn(ical::Reading reading, const ical::Window& window) const;
  const ical::Event& event(std::size_t index, bool with_secrets) const {
    return (with_secrets || masked_.empty() ? events : masked_)[index];
  }
  // Hides one-time codes and sign-in links from event(), and those values too.
  void mask(std::string_view context = "", const Strings& values = {});
  bool has_secrets() const { return !masked_.empty(); }

  connectors::CalendarObject object;
  std::vector<ical::Event> events;
  Strings ids;                                           // Of each event's series.
  Strings problems;                                      // Masked for everyone.
  Moment first = ical::kLatest, last = ical::kEarliest;  // No occurrence lies outside these.

 private:
  std::vector<ical::Event> masked_;
  std::shared_ptr<const Expansion> usual_;
  mutable std::mutex mutex_;
  mutable std::shared_ptr<const Expansion> latest_;
};

// It does not change once it is shared.
struct Calendar {
  struct Reach {
    Moment first, last;
    const Entry* entry;
  };

  connectors::Collection about;
  std::map<std::string, std::shared_ptr<const Entry>> entries;  // By name.
  std::vector<Reach> reaches;                                   // The same, side by side in memory.
  std::vector<const Entry*> unreadable;

  void index();
};

}  // namespace postern::calendar
