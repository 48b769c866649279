// Recognises a call that an agent has made before, so that a retry makes nothing twice.
#pragma once

#include <optional>
#include <string>

#include "gateway/core/state/database.hpp"

namespace postern {

struct RequestKey {
  std::string hash;  // Of the tool and its arguments.
  std::string key;   // The agent's idempotency key, if it gave one.

  // The id that this key gave before. Throws `conflict` if it came with other arguments then.
  std::optional<std::string> earlier_result(sql::Connection& db, std::int64_t token_id) const;
  void remember(Tx& tx, std::int64_t token_id, const std::string& result_id) const;
};

}  // namespace postern
