// An agent, as its token shows it.
#pragma once

#include "gateway/core/audit/store.hpp"
#include "gateway/core/identity/token_store.hpp"
#include "gateway/core/identity/users.hpp"
#include "policy/authority.hpp"

namespace postern {

struct Caller {
  User user;
  std::vector<Token> chain;  // The root first and its own token last, like the authority's links.
  policy::Authority authority;
  std::optional<Time> authority_changes;  // When an addition, or its access token, runs out.

  const Token& token() const { return chain.back(); }
  const Token& root() const { return chain.front(); }
  // The token whose read history and narrowed tokens it shares: its run's, or else the root.
  std::int64_t family_id() const { return token().run_id.value_or(root().id); }
  bool revoked() const;
  std::optional<Time> expires() const;
  bool has_expired(Time now) const { return expires().value_or(Time::max()) <= now; }
  // Why it can make no call at that time, if it cannot.
  std::optional<Error> refusal(Time now) const;
  Event event(std::string_view name) const { return {user.name, token().name, std::string(name)}; }
};

// As Token::confinement holds it. A run without one reads widely.
std::string to_json(const std::optional<policy::Confinement>& run);

// With the additions that held at that time.
std::optional<Caller> load_caller(sql::Connection& db, std::int64_t token_id, Time at);

// Inside a transaction that acts for the caller: throws if a revocation or a pause came first.
void require_still_valid(sql::Connection& db, const Caller& caller, Time now);

}  // namespace postern
