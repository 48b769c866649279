// Whose turn it is in a conversation, by its headers alone. Only mail in scope has a say.
#pragma once

#include "gateway/features/mail/mirror/scoped_reader.hpp"

namespace postern::mirror {

class Turns {
 public:
  Turns(ScopedReader& scoped, Strings own_addresses)
      : scoped_(scoped), own_(std::move(own_addresses)) {}

  // It is the latest mail that a person addressed to the owner, who has not written since.
  bool needs_reply(const VisibleMessage& mail);
  // The owner sent it to someone else, and no person has written since.
  bool awaits_reply(const VisibleMessage& mail);

 private:
  struct Latest {
    Position word = kNowhere;      // By anyone.
    Position exchange = kNowhere;  // By the owner, or to them.
  };

  const Latest& latest_in_thread(const VisibleMessage& mail);
  bool is_own(const Contact& person) const;
  bool is_by_owner(const VisibleMessage& mail) const;
  bool is_to_owner(const VisibleMessage& mail) const;

  ScopedReader& scoped_;
  const Strings own_;
  std::unordered_map<Node, Latest> by_root_;
};

}  // namespace postern::mirror
