// Makes or changes a token, after showing what it could do and see.
#include "gateway/base/fields.hpp"
#include "gateway/frontends/agent/clients.hpp"
#include "gateway/frontends/dashboard/admin/forms.hpp"
#include "web/pages/pages.hpp"

namespace postern::admin {
namespace {

constexpr std::size_t kNewest = 5;
constexpr std::size_t kMostFolders = 100;

web::Response draw_token_form(const Visit& visit, web::FormState state) {
  auto& way = state.values["way"];
  if (way != "form" && way != "toml") way = "preset";
  auto choices = grantable(visit);
  if (way == "form") {
    for (const auto& vendor : visit.services.list(visit.actor, Upstream::kModel))
      choices.offered[vendor.name] = visit.models.offered_by(vendor);
  }
  return web::new_token_page(frame_for(visit), state, choices);
}

web::Response start(const Visit& visit) {
  auto values = grant_defaults(grantable(visit));
  values["way"] = asked(visit, "way");
  return draw_token_form(visit, {std::move(values)});
}

// The token that the form changes.
TokenInfo changed_token(const Visit& visit) {
  auto info = token_with_id(visit, visit.field("id"));
  if (info.caller.token().parent_id || info.caller.revoked())
    throw Error(Code::conflict,
                "Only a token that you made, and have not revoked, can be changed.");
  return info;
}

policy::Grant own_grant(const TokenInfo& info) {
  return policy::parse_grant_json(info.caller.token().grant).value();
}

web::Form values_of(const Visit& visit, const TokenInfo& info) {
  auto values = grant_values(own_grant(info), grantable(visit));
  values["id"] = visit.field("id");
  values["name"] = info.caller.token().name;
  values["way"] = visit.field("way").empty() ? "form" : visit.field("way");
  return values;
}

web::Response start_change(const Visit& visit) {
  return draw_token_form(visit, {values_of(visit, changed_token(visit))});
}

bool renews(const Visit& visit) {
  return visit.field("way") == "toml" || !visit.field("expires").empty();
}

policy::Grant changed_grant(const Visit& visit, const TokenInfo& info) {
  const auto old = own_grant(info);
  auto grant = grant_in(visit, grantable(visit), &old);
  grant.may_ask = grant.may_ask && !info.is_automation;
  return grant;
}

web::Response change_token_form(const Visit& visit) { return draw_token_form(visit, {visit.form}); }

// Through the same view of the mirror as the token would get.
void add_visible_mail(const Visit& visit, const policy::Grant& grant, web::PreviewView& view) {
  if (!grant.read) return;
  Caller caller{.user = visit.user};
  caller.authority.links.emplace_back().grants.push_back(std::make_shared<policy::Grant>(grant));
  auto& mailboxes = visit.mail.mailboxes;
  const auto mirror = mailboxes.view(caller);
  const bool several = mailboxes.of(caller).size() > 1;
  for (const auto& [account, folder] : mirror.folders()) {
    view.folders.push_back(several ? cat(account, ": ", folder.name) : folder.name);
  }
  if (const auto count = view.folders.size(); count > kMostFolders) {
    view.folders.resize(kMostFolders);
    view.folders.push_back(cat("and ", count - kMostFolders, " more"));
  }
  for (const auto& mail : mirror.search({.limit = kNewest}).messages) {
    view.newest.push_back({person_view(mail.from), mail.subject, to_unix(mail.date)});
  }
  view.caveats = mirror.caveats();
}

web::PreviewView preview_of(const Visit& visit, const std::string& name,
                            const policy::Grant& grant) {
  web::PreviewView view{
      name, policy::describe(grant),
      grant.expires ? cat("Expires in ", describe_duration(*grant.expires), ".") : "Never expires.",
      !grant.accounts.value_or(Strings()).empty()};
  add_visible_mail(visit, grant, view);
  return view;
}

web::PreviewView new_preview(const Visit& visit) {
  const auto name = typed_name(visit);
  require_plain_name("a token", name);
  if (store::token_by_name(*visit.core.db.read(), visit.user.id, name)) {
    throw invalid("You have a token of that name. Choose another, or revoke that one.").at("name");
  }
  return preview_of(visit, name, grant_in(visit, grantable(visit)));
}

web::PreviewView changed_preview(const Visit& visit) {
  const auto info = changed_token(visit);
  const auto& token = info.caller.token();
  auto view = preview_of(visit, token.name, changed_grant(visit, info));
  view.changes = true;
  // With what its owner has allowed it on request, which the change replaces.
  Strings before;
  for (const auto& grant : info.caller.authority.links.back().grants)
    std::ranges::move(policy::describe(*grant), std::back_inserter(before));
  std::ranges::copy_if(before, std::back_inserter(view.lost),
                       [&](const auto& words) { return !contains(view.words, words); });
  std::ranges::copy_if(view.words, std::back_inserter(view.gained),
                       [&](const auto& words) { return !contains(before, words); });
  const auto old_expiry =
      token.expires ? cat("Expires on ", moment_words(visit.user.time_zone, *token.expires), ".")
                    : "Never expires.";
  if (!renews(visit)) view.expiry = old_expiry;
  if (view.expiry != old_expiry) {
    view.lost.push_back(old_expiry);
    view.gained.push_back(view.expiry);
  }
  return view;
}

web::Response preview(const Visit& visit) {
  auto again = visit.form;
  again.erase("csrf");
  return web::preview_page(frame_for(visit),
                           visit.field("id").empty() ? new_preview(visit) : changed_preview(visit),
                           again);
}

// A change of nothing but the expiry.
web::Response start_renewal(const Visit& visit) {
  const auto info = changed_token(visit);
  const auto span = own_grant(info).expires;
  auto filled = visit;
  filled.form = values_of(visit, info);
  filled.form["expires"] = span ? describe_duration(*span) : "never";
  return preview(filled);
}

web::Response to_token(const Visit& visit, std::int64_t id, std::string_view outcome) {
  return web::redirect(cat(visit.base, "/agents/token?id=", id, "&done=", outcome));
}

web::Response save(const Visit& visit) {
  const auto info = changed_token(visit);
  visit.tokens.update(visit.actor, info.caller.token().name, changed_grant(visit, info), true,
                      renews(visit));
  return to_token(visit, info.caller.token().id, "saved");
}

web::Snippet snippet_of(const ClientLines& lines) { return {lines.name, lines.where, lines.text}; }

web::Response make(const Visit& visit) {
  const auto name = typed_name(visit);
  const auto secret = visit.tokens.create(visit.actor, name, grant_in(visit, grantable(visit)));
  const auto preset = visit.field("way") == "preset" ? visit.field("preset") : "";
  const auto models = upstream_names(visit, Upstream::kModel);
  web::SecretView view{
      {cat(visit.tokens.find(visit.actor, name).caller.token().id), name},
      secret,
      shell_warning(),
      snippet_of(sandbox_lines(visit.user.name, preset, models.empty() ? "MODEL" : models[0]))};
  const auto address =
      agent_address(visit.core.agent_url, visit.core.home.path(), visit.core.settings);
  for (const auto& client : client_lines(address, view.secret)) {
    view.clients.push_back(snippet_of(client));
  }
  view.clients.push_back(snippet_of(curl_lines(address, view.secret)));
  auto frame = frame_for(visit);
  offer_next_step(visit, frame);
  if (frame.next_step) frame.notice = "Made.";
  return web::secret_page(frame, view);
}

web::Response or_form_again(const Visit& visit, Answer step) {
  const auto again = [&](const auto& state) { return draw_token_form(visit, state); };
  return attempt(visit, again, [&] { return step(visit); });
}

web::Response post_preview(const Visit& visit) { return or_form_again(visit, preview); }

web::Response post_make(const Visit& visit) {
  const bool is_new = visit.field("id").empty();
  // The page with the secret was reloaded.
  const auto made =
      is_new && !typed(visit, "name").empty()
          ? store::token_by_name(*visit.core.db.read(), visit.user.id, typed_name(visit))
          : std::nullopt;
  if (made) return to_token(visit, made->id, "made");
  require_proof(visit, "token");
  return or_form_again(visit, is_new ? make : save);
}

}  // namespace

std::vector<Route> new_token_routes() {
  return {{"agents/new", start, post_preview},
          {"agents/change", nullptr, change_token_form},
          {"agents/make", nullptr, post_make},
          {"agents/token/change", start_change},
          {"agents/token/renew", start_renewal}};
}

}  // namespace postern::admin
