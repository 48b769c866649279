// Making, checking, narrowing and revoking tokens.
#pragma once

#include <memory>
#include <mutex>
#include <unordered_map>

#include "gateway/core/core.hpp"
#include "gateway/core/identity/caller.hpp"

namespace postern {

class Tokens {
 public:
  explicit Tokens(Core& core) : core_(core) {}

  // Whom the secret names, valid or not: ask Caller::refusal. Null for a secret that is none.
  std::shared_ptr<const Caller> identify(std::string_view secret);
  // Call inside every transaction that changes what identify() would give.
  void forget_after(Tx& tx, std::int64_t user_id);

  // These two give the secret, which is not stored.
  std::string create(const User& user, const std::string& name, policy::Grant grant);
  std::string narrow(const Caller& parent, const policy::Grant& grant);

  struct Made {
    std::int64_t id = 0;
    std::string secret;
  };
  // A root token, inside the transaction of whatever it is made for.
  Made create(Tx& tx, const User& user, const std::string& name, policy::Grant grant);
  // Another secret for that token, which holds for so long.
  std::string issue_access(Tx& tx, const Token& token, Seconds life);
  // The token of one run of an automation.
  Made confine(Tx& tx, const Caller& automation, const std::string& run, const policy::Grant& grant,
               const std::optional<policy::Confinement>& reach);
  // From now on it makes no call. What it proposed stays.
  void expire(Tx& tx, std::int64_t token_id);

  // Throws `not_found`.
  Token require(sql::Connection& db, const User& user, std::string_view name) const;
  // Replaces the grant and drops every addition. With `renew`, the expiry counts from now.
  void update(const User& user, std::string_view name, policy::Grant grant, bool renew = true);
  // Gives the ids of the token and its descendants. An automation goes with its token.
  std::vector<std::int64_t> revoke(Tx& tx, const User& user, std::string_view name);

 private:
  Made insert(Tx& tx, Token token, const policy::Grant& grant);

  Core& core_;
  std::mutex mutex_;
  std::uint64_t generation_ = 0;
  std::unordered_map<std::string, std::shared_ptr<const Caller>> known_;
};

}  // namespace postern
