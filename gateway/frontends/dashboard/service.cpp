#include "gateway/frontends/dashboard/service.hpp"

#include "web/pages/pages.hpp"

namespace postern {
namespace {

// SameSite does not tell one port of a host from another, so the origin is checked too. A proxy
// may send any Host, and the public name counts only with its own scheme and port.
bool is_from_own_page(const web::Request& request, const Site& site) {
  const auto fetched = request.header("Sec-Fetch-Site");
  if (fetched && fetched != "same-origin" && fetched != "none") return false;
  const auto origin = request.header("Origin");
  if (!origin || origin == site.url) return true;
  if (host_of(*origin) == site.public_host && !contains(site.origins, *origin)) return false;
  const auto host = request.header("Host").value_or("");
  return iequals(*origin, cat("http://", host)) || iequals(*origin, cat("https://", host));
}

web::Response respond_to(const Visit& visit, OwnerService::Route more) {
  try {
    for (const auto route : {security_route, notices_route, more}) {
      if (auto response = route(visit)) return std::move(*response);
    }
    if (visit.edits()) return edit(visit);
    return visit.posted() ? act(visit) : show(visit);
  } catch (const Error& error) {
    return refuse(visit, error);
  }
}

}  // namespace

std::variant<std::size_t, web::Response> OwnerService::admit(const web::Request& head) {
  // Only an edited mail is large, and only with a session.
  if (!head.path.starts_with(kSessionPath) || !head.path.ends_with("/edit")) return kSmallBody;
  SessionSecrets secrets;
  if (!find_session(head, secrets)) return kSmallBody;
  return static_cast<std::size_t>(with_.core.settings.attachment_request_bytes);
}

web::Standing OwnerService::standing_of(const web::Request& request) {
  const auto& path = request.path;
  if (SessionSecrets secrets; path.starts_with(kSessionPath) && find_session(request, secrets))
    return {true};
  const bool tries =
      request.method == "POST" && path.starts_with("/login") && path != "/login/challenge";
  const auto known = with_.logins.marked_for(mark_in(request));
  return {false, tries ? web::Standing::costly_if_wrong : web::Standing::cheap,
          known ? known->name : ""};
}

web::Response OwnerService::error(int status, std::string_view message) {
  return web::error_page(nullptr, status, message);
}

void OwnerService::handle(web::Request request, web::Respond respond) {
  try {
    respond(route(request));
  } catch (const sql::Failure& fault) {
    if (!sql::is_full_disk(fault)) throw;
    respond(error(503, cat(sql::kDiskIsFull, " Make room, then try this again.")));
  }
}

web::Response OwnerService::route(const web::Request& request) {
  if (!is_own_host(request.header("Host").value_or(""), hosts_)) {
    return error(403,
                 "The dashboard is not known by this name. Open it as localhost, or add the "
                 "name to serve.hosts, or set serve.public_url, in the settings.");
  }
  const bool posted = request.method == "POST";
  if (!posted && request.method != "GET") {
    return error(405, "The dashboard takes only links and forms.");
  }
  if (posted && !is_from_own_page(request, with_.core.site)) {
    return error(403, "That form came from another site, so nothing was done.");
  }
  const auto& path = request.path;
  if (path.starts_with(kSessionPath)) return in_session(request);
  if (auto answer = entrance_route(with_, request)) return std::move(*answer);
  if (auto asset = web::asset(path); asset && !posted) return std::move(*asset);
  return error(404, "There is no such page. Agents connect to the other listener.");
}

std::optional<User> OwnerService::find_session(const web::Request& request,
                                               SessionSecrets& secrets) {
  secrets.key = split(std::string_view(request.path).substr(kSessionPath.size()), '/').front();
  for (const auto cookie : request.cookies(kSessionCookie)) {
    secrets.cookie = cookie;
    if (auto user = with_.logins.session_user(secrets)) return user;
  }
  return std::nullopt;
}

web::Response OwnerService::in_session(const web::Request& request) {
  const auto segments = split(std::string_view(request.path).substr(kSessionPath.size()), '/');
  SessionSecrets secrets;
  const auto user = find_session(request, secrets);
  if (!user) {
    return session_ended(with_, request,
                         request.path.substr(kSessionPath.size() + secrets.key.size()));
  }

  const bool posted = request.method == "POST";
  const auto actor = Actor::remote_user(*user);
  Visit visit{with_,
              actor,
              *user,
              cat(kSessionPath, secrets.key),
              with_.logins.csrf_token(secrets),
              Strings(segments.begin() + 1, segments.end()),
              web::parse_form(posted ? request.body : request.query),
              request,
              secrets};
  if (!posted) return respond_to(visit, more_);
  if (!crypto::equal(visit.field("csrf"), visit.csrf)) {
    return refuse(visit, Error(Code::denied,
                               "That form is not from this session, so nothing was "
                               "done. Open the page again."));
  }
  return visit.path == Strings{"logout"} ? log_out(visit) : respond_to(visit, more_);
}

}  // namespace postern
