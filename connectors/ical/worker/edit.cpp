// The object is a stranger's, and the edit an agent's. Lines that the edit does not concern stay
// as they are.
#include "connectors/ical/worker/merge.hpp"
#include "connectors/ical/worker/notices.hpp"
#include "connectors/ical/worker/series.hpp"
#include "connectors/ical/worker/tasks.hpp"

namespace postern::ical {
namespace {

Node with_zones_of(const Node& other, Node source) {
  for (const auto& zone : other.children) {
    const auto is_it = [&](const Node& own) {
      return own.name == zone.name && own.text("tzid") == zone.text("tzid");
    };
    if (zone.name == "vtimezone" && std::ranges::none_of(source.children, is_it))
      source.children.insert(source.children.begin(), zone);
  }
  return source;
}

class Editor {
 public:
  // `other` is the edit's message, or the object that it rebases.
  Editor(Node source, Node other, const Edit& edit)
      : source_(with_zones_of(other, std::move(source))),
        other_(std::move(other)),
        edit_(edit),
        zones_(source_, edit.zone),
        before_(ours_in(source_)) {}

  Edited create() {
    Node event{"vevent",
               {Line::make("uid", edit_.new_uid), zones_.in_utc(edit_.now).line("dtstamp"),
                Line::make("sequence", "0")}};
    const auto now = zones_.in_utc(edit_.now);
    const auto span = moved({edit_.rule ? in_owners_zone(now) : now}, true);
    span.write(event);
    set_rule(event, span.start);
    set_fields(event);
    result_.key = span.start.key();
    tell({}, {event});
    result_.bytes = calendar_of(source_, {event}).bytes();
    return result_;
  }

  Edited change() {
    if (edit_.from_mail) before_ = mapped(before_, as_received);
    if (!edit_.rebased.empty())
      return taken_over(with_occurrence(before_, ours_in(other_), edit_.key, zones_));
    if (!edit_.message.empty()) {
      before_ = with_message(before_, ours_in(other_), upper(other_.value("method")), zones_);
      if (edit_.verb != Verb::respond) return taken_over(before_);
    }
    if (edit_.verb == Verb::respond && edit_.scope == Scope::all) return answer_all();
    const auto series = series_of(before_);
    const auto target = series.find(edit_.key);
    if (!target) throw invalid("That occurrence no longer exists. List the events again.");
    result_.key = edit_.key;
    result_.scope = scope_in(series);
    if (series.has_ranges() && (result_.scope != Scope::all || edit_.start || edit_.end)) {
      throw invalid("Its dates are stored in a way that only the owner's calendar app can change.");
    }
    if (result_.scope == Scope::one) {
      change_one(series, *target);
    } else if (result_.scope == Scope::following) {
      change_following(series, *target);
    } else if (edit_.verb == Verb::respond) {
      return answer_all();
    } else {
      const auto after = edit_.verb == Verb::cancel ? Events() : updated(before_);
      tell(before_, after);
      store(after);
    }
    return result_;
  }

 private:
  bool is_ours(const Node& node) const {
    return node.name == "vevent" && uid_of(node) == edit_.uid;
  }

  Events ours_in(const Node& calendar) const {
    Events ours;
    for (const auto& child : calendar.children) {
      if (is_ours(child)) ours.push_back(child);
    }
    return ours;
  }

  // Whoever should hear of such a change has heard.
  Edited taken_over(const Events& events) {
    store(events);
    result_.key = edit_.key;
    result_.scope = edit_.scope;
    return result_;
  }

  Edited answer_all() {
    auto after = before_;
    answer(after);
    store(after);
    result_.key = edit_.key;
    return result_;
  }

  Series series_of(const Events& events) { return {pointers_to(events), zones_}; }

  Scope scope_in(const Series& series) const {
    if (edit_.scope == Scope::all || !series.is_recurring()) return Scope::all;
    if (!series.has_any(kEarliest, edit_.key)) {
      const bool alone = edit_.verb == Verb::cancel && !series.has_any(edit_.key + 1, kLatest);
      if (edit_.scope == Scope::following || alone) return Scope::all;
    }
    if (edit_.scope == Scope::following && series.master() == nullptr) {
      throw invalid("The calendar holds single occurrences of this series. Change each by itself.");
    }
    return edit_.scope;
  }

  static Stamp original_of(const Series& series, const Instance& instance) {
    return instance.event == series.master() ? instance.span.start
                                             : series.original(*instance.event);
  }

  void change_one(const Series& series, const Instance& target) {
    if (edit_.rule) throw invalid("`recurrence` needs the scope \"following\" or \"all\".");
    const auto original = original_of(series, target);
    const auto old = as_override(series, target);
    Events changed{old};
    if (edit_.verb == Verb::respond) {
      answer(changed);
    } else if (edit_.verb == Verb::cancel) {
      changed.clear();
    } else {
      if (edit_.start || edit_.end) move(changed.front(), moved(target.span, true));
      set_fields(changed.front());
      revise(changed.front(), edit_.now);
    }
    if (edit_.verb != Verb::respond) tell({old}, changed);
    Events after;
    for (const auto& event : before_) {
      if (event.find("recurrence-id") != nullptr) {
        if (series.original(event).key() != edit_.key) after.push_back(event);
        continue;
      }
      after.push_back(event);
      if (!changed.empty()) continue;
      after.back().lines.push_back(original.line("exdate"));
      revise(after.back(), edit_.now);
    }
    after.insert(after.end(), changed.begin(), changed.end());
    store(after);
  }

  // The series ends, and for an update a new one begins, as calendar apps do it.
  void change_following(const Series& series, const Instance& target) {
    const auto first = original_of(series, target);
    Events earlier{ending_before(series, zones_, first)};
    Events later;
    revise(earlier.front(), edit_.now);
    if (edit_.verb == Verb::update) later.push_back(starting_with(series, zones_, first));
    for (const auto& [key, event] : series.overrides()) {
      (key < edit_.key ? earlier : later).push_back(*event);
    }
    tell(before_, earlier);
    store(earlier);
    if (edit_.verb == Verb::cancel) return;
    later = updated(later);
    for (auto& event : later) {
      event.set(Line::make("uid", edit_.new_uid));
      event.set(Line::make("sequence", "0"));
    }
    const auto told = result_.notices.size();
    tell({}, later);
    for (auto i = told; i < result_.notices.size(); ++i) result_.notices[i].of_second = true;
    result_.second = calendar_of(source_, later).bytes();
  }

  // The whole series, moved as far as the edit moves the one occurrence.
  Events updated(const Events& events) {
    const auto series = series_of(events);
    const auto target = series.find(edit_.key).value();
    auto after = events;
    if (edit_.start || edit_.end || edit_.rule) {
      if (series.master() == nullptr) {
        throw invalid(
            "The calendar holds single occurrences of this series. Use the scope \"this\".");
      }
      reschedule(after, events, series, target);
    }
    for (auto& event : after) {
      set_fields(event);
      revise(event, edit_.now);
    }
    return after;
  }

  void reschedule(Events& after, const Events& events, const Series& series,
                  const Instance& target) {
    auto& master = after[series.master() - events.data()];
    const auto old = series.span_of(*series.master());
    if (!series.is_recurring()) {
      auto span = moved(old, !edit_.rule);
      if (edit_.rule && span.start.kind == Stamp::utc) span.start = in_owners_zone(span.start);
      move(master, span);
      set_rule(master, span.start);
      result_.key = span.start.key();
      return;
    }
    const auto original = original_of(series, target);
    const auto wanted = moved(old.at(original.local), false);
    if (wanted.start.kind != old.start.kind) {
      throw invalid("A series cannot change between all-day and timed. Make a new one instead.");
    }
    const auto shift = wanted.start.local - original.local;
    const auto span = wanted.at(old.start.local + shift);
    if (shift != 0) shift_dates(master, series, zones_, shift, !edit_.rule);
    move(master, span);
    set_rule(master, span.start);
    const auto bare = Events{master};
    const auto remaining = series_of(bare);
    result_.key = wanted.start.key();
    if (!remaining.find(result_.key)) {
      if (!edit_.rule)
        throw invalid("The series cannot be moved so. Give the new `recurrence` too.");
      result_.key = span.start.key();
    }
    Events kept{master};
    for (const auto& [key, event] : series.overrides()) {
      const auto id = series.original(*event);
      const auto new_id = id.at(id.local + shift);
      if (edit_.rule && (!remaining.is_recurring() || !remaining.find(new_id.key()))) continue;
      auto& changed = kept.emplace_back(*event);
      changed.set(new_id.line("recurrence-id"));
      // One that has a time of its own keeps it.
      const bool follows = key == edit_.key || series.span_of(*event).start.moment() == id.moment();
      if (follows && (edit_.start || edit_.end)) move(changed, wanted.at(new_id.local));
    }
    after = std::move(kept);
  }

  // A series in UTC would shift on the owner's clock with summer time.
  Stamp in_owners_zone(const Stamp& stamp) {
    if (edit_.zone.empty() || edit_.zone == "UTC") return stamp;
    const auto& zone = zones_.owners();
    const auto from = edit_.start ? edit_.start->moment : stamp.moment();
    source_.children.insert(source_.children.begin(), zone.definition(edit_.zone, from));
    return {Stamp::zoned, zone.local(stamp.moment()), &zone, edit_.zone};
  }

  // The span with the edit's start and end. It keeps its length unless the edit has an end.
  Span moved(Span span, bool may_leave_zone) {
    const bool was_date = span.start.kind == Stamp::date;
    const bool is_date = edit_.start ? edit_.start->is_date : was_date;
    if (edit_.end && edit_.end->is_date != is_date) {
      throw invalid("`start` and `end` must both be times, or both dates for an all-day event.");
    }
    if (is_date != was_date) {
      if (!is_date && !edit_.end) throw invalid("Give `end` too.");
      span = {is_date ? Stamp{Stamp::date, 0, &zones_.owners()} : zones_.in_utc(0), 1};
    }
    if (edit_.start) {
      const auto local = span.start.zone->local(edit_.start->moment);
      span.start.local = is_date ? day_of(local) * kDay : local;
      if (!is_date && may_leave_zone && !edit_.rule && span.start.moment() != edit_.start->moment) {
        span.start = zones_.in_utc(edit_.start->moment);
      }
    }
    if (!edit_.end) return span;
    span.days =
        is_date ? day_of(span.start.zone->local(edit_.end->moment)) - day_of(span.start.local) : 0;
    span.seconds = is_date ? 0 : edit_.end->moment - span.start.moment();
    if (span.days + span.seconds > 0) return span;
    throw invalid(cat("`end` must be after `start`.",
                      is_date ? " For one whole day, it is the next date." : ""));
  }

  // The guests are asked again (RFC 6638 section 3.2.8).
  void move(Node& event, const Span& span) const {
    span.write(event);
    for (auto& line : event.lines) {
      if (line.name != "attendee" || iequals(line.address(), edit_.owner.address)) continue;
      line.set_parameter("partstat", "NEEDS-ACTION");
      line.set_parameter("rsvp", "TRUE");
    }
  }

  void set_rule(Node& master, const Stamp& start) {
    if (!edit_.rule) return;
    if (edit_.rule->empty()) return master.remove("rrule");
    master.set(Line::make("rrule", stored_rule(*edit_.rule, start, zones_)));
  }

  void set_fields(Node& event) const {
    // Nothing is written that the card would not show. Some apps keep a copy of the old text.
    const auto set = [&](const char* name, const auto& given, auto clean, std::string_view copy) {
      if (!given || *given == event.text(name)) return;
      event.set(Line::of_text(name, clean(*given)));
      if (given->empty()) event.remove(name);
      if (!copy.empty()) event.remove(copy);
    };
    set("summary", edit_.title, one_line, "");
    set("location", edit_.location, one_line, "x-apple-structured-location");
    set("description", edit_.description, visible, "x-alt-desc");
    if (edit_.reminder) {
      std::erase_if(event.children, is_reminder);
      event.children.push_back(
          {"valarm",
           {Line::make("action", "DISPLAY"), Line::make("description", "Reminder"),
            Line::make("trigger", cat("-PT", *edit_.reminder, 'M'))}});
    }
    std::erase_if(event.lines, [&](const Line& line) {
      return line.name == "attendee" && contains(edit_.remove, lower(line.address()));
    });
    if (event.find("organizer") == nullptr &&
        (!edit_.add.empty() || event.find("attendee") != nullptr)) {
      event.set(Line::of_person("organizer", edit_.owner));
      invite(event, edit_.owner, "ACCEPTED");
    }
    for (const auto& guest : edit_.add) invite(event, guest, "NEEDS-ACTION");
  }

  static void invite(Node& event, const Contact& guest, std::string_view status) {
    if (guest_line(event, guest.address) != nullptr) return;
    auto& line = event.lines.emplace_back(Line::of_person("attendee", guest));
    line.set_parameter("partstat", status);
    if (status != "ACCEPTED") line.set_parameter("rsvp", "TRUE");
  }

  // DTSTAMP stays the organizer's, since it tells which of their versions this is.
  void answer(Events& events) {
    Events answered;
    for (auto& event : events) {
      if (edit_.joins) invite(event, edit_.owner, "ACCEPTED");
      if (guest_line(event, edit_.owner.address) == nullptr) continue;
      set_answer(event, edit_.owner.address, upper(edit_.answer));
      event.remove(kOwnComment);
      if (!edit_.comment.empty()) event.set(Line::of_text(kOwnComment, visible(edit_.comment)));
      answered.push_back(event);
    }
    result_.notices.push_back(reply_to_organizer(source_, answered, edit_));
  }

  void tell(const Events& before, const Events& after) {
    for (auto& notice : notices_of_change(source_, before, after, edit_, zones_)) {
      result_.notices.push_back(std::move(notice));
    }
  }

  // A file may hold other events too.
  void store(Events events) {
    if (edit_.from_mail) {
      result_.bytes = calendar_of(source_, std::move(events)).bytes();
      return;
    }
    auto calendar = source_;
    auto& children = calendar.children;
    calendar.remove("method");
    std::erase_if(children, [&](const Node& child) { return is_ours(child); });
    children.insert(children.end(), events.begin(), events.end());
    const auto is_zone = [](const Node& child) { return child.name == "vtimezone"; };
    if (!std::ranges::all_of(children, is_zone)) result_.bytes = calendar.bytes();
  }

  Node source_;
  const Node other_;
  const Edit& edit_;
  Zones zones_;
  Events before_;
  Edited result_;
};

}  // namespace

Edited apply_edit(std::string_view bytes, const Edit& edit) {
  if (edit.verb == Verb::create) return Editor({"vcalendar"}, {}, edit).create();
  if (edit.uid.empty()) throw invalid("This event has no UID, so it cannot be changed safely.");
  const auto& other = edit.rebased.empty() ? edit.message : edit.rebased;
  return Editor(Node::parse(bytes), other.empty() ? Node() : Node::parse(other), edit).change();
}

}  // namespace postern::ical
