// Rejections and discards that are made in the dashboard. Each waits until its Undo has lapsed, and
// only then reaches the outbox, the Drafts folder and the agent.
#pragma once

#include <condition_variable>
#include "gateway/features/mail/drafts.hpp"

namespace postern {

class Rejections {
 public:
  Rejections(Core& core, Outbox& outbox, Drafts& drafts)
      : core_(core), outbox_(outbox), drafts_(drafts) {}

  // Of the user's held actions and open drafts, as one batch. Counts those that still were so.
  std::size_t add(const Actor& actor, const Strings& ids, std::string_view note);
  // Gives the ids. Throws `conflict` if it is too late.
  Strings undo(const Actor& actor, std::string_view batch);

  struct Batch {
    std::string id, first;  // Its own id, and that of one of its actions or drafts.
    std::int64_t count = 0;
    Time due;
  };
  std::vector<Batch> batches(const Actor& actor) const;
  // Empty unless that action or draft is about to be rejected.
  std::string batch_of(std::string_view id) const;

  // Carries out those that are due. After start(), a thread does.
  void finish_due();
  void start();
  void stop() { thread_ = {}; }

 private:
  Core& core_;
  Outbox& outbox_;
  Drafts& drafts_;
  std::jthread thread_;
};

}  // namespace postern
