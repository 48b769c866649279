#include "gateway/owner/service.hpp"

#include "gateway/base/crypto.hpp"
#include "gateway/owner/visit.hpp"
#include "gateway/support/hosts.hpp"
#include "web/pages.hpp"
#include "web/pages/login.hpp"

namespace postern {
namespace {

constexpr std::string_view kCookie = "postern_session";
constexpr std::string_view kSessionPath = "/s/";

std::string base_of(const SessionSecrets& secrets) { return cat(kSessionPath, secrets.key); }

// The path keeps the cookie from any other port's pages that do not know the key.
web::Response with_cookie(web::Response response, const SessionSecrets& secrets, Seconds life) {
  response.headers.emplace_back("Set-Cookie",
                                cat(kCookie, '=', secrets.cookie, "; Path=", base_of(secrets),
                                    "; Max-Age=", life.count(), "; HttpOnly; SameSite=Strict"));
  return response;
}

// SameSite does not tell one port of a host from another, so the origin is checked too.
bool is_from_own_page(const web::Request& request) {
  const auto site = request.header("Sec-Fetch-Site");
  const auto origin = request.header("Origin");
  const auto host = request.header("Host").value_or("");
  return (!site || site == "same-origin" || site == "none") &&
         (!origin || iequals(*origin, cat("http://", host)) ||
          iequals(*origin, cat("https://", host)));
}

}  // namespace

std::variant<std::size_t, web::Response> OwnerService::admit(const web::Request& head) {
  // Only an edited mail is large, and only with a session.
  if (!head.path.starts_with(kSessionPath) || !head.path.ends_with("/edit")) return kSmallBody;
  SessionSecrets secrets;
  if (!find_session(head, secrets)) return kSmallBody;
  return static_cast<std::size_t>(gateway_.settings.attachment_request_bytes);
}

web::Response OwnerService::error(int status, std::string_view message) {
  return web::error_page(nullptr, status, message);
}

void OwnerService::handle(web::Request request, web::Respond respond) { respond(route(request)); }

web::Response OwnerService::route(const web::Request& request) {
  if (!is_own_host(request.header("Host").value_or(""), hosts_)) {
    return error(403,
                 "The dashboard is not known by this name. Open it as localhost, or add the "
                 "name to serve.hosts in the settings.");
  }
  const bool posted = request.method == "POST";
  if (!posted && request.method != "GET" && request.method != "HEAD") {
    return error(405, "The dashboard takes only links and forms.");
  }
  if (posted && !is_from_own_page(request)) {
    return error(403, "That form came from another site, so nothing was done.");
  }
  const auto& path = request.path;
  if (path.starts_with(kSessionPath)) return in_session(request);
  if (posted && path == "/login") return log_in(request);
  if (!posted && (path == "/" || path == "/login")) {
    return web::login_page({.ended = web::parse_form(request.query).contains("ended")});
  }
  if (auto asset = web::asset(path); asset && !posted) return std::move(*asset);
  return error(404, "There is no such page. Agents connect to the other listener.");
}

web::Response OwnerService::log_in(const web::Request& request) {
  auto form = web::parse_form(request.body);
  try {
    const auto user = gateway_.logins.check_password(form["user"], form["password"], "dashboard");
    const auto secrets = gateway_.logins.open_session(user);
    return with_cookie(web::redirect(base_of(secrets) + "/"), secrets, gateway_.settings.session);
  } catch (const Error& refusal) {
    return web::login_page({form["user"], refusal.what()}, http_status(refusal.code()));
  }
}

std::optional<User> OwnerService::find_session(const web::Request& request,
                                               SessionSecrets& secrets) {
  secrets.key = split(std::string_view(request.path).substr(kSessionPath.size()), '/').front();
  for (const auto cookie : request.cookies(kCookie)) {
    secrets.cookie = cookie;
    if (auto user = gateway_.logins.session_user(secrets)) return user;
  }
  return std::nullopt;
}

web::Response OwnerService::in_session(const web::Request& request) {
  const auto segments = split(std::string_view(request.path).substr(kSessionPath.size()), '/');
  SessionSecrets secrets;
  const auto user = find_session(request, secrets);
  if (!user) {
    return web::login_page({.error = "Your session has ended. Log in again.", .ended = true}, 401);
  }

  const bool posted = request.method == "POST";
  Visit visit{gateway_,
              *user,
              base_of(secrets),
              gateway_.logins.csrf_token(secrets),
              Strings(segments.begin() + 1, segments.end()),
              web::parse_form(posted ? request.body : request.query),
              request,
              secrets};
  if (!posted) return show(visit);
  if (!crypto::equal(visit.field("csrf"), visit.csrf)) {
    return refuse(visit, Error(Code::denied,
                               "That form is not from this session, so nothing was "
                               "done. Open the page again."));
  }
  if (visit.path != Strings{"logout"}) return act(visit);
  gateway_.logins.close_session(*user, secrets);
  secrets.cookie.clear();
  return with_cookie(web::redirect("/login?ended=1"), secrets, Seconds(0));
}

}  // namespace postern
