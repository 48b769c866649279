// All VEVENTs of one UID, and the occurrences that they give.
#pragma once

#include <set>

#include "connectors/ical/worker/rule.hpp"

namespace postern::ical {

// When one VEVENT or occurrence is. The days are on the wall clock, and the seconds exact.
struct Span {
  Stamp start;
  std::int64_t days = 0, seconds = 0;

  Moment end() const;
  Span at(Local local) const { return {start.at(local), days, seconds}; }
  // Sets DTSTART and DTEND.
  void write(Node& event) const;
};

struct Instance {
  const Node* event;
  Key key;
  Span span;
};

// It points into the nodes that it is given. Everything here throws `invalid`.
class Series {
 public:
  Series(const std::vector<const Node*>& events, Zones& zones);

  const Node* master() const { return master_; }
  bool has_rule() const { return !rules_.empty(); }
  bool is_recurring() const;
  // Whether a changed occurrence also changes those after it (RANGE=THISANDFUTURE).
  bool has_ranges() const { return !ranges_.empty(); }
  const std::map<Key, const Node*>& overrides() const { return overrides_; }

  Span span_of(const Node& event) const;
  // The original start that a RECURRENCE-ID or an EXDATE means, in the kind and zone of DTSTART.
  Stamp original(const Stamp& named) const;
  Stamp original(const Node& changed) const;

  // As Reading::occurrences, in no order. Sets `cut` if a rule is not followed to the end.
  std::vector<Instance> instances(Moment from, Moment to, std::int64_t most,
                                  std::optional<Moment>& cut) const;
  std::optional<Instance> find(Key key) const;
  // Whether an occurrence that is not cancelled has its key in that range.
  bool has_any(Key from, Key to) const;

 private:
  void read_dates();
  bool is_excluded(const Stamp& start) const;
  Instance instance_at(const Span& span) const;

  Zones& zones_;
  const Node* master_ = nullptr;
  Span span_;  // The master's.
  std::map<Key, const Node*> overrides_, ranges_;
  std::vector<Rule> rules_, exception_rules_;
  std::vector<Span> dates_;  // DTSTART and each RDATE.
  std::set<Key> excluded_;
  std::set<std::int64_t> excluded_days_;
};

using Events = std::vector<Node>;

// As a Series takes them.
std::vector<const Node*> pointers_to(const Events& events);
// The VEVENTs of a calendar, grouped by UID.
std::vector<std::vector<const Node*>> events_by_uid(const Node& calendar);
std::string uid_of(const Node& event);
std::int64_t sequence_of(const Node& event);
bool is_cancelled(const Node& event);
// Whether it is an alarm that only shows itself to the owner.
bool is_reminder(const Node& child);

// RFC 7986 section 5.11, and what Google and Microsoft write in its place.
constexpr std::array<std::string_view, 3> kMeetingLinks = {"conference", "x-google-conference",
                                                           "x-microsoft-skypeteamsmeetingurl"};
// Keeps what the owner said with their answer apart from the organizer's COMMENT.
constexpr std::string_view kOwnComment = "x-postern-comment";

// The VEVENT that would change just that occurrence, and as yet changes nothing.
Node as_override(const Series& series, const Instance& instance);
// Sets the PARTSTAT of that guest, who need not be asked again.
void set_answer(Node& event, std::string_view address, std::string_view status);

// The last time that an UNTIL allows, on the start's clock.
Stamp last_allowed(const Stamp& until, const Stamp& start);
// Moves the master's rule, RDATEs and EXDATEs, but not its DTSTART, so far on the wall clock.
void shift_dates(Node& master, const Series& series, Zones& zones, std::int64_t seconds,
                 bool with_rule);
// The master as it would be if it ended before that occurrence, and if it began with it.
Node ending_before(const Series& series, Zones& zones, const Stamp& first);
Node starting_with(const Series& series, Zones& zones, const Stamp& first);

// The agent's rule as it is stored: checked, and with UNTIL in the form that suits the start.
std::string stored_rule(std::string_view given, const Stamp& start, Zones& zones);

}  // namespace postern::ical
