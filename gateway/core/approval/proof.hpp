// The proof that an owner approves, and the only ways to get one.
#pragma once

#include "gateway/core/approval/standing.hpp"
#include "gateway/core/identity/caller.hpp"
#include "gateway/core/identity/logins.hpp"

namespace postern {

// It is good for one purpose: the digest of an action, or the name of another form.
class Proof {
 public:
  Proof(const Proof&) = delete;
  Proof& operator=(const Proof&) = delete;

  const User user;
  const std::string purpose;
  // Set if a standing approval gave it, which is then good only for an action of that token.
  const std::string standing_id;
  const std::int64_t token_id;

 private:
  friend class Approvals;
  Proof(User owner, std::string_view good_for, std::string standing = "", std::int64_t token = 0)
      : user(std::move(owner)),
        purpose(good_for),
        standing_id(std::move(standing)),
        token_id(token) {}
};

// Each throws Error unless the evidence holds.
class Approvals {
 public:
  Approvals(Core& core, Logins& logins) : core_(core), logins_(logins) {}

  // Not for an owner who approves by passkey.
  Proof by_password(std::string_view name, std::string_view password, std::string_view purpose);
  // An owner who approves by passkey also needs its answer to a challenge for that purpose.
  Proof by_session(const SessionSecrets& session, std::string_view purpose,
                   std::string_view passkey_answer);
  // For what that run proposed. It counts against the standing approval's cap.
  Proof by_standing(Tx& tx, const Standing& standing, const Caller& run, std::string_view digest);
  // Why by_standing() would refuse, or nothing.
  std::string objection(sql::Connection& db, const Standing& standing, const Caller& run) const;
  static std::string why_never_released(sql::Connection& db, const Caller& run);

 private:
  Core& core_;
  Logins& logins_;
};

// Its name in the audit log, and among the quotas of its automation's token.
inline std::string standing_rule(std::string_view id) { return cat("standing:", id); }

}  // namespace postern
