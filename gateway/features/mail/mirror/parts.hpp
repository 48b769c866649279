// The inside of an Account, which View shares.
#pragma once

#include <memory>
#include <mutex>

#include "gateway/features/mail/mirror/sync/errands.hpp"
#include "gateway/features/mail/mirror/sync/follower.hpp"
#include "gateway/features/mail/mirror/sync/replica.hpp"

namespace postern::mirror {

struct Account::Parts {
  Parts(AccountOptions given, mime::Parser& parser);

  const AccountOptions options;
  Replica replica;
  Errands errands;
  Follower follower;

  std::mutex correspondents_mutex;
  std::shared_ptr<const Strings> correspondents;
  std::uint64_t correspondents_version = 0;
};

}  // namespace postern::mirror
