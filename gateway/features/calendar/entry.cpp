#include "gateway/features/calendar/entry.hpp"

#include "gateway/features/mail/mirror/sync/masking.hpp"

namespace postern::calendar {
namespace {

// A longer window is seldom asked for twice, and large.
constexpr Moment kLongestKept = 500 * ical::kDay;

std::shared_ptr<const Expansion> expansion_of(ical::Reading& reading, const ical::Window& window) {
  Expansion made{reading.has_rule ? window.from : ical::kEarliest,
                 reading.has_rule ? window.to : ical::kLatest, std::move(reading.occurrences), 0,
                 reading.cut};
  for (const auto& one : made.occurrences)
    made.longest = std::max(made.longest, one.end - one.start);
  return std::make_shared<const Expansion>(std::move(made));
}

// As if the event were a mail. Tells whether anything was hidden.
bool hide_secrets(ical::Event& event, std::string_view context, const Strings& values) {
  mime::Message message{.subject = event.title,
                        .text = event.description,
                        .attachments = {{.filename = event.location}}};
  auto hidden = mirror::mask(message, false).hidden;
  hidden.insert(hidden.end(), values.begin(), values.end());
  if (hidden.empty() && context.empty()) return false;
  std::vector<std::string*> fields{&event.title, &event.description, &event.location, &event.link};
  for (auto& guest : event.guests) fields.push_back(&guest.person.name);
  if (event.organizer) fields.push_back(&event.organizer->person.name);
  bool changed = false;
  for (auto* field : fields) {
    mime::AttachmentContent part{.text = std::move(*field)};
    changed = mirror::mask(part, {.subject = std::string(context)}, false, hidden) || changed;
    *field = std::move(*part.text);
  }
  return changed;
}

}  // namespace

Entry::Entry(connectors::CalendarObject stored, ical::Reading reading, const ical::Window& window)
    : object(std::move(stored)),
      events(std::move(reading.events)),
      problems(std::move(reading.problems)),
      usual_(expansion_of(reading, window)) {
  if (object.bytes.empty()) problems = {"It is empty or too large, or cannot be fetched."};
  for (const auto& one : usual_->occurrences) {
    first = std::min(first, one.start);
    last = std::max(last, one.end);
  }
  if (reading.has_rule) last = ical::kLatest;
  if (reading.has_rule) first = ical::kEarliest;
}

void Entry::mask(std::string_view context, const Strings& values) {
  bool any = false;
  auto copies = events;
  for (auto& event : copies) any = hide_secrets(event, context, values) || any;
  if (any) masked_ = std::move(copies);
  for (auto& problem : problems) {
    ical::Event carrier{.title = std::move(problem)};
    hide_secrets(carrier, context, values);
    problem = std::move(carrier.title);
  }
}

std::shared_ptr<const Expansion> Entry::known(Moment from, Moment to) const {
  const auto serves = [&](const Expansion& one) {
    return (one.from <= from && to <= std::min(one.to, one.cut.value_or(to))) ||
           (one.from == from && one.to == to);
  };
  if (serves(*usual_)) return usual_;
  const std::lock_guard lock(mutex_);
  return latest_ && serves(*latest_) ? latest_ : nullptr;
}

std::shared_ptr<const Expansion> Entry::learn(ical::Reading reading,
                                              const ical::Window& window) const {
  // The worker failed, or tells another story than before.
  if (reading.events.size() != events.size()) reading = {.has_rule = true, .cut = window.from};
  auto made = expansion_of(reading, window);
  const std::lock_guard lock(mutex_);
  if (window.to - window.from <= kLongestKept) latest_ = made;
  return made;
}

void Calendar::index() {
  reaches.clear();
  unreadable.clear();
  for (const auto& [name, entry] : entries) {
    reaches.push_back({entry->first, entry->last, entry.get()});
    if (!entry->problems.empty()) unreadable.push_back(entry.get());
  }
}

}  // namespace postern::calendar
