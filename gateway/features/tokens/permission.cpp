#include "gateway/features/tokens/permission.hpp"
#include "gateway/base/zones.hpp"
#include "gateway/features/registry/action_lists.hpp"
#include "gateway/features/registry/lines.hpp"

namespace postern {
namespace {

constexpr Seconds kRestAfterRefusal = std::chrono::days(1);

policy::Grant grant_in(const Content& content) {
  return policy::parse_grant_json(content.payload).value();
}

std::optional<Seconds> span_of(const policy::Grant& grant, std::string_view choice) {
  const Seconds hour = std::chrono::hours(1);
  return choice == "token" ? grant.expires : std::min(grant.expires.value_or(hour), hour);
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
  if (std::ranges::any_of(grant.http, &policy::HttpGrant::allow) ||
      std::ranges::any_of(grant.upstreams, &policy::UpstreamGrant::allow)) {
    throw Error(Code::denied, R"(No request can switch holding off. Ask with mode = "approve".)");
  }
  if (!grant.models.empty()) {
    throw Error(Code::denied, "Calls to a model are not held, so only the owner can grant them.");
  }
  if (!grant.read && !grant.send && !grant.organize && !grant.calendar && grant.http.empty() &&
      grant.upstreams.empty() && !grant.may_tell && grant.memory == policy::MemoryAccess::none) {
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
  const auto span = span_of(grant_in(step.content()), action.choice);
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
  const auto db = core_.db.read();
  const auto caller = load_caller(*db, action.token_id, action.created).value();
  const auto& present = *caller.authority.links.front().grants.front();
  // What the token may do anyway would bury what it asks for.
  auto lines = policy::describe(grant);
  const auto known = policy::describe(present);
  std::erase_if(lines, [&](const std::string& line) { return contains(known, line); });
  if (lines.empty()) lines.emplace_back("Nothing that its grant does not allow already.");
  card.item.line = {.heading = "Permission", .excerpt = excerpt_of(join(lines, " "))};
  card.content = web::PlainCard{std::move(lines)};
  const auto until = [&](std::string_view choice, Time from) {
    const auto span = span_of(grant, choice);
    const auto end =
        std::min(span ? from + *span : Time::max(), caller.expires().value_or(Time::max()));
    return end == Time::max() ? "for good"
                              : cat("until ", moment_words(caller.user.time_zone, end));
  };
  const auto now = core_.now();
  card.choices = {{"hour", cat("Allow for ", describe_duration(*span_of(grant, "hour")), ", ",
                               until("hour", now))},
                  {"token", cat("Allow ", until("token", now))}};
  if (action.state == State::done)
    card.standing = cat("You allowed this ", until(action.choice, action.updated), ".");
  if (action.state != State::held) return;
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
