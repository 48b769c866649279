// The feature that looks after a home: `doctor`, retention, backups and a new key.
#pragma once

#include "gateway/features/calendar/calendars.hpp"

namespace postern {

namespace upkeep {

// Replaces the home's key, and ends every session. Nothing else may be using `core`, and it must
// be closed afterwards, since it still has the old key.
void rotate_key(Core& core, const Keys& old);

}  // namespace upkeep

namespace upkeep {
// Sweeps now, and then every hour, until the thread is destroyed.
std::jthread start_sweeping(Core& core);
}  // namespace upkeep

class Upkeep : public Feature {
 public:
  Upkeep(Core& core, Mailboxes& mailboxes, const Calendars& calendars)
      : core_(core), mailboxes_(mailboxes), calendars_(calendars) {}

  Declarations declare() override;
  void start() override { sweeper_ = upkeep::start_sweeping(core_); }
  void stop() override { sweeper_ = {}; }

  // Set by `serve`: has it stop, rotate the key and start again.
  std::function<void()> rotate_soon;

 private:
  Core& core_;
  Mailboxes& mailboxes_;
  const Calendars& calendars_;
  std::jthread sweeper_;
};

}  // namespace postern
