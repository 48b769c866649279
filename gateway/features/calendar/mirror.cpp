#include "gateway/features/calendar/mirror.hpp"

#include "gateway/base/crypto.hpp"
#include "gateway/features/calendar/store.hpp"

namespace postern::calendar {
namespace {

using connectors::CalendarObject;
using connectors::Collection;

// Series are expanded ahead of time for the months about which agents mostly ask.
constexpr Moment kUsualPast = 35 * ical::kDay;
constexpr Moment kUsualFuture = 200 * ical::kDay;
constexpr std::int64_t kUsualMost = 1000;
constexpr std::ptrdiff_t kFetchAtOnce = 200;
constexpr Seconds kPatience{5};
constexpr Seconds kPatienceToStop{1};
constexpr std::size_t kIdBytes = 10;

auto place_of(auto& snapshot, const std::string& url) {
  return std::ranges::find_if(snapshot.calendars,
                              [&](const auto& calendar) { return calendar->about.url == url; });
}

}  // namespace

Mirror::Mirror(MirrorOptions options) : options_(std::move(options)) {}

Mirror::~Mirror() = default;

void Mirror::start() {
  const std::lock_guard lock(mutex_);
  if (stopping_ || following_) return;
  thread_ = std::thread([self = shared_from_this()] { self->follow(); });
  following_ = true;
}

void Mirror::stop() {
  std::unique_lock lock(mutex_);
  stopping_ = true;
  changed_.notify_all();
  const bool ended = changed_.wait_for(lock, kPatienceToStop, [&] { return !following_; });
  auto thread = std::move(thread_);
  lock.unlock();
  if (thread.joinable()) ended ? thread.join() : thread.detach();
  const std::lock_guard writing(writing_);
  store_.reset();
}

void Mirror::request_pass() {
  {
    const std::lock_guard lock(mutex_);
    ++requested_;
    changed_.notify_all();
  }
  start();
}

void Mirror::catch_up() {
  request_pass();
  std::unique_lock lock(mutex_);
  changed_.wait_for(lock, kPatience, [&] { return served_ == requested_ || stopping_; });
}

SyncStatus Mirror::status() {
  SyncStatus status;
  {
    const std::lock_guard lock(mutex_);
    status.awaited = served_ < requested_ && !stopping_;
    status.error = error_;
  }
  if (status.awaited) return status;
  const auto now = current();
  status.complete = now->complete;
  for (const auto& calendar : now->calendars) {
    status.names.push_back(calendar->about.name);
    status.objects += calendar->entries.size();
  }
  return status;
}

std::shared_ptr<const Snapshot> Mirror::current() {
  std::unique_lock lock(mutex_);
  if (!snapshot_) {
    lock.unlock();
    const std::lock_guard writing(writing_);
    loaded();
    lock.lock();
  }
  return snapshot_;
}

std::shared_ptr<const Snapshot> Mirror::snapshot(const std::string& zone) {
  if (!current()->complete) {
    std::unique_lock lock(mutex_);
    changed_.wait_for(lock, kPatience, [&] { return tried_ || !following_; });
  }
  if (auto now = current(); now->zone == zone) return now;
  const std::lock_guard writing(writing_);
  options_.zone = zone;
  return std::make_shared<const Snapshot>(loaded());
}

Store& Mirror::store() {
  {
    const std::lock_guard lock(mutex_);
    if (stopping_) throw Error(Code::upstream, "The account has just changed. Try again.");
  }
  if (!store_) store_ = std::make_unique<Store>(options_.path);
  return *store_;
}

Snapshot Mirror::loaded() {
  {
    const std::lock_guard lock(mutex_);
    if (snapshot_ && snapshot_->zone == options_.zone) return *snapshot_;
  }
  const auto addresses = store().addresses();
  Snapshot made{options_.zone, {}, addresses.value_or(Strings()), addresses.has_value()};
  ical::Parser parser(options_.parse_time);
  for (auto& about : store().calendars()) {
    Calendar calendar{std::move(about)};
    add(calendar, store().objects(calendar.about.url), parser);
    made.calendars.push_back(std::make_shared<const Calendar>(std::move(calendar)));
  }
  publish(made);
  return made;
}

void Mirror::publish(Snapshot snapshot) {
  auto shared = std::make_shared<const Snapshot>(std::move(snapshot));
  const std::lock_guard lock(mutex_);
  snapshot_.swap(shared);
}

void Mirror::add(Calendar& calendar, std::vector<CalendarObject> objects,
                 ical::Parser& parser) const {
  const auto now = to_unix(options_.clock());
  const ical::Window window{options_.zone, now - kUsualPast, now + kUsualFuture, kUsualMost};
  std::vector<std::string_view> bytes;
  bytes.reserve(objects.size());
  for (const auto& object : objects) bytes.emplace_back(object.bytes);
  auto readings = parser.read(bytes, window);
  for (std::size_t i = 0; i < objects.size(); ++i) {
    auto entry = std::make_shared<Entry>(std::move(objects[i]), std::move(readings[i]), window);
    const auto& name = entry->object.name;
    entry->mask();
    for (const auto& event : entry->events) {
      const auto series = event.uid.empty() ? cat(entry->ids.size()) : event.uid;
      const auto hash = crypto::hmac(options_.id_key, {calendar.about.url, name, series});
      entry->ids.push_back('e' + hex(hash.substr(0, kIdBytes)));
    }
    calendar.entries[name] = entry;
  }
  calendar.index();
}

void Mirror::copy(connectors::CalendarReader& source, ical::Parser& parser,
                  const Collection& about) {
  const auto known = [&](const Snapshot& snapshot) {
    const auto place = place_of(snapshot, about.url);
    return place != snapshot.calendars.end() ? *place : std::make_shared<const Calendar>();
  };
  const auto old = known(*current());
  if (!about.version.empty() && about == old->about) return;
  auto changes = source.changes(about, old->about.token);
  Strings wanted;
  for (const auto& [name, etag] : changes.present) {
    const auto found = old->entries.find(name);
    if (found == old->entries.end() || !found->second->object.is_listed_as(etag)) {
      wanted.push_back(name);
    }
  }
  for (const auto& [name, entry] : old->entries) {
    if (changes.whole && !changes.present.contains(name)) changes.removed.push_back(name);
  }
  auto reached = about;
  if (!changes.token.empty()) reached.token = changes.token;
  if (wanted.empty() && changes.removed.empty() && reached == old->about) return;

  std::vector<CalendarObject> objects;
  for (auto next = wanted.begin(); next != wanted.end();) {
    const Strings some(next, next + std::min(kFetchAtOnce, wanted.end() - next));
    next += std::ssize(some);
    for (auto& object : source.fetch(about, some)) objects.push_back(std::move(object));
  }
  // What could not be had is asked for again in the next pass.
  if (std::ranges::any_of(objects, [](auto& one) { return one.etag.empty(); })) {
    reached.version = reached.token = "";
  }
  // A source may name what has not changed after all.
  std::erase_if(objects, [&](const CalendarObject& object) {
    const auto found = old->entries.find(object.name);
    return found != old->entries.end() && found->second->object == object &&
           !contains(changes.removed, object.name);
  });
  if (objects.empty() && changes.removed.empty() && reached == old->about) return;

  const std::lock_guard writing(writing_);
  auto snapshot = loaded();
  auto calendar = *known(snapshot);
  calendar.about = reached;
  for (const auto& name : changes.removed) calendar.entries.erase(name);
  add(calendar, objects, parser);
  store().save(reached, objects, changes.removed);
  if (place_of(snapshot, about.url) == snapshot.calendars.end()) {
    snapshot.calendars.push_back(std::make_shared<const Calendar>(std::move(calendar)));
  } else {
    *place_of(snapshot, about.url) = std::make_shared<const Calendar>(std::move(calendar));
  }
  publish(std::move(snapshot));
}

// Gives the failure of any one calendar, which does not keep the others from being copied.
std::string Mirror::pass(connectors::CalendarReader& source) {
  const auto listed = source.list();
  ical::Parser parser(options_.parse_time);
  std::string error;
  Strings stale;
  for (const auto& about : listed.all) {
    try {
      copy(source, parser, about);
    } catch (const Error& failure) {
      error = cat("Calendar ", in_quotes(about.name), ": ", failure.what());
      stale.push_back(about.url);
    }
  }
  const std::lock_guard writing(writing_);
  const auto old = loaded();
  Snapshot made{old.zone, {}, listed.addresses, true, false, stale};
  for (const auto& about : listed.all) {
    const auto place = place_of(old, about.url);
    // One that has never been copied has no version, so that the next pass tries again.
    made.calendars.push_back(
        place != old.calendars.end()
            ? *place
            : std::make_shared<const Calendar>(Calendar{
                  {about.url, about.name, about.writable, about.schedules, "", "", about.shared}}));
  }
  if (!old.complete || made.calendars != old.calendars || made.addresses != old.addresses) {
    store().save(listed);
  }
  publish(std::move(made));
  return error;
}

void Mirror::follow() {
  std::unique_ptr<connectors::CalendarReader> source;
  std::unique_lock lock(mutex_);
  while (!stopping_) {
    const auto serving = requested_;
    // A pass that was asked for also looks again at what the server offers.
    if (serving > served_ || !error_.empty()) source.reset();
    lock.unlock();
    std::string error;
    bool down = false;
    try {
      current();
      if (!source) source = options_.open();
      error = pass(*source);
    } catch (const std::exception& fault) {
      error = cat("Calendars: ", fault.what());
      down = true;
    }
    lock.lock();
    if (down && snapshot_) {
      auto marked = *snapshot_;
      marked.down = true;
      snapshot_ = std::make_shared<const Snapshot>(std::move(marked));
    }
    error_ = error;
    served_ = serving;
    tried_ = true;
    changed_.notify_all();
    changed_.wait_for(lock, options_.poll, [&] { return stopping_ || requested_ > served_; });
  }
  following_ = false;
  changed_.notify_all();
}

}  // namespace postern::calendar
