// The only way to read calendars. It shows what one authority allows: of a calendar that is open
// for busy times alone, it gives out no event, id, name, count or error.
#pragma once

#include <deque>

#include "gateway/base/hours.hpp"
#include "gateway/features/calendar/mirror.hpp"
#include "gateway/features/mail/mailboxes.hpp"
#include "policy/calendar.hpp"

namespace postern::calendar {

// What views, proposals and cards read.
struct Sources {
  Core& core;
  Mailboxes& mailboxes;
  std::function<std::shared_ptr<Mirror>(const Mailbox&)> mirror_of;  // Null: it has no calendars.
};

// A calendar within reach.
struct OpenCalendar {
  std::shared_ptr<const Mailbox> box;
  std::shared_ptr<const Snapshot> snapshot;
  std::shared_ptr<const Calendar> calendar;
  policy::CalendarAccess access;

  const std::string& name() const { return calendar->about.name; }
};

// One occurrence. It borrows from its view.
struct Instance {
  const OpenCalendar* origin = nullptr;
  const Entry* entry = nullptr;
  ical::Occurrence at;

  // Masked, unless the reader may see secrets.
  const ical::Event& event() const { return entry->event(at.event, origin->access.secrets); }
  const std::string& series_id() const { return entry->ids[at.event]; }
  std::string id() const;
};

// By its type or its name.
bool is_calendar_file(const mime::Attachment& file);

// An invitation, a cancellation or an answer that came by mail. Its id is the mail's.
struct Invitation {
  std::string method;
  std::shared_ptr<const Mailbox> box;
  std::string sender;  // Of the mail, in lower case. Empty unless it names exactly one.
  std::vector<Instance> instances;  // The first occurrence of each VEVENT. They are in no calendar.
};

class View : boost::noncopyable {
 public:
  View(const Sources& sources, const Caller& caller);
  // Everything, for the owner's own eyes.
  View(const Sources& sources, const User& owner);

  const WallClock& clock() const { return clock_; }
  // Leaves only the calendars of that name. Throws `not_found`.
  void narrow_to(std::string_view name);
  // Where a new event goes, preferring that account. Throws `denied` if there is no such place.
  const OpenCalendar& default_calendar(std::int64_t account_id = 0) const;

  // Those whose details are open, by start, without cancelled ones. All words of the query match.
  std::vector<Instance> events(Interval window, std::string_view query = "");
  // The times that actions would take which are waiting or approved, but for that one.
  std::vector<Instance> proposed(Interval window, std::string_view except_action = "");
  // These two are merged, and clipped to the window. The first is of the calendars whose details
  // are closed.
  std::vector<Interval> busy(Interval window);
  // With what is proposed. Throws if a calendar has yet to be fetched.
  std::vector<Interval> taken(Interval window);
  bool is_busy(const Instance& instance) const;
  std::optional<Instance> find(std::string_view id);
  // Any occurrence of the series with that UID.
  std::optional<Instance> find_uid(std::string_view uid);
  // Nothing if the mail holds none, or is not open to the caller.
  std::optional<Invitation> invitation(std::string_view mail_id);

  // The owner as a guest of that event, if they are one.
  const ical::Guest* owner_among(const OpenCalendar& origin, const ical::Event& event) const;
  // Whether all of its events take the owner's time, and not just those that name them.
  static bool is_own(const OpenCalendar& origin);
  bool is_owner(const OpenCalendar& origin, std::string_view address) const;

  // Sentences on what the results so far leave out.
  Strings notes() const;
  bool partial() const { return !notes_.empty(); }

 private:
  View(const Sources& sources, const User& user, const Caller* caller);
  void gather(const OpenCalendar& origin, Moment from, Moment to, std::vector<Instance>& found);
  bool is_busy(const OpenCalendar& origin, const ical::Event& event) const;
  std::vector<Interval> merged(std::vector<Instance> found, Interval window) const;
  void keep_within_limit(std::vector<Instance>& found);
  void note(std::string sentence);

  const Sources& sources_;
  const Caller* caller_;
  std::int64_t user_id_;
  std::string zone_;
  WallClock clock_;
  Strings own_;
  std::vector<OpenCalendar> calendars_;
  std::deque<OpenCalendar> mail_calendars_;
  std::deque<Entry> loose_entries_;  // Of mail and of actions.
  ical::Parser parser_;
  Strings notes_;
  std::string unfetched_;  // An account that has a calendar of which nothing is known.
};

}  // namespace postern::calendar
