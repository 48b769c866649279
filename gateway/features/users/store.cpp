#include "gateway/features/users/store.hpp"

#include "gateway/base/crypto.hpp"
#include "gateway/base/rows.hpp"

namespace postern::store {

std::string recovery_codes_version(sql::Connection& db, std::int64_t user_id) {
  const auto hashes =
      all(db.query("SELECT hash FROM recovery_codes WHERE user_id = ? ORDER BY hash", user_id),
          first_text);
  return hashes.empty() ? "" : hex(crypto::sha256({join(hashes, "")}).substr(0, 8));
}

}  // namespace postern::store
