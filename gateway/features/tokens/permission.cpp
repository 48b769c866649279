#include "gateway/features/tokens/permission.hpp"

namespace postern {
namespace {

constexpr Seconds kRestAfterRefusal = std::chrono::days(1);

policy::Grant grant_in(const Content& content) {
  return policy::parse_grant_json(content.payload).value();
}

void require_may_ask_now(sql::Connection& db, const Action& action) {
  for (const auto& other : store::open_or_refused(db, action.token_id, action.kind)) {
    if (other.state == State::held && action.created < other.expires) {
      throw Error(Code::conflict, cat("This token already has a request open (", other.id,
                                      "). Wait for the owner's answer, or withdraw it."));
    }
    const auto again = other.updated + kRestAfterRefusal;
    if (other.state == State::rejected && action.created < again) {
      throw Error(Code::limited, cat("The owner refused this token's last request. It may ask ",
                                     "again at ", rfc3339(again), "."));
    }
  }
}

}  // namespace

policy::Decision PermissionKind::decide(const Caller& caller) {
  if (!policy::has(caller.authority, policy::Ability::ask)) {
    return {policy::Verdict::deny, "may_ask", "This token may not ask for more."};
  }
  if (caller.token().parent_id) {
    return {
        policy::Verdict::deny, "may_ask",
        "A narrowed token can never exceed its parent. Ask with the token that the owner made."};
  }
  return {policy::Verdict::hold, "may_ask", "Only you can widen what an agent may do."};
}

Proposal PermissionKind::propose(const Caller& caller, const json::object& wanted) {
  auto grant = policy::parse_grant_json(to_text(wanted)).value();
  for (const auto& route : grant.http) {
    if (!route.allow) continue;
    throw Error(Code::denied, R"(No request can switch holding off. Ask with mode = "approve".)");
  }
  if (!grant.models.empty()) {
    throw Error(Code::denied, "Calls to a model are not held, so only the owner can grant them.");
  }
  if (!grant.read && !grant.send && !grant.organize && !grant.calendar && grant.http.empty()) {
    throw invalid(
        "The grant asks for nothing. Write it like {\"mail\": {\"read\": {\"folders\": "
        "[\"Junk\"]}}}.");
  }
  // What the request is silent on stays as narrow as the owner made it.
  const auto& present = *caller.authority.links.back().grants.front();
  if (!grant.accounts) grant.accounts = present.accounts;
  if (!wanted.contains("expires")) grant.expires.reset();
  if (grant.read && present.read &&
      !object_at(object_at(wanted, "mail"), "read").contains("exclude_addresses")) {
    grant.read->exclude_addresses = present.read->exclude_addresses;
  }
  grant.may_ask = false;
  return {.kind = kName,
          .content = {.title = "More permission",
                      .payload = policy::to_json(grant),
                      .steps = {{"Add it to the token"}}},
          .also = [](Tx& tx, const Action& action) { require_may_ask_now(tx.db, action); }};
}

policy::Decision PermissionKind::recheck(const Caller& caller, const Content& /*content*/) {
  return decide(caller);
}

Outcome PermissionKind::run(const ApprovedStep& step) {
  const auto& action = step.action();
  auto span = grant_in(step.content()).expires;
  const Seconds hour = std::chrono::hours(1);
  if (action.choice != "token") span = std::min(span.value_or(hour), hour);
  core_.db.write([&](Tx& tx) {
    store::insert_addition(
        tx.db, action.token_id, action.id,
        {step.content().payload, span ? std::optional(core_.now() + *span) : std::nullopt});
    core_.audit.append(
        tx, {action.user, action.agent, "token.widened", "allow", action.choice, {action.id}});
    tokens_.forget_after(tx, action.user_id);
  });
  return {};
}

void PermissionKind::draw(const Action& action, const Content& content, web::CardView& card) {
  const auto grant = grant_in(content);
  auto lines = policy::describe(grant);
  if (grant.expires) lines.push_back(cat("For ", describe_duration(*grant.expires), " at most."));
  card.content = web::PlainCard{std::move(lines)};
  card.choices = {{"hour", "Allow for 1 hour"}, {"token", "Allow until the token ends"}};

  const auto token = store::token_by_id(*core_.db.read(), action.token_id).value();
  const auto present = policy::parse_grant_json(token.grant).value();
  if (grant.read && grant.read->show_secrets) {
    card.warnings.push_back({Severity::danger,
                             "It asks to see one-time codes and sign-in links. With "
                             "them it could take over your other accounts."});
  }
  if (grant.read && present.read && !present.read->exclude_addresses.empty() &&
      grant.read->exclude_addresses != present.read->exclude_addresses) {
    card.warnings.push_back(
        {Severity::danger, "It asks to read without the exclusions that you set."});
  }
  for (const auto& account : grant.accounts.value_or(Strings{})) {
    if (!present.accounts || contains(*present.accounts, account)) continue;
    card.warnings.push_back(
        {Severity::caution, cat("It has no access to the account ", in_quotes(account), " now.")});
  }
}

}  // namespace postern
