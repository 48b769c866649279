// What an owner is told of, and what a channel remembers of that, so that each is told once.
#pragma once

#include <map>

#include "gateway/core/egress/egress.hpp"
#include "gateway/features/notices/store.hpp"

namespace postern {

struct Concern {
  // A notice leads to the page of the first kind that it has news of.
  enum Kind { urgent, trouble, held, account, automation, upstream, replay, token };

  std::string key;
  Time since;
  Kind kind = held;
  std::string page;      // Its path in the dashboard.
  bool is_past = false;  // It has failed or expired, so it is no news to a later channel.
};

struct Concerns {
  std::vector<Concern> open;
  Strings unsettled;  // The keys of troubles that are not open now, and may not be over.

  // Without what had already ended badly when the channel began.
  Concerns for_channel(const Channel& channel) const;
  // Of the keys that the channel was told, those whose return would be no news.
  Strings still_told(const Channel& channel) const;
  // The keys that it has been told once a notice has arrived.
  Strings told_after_notice(const Channel& channel) const;
  // Its counts, and as its link the path of the page that it is about.
  Notice notice_for(const Channel& channel) const;
};

// The user's actions that are held or in trouble.
Concerns concerns_of_actions(sql::Connection& db, std::int64_t user_id, Time now);

// Tells a lasting failure of one user's syncs from a passing one.
class SyncHistory {
 public:
  // `poll` is the time between two syncs.
  explicit SyncHistory(Seconds poll) : poll_(poll) {}

  // The time between two looks.
  Seconds interval() const;
  bool wants_look(Time now) const { return now < last_ || now >= last_ + interval(); }
  // For each account's id, whether it fails. That is unknown until its first sync has ended.
  void look(const std::map<std::int64_t, std::optional<bool>>& failing, Time now);
  void add_to(Concerns& concerns) const;

 private:
  struct Spell {
    std::optional<bool> failing;
    Time began;
    Seconds lasted{0};
  };

  Seconds poll_;
  Time last_;
  std::map<std::int64_t, Spell> spells_;
};

}  // namespace postern
