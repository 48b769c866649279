#include "gateway/core/identity/tokens.hpp"

#include <span>

#include "gateway/base/crypto.hpp"
#include "gateway/base/fields.hpp"
#include "gateway/core/credentials/accounts.hpp"

namespace postern {
namespace {

constexpr std::size_t kDeepestChain = 8;

Strings account_names(sql::Connection& db, const User& user) {
  return mapped(store::accounts(db, user.id), &Account::name);
}

// A root token always names its accounts, so that one added later is not opened to it.
void fix_accounts(policy::Grant& grant, const Strings& existing, const Strings& by_default) {
  if (!grant.accounts) {
    grant.accounts = by_default;
    return;
  }
  for (auto& name : *grant.accounts) {
    const auto found =
        std::ranges::find_if(existing, [&](const auto& other) { return iequals(other, name); });
    if (found == existing.end()) {
      throw invalid(cat("The grant names the account ", in_quotes(name),
                        ", which this user does not have. ",
                        existing.empty() ? "Add it first." : suggestion(name, existing)));
    }
    name = *found;
  }
}

std::optional<Time> expiry(const policy::Grant& grant, Time now) {
  return grant.expires ? std::optional(now + *grant.expires) : std::nullopt;
}

// What ends the name of a family's next token. Retention leaves gaps, so a count could repeat one.
std::int64_t next_number(const std::vector<Token>& family) {
  std::int64_t last = 0;
  for (const auto& token : std::span(family).subspan(1)) {
    last = std::max(last, parse_integer(split(token.name, '/').back()).value_or(0));
  }
  return last + 1;
}

}  // namespace

std::shared_ptr<const Caller> Tokens::identify(std::string_view secret) {
  const auto hash = crypto::sha256({secret});
  const auto now = core_.now();
  std::unique_lock lock(mutex_);
  if (const auto found = known_.find(hash); found != known_.end()) {
    const auto changes = found->second->authority_changes;
    if (!changes || now < *changes) return found->second;
  }
  const auto generation = generation_;
  lock.unlock();

  const auto db = core_.db.read();
  const sql::Transaction snapshot(*db);
  const auto token = store::token_by_hash(*db, hash);
  auto loaded = token ? load_caller(*db, token->id, now) : std::nullopt;
  if (const auto access = token ? std::nullopt : store::access_token(*db, hash);
      access && now < access->second) {
    loaded = load_caller(*db, access->first, now);
    if (loaded)
      loaded->authority_changes =
          std::min(loaded->authority_changes.value_or(Time::max()), access->second);
  }
  if (!loaded) return nullptr;
  auto caller = std::make_shared<const Caller>(std::move(*loaded));

  lock.lock();
  // Otherwise something changed while it loaded, and what it read may be out of date.
  if (generation == generation_) known_[hash] = caller;
  return caller;
}

void Tokens::forget_after(Tx& tx, std::int64_t user_id) {
  // First, so that no call that the change wakes can find the old rights.
  tx.after_commit.emplace(tx.after_commit.begin(), [this, user_id] {
    const std::lock_guard lock(mutex_);
    ++generation_;
    std::erase_if(known_, [&](const auto& entry) { return entry.second->user.id == user_id; });
  });
  core_.notify_after(tx, user_id);
}

Tokens::Made Tokens::insert(Tx& tx, Token token, const policy::Grant& grant) {
  auto secret = crypto::random_id("pst_", 24);
  token.grant = policy::to_json(grant);
  token.created = core_.now();
  token.expires = expiry(grant, token.created);
  const auto id = store::insert_token(tx.db, token, crypto::sha256({secret}));
  return {id, std::move(secret)};
}

Tokens::Made Tokens::create(Tx& tx, const User& user, const std::string& name,
                            policy::Grant grant) {
  require_plain_name("a token", name);
  if (store::token_by_name(tx.db, user.id, name)) {
    throw name_taken(cat(user.name, " already has a token named ", in_quotes(name),
                         ". Choose another name, or update or revoke that one."));
  }
  const auto accounts = account_names(tx.db, user);
  fix_accounts(grant, accounts, accounts);
  core_.audit.append(tx, {user.name, name, "token.created", "allow"});
  return insert(tx, {.user_id = user.id, .name = name, .first_accounts = accounts}, grant);
}

std::string Tokens::create(const User& user, const std::string& name, policy::Grant grant) {
  return core_.db.write([&](Tx& tx) { return create(tx, user, name, std::move(grant)).secret; });
}

std::string Tokens::issue_access(Tx& tx, const Token& token, Seconds life) {
  auto secret = crypto::random_id("psa_", 24);
  store::insert_access_token(tx.db, token.id, crypto::sha256({secret}), core_.now() + life);
  forget_after(tx, token.user_id);
  return secret;
}

Tokens::Made Tokens::confine(Tx& tx, const Caller& automation, const std::string& run,
                             const policy::Grant& grant,
                             const std::optional<policy::Confinement>& reach) {
  require_still_valid(tx.db, automation, core_.now());
  const auto name = cat(automation.token().name, '/', run);
  core_.audit.append(tx,
                     {automation.user.name, name, "token.created", "allow", "automation",
                      reach ? reach->readable : Strings(), reach ? reach->audience : Strings()});
  return insert(tx,
                {.user_id = automation.user.id,
                 .parent_id = automation.token().id,
                 .name = name,
                 .confinement = to_json(reach)},
                grant);
}

void Tokens::expire(Tx& tx, std::int64_t token_id) {
  auto token = store::token_by_id(tx.db, token_id);
  if (!token) return;
  token->expires = std::min(token->expires.value_or(Time::max()), core_.now());
  store::update_token(tx.db, *token);
  forget_after(tx, token->user_id);
}

std::string Tokens::narrow(const Caller& parent, const policy::Grant& grant) {
  if (parent.chain.size() >= kDeepestChain) {
    throw Error(Code::limited, cat("A token can be narrowed only ", kDeepestChain - 1,
                                   " times over. Narrow an earlier token instead."));
  }
  return core_.db.write([&](Tx& tx) {
    const auto now = core_.now();
    require_still_valid(tx.db, parent, now);
    const auto family = store::token_and_descendants(tx.db, parent.family_id());
    const auto live = std::count_if(family.begin() + 1, family.end(), [&](const Token& token) {
      return !token.revoked && !token.has_expired(now);
    });
    if (live >= core_.settings.narrowed_tokens) {
      throw Error(Code::limited,
                  cat("This token's family has ", live, " narrowed tokens, which is the limit ",
                      "(limits.narrowed_tokens). Use those, and give new ones a short `expires`."));
    }
    const auto name = cat(parent.token().name, '/', next_number(family));
    core_.audit.append(tx, {parent.user.name, name, "token.created", "allow", "token_narrow"});
    const Token child{.user_id = parent.user.id,
                      .parent_id = parent.token().id,
                      .name = name,
                      .run_id = parent.token().run_id};
    return insert(tx, child, grant).secret;
  });
}

Token Tokens::require(sql::Connection& db, const User& user, std::string_view name) const {
  auto token = store::token_by_name(db, user.id, name);
  if (!token) {
    throw Error(Code::not_found, cat(user.name, " has no live token named ", in_quotes(name),
                                     ". `postern token list` shows them."));
  }
  return std::move(*token);
}

void Tokens::update(const User& user, std::string_view name, policy::Grant grant, bool renew) {
  core_.db.write([&](Tx& tx) {
    auto token = require(tx.db, user, name);
    if (token.run_id) throw invalid("That token is of one run. Update its automation's instead.");
    if (!token.parent_id) fix_accounts(grant, account_names(tx.db, user), token.first_accounts);
    token.grant = policy::to_json(grant);
    if (renew) token.expires = expiry(grant, core_.now());
    store::update_token(tx.db, token);
    store::delete_additions(tx.db, token.id);
    core_.audit.append(tx, {user.name, token.name, "token.updated", "allow"});
    forget_after(tx, user.id);
  });
}

std::vector<std::int64_t> Tokens::revoke(Tx& tx, const User& user, std::string_view name) {
  std::vector<std::int64_t> ids;
  for (auto& token : store::token_and_descendants(tx.db, require(tx.db, user, name).id)) {
    if (token.revoked) continue;
    ids.push_back(token.id);
    // The runs of an automation are many, and fall with their parent.
    if (token.run_id && ids.size() > 1) continue;

    token.revoked = core_.now();
    store::update_token(tx.db, token);
    core_.audit.append(tx, {user.name, token.name, "token.revoked", "allow"});
  }
  forget_after(tx, user.id);
  return ids;
}

}  // namespace postern
