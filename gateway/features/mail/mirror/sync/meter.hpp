// Keeps an account's downloads below the daily limit at which its provider would lock it. The count
// is in the mirror's file, so it covers every connection and outlasts a restart.
#pragma once

#include "gateway/features/mail/mirror/sync/replica.hpp"

namespace postern::mirror {

// Counts for one Mailbox.
class Meter {
 public:
  explicit Meter(Replica& replica) : replica_(replica) {}

  // Records what the mailbox has received since the last call.
  void count(const connectors::Traffic& traffic);
  // The bytes that may still come. Older mail, which `can_wait`, leaves some for the rest.
  std::int64_t room(bool can_wait) const;
  // Says why there is no room.
  std::string reason(bool can_wait) const;
  // The next count is of a new mailbox.
  void restart() { last_ = {}; }
  // Whether the server has slowed the account down since forgive(). Older mail then has no room.
  bool is_throttled() const { return throttled_; }
  void forgive() { throttled_ = false; }

 private:
  Replica& replica_;
  connectors::Traffic last_;
  bool throttled_ = false;
};

}  // namespace postern::mirror
