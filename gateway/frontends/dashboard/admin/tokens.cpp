// The visitor's tokens, what each has done, and the ways to stop them.
#include "gateway/features/actions/cards.hpp"
#include "gateway/features/activity/trail.hpp"
#include "gateway/features/automation/store.hpp"
#include "gateway/features/mail/card.hpp"
#include "gateway/features/runs/runs.hpp"
#include "gateway/frontends/dashboard/admin/activity.hpp"
#include "gateway/frontends/dashboard/admin/forms.hpp"
#include "web/pages/admin/agents.hpp"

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
  if (has(Ability::model)) words.emplace_back("Models");
  return words;
}

bool is_automation(Gateway& gateway, const Token& token) {
  return store::automation_by_id(*gateway.db.read(), token.id).has_value();
}

web::TokenLine line_of(Gateway& gateway, const Caller& caller) {
  const auto& token = caller.token();
  web::TokenLine line{cat(token.id), token.name, caller.revoked() ? "revoked" : "active",
                      abilities_of(caller.authority), to_unix(token.created)};
  if (const auto expires = caller.expires()) {
    line.expires = to_unix(*expires);
    if (!caller.revoked() && *expires <= gateway.now()) line.state = "expired";
  }
  // By the root: for a run that a token started, there is only that token's word.
  line.sandboxed =
      is_automation(gateway, caller.root()) || gateway.runs->is_sandboxed(caller.root().id);
  return line;
}

std::optional<Caller> caller_by_id(const Visit& visit, std::int64_t id) {
  auto caller = load_caller(*visit.gateway.db.read(), id, visit.gateway.now());
  return caller && caller->user.id == visit.user.id ? std::move(caller) : std::nullopt;
}

Caller chosen(const Visit& visit) {
  auto caller = caller_by_id(visit, parse_integer(asked(visit, "id")).value_or(0));
  if (!caller) throw Error(Code::not_found, "You have no such token.");
  return std::move(*caller);
}

// The newest first.
std::vector<Token> tokens_of(const Visit& visit) {
  auto tokens = store::tokens(*visit.gateway.db.read(), visit.user.id);
  std::sort(tokens.begin(), tokens.end(),
            [](const Token& a, const Token& b) { return a.id > b.id; });
  return tokens;
}

void add_line(const Visit& visit, const Token& token, std::vector<web::TokenLine>& lines) {
  if (const auto caller = caller_by_id(visit, token.id)) {
    lines.push_back(line_of(visit.gateway, *caller));
  }
}

web::Response show_all(const Visit& visit) {
  web::TokensView view{.has_accounts = !visit.gateway.mailboxes.of(visit.user.id).empty()};
  const auto now = visit.gateway.now();
  for (const auto& token : tokens_of(visit)) {
    const bool ended = token.revoked || (token.expires && *token.expires <= now);
    if (token.parent_id || (ended && view.ended.size() == kLatest)) continue;
    if (is_automation(visit.gateway, token)) continue;
    add_line(visit, token, ended ? view.ended : view.live);
  }
  return web::tokens_page(frame_for(visit), view);
}

void add_readings(const Visit& visit, const Caller& caller, web::TokenView& view) {
  const auto readings = store::readings(*visit.gateway.db.read(), caller.family_id(), kLatest);
  view.listed = readings.listed;
  view.opened = readings.opened;
  view.files = readings.files;
  view.shares_readings = caller.family_id() != caller.token().id;
  const auto mirror = visit.gateway.mailboxes.owner_view(visit.user.id);
  for (const auto& [id, at] : readings.latest) {
    const auto mail = mirror.read(id);
    view.read.push_back({mail ? person_view(mail->summary.from) : web::PersonView(),
                         mail ? mail->summary.subject : "A mail that is gone", to_unix(at)});
  }
}

web::Response show_one(const Visit& visit) {
  auto& gateway = visit.gateway;
  const auto caller = chosen(visit);
  const auto& token = caller.token();
  web::TokenView view{line_of(gateway, caller), policy::describe(caller.authority)};
  add_readings(visit, caller, view);
  // The log knows a token by its name, which a later one may have taken.
  auto name_ends = gateway.now();
  for (const auto& other : tokens_of(visit)) {
    if (other.id > token.id && other.name == token.name) name_ends = other.created;
    if (other.parent_id == token.id && view.narrowed.size() < 5 * kLatest) {
      add_line(visit, other, view.narrowed);
    }
  }
  const auto db = gateway.db.read();
  for (const auto& id : store::requests(*db, token.id, kLatest)) {
    if (const auto action = store::action_by_id(*db, id))
      view.asked.push_back(item_of(*db, *action));
  }
  view.denied = entry_views(
      Trail(*db, visit.user.name).denials(token.name, token.created, name_ends, kLatest));
  return web::token_page(frame_for(visit), view);
}

web::Response ask_to_revoke(const Visit& visit) {
  return confirm(visit, "agents", cat("Revoke ", chosen(visit).token().name, "?"),
                 "It stops working at once, as do the tokens that were narrowed from it. What it "
                 "has waiting is withdrawn. This cannot be undone.",
                 "Revoke");
}

web::Response revoke(const Visit& visit) {
  const auto caller = chosen(visit);
  // Once it is revoked, its name may be another token's.
  if (!caller.revoked()) call(visit, "token.revoke", {{"name", caller.token().name}});
  return done(visit, "agents", "revoked");
}

web::Response pause(const Visit& visit) {
  call(visit, "pause");
  return done(visit, "agents", "");
}

web::Response resume(const Visit& visit) {
  call(visit, "resume");
  return done(visit, "agents", "resumed");
}

}  // namespace

std::vector<Route> token_routes() {
  return {{"agents", show_all},
          {"agents/token", show_one},
          {"agents/token/revoke", ask_to_revoke, revoke},
          {"agents/pause", nullptr, pause},
          {"agents/resume", nullptr, resume}};
}

}  // namespace postern::admin
