// What the sync thread, the calls to the server and the views of one account all work on.
#pragma once

#include <atomic>

#include "gateway/features/mail/mirror/store/store.hpp"
#include "gateway/features/mail/mirror/sync/options.hpp"

namespace postern::mirror {

struct Replica {
  const AccountOptions& options;
  mime::Parser& parser;
  const Names names;
  Store store;
  // How many lists of folders have been stored, so that an older list never replaces a newer one.
  std::atomic<std::uint64_t> folder_lists = 0;
};

}  // namespace postern::mirror
