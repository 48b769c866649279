#include "gateway/core/identity/usage.hpp"
#include "gateway/core/outbox/outbox.hpp"

namespace postern {
namespace {

// Keeps agents' keys apart from the gateway's own.
constexpr std::string_view kPrefix = "agent:";

}  // namespace

std::optional<std::string> RequestKey::earlier_result(sql::Connection& db,
                                                      std::int64_t token_id) const {
  if (key.empty()) return std::nullopt;
  const auto earlier = store::keyed_request(db, token_id, cat(kPrefix, key));
  if (!earlier) return std::nullopt;
  if (earlier->request_hash != hash) {
    throw Error(Code::conflict,
                cat("The idempotency_key ", in_quotes(key), " was used before with other ",
                    "arguments. Repeat that call exactly, or use a new key."));
  }
  return earlier->result_id;
}

void RequestKey::remember(Tx& tx, std::int64_t token_id, const std::string& result_id) const {
  if (!key.empty()) store::add_keyed_request(tx.db, token_id, cat(kPrefix, key), {hash, result_id});
}

}  // namespace postern
