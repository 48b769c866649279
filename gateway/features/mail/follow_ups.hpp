// What new mail means for mail that was approved earlier: a bounce of one that has left, or news in
// the thread of one that is to leave later.
#pragma once

#include <condition_variable>
#include <set>

#include "gateway/core/outbox/outbox.hpp"
#include "gateway/features/mail/mailboxes.hpp"
#include "gateway/features/mail/payload.hpp"

namespace postern {

// In an action's problem, before each recipient whom it did not reach.
constexpr std::string_view kBounced = "A bounce says that it did not reach ";

// The ids of the mail that has come after the one that it answers or forwards.
Strings newer_in_thread(Mailboxes& mailboxes, std::int64_t user_id, const MailPayload& payload);
// Why a scheduled mail is to be held again, if its thread has moved on since it was approved.
std::string news_for_scheduled(Mailboxes& mailboxes, const Action& action,
                               const MailPayload& payload);

// Looks, on a thread of its own, after each change to a user's mail.
class FollowUps {
 public:
  FollowUps(Core& core, Mailboxes& mailboxes, Outbox& outbox);

  void start();
  void stop() { thread_ = {}; }

 private:
  void add(std::int64_t user_id);
  void hold_overtaken(std::int64_t user_id);
  // False if it must look again, since an action is still being worked on.
  bool report_bounces(std::int64_t user_id);

  Core& core_;
  Mailboxes& mailboxes_;
  Outbox& outbox_;
  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::set<std::int64_t> users_;
  std::jthread thread_;
};

}  // namespace postern
