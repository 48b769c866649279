// The inside of an Account, which View shares.
#pragma once

#include <memory>
#include <mutex>

#include "gateway/features/mail/mirror/account.hpp"
#include "gateway/features/mail/mirror/sync/server_calls.hpp"
#include "gateway/features/mail/mirror/sync/sync_loop.hpp"

namespace postern::mirror {

struct Account::Parts {
  Parts(AccountOptions given, mime::Parser& parser);

  const AccountOptions options;
  Replica replica;
  ServerCalls server_calls;
  SyncLoop sync_loop;

  std::mutex correspondents_mutex;
  std::shared_ptr<const Correspondents> correspondents;
  std::uint64_t correspondents_version = 0;
};

}  // namespace postern::mirror
