// The events are a stranger's.
#include "connectors/ical/worker/series.hpp"

#include <libical/ical.h>

#include <cstdlib>

#include "policy/values/unicode.hpp"

namespace postern::ical {
namespace {

// More than any zone is from UTC.
constexpr Moment kSlack = 2 * kDay;

Span lasting(const Stamp& start, std::string_view text) {
  const auto length = icaldurationtype_from_string(upper(trim(text)).c_str());
  if (icaldurationtype_is_bad_duration(length) != 0) {
    throw invalid(cat(in_quotes(text), " is not a duration."));
  }
  Span span{start};
  if (length.is_neg == 0) {
    span.days = std::min(length.weeks * 7L + length.days, kLatest / kDay);
    span.seconds = length.hours * 3600L + length.minutes * 60L + length.seconds;
  }
  if (start.kind != Stamp::date) return span;
  return {start, std::max<std::int64_t>(1, span.days + span.seconds / kDay)};
}

Span until(const Stamp& start, const Stamp& end) {
  if (start.kind == Stamp::date) {
    return {start, std::max<std::int64_t>(1, day_of(end.local) - day_of(start.local))};
  }
  const bool has_zone = end.kind == Stamp::utc || end.kind == Stamp::zoned;
  const auto last = has_zone ? end.moment() : start.at(end.local).moment();
  return {start, 0, std::max<std::int64_t>(0, last - start.moment())};
}

}  // namespace

Moment Span::end() const {
  return std::min(start.zone->moment(start.local + days * kDay) + seconds, kLatest);
}

void Span::write(Node& event) const {
  auto last =
      start.at(start.kind == Stamp::date ? start.local + days * kDay : start.zone->local(end()));
  // The second pass of a repeated hour has no name on the wall clock.
  if (start.kind == Stamp::zoned && last.moment() != end()) last = {Stamp::utc, end()};
  event.set(start.line("dtstart"));
  event.remove("duration");
  event.set(last.line("dtend"));
}

Series::Series(const std::vector<const Node*>& events, Zones& zones) : zones_(zones) {
  const auto keep_newer = [](const Node*& kept, const Node* other) {
    if (kept == nullptr || sequence_of(*other) >= sequence_of(*kept)) kept = other;
  };
  for (const auto* event : events) {
    if (event->find("recurrence-id") == nullptr) keep_newer(master_, event);
  }
  // Lotus Notes writes a series as one changed occurrence that lists all the dates.
  if (master_ == nullptr && events.size() == 1 && events[0]->find("rdate") != nullptr &&
      iequals(events[0]->find("recurrence-id")->parameter("range"), "thisandfuture")) {
    master_ = events[0];
  }
  if (master_ != nullptr) read_dates();
  for (const auto* event : events) {
    const auto* id = event->find("recurrence-id");
    if (id == nullptr) continue;
    const auto key = original(*event).key();
    keep_newer(overrides_[key], event);
    if (iequals(id->parameter("range"), "thisandfuture")) keep_newer(ranges_[key], event);
  }
}

void Series::read_dates() {
  span_ = span_of(*master_);
  dates_.push_back(span_);
  for (const auto& line : master_->lines) {
    if (trim(line.value).empty()) continue;
    if (line.name == "rrule") rules_.emplace_back(line.value, span_.start);
    if (line.name == "exrule") exception_rules_.emplace_back(line.value, span_.start);
    if (line.name != "rdate" && line.name != "exdate") continue;
    const auto tzid = line.parameter("tzid");
    for (const auto value : split(line.value, ',')) {
      if (trim(value).empty()) continue;
      const auto ends = split(value, '/');
      const auto named = zones_.stamp(ends.front(), tzid);
      const auto start = original(named);
      if (line.name == "exdate") {
        excluded_.insert(start.key());
        if (named.kind == Stamp::date) excluded_days_.insert(day_of(named.local));
      } else if (ends.size() == 1) {
        dates_.push_back(span_.at(start.local));
      } else {
        dates_.push_back(contains(ends[1], 'P') ? lasting(start, ends[1])
                                                : until(start, zones_.stamp(ends[1], tzid)));
      }
    }
  }
}

bool Series::is_recurring() const { return has_rule() || dates_.size() > 1 || !overrides_.empty(); }

Span Series::span_of(const Node& event) const {
  const auto* first = event.find("dtstart");
  if (first == nullptr && &event != master_) {
    if (event.find("recurrence-id") == nullptr) return span_;  // An older copy of the master.
    const auto start = original(event);
    return master_ != nullptr ? span_.at(start.local) : until(start, start);
  }
  if (first == nullptr) throw invalid("It has no start.");
  const auto start = zones_.stamp(*first);
  if (const auto* last = event.find("dtend")) return until(start, zones_.stamp(*last));
  if (const auto* length = event.find("duration")) return lasting(start, length->value);
  return until(start, start);
}

Stamp Series::original(const Stamp& named) const {
  if (master_ == nullptr) return named;
  const auto& start = span_.start;
  const auto midnight = day_of(named.local) * kDay;
  if (start.kind == Stamp::date) {
    const bool shifted = named.kind == Stamp::utc && named.local != midnight;
    return start.at(shifted ? day_of(start.zone->local(named.local)) * kDay : midnight);
  }
  if (named.kind == Stamp::date) return start.at(midnight + floor_mod(start.local, kDay));
  const bool same_clock =
      named.kind == Stamp::floating || start.kind == Stamp::floating || named.zone == start.zone;
  return start.at(same_clock ? named.local : start.zone->local(named.moment()));
}

Stamp Series::original(const Node& changed) const {
  return original(zones_.stamp(*changed.find("recurrence-id")));
}

bool Series::is_excluded(const Stamp& start) const {
  return excluded_.contains(start.key()) || excluded_days_.contains(day_of(start.local)) ||
         std::ranges::any_of(exception_rules_,
                             [&](const Rule& rule) { return rule.gives(start.local); });
}

Instance Series::instance_at(const Span& span) const {
  const auto key = span.start.key();
  const auto later = ranges_.upper_bound(key);
  if (later == ranges_.begin()) return {master_, key, span};
  const auto* event = std::prev(later)->second;
  const auto moved = span_of(*event);
  return {event, key, moved.at(moved.start.local + span.start.local - original(*event).local)};
}

std::vector<Instance> Series::instances(Moment from, Moment to, std::int64_t most,
                                        std::optional<Moment>& cut) const {
  std::vector<Instance> found;
  std::set<Key> taken;
  auto reach = kSlack;
  for (const auto& [key, event] : overrides_) {
    taken.insert(key);
    const auto span = span_of(*event);
    if (!is_excluded(original(*event))) found.push_back({event, key, span});
    if (!ranges_.contains(key)) continue;
    reach = std::max(
        reach, kSlack + std::abs(span.start.moment() - key) + span.end() - span.start.moment());
  }
  const auto is_new = [&](const Span& span) {
    return !is_excluded(span.start) && taken.insert(span.start.key()).second;
  };
  for (const auto& span : dates_) {
    if (is_new(span)) found.push_back(instance_at(span));
  }
  const auto give_up = [&](Moment at) { cut = std::clamp(cut.value_or(at), kEarliest, at); };
  for (const auto& rule : rules_) {
    const auto& zone = *span_.start.zone;
    const auto length = span_.days * kDay + span_.seconds;
    // Without ranges only a change of the clocks blurs the edges, and seldom that.
    const auto blur = [&](Moment at) {
      return has_ranges() ? reach : std::abs(zone.offset(at - kSlack) - zone.offset(at + kSlack));
    };
    const auto earliest = std::max(from - length, kEarliest);
    const auto stopped = rule.walk(
        zone.local(earliest) - blur(earliest) - blur(from), zone.local(to) + blur(to),
        [&](Local local) {
          const auto span = span_.at(local);
          auto instance = instance_at(span);
          const auto inside = [&](const Span& one) {
            return Occurrence{0, 0, one.start.moment(), one.end()}.overlaps(from, to);
          };
          if (!(inside(span) || (has_ranges() && inside(instance.span))) || !is_new(span)) {
            return true;
          }
          if (--most < 0) {
            give_up(span.start.moment());
            return false;
          }
          found.push_back(std::move(instance));
          return true;
        });
    if (stopped) give_up(std::clamp(zone.moment(*stopped), kEarliest, kLatest));
  }
  return found;
}

std::optional<Instance> Series::find(Key key) const {
  const auto at =
      master_ == nullptr || span_.start.kind == Stamp::zoned ? key : span_.start.at(key).moment();
  std::optional<Moment> cut;
  for (auto& instance : instances(at, at + 1, 100'000, cut)) {
    if (instance.key == key) return std::move(instance);
  }
  return std::nullopt;
}

bool Series::has_any(Key from, Key to) const {
  std::optional<Moment> cut;
  const auto found = instances(std::max(from - kSlack, kEarliest), to, 1000, cut);
  return cut || std::ranges::any_of(found, [&](const Instance& one) {
           return from <= one.key && one.key < to && !is_cancelled(*one.event);
         });
}

std::vector<const Node*> pointers_to(const Events& events) {
  return mapped(events, [](const auto& event) { return &event; });
}

std::vector<std::vector<const Node*>> events_by_uid(const Node& calendar) {
  std::vector<std::vector<const Node*>> groups;
  std::map<std::string, std::size_t> places;
  for (const auto& child : calendar.children) {
    if (child.name != "vevent") continue;
    const auto uid = uid_of(child);
    const auto place =
        uid.empty() ? groups.size() : places.try_emplace(uid, groups.size()).first->second;
    if (place == groups.size()) groups.emplace_back();
    groups[place].push_back(&child);
  }
  return groups;
}

Node as_override(const Series& series, const Instance& instance) {
  auto event = *instance.event;
  if (instance.event != series.master()) return event;
  for (const auto* name : {"rrule", "rdate", "exdate", "exrule"}) event.remove(name);
  event.set(instance.span.start.line("recurrence-id"));
  instance.span.write(event);
  return event;
}

void set_answer(Node& event, std::string_view address, std::string_view status) {
  for (auto& line : event.lines) {
    if (line.name != "attendee" || !iequals(line.address(), address)) continue;
    line.set_parameter("partstat", status);
    line.set_parameter("rsvp", "");
  }
}

std::string uid_of(const Node& event) {
  return reveal_invisible(utf8_prefix(repair_utf8(event.value("uid")), 1000), "");
}

std::int64_t sequence_of(const Node& event) {
  return std::clamp<std::int64_t>(parse_integer(event.value("sequence")).value_or(0), 0, INT32_MAX);
}

bool is_reminder(const Node& child) {
  return child.name == "valarm" && iequals(child.value("action"), "display");
}

bool is_cancelled(const Node& event) { return iequals(event.value("status"), "cancelled"); }

}  // namespace postern::ical
