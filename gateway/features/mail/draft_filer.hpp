// Brings the Drafts folders into line with the stored drafts. A draft is stored first and filed
// afterwards, so a full disk leaves no stray copy, and a server that is down loses no draft.
#pragma once

#include <condition_variable>
#include "gateway/features/mail/draft_store.hpp"
#include "gateway/features/mail/mailboxes.hpp"

namespace postern {

// Each account that has work gets a thread, which tries until the work is done.
class DraftFiler : boost::noncopyable {
 public:
  DraftFiler(Core& core, Mailboxes& mailboxes) : core_(core), mailboxes_(mailboxes) {}
  ~DraftFiler() { stop(); }

  // Goes on with what an earlier process left.
  void start();
  // Stop the mailboxes first, or this waits for their servers.
  void stop();
  // Returns once all that is stored has been tried, or after a few seconds.
  void catch_up(std::int64_t user_id, std::int64_t account_id);

 private:
  struct Lane {
    std::thread thread;
    bool running = false;
    bool wanted = false;
    std::uint64_t begun = 0, ended = 0;  // Rounds.
  };

  Lane& wake(std::int64_t user_id, std::int64_t account_id);
  void work(std::int64_t user_id, std::int64_t account_id, Lane& lane);
  bool try_all(std::int64_t user_id, std::int64_t account_id);
  bool file(Draft draft, mirror::Account& mailbox);

  Core& core_;
  Mailboxes& mailboxes_;
  std::mutex mutex_;
  std::condition_variable changed_;
  bool stopping_ = false;
  std::map<std::int64_t, Lane> lanes_;
};

}  // namespace postern
