// What nearly all of the gateway works with: the state, the settings, the clock and the audit log.
// It holds no key that could be read, and no way to approve or to send.
#pragma once

#include "gateway/base/counters.hpp"
#include "gateway/base/hosts.hpp"
#include "gateway/base/settings.hpp"
#include "gateway/base/signals.hpp"
#include "gateway/core/audit/audit.hpp"

namespace postern {

struct Core {
  // The caller holds the home's lock.
  Core(const Home& opened, Settings chosen, Clock time, Database& state, const Keys& keys)
      : home(opened),
        settings(std::move(chosen)),
        now(std::move(time)),
        db(state),
        audit(keys, now) {}

  // Wakes the user's waiting calls once the transaction is stored.
  void notify_after(Tx& tx, std::int64_t user_id) {
    tx.after_commit.emplace_back([this, user_id] { signals.notify(user_id); });
  }

  const Home& home;
  const Settings settings;
  const Clock now;
  Database& db;
  const Audit audit;
  Signals signals;
  Counters counters;

  // `serve` sets these before its first request. They are empty in any other process.
  std::string agent_url;
  Site site;         // Of the dashboard,
  Site agents_site;  // and of the agents' listener.
};

}  // namespace postern
