// What every part of the gateway is handed: the home's state, its keys, the clock and the log.
#pragma once

#include "gateway/base/clock.hpp"
#include "gateway/base/counters.hpp"
#include "gateway/base/home.hpp"
#include "gateway/base/settings.hpp"
#include "gateway/base/signals.hpp"
#include "gateway/core/audit/audit.hpp"
#include "gateway/core/state/database.hpp"

namespace postern {

struct Core {
  // The caller holds the home's lock.
  Core(const Home& opened, Settings chosen, Clock time)
      : home(opened),
        settings(std::move(chosen)),
        now(std::move(time)),
        db(home.state_file()),
        keys(Keys::open(home, *db.read())),
        audit(keys, now) {}

  // Wakes the user's waiting calls once the transaction is stored.
  void notify_after(Tx& tx, std::int64_t user_id) {
    tx.after_commit.emplace_back([this, user_id] { signals.notify(user_id); });
  }

  const Home& home;
  const Settings settings;
  const Clock now;
  Database db;
  const Keys keys;
  const Audit audit;
  Signals signals;
  Counters counters;
};

}  // namespace postern
