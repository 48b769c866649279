#include "gateway/features/notices/notices.hpp"

#include <future>
#include <map>
#include <set>

#include "gateway/base/log.hpp"
#include "gateway/features/notices/timing.hpp"

namespace postern {
namespace {

constexpr std::size_t kMostChannels = 8;
constexpr std::size_t kTestsAMinute = 10;
constexpr std::int64_t kFailuresToAlert = 3;
constexpr Seconds kLongestNap{30};  // So that the end of quiet hours is seen.
constexpr std::chrono::milliseconds kBetweenLooks{250};

// What wakes the watcher. Core::signals may hold it beyond the watcher's life.
struct Wakeup {
  void ring() {
    const std::lock_guard lock(mutex);
    rung = true;
    changed.notify_one();
  }

  std::mutex mutex;
  std::condition_variable changed;
  bool rung = false;
  bool stopping = false;
  std::set<std::int64_t> parked;  // Users whose next change will ring.
};

}  // namespace

// One thread looks for what is due. Each notice has a thread of its own, so a server that hangs
// delays no other.
class Notices::Watch {
 public:
  Watch(Core& core, const crypto::Sealer& sealer, std::string id_key)
      : core_(core), sealer_(sealer), id_key_(std::move(id_key)) {}
  ~Watch() { stop(); }

  void start() { thread_ = std::thread(&Watch::run, this); }
  void ring() { wakeup_->ring(); }

  void stop() {
    {
      const std::lock_guard lock(wakeup_->mutex);
      wakeup_->stopping = true;
    }
    wakeup_->ring();
    cancel_.raise();
    if (thread_.joinable()) thread_.join();
    sending_.clear();
  }

  void test(const User& user, const Channel& channel) {
    count_test(user);
    core_.db.write([&](Tx& tx) { record(tx, user, "notice.test", channel); });
    const auto problem = try_to_deliver(channel, {.id = crypto::random_id("msg_"), .test = true});
    core_.db.write([&](Tx& tx) {
      for (auto& stored : store::channels(tx.db, user.id)) {
        if (stored.id != channel.id) continue;
        stored.problem = problem;
        if (problem.empty()) stored.failures = 0;
        store::update_channel(tx.db, stored);
      }
    });
    ring();
    if (!problem.empty()) throw Error(Code::upstream, problem);
  }

  void record(Tx& tx, const User& user, const char* event, const Channel& channel) const {
    core_.audit.append(tx, {user.name, "", event, "allow", channel.kind, {channel.name}});
  }

 private:
  void run() {
    auto& wakeup = *wakeup_;
    for (;;) {
      auto nap = kLongestNap;
      try {
        nap = look();
      } catch (const std::exception& fault) {
        log_fault("notices", fault);
      }
      std::unique_lock lock(wakeup.mutex);
      wakeup.changed.wait_for(lock, nap, [&] { return wakeup.rung; });
      // A sync signals for each batch of mail.
      if (wakeup.changed.wait_for(lock, kBetweenLooks, [&] { return wakeup.stopping; })) return;
      wakeup.rung = false;
    }
  }

  // Starts what is due, and gives the time until the next is.
  Seconds look() {
    std::erase_if(sending_, [](const auto& entry) {
      return entry.second.wait_for(Seconds(0)) == std::future_status::ready;
    });
    const auto db = core_.db.read();
    const auto now = core_.now();
    auto nap = kLongestNap;
    for (const auto user_id : store::users_with_channels(*db)) {
      await_change(user_id);
      const auto user = store::user_by_id(*db, user_id);
      const auto times = store::notice_times(*db, user_id);
      if (!user || is_quiet(times.quiet, user->time_zone, now)) continue;
      const auto waiting = store::waiting_for(*db, user_id, now);
      for (const auto& channel : store::channels(*db, user_id)) {
        const auto due = notice_due(channel, waiting, times, core_.settings.first_retry);
        if (!due) continue;
        if (*due <= now && !sending_.contains(channel.id)) {
          sending_[channel.id] =
              std::async(std::launch::async, &Watch::send, this, *user, channel, waiting);
        }
        nap = std::min(nap, std::max(*due - now, Seconds(1)));
      }
    }
    return nap;
  }

  void await_change(std::int64_t user_id) {
    if (const std::lock_guard lock(wakeup_->mutex); !wakeup_->parked.insert(user_id).second) return;
    auto& signals = core_.signals;
    signals.park(user_id, signals.version(user_id),
                 std::chrono::steady_clock::now() + std::chrono::hours(1),
                 [wakeup = wakeup_, user_id] {
                   {
                     const std::lock_guard lock(wakeup->mutex);
                     wakeup->parked.erase(user_id);
                   }
                   wakeup->ring();
                 });
  }

  // The try is stored as a failure first. After a crash it is then repeated, but not at once.
  void send(const User& user, Channel channel, const std::vector<Waiting>& waiting) {
    try {
      channel.tried = core_.now();
      ++channel.failures;
      const bool wanted = core_.db.write([&](Tx& tx) {
        if (!store::update_channel(tx.db, channel)) return false;
        record(tx, user, "notice.send", channel);
        return true;
      });
      if (!wanted) return;
      auto keys = mapped(waiting, [](const auto& action) { return action.key; });
      const auto id = crypto::hmac(
          id_key_, {"notice", cat(channel.id), join(channel.told, " "), join(keys, " ")});
      channel.problem =
          try_to_deliver(channel, {.id = "msg_" + hex(id.substr(0, 10)), .count = keys.size()});
      if (channel.problem.empty()) {
        channel.told = std::move(keys);
        channel.arrived = core_.now();
        channel.failures = 0;
      }
      core_.db.write([&](Tx& tx) { store::update_channel(tx.db, channel); });
    } catch (const std::exception& fault) {
      log_fault("notices", fault);
    }
  }

  // Gives the problem, if there was one.
  std::string try_to_deliver(const Channel& channel, Notice notice) const {
    notice.at = core_.now();
    notice.link = dashboard_url() + '/';
    try {
      Egress::post_notice(server_of(sealer_, channel), notice, cancel_);
      return "";
    } catch (const Error& error) {
      return error.what();
    }
  }

  std::string dashboard_url() const {
    if (!core_.site.url.empty()) return core_.site.url;
    const auto& settings = core_.settings;
    return Site::of(settings.public_url, ListenAddress::parse(settings.dashboard).value(),
                    !settings.tls_certificate.empty(), {})
        .url;
  }

  void count_test(const User& user) {
    const auto now = core_.now();
    const std::lock_guard lock(wakeup_->mutex);
    std::erase_if(tests_,
                  [&](const auto& entry) { return entry.second + std::chrono::minutes(1) <= now; });
    if (tests_.count(user.id) >= kTestsAMinute) {
      throw Error(Code::limited, "That is enough tests for now. Try again in a minute.");
    }
    tests_.emplace(user.id, now);
  }

  Core& core_;
  const crypto::Sealer& sealer_;
  const std::string id_key_;
  const std::shared_ptr<Wakeup> wakeup_ = std::make_shared<Wakeup>();
  net::Signal cancel_;
  std::multimap<std::int64_t, Time> tests_;            // By user, under the wakeup's mutex.
  std::map<std::int64_t, std::future<void>> sending_;  // By channel.
  std::thread thread_;
};

Notices::Notices(Core& core, crypto::Sealer sealer, std::string id_key)
    : core_(core),
      sealer_(std::move(sealer)),
      watch_(std::make_unique<Watch>(core, sealer_, std::move(id_key))) {}
Notices::~Notices() = default;

void Notices::start() { watch_->start(); }
void Notices::stop() { watch_->stop(); }

std::string Notices::add(const Actor& actor, const ChannelRequest& request) {
  auto fresh = make_channel(sealer_, actor, request);
  core_.db.write([&](Tx& tx) {
    const auto channels = store::channels(tx.db, actor.user().id);
    if (std::ranges::any_of(
            channels, [&](const Channel& other) { return iequals(other.name, request.name); })) {
      throw Error(Code::conflict, cat("There is a channel ", in_quotes(request.name),
                                      " already. Remove it, or choose another name."))
          .at("name");
    }
    if (channels.size() >= kMostChannels) {
      throw Error(Code::limited, cat("There are ", kMostChannels, " channels. Remove one first."));
    }
    store::insert_channel(tx.db, fresh.channel);
    watch_->record(tx, actor.user(), "notice.added", fresh.channel);
  });
  watch_->ring();
  return std::move(fresh.made);
}

Channel Notices::find(const Actor& actor, std::string_view name) {
  Strings names;
  for (auto& channel : store::channels(*core_.db.read(), actor.user().id)) {
    if (iequals(channel.name, name)) return std::move(channel);
    names.push_back(channel.name);
  }
  throw Error(Code::not_found, cat("There is no channel ", in_quotes(name), ". ",
                                   names.empty() ? "Add one first." : suggestion(name, names)));
}

void Notices::remove(const Actor& actor, std::string_view name) {
  const auto channel = find(actor, name);
  core_.db.write([&](Tx& tx) {
    store::delete_channel(tx.db, channel.id);
    watch_->record(tx, actor.user(), "notice.removed", channel);
  });
}

NoticeTimes Notices::set_times(const Actor& actor, const TimesRequest& request) {
  auto times = store::notice_times(*core_.db.read(), actor.user().id);
  if (!request.quiet && !request.gather && !request.every) return times;
  if (request.quiet) times.quiet = canonical_quiet_hours(*request.quiet).value_of("quiet");
  if (request.gather) times.gather = notice_span(*request.gather).value_of("gather");
  if (request.every) times.every = notice_span(*request.every).value_of("every");
  core_.db.write([&](Tx& tx) {
    store::set_notice_times(tx.db, actor.user().id, times);
    core_.audit.append(tx, {actor.user().name, "", "notice.times", "allow"});
  });
  watch_->ring();
  return times;
}

void Notices::test(const Actor& actor, std::string_view name) {
  watch_->test(actor.user(), find(actor, name));
}

Strings Notices::alerts(const Actor& actor) {
  Strings sentences;
  for (const auto& channel : store::channels(*core_.db.read(), actor.user().id)) {
    if (channel.failures < kFailuresToAlert || channel.problem.empty()) continue;
    sentences.push_back(cat("Notices to ", channel.name, " do not arrive. ", channel.problem));
  }
  return sentences;
}

}  // namespace postern
