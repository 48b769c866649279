#include <array>

#include "gateway/core/identity/passkey_store.hpp"
#include "gateway/frontends/dashboard/service.hpp"
#include "policy/values/unicode.hpp"
#include "web/markup/url.hpp"
#include "web/pages/pages.hpp"

namespace postern {
namespace {

using Way = web::LoginView::Step;

constexpr std::size_t kLongestLink = 8000;
constexpr Seconds kMarkLife = std::chrono::days(365);

// The first segments of a session's pages. Without the session's prefix, these are the addresses
// that notices carry.
constexpr std::array<std::string_view, 10> kSections = {"actions",  "drafts",   "history", "hidden",
                                                        "agents",   "activity", "trail",   "tidied",
                                                        "settings", "authorize"};

bool is_in_a_section(std::string_view path) {
  return path.starts_with('/') && contains(kSections, split(path, '/')[1]);
}

// The page to which a link or a form leads after a login, below the new session's prefix. Anyone
// can write a link, so it leads to no file, and cannot have the page say that something was done.
std::string page_behind(std::string_view link, bool posted = false) {
  const auto path = link.substr(0, link.find('?'));
  if (path.empty() || link.size() > kLongestLink || (path != "/" && !is_in_a_section(path)))
    return "/";
  auto segments = split(path.substr(1), '/');
  const bool is_of_a_card = segments[0] == "actions" || segments[0] == "drafts";
  if (is_of_a_card && segments.size() > 2 && (posted || segments[2] != "edit")) segments.resize(2);
  if (!is_of_a_card && posted) segments.resize(1);
  web::LocalUrl url("/");
  for (const auto segment : segments) {
    if (!segment.empty()) url = url / segment;
  }
  if (posted || path == link) return url.str();
  for (const auto& [name, value] : web::parse_form(link.substr(path.size() + 1))) {
    if (name != "did" && name != "done") url = url.with_query(name, value);
  }
  return url.str();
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
  const auto next = page_behind(form["next"]);
  const auto begin = [&](const User& user, std::string_view method, std::string_view onward) {
    const auto secrets = logins.open_session(user, method, browser_of(request));
    auto response = with_cookie(web::redirect(cat(kSessionPath, secrets.key, onward)), with,
                                request, secrets, with.core.settings.session);
    // Cookies know no ports, and on localhost other servers are near. On the internet, the first
    // page and the assets need the mark too, to get through a flood.
    response.headers.emplace_back(
        "Set-Cookie", cat(kBrowserCookie, '=', logins.browser_mark(user, crypto::random_id("")),
                          "; Max-Age=", kMarkLife.count(), "; HttpOnly; SameSite=Lax; Path=",
                          is_secure(with.core.site, request) ? "/; Secure" : "/login"));
    return response;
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
      return begin(logins.passkeys().log_in(form["passkey"]), "passkey", next);
    }
    return begin(logins.check_password(form["user"], form["password"], "dashboard",
                                       {request.peer, mark_in(request)}),
                 "password", next);
  } catch (const Error& refusal) {
    const bool secret_was_wrong = refusal.code() == Code::unauthorized;
    return page(with,
                {.user = form["user"],
                 .error = refusal.what(),
                 .step = step,
                 .secret = secret_was_wrong ? "" : form["secret"],
                 .next = next},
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
  if (path == "/login" || path == "/login/first") {
    return page(with, {.ended = web::parse_form(request.query).contains("ended")});
  }
  if (path != "/" && !is_in_a_section(path)) return std::nullopt;
  return page(with, {.next = page_behind(cat(path, '?', request.query))});
}

web::Response session_ended(const Handles& with, const web::Request& request,
                            std::string_view path) {
  const bool posted = request.method == "POST";
  return page(with,
              {.error = posted ? "Your session had ended, so nothing was done." : "",
               .next = page_behind(cat(path, '?', request.query), posted)},
              401);
}

web::Response log_out(const Visit& visit) {
  visit.logins.close_session(visit.user, visit.session);
  return with_cookie(web::redirect("/login?ended=1"), visit, visit.request,
                     {.key = visit.session.key}, Seconds(0));
}

std::string mark_in(const web::Request& request) {
  const auto marks = request.cookies(kBrowserCookie);
  return marks.empty() ? "" : std::string(marks.front());
}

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

std::string new_password(web::Form form) {
  auto password = form["password"];
  if (password == form["again"]) return password;
  throw invalid("The two passwords differ. Type them again.").at("password");
}

}  // namespace postern
