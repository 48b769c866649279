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

std::optional<bool> sync_fails(const AccountInfo& info) {
  const bool mail_fails = !info.mail.error.empty() && !info.mail.paused;
  if (mail_fails || !info.calendars.error.empty() || !info.sign_in_problem.empty()) return true;
  return info.mail.passes > 0 ? std::optional(false) : std::nullopt;
}

}  // namespace

// One thread looks for what is due. Each notice has a thread of its own, so a server that hangs
// delays no other.
class Notices::Watch {
 public:
  Watch(Core& core, Accounts& accounts, const crypto::Sealer& sealer, web_push::Signer& signer,
        std::string id_key)
      : core_(core),
        accounts_(accounts),
        sealer_(sealer),
        signer_(signer),
        id_key_(std::move(id_key)) {}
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
    auto tried = channel;
    deliver(tried, {.id = crypto::random_id("msg_"), .test = true});
    const auto& problem = tried.problem;
    core_.db.write([&](Tx& tx) {
      for (auto& stored : store::channels(tx.db, user.id)) {
        if (stored.id != channel.id) continue;
        stored.problem = problem;
        stored.gone = tried.gone;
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
    for (bool begun = false;;) {
      auto nap = kLongestNap;
      try {
        if (!begun) begin_channels();
        begun = true;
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

  void begin_channels() {
    if (store::users_with_channels(*core_.db.read()).empty()) return;
    core_.db.write([&](Tx& tx) { store::begin_channels(tx.db, opened_); });
  }

  // Starts what is due, and gives the time until the next is.
  Seconds look() {
    std::erase_if(sending_, [](const auto& entry) {
      return entry.second.wait_for(Seconds(0)) == std::future_status::ready;
    });
    const auto users = store::users_with_channels(*core_.db.read());
    std::erase_if(syncs_, [&](const auto& entry) { return !contains(users, entry.first); });
    auto nap = kLongestNap;
    for (const auto user_id : users) {
      await_change(user_id);
      const auto user = store::user_by_id(*core_.db.read(), user_id);
      if (user) nap = std::min(nap, look_after(*user));
    }
    return nap;
  }

  Seconds look_after(const User& user) {
    const auto now = core_.now();
    const auto& syncs = look_at_syncs(user, now);
    auto all = concerns_of_actions(*core_.db.read(), user.id, now);
    syncs.add_to(all);
    const auto times = store::notice_times(*core_.db.read(), user.id);
    const bool quiet = is_quiet(times.quiet, user.time_zone, now);
    auto nap = syncs.interval();
    auto channels = store::channels(*core_.db.read(), user.id);
    for (auto& channel : channels) {
      if (sending_.contains(channel.id)) {
        nap = Seconds(1);
        continue;
      }
      auto concerns = all.for_channel(channel);
      if (auto told = concerns.still_told(channel); told != channel.told) {
        channel.told = std::move(told);
        core_.db.write([&](Tx& tx) { store::update_told(tx.db, channel); });
      }
      const auto due = notice_due(channel, concerns.open, times, core_.settings.first_retry);
      if (!due || quiet) continue;
      if (*due <= now) {
        sending_[channel.id] =
            std::async(std::launch::async, &Watch::send, this, user, channel, std::move(concerns));
      }
      nap = std::min(nap, std::max(*due - now, Seconds(1)));
    }
    return nap;
  }

  const SyncHistory& look_at_syncs(const User& user, Time now) {
    auto& history = syncs_.try_emplace(user.id, core_.settings.poll).first->second;
    if (!history.wants_look(now)) return history;
    std::map<std::int64_t, std::optional<bool>> failing;
    try {
      for (const auto& info : accounts_.list(Actor::remote_user(user))) {
        failing[info.account.id] = sync_fails(info);
      }
    } catch (const std::exception& fault) {
      // Accounts that cannot even be opened do not sync.
      log_fault("notices", fault);
      const auto stored = store::accounts(*core_.db.read(), user.id);
      for (const auto& account : stored) failing[account.id] = true;
    }
    history.look(failing, now);
    return history;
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
  void send(const User& user, Channel channel, const Concerns& concerns) {
    try {
      channel.tried = core_.now();
      ++channel.failures;
      const bool wanted = core_.db.write([&](Tx& tx) {
        if (!store::update_channel(tx.db, channel)) return false;
        record(tx, user, "notice.send", channel);
        return true;
      });
      if (!wanted) return;
      auto keys = concerns.told_after_notice(channel);
      const auto id = crypto::hmac(
          id_key_, {"notice", cat(channel.id), cat(to_unix(channel.arrived.value_or(Time()))),
                    join(channel.told, " "), join(keys, " ")});
      auto notice = concerns.notice_for(channel);
      notice.id = "msg_" + hex(id.substr(0, 10));
      deliver(channel, std::move(notice));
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

  // Notes in the channel what went wrong. The notice's link is a path.
  void deliver(Channel& channel, Notice notice) const {
    notice.at = core_.now();
    const bool push = channel.kind == "push";
    try {
      notice.link.insert(0, push ? device_of(sealer_, channel).site : dashboard_url());
      Egress::post_notice(
          push ? push_service_of(sealer_, core_.settings, channel, signer_, notice.at)
               : server_of(sealer_, channel),
          notice, cancel_);
      channel.problem.clear();
      channel.gone = false;
    } catch (const Error& error) {
      channel.problem = error.what();
      if (push && error.code() == Code::not_found) channel.gone = true;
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
  Accounts& accounts_;
  const crypto::Sealer& sealer_;
  web_push::Signer& signer_;
  const std::string id_key_;
  const Time opened_ = core_.now();  // Before the dispatcher could fail anything.
  const std::shared_ptr<Wakeup> wakeup_ = std::make_shared<Wakeup>();
  net::Signal cancel_;
  std::multimap<std::int64_t, Time> tests_;            // By user, under the wakeup's mutex.
  std::map<std::int64_t, std::future<void>> sending_;  // By channel.
  std::map<std::int64_t, SyncHistory> syncs_;          // By user.
  std::thread thread_;
};

Notices::Notices(Core& core, Accounts& accounts, crypto::Sealer sealer, std::string lasting_key)
    : core_(core),
      sealer_(std::move(sealer)),
      signer_(crypto::hmac(lasting_key, {"the key of Web Push"})),
      watch_(std::make_unique<Watch>(core, accounts, sealer_, signer_, std::move(lasting_key))) {}
Notices::~Notices() = default;

void Notices::start() { watch_->start(); }
void Notices::stop() { watch_->stop(); }

void Notices::insert(Tx& tx, const User& user, Channel channel) {
  const auto channels = store::channels(tx.db, user.id);
  if (std::ranges::any_of(
          channels, [&](const Channel& other) { return iequals(other.name, channel.name); })) {
    throw Error(Code::conflict, cat("There is a channel ", in_quotes(channel.name),
                                    " already. Remove it, or choose another name."))
        .at("name");
  }
  if (channels.size() >= kMostChannels) {
    throw Error(Code::limited, cat("There are ", kMostChannels, " channels. Remove one first."));
  }
  channel.began = core_.now();
  store::insert_channel(tx.db, channel);
  watch_->record(tx, user, "notice.added", channel);
}

std::string Notices::add(const Actor& actor, const ChannelRequest& request) {
  auto fresh = make_channel(sealer_, actor, request);
  core_.db.write([&](Tx& tx) { insert(tx, actor.user(), fresh.channel); });
  watch_->ring();
  return std::move(fresh.made);
}

void Notices::add_device(const Actor& actor, const DeviceRequest& request) {
  const auto& user = actor.user();
  const auto alone = make_device(sealer_, core_.settings, user, request, {});
  const auto key = device_key(alone);
  core_.db.write([&](Tx& tx) {
    for (const auto& old : store::channels(tx.db, user.id)) {
      if (device_key(old) != key && !(old.gone && old.name.starts_with(alone.name))) continue;
      store::delete_channel(tx.db, old.id);
      watch_->record(tx, user, "notice.removed", old);
    }
    insert(tx, user,
           make_device(sealer_, core_.settings, user, request, store::channels(tx.db, user.id)));
  });
  watch_->ring();
}

std::string Notices::device_key(const Channel& channel) const {
  try {
    return web_push::base64url(device_of(sealer_, channel).receiver.public_key);
  } catch (const Error&) {
    return "";  // Its next notice reports that it cannot be read.
  }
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
    if ((channel.failures < kFailuresToAlert && !channel.gone) || channel.problem.empty()) continue;
    sentences.push_back(cat("Notices to ", channel.name, " do not arrive. ", channel.problem));
  }
  return sentences;
}

}  // namespace postern
