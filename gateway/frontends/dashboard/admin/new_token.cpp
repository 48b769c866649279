// Makes a token, after showing what it could do and see.
#include "gateway/base/fields.hpp"
#include "gateway/frontends/agent/clients.hpp"
#include "gateway/frontends/dashboard/admin/forms.hpp"

namespace postern::admin {
namespace {

constexpr std::size_t kNewest = 5;
constexpr std::size_t kMostFolders = 100;

web::Response draw_token_form(const Visit& visit, web::FormState state) {
  auto& way = state.values["way"];
  if (way != "form" && way != "toml") way = "preset";
  return web::new_token_page(frame_for(visit), state, grantable(visit));
}

web::Response start(const Visit& visit) {
  auto values = grant_defaults(grantable(visit));
  values["way"] = asked(visit, "way");
  return draw_token_form(visit, {std::move(values)});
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

web::Response preview(const Visit& visit) {
  const auto name = required(visit, "name", "a name");
  require_plain_name("a token", name);
  if (store::token_by_name(*visit.core.db.read(), visit.user.id, name)) {
    throw invalid("You have a token of that name. Choose another, or revoke that one.").at("name");
  }
  const auto grant = grant_in(visit, grantable(visit));
  web::PreviewView view{
      name, policy::describe(grant),
      grant.expires ? cat("Expires in ", describe_duration(*grant.expires), ".") : "Never expires.",
      !grant.accounts.value_or(Strings()).empty()};
  add_visible_mail(visit, grant, view);
  auto again = visit.form;
  again.erase("csrf");
  return web::preview_page(frame_for(visit), view, again);
}

web::Snippet snippet_of(const ClientLines& lines) { return {lines.name, lines.where, lines.text}; }

web::Response make(const Visit& visit) {
  const auto name = required(visit, "name", "a name");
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
  return web::secret_page(frame_for(visit), view);
}

web::Response or_form_again(const Visit& visit, Answer step) {
  const auto again = [&](const auto& state) { return draw_token_form(visit, state); };
  return attempt(visit, again, [&] { return step(visit); });
}

web::Response post_preview(const Visit& visit) { return or_form_again(visit, preview); }

web::Response post_make(const Visit& visit) {
  require_proof(visit, "token");
  return or_form_again(visit, make);
}

}  // namespace

std::vector<Route> new_token_routes() {
  return {{"agents/new", start, post_preview},
          {"agents/change", nullptr, change_token_form},
          {"agents/make", nullptr, post_make}};
}

}  // namespace postern::admin
