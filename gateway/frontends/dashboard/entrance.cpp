#include "gateway/core/identity/passkey_store.hpp"
#include "gateway/frontends/dashboard/service.hpp"
#include "policy/values/unicode.hpp"
#include "web/pages/pages.hpp"

namespace postern {
namespace {

using Way = web::LoginView::Step;

constexpr std::size_t kShortestPassword = 12;
constexpr std::size_t kLongestPassword = 1024;

// In words of our own, since the header is anyone's to write.
std::string browser_of(const web::Request& request) {
  using Sign = std::pair<std::string_view, std::string_view>;
  const auto header = request.header("User-Agent").value_or("");
  const auto first_of = [&](std::initializer_list<Sign> signs) {
    for (const auto& [sign, name] : signs) {
      if (header.find(sign) != std::string_view::npos) return name;
    }
    return std::string_view();
  };
  const auto browser = first_of({{"Firefox/", "Firefox"},
                                 {"FxiOS/", "Firefox"},
                                 {"Edg", "Edge"},
                                 {"Chrome/", "Chrome"},
                                 {"CriOS/", "Chrome"},
                                 {"Safari/", "Safari"}});
  const auto system = first_of({{"iPhone", "iPhone"},
                                {"iPad", "iPad"},
                                {"Android", "Android"},
                                {"Windows", "Windows"},
                                {"Mac OS", "macOS"},
                                {"CrOS", "ChromeOS"},
                                {"Linux", "Linux"}});
  return browser.empty() || system.empty() ? std::string(browser) : cat(browser, " on ", system);
}

// Whether the browser came by TLS, to the listener or to a proxy in front of it.
bool is_secure(const Site& site, const web::Request& request) {
  if (const auto origin = request.header("Origin")) return istarts_with(*origin, "https://");
  const bool by_public_name = host_of(request.header("Host").value_or("")) == site.public_host;
  return (by_public_name ? site.url : site.origins.front()).starts_with("https://");
}

// The path keeps the cookie from any other port's pages that do not know the key.
web::Response with_cookie(web::Response response, const Handles& with, const web::Request& request,
                          const SessionSecrets& secrets, Seconds life) {
  response.headers.emplace_back(
      "Set-Cookie", cat(kSessionCookie, '=', secrets.cookie, "; Path=", kSessionPath, secrets.key,
                        "; Max-Age=", life.count(), "; HttpOnly; SameSite=Strict",
                        is_secure(with.core.site, request) ? "; Secure" : ""));
  return response;
}

web::Response page(const Handles& with, web::LoginView view, int status = 200) {
  const auto db = with.core.db.read();
  if (!store::has_users(*db)) {
    view.step = Way::first;
  } else if (view.step == Way::first) {
    view.step = Way::login;
  }
  view.offers_passkey = store::has_passkeys(*db);
  return web::login_page(view, status);
}

web::Response enter(const Handles& with, const web::Request& request, Way step) {
  auto& logins = with.logins;
  auto form = web::parse_form(request.body);
  const auto begin = [&](const User& user, std::string_view method, std::string_view onward) {
    const auto secrets = logins.open_session(user, method, browser_of(request));
    return with_cookie(web::redirect(cat(kSessionPath, secrets.key, onward)), with, request,
                       secrets, with.core.settings.session);
  };
  try {
    if (step == Way::first) {
      auto user = new_user(std::string(trim(form["user"])));
      if (is_time_zone(form["zone"])) user.time_zone = form["zone"];
      return begin(logins.add_first_user(form["secret"], user, new_password(form)), "first login",
                   "/settings");
    }
    if (step == Way::recover) {
      return begin(logins.recover(form["user"], form["secret"], new_password(form)),
                   "recovery code", "/settings/security?done=recovered");
    }
    if (form.contains("passkey")) {
      return begin(logins.passkeys().log_in(form["passkey"]), "passkey", "/");
    }
    return begin(logins.check_password(form["user"], form["password"], "dashboard"), "password",
                 "/");
  } catch (const Error& refusal) {
    const bool secret_was_wrong = refusal.code() == Code::unauthorized;
    return page(with,
                {.user = form["user"],
                 .error = refusal.what(),
                 .step = step,
                 .secret = secret_was_wrong ? "" : form["secret"]},
                http_status(refusal.code()));
  }
}

}  // namespace

std::optional<web::Response> entrance_route(const Handles& with, const web::Request& request) {
  const auto& path = request.path;
  if (request.method == "POST") {
    if (path == "/login") return enter(with, request, Way::login);
    if (path == "/login/first") return enter(with, request, Way::first);
    if (path == "/login/recover") return enter(with, request, Way::recover);
    if (path == "/login/challenge") return offer_challenge(with, request, nullptr);
    return std::nullopt;
  }
  if (path == "/login/recover") return page(with, {.step = Way::recover});
  if (path != "/" && path != "/login" && path != "/login/first") return std::nullopt;
  return page(with, {.ended = web::parse_form(request.query).contains("ended")});
}

web::Response session_ended(const Handles& with) {
  return page(with, {.error = "Your session has ended. Log in again.", .ended = true}, 401);
}

web::Response log_out(const Visit& visit) {
  visit.logins.close_session(visit.user, visit.session);
  return with_cookie(web::redirect("/login?ended=1"), visit, visit.request,
                     {.key = visit.session.key}, Seconds(0));
}

std::string new_password(web::Form form) {
  auto password = form["password"];
  if (password.size() < kShortestPassword || password.size() > kLongestPassword ||
      !is_utf8(password)) {
    throw invalid(cat("Choose a password of ", kShortestPassword, " to ", kLongestPassword,
                      " characters. A few unrelated words make a good one."))
        .at("password");
  }
  if (password == form["again"]) return password;
  throw invalid("The two passwords differ. Type them again.").at("password");
}

}  // namespace postern
