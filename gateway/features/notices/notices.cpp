#include "gateway/features/notices/notices.hpp"

#include <future>
#include <map>
#include <set>

#include "gateway/base/crypto.hpp"
#include "gateway/base/log.hpp"
#include "gateway/core/identity/passkeys.hpp"
#include "gateway/features/notices/timing.hpp"
#include "gateway/programs/postern/wiring/gateway.hpp"

namespace postern {
namespace {

constexpr std::size_t kMostChannels = 8;
constexpr std::size_t kTestsAMinute = 10;
constexpr std::int64_t kFailuresToAlert = 3;
constexpr Seconds kLongestNap{30};  // So that the end of quiet hours is seen.
constexpr std::chrono::milliseconds kBetweenLooks{250};

// What wakes the watcher. Core::signals may hold it beyond the watcher's life.
struct Bell {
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
  explicit Watch(Gateway& gateway) : gateway_(gateway) {}
  ~Watch() { stop(); }

  void start() { thread_ = std::thread(&Watch::run, this); }
  void ring() { bell_->ring(); }

  void stop() {
    {
      const std::lock_guard lock(bell_->mutex);
      bell_->stopping = true;
    }
    bell_->ring();
    cancel_.raise();
    if (thread_.joinable()) thread_.join();
    sending_.clear();
  }

  void test(const User& user, const Channel& channel) {
    count_test(user);
    gateway_.db.write([&](Tx& tx) { record(tx, user, "notice.test", channel); });
    const auto problem = try_to_deliver(channel, {.id = crypto::random_id("msg_"), .test = true});
    gateway_.db.write([&](Tx& tx) {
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
    gateway_.audit.append(tx, {user.name, "", event, "allow", channel.kind, {channel.name}});
  }

 private:
  void run() {
    auto& bell = *bell_;
    for (;;) {
      auto nap = kLongestNap;
      try {
        nap = look();
      } catch (const std::exception& fault) {
        log_fault("notices", fault);
      }
      std::unique_lock lock(bell.mutex);
      bell.changed.wait_for(lock, nap, [&] { return bell.rung; });
      // A sync signals for each batch of mail.
      if (bell.changed.wait_for(lock, kBetweenLooks, [&] { return bell.stopping; })) return;
      bell.rung = false;
    }
  }

  // Starts what is due, and gives the time until the next is.
  Seconds look() {
    std::erase_if(sending_, [](const auto& entry) {
      return entry.second.wait_for(Seconds(0)) == std::future_status::ready;
    });
    const auto db = gateway_.db.read();
    const auto now = gateway_.now();
    auto nap = kLongestNap;
    for (const auto user_id : store::users_with_channels(*db)) {
      await_change(user_id);
      const auto user = store::user_by_id(*db, user_id);
      const auto times = store::notice_times(*db, user_id);
      if (!user || is_quiet(times.quiet, user->time_zone, now)) continue;
      const auto waiting = store::waiting_for(*db, user_id, now);
      for (const auto& channel : store::channels(*db, user_id)) {
        const auto due = notice_due(channel, waiting, times, gateway_.settings.first_retry);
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
    if (const std::lock_guard lock(bell_->mutex); !bell_->parked.insert(user_id).second) return;
    auto& signals = gateway_.signals;
    signals.park(user_id, signals.version(user_id),
                 std::chrono::steady_clock::now() + std::chrono::hours(1), [bell = bell_, user_id] {
                   {
                     const std::lock_guard lock(bell->mutex);
                     bell->parked.erase(user_id);
                   }
                   bell->ring();
                 });
  }

  // The try is stored as a failure first. After a crash it is then repeated, but not at once.
  void send(const User& user, Channel channel, const std::vector<Waiting>& waiting) {
    try {
      channel.tried = gateway_.now();
      ++channel.failures;
      const bool wanted = gateway_.db.write([&](Tx& tx) {
        if (!store::update_channel(tx.db, channel)) return false;
        record(tx, user, "notice.send", channel);
        return true;
      });
      if (!wanted) return;
      Strings keys;
      for (const auto& action : waiting) keys.push_back(action.key);
      const auto id =
          crypto::hmac(gateway_.keys.mail_ids,
                       {"notice", cat(channel.id), join(channel.told, " "), join(keys, " ")});
      channel.problem =
          try_to_deliver(channel, {.id = "msg_" + hex(id.substr(0, 10)), .count = keys.size()});
      if (channel.problem.empty()) {
        channel.told = std::move(keys);
        channel.arrived = gateway_.now();
        channel.failures = 0;
      }
      gateway_.db.write([&](Tx& tx) { store::update_channel(tx.db, channel); });
    } catch (const std::exception& fault) {
      log_fault("notices", fault);
    }
  }

  // Gives the problem, if there was one.
  std::string try_to_deliver(const Channel& channel, Notice notice) const {
    notice.at = gateway_.now();
    notice.link = dashboard_url() + '/';
    try {
      deliver(gateway_.keys.credentials, channel, notice, cancel_);
      return "";
    } catch (const Error& error) {
      return error.what();
    }
  }

  std::string dashboard_url() const {
    if (const auto& site = gateway_.logins.passkeys().site(); !site.url.empty()) return site.url;
    const auto& settings = gateway_.settings;
    return Site::of(settings.public_url, ListenAddress::parse(settings.dashboard).value(),
                    !settings.tls_certificate.empty(), {})
        .url;
  }

  void count_test(const User& user) {
    const auto now = gateway_.now();
    const std::lock_guard lock(bell_->mutex);
    std::erase_if(tests_,
                  [&](const auto& entry) { return entry.second + std::chrono::minutes(1) <= now; });
    if (tests_.count(user.id) >= kTestsAMinute) {
      throw Error(Code::limited, "That is enough tests for now. Try again in a minute.");
    }
    tests_.emplace(user.id, now);
  }

  Gateway& gateway_;
  const std::shared_ptr<Bell> bell_ = std::make_shared<Bell>();
  net::Signal cancel_;
  std::multimap<std::int64_t, Time> tests_;            // By user, under the bell's mutex.
  std::map<std::int64_t, std::future<void>> sending_;  // By channel.
  std::thread thread_;
};

Notices::Notices(Gateway& gateway) : gateway_(gateway), watch_(std::make_unique<Watch>(gateway)) {}
Notices::~Notices() = default;

void Notices::start() { watch_->start(); }
void Notices::stop() { watch_->stop(); }

std::string Notices::add(const User& user, const ChannelRequest& request) {
  auto fresh = make_channel(gateway_.keys.credentials, user.id, request);
  gateway_.db.write([&](Tx& tx) {
    const auto channels = store::channels(tx.db, user.id);
    if (std::any_of(channels.begin(), channels.end(),
                    [&](const Channel& other) { return iequals(other.name, request.name); })) {
      throw Error(Code::conflict, cat("There is a channel ", in_quotes(request.name),
                                      " already. Remove it, or choose another name."));
    }
    if (channels.size() >= kMostChannels) {
      throw Error(Code::limited, cat("There are ", kMostChannels, " channels. Remove one first."));
    }
    store::insert_channel(tx.db, fresh.channel);
    watch_->record(tx, user, "notice.added", fresh.channel);
  });
  watch_->ring();
  return std::move(fresh.made);
}

Channel Notices::find(const User& user, std::string_view name) {
  Strings names;
  for (auto& channel : store::channels(*gateway_.db.read(), user.id)) {
    if (iequals(channel.name, name)) return std::move(channel);
    names.push_back(channel.name);
  }
  throw Error(Code::not_found, cat("There is no channel ", in_quotes(name), ". ",
                                   names.empty() ? "Add one first." : suggestion(name, names)));
}

void Notices::remove(const User& user, std::string_view name) {
  const auto channel = find(user, name);
  gateway_.db.write([&](Tx& tx) {
    store::delete_channel(tx.db, channel.id);
    watch_->record(tx, user, "notice.removed", channel);
  });
}

NoticeTimes Notices::set_times(const User& user, const TimesRequest& request) {
  auto times = store::notice_times(*gateway_.db.read(), user.id);
  if (!request.quiet && !request.gather && !request.every) return times;
  if (request.quiet) times.quiet = canonical_quiet_hours(*request.quiet).value();
  if (request.gather) times.gather = notice_span(*request.gather).value();
  if (request.every) times.every = notice_span(*request.every).value();
  gateway_.db.write([&](Tx& tx) {
    store::set_notice_times(tx.db, user.id, times);
    gateway_.audit.append(tx, {user.name, "", "notice.times", "allow"});
  });
  watch_->ring();
  return times;
}

void Notices::test(const User& user, std::string_view name) {
  watch_->test(user, find(user, name));
}

Strings Notices::alerts(const User& user) {
  Strings sentences;
  for (const auto& channel : store::channels(*gateway_.db.read(), user.id)) {
    if (channel.failures < kFailuresToAlert || channel.problem.empty()) continue;
    sentences.push_back(cat("Notices to ", channel.name, " do not arrive. ", channel.problem));
  }
  return sentences;
}

}  // namespace postern
