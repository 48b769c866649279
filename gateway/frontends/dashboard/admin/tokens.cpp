// The visitor's tokens, what each has done, and the ways to stop them.
#include "gateway/features/activity/trail.hpp"
#include "gateway/features/runs/store.hpp"
#include "gateway/frontends/dashboard/admin/forms.hpp"

namespace postern::admin {
namespace {

using policy::Ability;

constexpr std::size_t kLatest = 10;

Strings abilities_of(const policy::Authority& authority) {
  const auto has = [&](Ability ability) { return policy::has(authority, ability); };
  Strings words;
  if (has(Ability::read)) words.emplace_back("Read");
  if (has(Ability::draft)) words.emplace_back(has(Ability::send) ? "Propose mail" : "Draft");
  if (has(Ability::organize)) words.emplace_back("Organize");
  if (has(Ability::calendar_read)) words.emplace_back("Calendar");
  if (has(Ability::http)) words.emplace_back("Services");
  if (has(Ability::upstream)) words.emplace_back("MCP servers");
  if (has(Ability::model)) words.emplace_back("Models");
  return words;
}

web::TokenLine line_of(const Visit& visit, const TokenInfo& info) {
  const auto& token = info.caller.token();
  web::TokenLine line{cat(token.id), token.name, info.state, abilities_of(info.caller.authority),
                      to_unix(token.created)};
  line.problem = info.problem;
  line.can_change = !token.parent_id && !token.revoked;
  if (const auto expires = info.caller.expires()) line.expires = to_unix(*expires);
  // By the root: for a run that a token started, there is only that token's word.
  const auto db = visit.core.db.read();
  const auto root_id = info.caller.root().id;
  line.sandboxed = store::automation_by_id(*db, root_id) || store::is_sandboxed(*db, root_id);
  if (const auto signed_in = store::authorization_of(*db, token.id))
    std::tie(line.client, line.client_host) = std::tie(signed_in->client_name, signed_in->host);
  return line;
}

TokenInfo chosen_token(const Visit& visit) { return token_with_id(visit, asked(visit, "id")); }

// The newest first.
std::vector<Token> tokens_of(const Visit& visit) {
  auto tokens = store::tokens(*visit.core.db.read(), visit.user.id);
  std::ranges::sort(tokens, [](const Token& a, const Token& b) { return a.id > b.id; });
  return tokens;
}

void add_line(const Visit& visit, const Token& token, std::vector<web::TokenLine>& lines) {
  const auto info = visit.tokens.find(visit.actor, token.id);
  if (info && !info->is_automation) lines.push_back(line_of(visit, *info));
}

web::Response show_tokens(const Visit& visit) {
  web::TokensView view{.url = visit.authorization.issuer() + "/mcp",
                       .has_accounts = !visit.mail.mailboxes.of(visit.user.id).empty()};
  const auto now = visit.core.now();
  for (const auto& token : tokens_of(visit)) {
    const bool ended = token.revoked || token.has_expired(now);
    if (token.parent_id || (ended && view.ended.size() == kLatest)) continue;

    add_line(visit, token, ended ? view.ended : view.live);
  }
  return web::tokens_page(frame_for(visit), view);
}

void add_readings(const Visit& visit, const Caller& caller, web::TokenView& view) {
  const auto readings = store::readings(*visit.core.db.read(), caller.family_id(), kLatest);
  view.listed = readings.listed;
  view.opened = readings.opened;
  view.files = readings.files;
  view.shares_readings = caller.family_id() != caller.token().id;
  const auto mirror = visit.mail.mailboxes.owner_view(visit.user.id);
  for (const auto& [id, at] : readings.latest) {
    const auto mail = mirror.read(id);
    view.read.push_back({mail ? person_view(mail->summary.from) : web::PersonView(),
                         mail ? mail->summary.subject : "A mail that is gone", to_unix(at)});
  }
}

web::Response show_token(const Visit& visit) {
  const auto info = chosen_token(visit);
  const auto& caller = info.caller;
  const auto& token = caller.token();
  web::TokenView view{line_of(visit, info), policy::describe(caller.authority)};
  add_readings(visit, caller, view);
  // The log knows a token by its name, which a later one may have taken.
  auto name_ends = visit.core.now();
  for (const auto& other : tokens_of(visit)) {
    if (other.id > token.id && other.name == token.name) name_ends = other.created;
    if (other.parent_id == token.id && view.narrowed.size() < 5 * kLatest) {
      add_line(visit, other, view.narrowed);
    }
  }
  const auto db = visit.core.db.read();
  for (const auto& id : store::requests(*db, token.id, kLatest)) {
    if (const auto action = store::action_by_id(*db, id))
      view.asked.push_back(visit.actions.item_of(*action));
  }
  view.denied = entry_views(
      Trail(*db, visit.user.name).denials(token.name, token.created, name_ends, kLatest));
  return web::token_page(frame_for(visit), view);
}

web::Response ask_to_revoke(const Visit& visit) {
  const auto caller = chosen_token(visit).caller;
  const auto& name = caller.token().name;
  auto words = caller.revoked() ? Strings() : visit.tokens.dependents(visit.actor, name);
  words.insert(words.begin(), "It stops working at once, and what it has waiting is withdrawn.");
  words.emplace_back("This cannot be undone.");
  return confirm(visit, "agents", cat("Revoke ", name, "?"), join(words, " "), "Revoke");
}

web::Response revoke(const Visit& visit) {
  const auto caller = chosen_token(visit).caller;
  // Once it is revoked, its name may be another token's.
  if (!caller.revoked()) visit.tokens.revoke(visit.actor, caller.token().name);
  return done(visit, "agents", "revoked");
}

web::Response pause_agents(const Visit& visit) {
  visit.users.set_paused(visit.actor, true);
  return done(visit, "agents", "");
}

web::Response resume_agents(const Visit& visit) {
  visit.users.set_paused(visit.actor, false);
  return done(visit, "agents", "resumed");
}

}  // namespace

TokenInfo token_with_id(const Visit& visit, std::string_view id) {
  auto info = visit.tokens.find(visit.actor, parse_integer(id).value_or(0));
  if (!info) throw Error(Code::not_found, "You have no such token.");
  return std::move(*info);
}

std::vector<Route> token_routes() {
  return {{"agents", show_tokens},
          {"agents/token", show_token},
          {"agents/token/revoke", ask_to_revoke, revoke},
          {"agents/pause", nullptr, pause_agents},
          {"agents/resume", nullptr, resume_agents}};
}

}  // namespace postern::admin
