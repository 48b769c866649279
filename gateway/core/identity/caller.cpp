#include "gateway/core/identity/caller.hpp"

#include "policy/values/json.hpp"

namespace postern {
namespace {

std::shared_ptr<const policy::Grant> stored_grant(std::string_view text) {
  return std::make_shared<const policy::Grant>(policy::parse_grant_json(text).value());
}

void confine(policy::Authority& authority, const json::object& stored) {
  authority.wide = flag_at(stored, "wide");
  if (authority.wide) return;
  const auto seen_by = integer_at(stored, "seen_by");
  authority.confinement = std::make_shared<const policy::Confinement>(policy::Confinement{
      text_at(stored, "account"), text_at(stored, "address"), text_at(stored, "mail_id"),
      strings_at(stored, "readable"), strings_at(stored, "audience"), flag_at(stored, "trial"),
      seen_by ? std::optional(from_unix(*seen_by)) : std::nullopt, strings_at(stored, "own"),
      flag_at(stored, "personal"), flag_at(stored, "releasable")});
}

std::optional<Time> earlier(std::optional<Time> a, std::optional<Time> b) {
  return a && (!b || *a < *b) ? a : b;
}

// The user and the tokens, without their authority.
std::optional<Caller> load_chain(sql::Connection& db, std::int64_t token_id) {
  Caller caller;
  for (std::optional id = token_id; id; id = caller.root().parent_id) {
    auto token = store::token_by_id(db, *id);
    if (!token) return std::nullopt;
    caller.chain.insert(caller.chain.begin(), std::move(*token));
  }
  auto user = store::user_by_id(db, caller.root().user_id);
  if (!user) return std::nullopt;
  caller.user = std::move(*user);
  return caller;
}

Error revoked_error() {
  return {Code::unauthorized, "This token was revoked. Ask its owner for a new one."};
}

}  // namespace

std::string to_json(const std::optional<policy::Confinement>& run) {
  if (!run) return R"({"wide":true})";
  json::object stored{{"account", run->account},   {"address", run->address},
                      {"mail_id", run->mail_id},   {"trial", run->trial},
                      {"personal", run->personal}, {"releasable", run->releasable}};
  stored["readable"] = to_array(run->readable);
  stored["audience"] = to_array(run->audience);
  stored["own"] = to_array(run->own);
  if (run->seen_by) stored["seen_by"] = to_unix(*run->seen_by);
  return to_text(stored);
}

bool Caller::revoked() const {
  return std::ranges::any_of(chain, [](const Token& token) { return token.revoked.has_value(); });
}

std::optional<Time> Caller::expires() const {
  std::optional<Time> first;
  for (const auto& token : chain) first = earlier(first, token.expires);
  return first;
}

std::optional<Error> Caller::refusal(Time now) const {
  if (revoked()) return revoked_error();
  if (const auto end = expires(); end && *end <= now) {
    return Error(Code::unauthorized,
                 cat("This token expired at ", rfc3339(*end), ". Ask its owner for a new one."));
  }
  if (user.paused) {
    return Error(Code::denied,
                 "The owner has paused every agent. No call works until they resume; tell your "
                 "user, and do not retry in a loop.");
  }
  return std::nullopt;
}

std::optional<Caller> load_caller(sql::Connection& db, std::int64_t token_id, Time at) {
  auto caller = load_chain(db, token_id);
  if (!caller) return std::nullopt;
  for (const auto& token : caller->chain) {
    if (!token.confinement.empty()) confine(caller->authority, stored_object(token.confinement));
    auto& grants = caller->authority.links.emplace_back().grants;
    grants.push_back(stored_grant(token.grant));
    for (const auto& addition : store::additions(db, token.id, at)) {
      grants.push_back(stored_grant(addition.grant));
      caller->authority_changes = earlier(caller->authority_changes, addition.expires);
    }
  }
  return caller;
}

void require_still_valid(sql::Connection& db, const Caller& caller, Time now) {
  const auto current = load_chain(db, caller.token().id);
  if (const auto refusal = current ? current->refusal(now) : revoked_error()) throw Error(*refusal);
}

}  // namespace postern
