// The agent supplies every id, name and query.
#include "gateway/features/calendar/view.hpp"

#include <set>
#include <unordered_map>

#include "gateway/features/calendar/plan.hpp"
#include "gateway/features/mail/mirror/index/terms.hpp"
#include "policy/values/unicode.hpp"

namespace postern::calendar {
namespace {

using ical::kDay;

// An agent that asks about one week will ask about the next.
constexpr Moment kLookBack = 14 * kDay;
constexpr Moment kLookAhead = 70 * kDay;
// What the worker may be asked for at once, in multiples of the limit for one query.
constexpr std::int64_t kExpansionBudget = 100;
constexpr std::size_t kMostNotes = 20;
constexpr std::string_view kMissingTimes = "Some busy times may be missing. The owner can see why.";

bool matches(const ical::Event& event, const mirror::Name& words) {
  auto text = cat(event.title, '\n', event.location, '\n', event.description);
  const auto add = [&](const ical::Guest& guest) {
    text += cat('\n', guest.person.name, '\n', guest.person.address);
  };
  std::ranges::for_each(event.guests, add);
  if (event.organizer) add(*event.organizer);
  return words.is_in(mirror::fold(text));
}

}  // namespace

bool is_calendar_file(const mime::Attachment& file) {
  return file.content_type == "text/calendar" || file.content_type == "application/ics" ||
         lower(file.filename).ends_with(".ics");
}

std::string Instance::id() const {
  return event().recurring && origin->calendar ? cat(series_id(), '_', at.key) : series_id();
}

View::View(const Sources& sources, const Caller& caller) : View(sources, caller.user, &caller) {}

View::View(const Sources& sources, const User& owner) : View(sources, owner, nullptr) {}

View::View(const Sources& sources, const User& user, const Caller* caller)
    : sources_(sources),
      caller_(caller),
      user_id_(user.id),
      zone_(user.time_zone),
      clock_(zone_),
      parser_(sources.core.settings.parse_time) {
  const auto boxes = sources.mailboxes.of(user.id);
  for (const auto& lost : caller != nullptr ? lost_accounts(*caller, boxes) : Strings()) {
    note(cat("The account ", lost, " has been removed, so none of its calendars was looked at."));
  }
  for (const auto& box : boxes) {
    const auto& name = box->account.name;
    for (const auto& address : box->account.own_addresses()) own_.push_back(address.key());
    if (caller != nullptr && !policy::covers_account(caller->authority, name)) continue;
    const auto mirror = sources.mirror_of(*box);
    if (!mirror) continue;
    const auto snapshot = mirror->snapshot(zone_);
    if (!snapshot->complete) {
      unfetched_ = name;
      note(cat("The first sync of the calendars of ", name,
               " is unfinished, so results are partial."));
    }
    for (const auto& calendar : snapshot->calendars) {
      const auto access =
          caller != nullptr ? policy::calendar_access(caller->authority, name, calendar->about.name)
                            : policy::CalendarAccess{true, true, true, true, true};
      if (!access.busy) continue;
      calendars_.push_back({box, snapshot, calendar, access});
      if (contains(snapshot->stale, calendar->about.url) && calendar->entries.empty() &&
          is_own(calendars_.back()))
        unfetched_ = name;
      if (snapshot->down || contains(snapshot->stale, calendar->about.url)) {
        note(cat("The last calendar sync of ", name, " failed, so results may be out of date."));
      }
    }
  }
}

void View::note(std::string sentence) {
  if (notes_.size() < kMostNotes && !contains(notes_, sentence))
    notes_.push_back(std::move(sentence));
}

Strings View::notes() const {
  auto all = notes_;
  if (calendars_.empty() && all.empty() && mail_calendars_.empty()) {
    all.emplace_back("No calendar is open to this token, so nothing is known of the owner's time.");
  }
  return all;
}

void View::narrow_to(std::string_view name) {
  Strings known;
  std::erase_if(calendars_, [&](const OpenCalendar& origin) {
    if (!origin.access.named) return true;
    known.push_back(origin.name());
    return !iequals(name, origin.name()) &&
           !iequals(name, cat(origin.box->account.name, '/', origin.name()));
  });
  if (!calendars_.empty()) return;
  throw Error(Code::not_found,
              known.empty()
                  ? "This token cannot choose a calendar. Leave out `calendar`."
                  : cat("There is no calendar ", in_quotes(name), ". ", suggestion(name, known)));
}

const OpenCalendar& View::default_calendar(std::int64_t account_id) const {
  const OpenCalendar* best = nullptr;
  const auto rank = [&](const OpenCalendar& origin) {
    const auto& account = origin.box->account;
    return std::tuple(is_own(origin), account.id == account_id,
                      account.default_calendar == origin.name());
  };
  for (const auto& origin : calendars_) {
    if (!origin.access.write || !origin.calendar->about.writable) continue;
    if (best == nullptr || rank(origin) > rank(*best)) best = &origin;
  }
  if (best != nullptr) return *best;
  throw Error(Code::denied,
              "There is no such calendar that this token may change: it is read-only, outside the "
              "grant, or the owner has connected none.");
}

void View::gather(const OpenCalendar& origin, Moment from, Moment to,
                  std::vector<Instance>& found) {
  const auto take = [&](const Entry* entry, const Expansion& expansion) {
    const auto& all = expansion.occurrences;
    auto at = std::ranges::partition_point(
        all, [&](const ical::Occurrence& one) { return one.start < from - expansion.longest; });
    for (; at != all.end() && at->start < to; ++at) {
      if (at->overlaps(from, to) && !entry->events[at->event].cancelled) {
        found.push_back({&origin, entry, *at});
      }
    }
    if (expansion.cut.value_or(to) >= to) return;
    note(!origin.access.details
             ? std::string(kMissingTimes)
             : cat(in_quotes(entry->event(0, origin.access.secrets).title),
                   " repeats too often, and is cut off at the limit of ",
                   sources_.core.settings.occurrences,
                   " occurrences (limits.occurrences). Ask for a shorter span."));
  };
  std::vector<const Entry*> unknown;
  for (const auto& [first, last, entry] : origin.calendar->reaches) {
    if (first >= to || last < from) continue;
    const auto expansion = entry->known(from, to);
    expansion ? take(entry, *expansion) : unknown.push_back(entry);
  }
  // A wide window serves later queries too. What is too dense for it is asked for exactly.
  for (const bool wide : {true, false}) {
    const auto limit = sources_.core.settings.occurrences;
    const ical::Window window{
        zone_, wide ? from - kLookBack : from, wide ? to + kLookAhead : to,
        std::min(limit, limit * kExpansionBudget / std::max<std::int64_t>(1, std::ssize(unknown)))};
    std::vector<std::string_view> bytes;
    bytes.reserve(unknown.size());
    for (const auto* entry : unknown) bytes.emplace_back(entry->object.bytes);
    auto readings = parser_.read(bytes, window);
    auto reading = readings.begin();
    for (const auto* entry : std::exchange(unknown, {})) {
      const auto expansion = entry->learn(std::move(*reading++), window);
      wide && expansion->cut.value_or(to) < to ? unknown.push_back(entry) : take(entry, *expansion);
    }
  }
  for (const auto* entry : origin.calendar->unreadable) {
    for (const auto& problem : entry->problems) {
      note(!origin.access.details
               ? std::string(kMissingTimes)
               : cat("An event in ", in_quotes(repair_utf8(entry->object.name)), " of ",
                     in_quotes(origin.name()), " cannot be read. ", problem));
    }
  }
}

// The series with the most occurrences lose their last ones, so that none crowds the others out.
void View::keep_within_limit(std::vector<Instance>& found) {
  const auto limit = static_cast<std::size_t>(sources_.core.settings.occurrences);
  if (found.size() <= limit) return;
  std::unordered_map<const std::string*, std::size_t> counts;
  std::vector<std::pair<std::size_t, std::size_t>> ranks;
  ranks.reserve(found.size());
  for (std::size_t i = 0; i < found.size(); ++i)
    ranks.emplace_back(counts[&found[i].series_id()]++, i);
  std::nth_element(ranks.begin(), ranks.begin() + static_cast<std::ptrdiff_t>(limit), ranks.end());
  ranks.resize(limit);
  std::ranges::sort(ranks, [](auto a, auto b) { return a.second < b.second; });
  for (std::size_t i = 0; i < limit; ++i) found[i] = found[ranks[i].second];
  found.resize(limit);
  note(cat("The list is cut off at ", limit,
           " occurrences (limits.occurrences). Ask for a shorter span."));
}

std::vector<Instance> View::events(Interval window, std::string_view query) {
  std::vector<Instance> found;
  for (const auto& origin : calendars_) {
    if (origin.access.details) gather(origin, to_unix(window.start), to_unix(window.end), found);
  }
  if (const mirror::Name words(query); !words.words().empty()) {
    std::unordered_map<const ical::Event*, bool> judged;
    std::erase_if(found, [&](const Instance& instance) {
      const auto [verdict, fresh] = judged.try_emplace(&instance.event());
      if (fresh) verdict->second = matches(instance.event(), words);
      return !verdict->second;
    });
  }
  std::ranges::stable_sort(
      found, [](const Instance& a, const Instance& b) { return a.at.start < b.at.start; });
  keep_within_limit(found);
  return found;
}

std::vector<Instance> View::proposed(Interval window, std::string_view except_action) {
  const ical::Window span{zone_, to_unix(window.start), to_unix(window.end),
                          sources_.core.settings.occurrences};
  std::vector<Instance> found;
  for (const auto& plan : open_plans(*sources_.core.db.read(), user_id_, except_action)) {
    const auto origin = std::ranges::find_if(calendars_, [&](const OpenCalendar& one) {
      return one.box->account.id == plan.account_id && one.calendar->about.url == plan.calendar_url;
    });
    if (origin == calendars_.end() || plan.verb == ical::Verb::cancel) continue;
    const auto before = parser_.read(plan.writes.front().before, span);
    const auto& entry = loose_entries_.emplace_back(
        connectors::CalendarObject{}, parser_.read(plan.writes.back().after, span), span);
    std::set<std::pair<Moment, Moment>> stored;
    for (const auto& at : before.occurrences) {
      if (is_busy(*origin, before.events[at.event])) stored.emplace(at.start, at.end);
    }
    const auto expansion = entry.known(span.from, span.to);
    for (const auto& at : expansion->occurrences) {
      if (at.overlaps(span.from, span.to) && entry.events[at.event].uid == plan.new_uid &&
          !stored.contains({at.start, at.end}))
        found.push_back({&*origin, &entry, at});
    }
  }
  return found;
}

std::vector<Interval> View::busy(Interval window) {
  std::vector<Instance> found;
  for (const auto& origin : calendars_) {
    if (!origin.access.details) gather(origin, to_unix(window.start), to_unix(window.end), found);
  }
  return merged(std::move(found), window);
}

std::vector<Interval> View::taken(Interval window) {
  if (!unfetched_.empty()) {
    throw Error(Code::upstream,
                cat("The calendars of ", unfetched_,
                    " have not been fetched yet, so no time is known "
                    "to be free. Try again later. The owner can see why under Settings."));
  }
  auto found = proposed(window);
  for (const auto& origin : calendars_)
    gather(origin, to_unix(window.start), to_unix(window.end), found);
  return merged(std::move(found), window);
}

std::vector<Interval> View::merged(std::vector<Instance> found, Interval window) const {
  std::ranges::sort(found,
                    [](const Instance& a, const Instance& b) { return a.at.start < b.at.start; });
  std::vector<Interval> spans;
  for (const auto& instance : found) {
    if (!is_busy(instance)) continue;
    const Interval one{std::max(from_unix(instance.at.start), window.start),
                       std::min(from_unix(instance.at.end), window.end)};
    if (spans.empty() || spans.back().end < one.start) spans.push_back(one);
    spans.back().end = std::max(spans.back().end, one.end);
  }
  return spans;
}

bool View::is_busy(const Instance& instance) const {
  return instance.at.start < instance.at.end && is_busy(*instance.origin, instance.event());
}

bool View::is_busy(const OpenCalendar& origin, const ical::Event& event) const {
  if (event.transparent || event.cancelled) return false;
  if (const auto* owner = owner_among(origin, event)) return owner->answer != "declined";
  return is_own(origin) || (event.organizer && is_owner(origin, event.organizer->person.address));
}

bool View::is_own(const OpenCalendar& origin) {
  return !origin.calendar || !origin.calendar->about.shared ||
         origin.box->account.default_calendar == origin.name();
}

bool View::is_owner(const OpenCalendar& origin, std::string_view address) const {
  const auto key = lower(address);
  return contains(own_, key) || (origin.snapshot && contains(origin.snapshot->addresses, key));
}

const ical::Guest* View::owner_among(const OpenCalendar& origin, const ical::Event& event) const {
  for (const auto& guest : event.guests) {
    if (is_owner(origin, guest.person.address)) return &guest;
  }
  return nullptr;
}

std::optional<Instance> View::find(std::string_view id) {
  const auto parts = split(id, '_');
  const auto key = parse_integer(parts.size() == 2 ? parts.back() : "");
  if (parts.size() != (key ? 2 : 1) || key.value_or(0) < ical::kEarliest + 2 * kDay ||
      key.value_or(0) > ical::kLatest - 2 * kDay) {
    return std::nullopt;
  }
  for (const auto& origin : calendars_) {
    if (!origin.access.details) continue;
    for (const auto& [name, entry] : origin.calendar->entries) {
      if (!contains(entry->ids, parts.front())) continue;
      const ical::Window window{zone_, key.value_or(0) - kDay, key.value_or(0) + kDay, 200'000};
      auto expansion = entry->known(window.from, window.to);
      if (!expansion) expansion = entry->learn(parser_.read(entry->object.bytes, window), window);
      for (const auto& at : expansion->occurrences) {
        const Instance instance{&origin, entry.get(), at};
        if (instance.id() == id && !instance.event().cancelled) return instance;
      }
    }
  }
  return std::nullopt;
}

std::optional<Instance> View::find_uid(std::string_view uid) {
  for (const auto& origin : calendars_) {
    if (!origin.access.details) continue;
    for (const auto& [name, entry] : origin.calendar->entries) {
      for (std::size_t i = 0; i < entry->events.size(); ++i) {
        if (entry->events[i].uid == uid) return Instance{&origin, entry.get(), {i}};
      }
    }
  }
  return std::nullopt;
}

std::optional<Invitation> View::invitation(std::string_view mail_id) {
  auto& mailboxes = sources_.mailboxes;
  if (!policy::has(caller_->authority, policy::Ability::calendar_details)) return std::nullopt;
  const auto mail = mailboxes.view(*caller_).read(mail_id);
  if (!mail || !mail->access.bodies) return std::nullopt;
  const auto whole = mailboxes.owner_view(user_id_);
  for (const auto& part : mail->message.attachments) {
    const bool declared = part.content_type == "text/calendar";
    if (!declared && !(is_calendar_file(part) && mail->access.attachments)) continue;
    auto bytes = whole.attachment(mail_id, part.id).content.bytes;
    const ical::Window no_rules{zone_};
    auto reading = parser_.read(bytes, no_rules);
    // An invitation is its mail's content. Any other calendar file is just an attachment.
    const bool invites = reading.method == "REQUEST" || reading.method == "CANCEL";
    if (!invites && !mail->access.attachments) continue;
    Invitation found{reading.method, mailboxes.by_name(user_id_, mail->summary.account),
                     mail->message.from.size() == 1 ? lower(mail->summary.from.address) : ""};
    const auto occurrences = reading.occurrences;
    auto& entry = loose_entries_.emplace_back(connectors::CalendarObject{.bytes = std::move(bytes)},
                                              std::move(reading), no_rules);
    const auto original = whole.read(mail_id).value();
    entry.mask(original.message.subject, original.hidden);
    entry.ids.assign(entry.events.size(), std::string(mail_id));
    const auto& origin = mail_calendars_.emplace_back(OpenCalendar{
        found.box, nullptr, nullptr, {.details = true, .secrets = mail->access.secrets}});
    std::vector<bool> seen(entry.events.size());
    for (const auto& at : occurrences) {
      if (!seen[at.event]) found.instances.push_back({&origin, &entry, at});
      seen[at.event] = true;
    }
    for (const auto& problem : entry.problems) note("The invitation cannot be read. " + problem);
    return found;
  }
  return std::nullopt;
}

}  // namespace postern::calendar
