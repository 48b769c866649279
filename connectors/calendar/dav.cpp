// The server chooses every URL after the first, and all the XML. The login goes only where the
// owner's URL allows, and pugixml loads no entity.
#include "connectors/calendar/dav.hpp"

#include <arpa/inet.h>

#include <cctype>
#include <charconv>
#include <mutex>
#include <thread>
#include <utility>

#include "connectors/net/url.hpp"

namespace postern::connectors::dav {
namespace {

constexpr int kMostRedirects = 5;
constexpr Seconds kTimeout{60};
constexpr Seconds kShortPause{2}, kUsualPause{30}, kLongestPause{3600};
constexpr std::string_view kExample = "https://caldav.example.org/";

std::string_view origin_of(std::string_view url) {
  return url.substr(0, url.size() - path_of(url).size());
}

bool is_loopback(const std::string& host) {
  in_addr address{};
  return host == "localhost" || host == "::1" ||
         (host.starts_with("127.") && inet_pton(AF_INET, host.c_str(), &address) == 1);
}

// The owner's origin, or over TLS a host below it or one that the provider is known to use.
bool may_have_login(const net::Url& given, const net::Url& other, const Strings& known) {
  if (other.scheme != given.scheme || other.port_or_default() != given.port_or_default()) {
    return false;
  }
  if (other.host == given.host) return true;
  const auto fits = [&](const std::string& name) {
    return name.starts_with("*.") ? other.host.ends_with(name.substr(1)) : other.host == name;
  };
  return other.scheme == "https" && (fits("*." + given.host) || std::ranges::any_of(known, fits));
}

// How long that login must still wait, once `more` is added. It outlasts a session, since the one
// that met a Retry-After is dropped.
Seconds pause_of(const DavLogin& login, Seconds more = {}) {
  using Steady = std::chrono::steady_clock;
  static std::mutex mutex;
  static auto& ends = *new std::map<std::string, Steady::time_point>();  // Threads outlive main.
  const std::lock_guard lock(mutex);
  auto& end = ends[cat(login.user, ' ', login.url)];
  const auto now = Steady::now();
  end = std::max(end, now + more);
  return std::chrono::ceil<Seconds>(end - now);
}

Error throttled(Seconds pause) {
  return {Code::upstream, cat("The calendar server gets too many requests, and asks to wait ",
                              describe_duration(pause), ". Postern tries again after that.")};
}

// Google says 403 for causes that concern no one event, and names them only in the body.
bool forbids_for(const Answer& answer, std::initializer_list<std::string_view> reasons) {
  return answer.response.status == 403 &&
         std::ranges::any_of(reasons, [&](std::string_view reason) {
           return answer.response.body.find(reason) != std::string::npos;
         });
}

std::optional<Error> obstacle_in(const Answer& answer, bool has_token) {
  if (answer.response.status == 401) {
    if (has_token)
      return Error(Code::unauthorized, "The calendar server refused the sign-in. Sign in again.");
    return Error(Code::unauthorized, "The calendar server refused the login.")
        .with_hint(
            " Check the login name and the password; many providers need an app password, and "
            "Google needs a sign-in with --client-id.")
        .at("password");
  }
  if (forbids_for(answer, {"accessNotConfigured", "SERVICE_DISABLED"})) {
    return Error(
        Code::upstream,
        "The CalDAV API is not enabled in the Google Cloud project of your client id. "
        "Enable it at https://console.cloud.google.com/apis/library/caldav.googleapis.com, "
        "and try again in a few minutes.");
  }
  if (forbids_for(answer, {"insufficientPermissions", "ACCESS_TOKEN_SCOPE_INSUFFICIENT"})) {
    return Error(Code::unauthorized,
                 "The sign-in does not cover calendars. Sign in again, and allow access to them.");
  }
  return std::nullopt;
}

std::string in_one_spelling(std::string_view path) {
  constexpr std::string_view kPlain = "-._~@!$&'()*+,;=:";
  std::string out;
  for (std::size_t i = 0; i < path.size(); ++i) {
    auto byte = static_cast<unsigned char>(path[i]);
    const auto digits = path.substr(i + 1, 2);
    unsigned char decoded = 0;
    const bool encoded =
        byte == '%' && digits.size() == 2 &&
        std::from_chars(digits.begin(), digits.end(), decoded, 16).ptr == digits.end();
    if (encoded) {
      byte = decoded;
      i += 2;
    }
    const auto c = static_cast<char>(byte);
    if (std::isalnum(byte) != 0 || contains(kPlain, c) || (c == '/' && !encoded)) {
      out += c;
    } else {
      out += cat('%', "0123456789ABCDEF"[byte / 16], "0123456789ABCDEF"[byte % 16]);
    }
  }
  return out;
}

bool has_name(pugi::xml_node element, std::string_view space, std::string_view local) {
  const std::string_view name = element.name();
  const auto colon = name.find(':');
  if (name.substr(colon + 1) != local) return false;
  const auto declaration = colon == name.npos ? "xmlns" : cat("xmlns:", name.substr(0, colon));
  for (auto at = element; !at.empty(); at = at.parent()) {
    if (const auto found = at.attribute(declaration.c_str())) {
      return cat('{', found.value(), '}') == space;
    }
  }
  return false;
}

// Of "HTTP/1.1 404 Not Found".
int status_in(pugi::xml_node parent) {
  const auto line = text_of(child(parent, kDav, "status"));
  const auto words = split(trim(line), ' ');
  return static_cast<int>(words.size() < 2 ? 200 : parse_integer(words[1]).value_or(500));
}

void read_multistatus(Answer& answer) {
  const auto& body = answer.response.body;
  answer.xml = std::make_unique<pugi::xml_document>();
  // An event's line ends stay as they are.
  if (!answer.xml->load_buffer(body.data(), body.size(), pugi::parse_default & ~pugi::parse_eol)) {
    return;
  }
  answer.multistatus = child(*answer.xml, kDav, "multistatus");
  for (const auto node : children(answer.multistatus, kDav, "response")) {
    for (const auto href : children(node, kDav, "href")) {
      answer.resources.push_back({resolve(answer.url, text_of(href)), status_in(node), node});
    }
  }
}

}  // namespace

std::vector<pugi::xml_node> children(pugi::xml_node parent, std::string_view space,
                                     std::string_view local) {
  std::vector<pugi::xml_node> found;
  for (const auto node : parent.children()) {
    if (has_name(node, space, local)) found.push_back(node);
  }
  return found;
}

pugi::xml_node child(pugi::xml_node parent, std::string_view space, std::string_view local) {
  return parent.find_child([&](pugi::xml_node node) { return has_name(node, space, local); });
}

std::string text_of(pugi::xml_node element) {
  std::string text;
  for (const auto node : element.children()) text += node.value();
  return text;
}

pugi::xml_node Resource::property(std::string_view space, std::string_view local) const {
  for (const auto group : children(node, kDav, "propstat")) {
    const auto found = child(child(group, kDav, "prop"), space, local);
    if (!found.empty() && status_in(group) == 200) return found;
  }
  return {};
}

std::string Answer::header(std::string_view name) const {
  Strings values;
  for (const auto& [key, value] : response.headers) {
    if (iequals(key, name)) values.push_back(value);
  }
  return join(values, ",");
}

std::string_view path_of(std::string_view url) {
  return url.substr(std::min(url.find('/', url.find("//") + 2), url.size()));
}

std::string resolve(std::string_view base, std::string_view reference) {
  std::string url(trim(reference));
  if (url.starts_with("//")) {
    url.insert(0, base.substr(0, base.find("//")));
  } else if (url.starts_with('/')) {
    url.insert(0, origin_of(base));
  } else if (!istarts_with(url, "http://") && !istarts_with(url, "https://")) {
    url.insert(0, base.substr(0, base.rfind('/') + 1));
  }
  return lower(origin_of(url)) + (path_of(url).empty() ? "/" : in_one_spelling(path_of(url)));
}

Session::Session(DavLogin login) : login_(std::move(login)) {
  const auto url = net::Url::parse(login_.url, kExample).value();
  if (url.scheme != "https" && (url.scheme != "http" || !is_loopback(url.host))) {
    throw invalid(cat("A CalDAV URL starts with https://, like ", kExample,
                      ". Plain http:// is only for this machine, since it shows the password."));
  }
  login_.url = resolve("", login_.url);
}

http::Client& Session::client_for(std::string_view url) {
  const std::string origin(origin_of(url));
  if (const auto found = clients_.find(origin); found != clients_.end()) return *found->second;
  const auto other = net::Url::parse(origin, kExample);
  if (!other || !may_have_login(net::Url::parse(login_.url, kExample).value(), *other,
                                login_.quirks.other_hosts)) {
    throw Error(Code::denied,
                cat("The calendar server points to ", in_quotes(origin), ", where ",
                    "Postern will not send the ", login_.bearer ? "sign-in" : "password", "."))
        .with_hint(" If you trust that server, give its URL as --caldav.");
  }
  return *(clients_[origin] = http::Client::to_url(origin, login_.ca_pem, login_.locate));
}

void Session::exchange(Answer& answer, http::Request request) {
  request.headers.emplace_back(
      "Authorization", login_.bearer ? "Bearer " + token_
                                     : "Basic " + base64(cat(login_.user, ':', login_.password)));
  answer.response = client_for(answer.url).send(request);
  answer.obstacle = obstacle_in(answer, static_cast<bool>(login_.bearer));
  if (answer.response.status != 429 && !forbids_for(answer, {"ateLimitExceeded"})) return;
  const Seconds asked(parse_integer(answer.header("Retry-After")).value_or(kUsualPause.count()));
  answer.obstacle = throttled(pause_of(login_, std::clamp(asked, Seconds(1), kLongestPause)));
}

// A request that was turned away has done nothing, so even a write may be repeated.
void Session::let_in(Answer& answer, const http::Request& request) {
  std::string refused;
  for (bool waited = false;;) {
    if (const auto pause = pause_of(login_); pause > Seconds(0)) {
      answer.obstacle = throttled(pause);
      if (pause > kShortPause || std::exchange(waited, true)) return;
      std::this_thread::sleep_for(pause);
    }
    try {
      if (login_.bearer) token_ = login_.bearer(refused);
    } catch (const Error& error) {
      answer.obstacle = error;
      return;
    }
    exchange(answer, request);
    if (!answer.obstacle) return;
    if (answer.response.status == 401 && login_.bearer && refused.empty()) {
      refused = token_;
    } else if (waited || pause_of(login_) == Seconds(0)) {
      return;
    }
  }
}

Answer Session::send(std::string url, std::string_view method, http::Headers headers,
                     std::string_view body) {
  headers.emplace_back("User-Agent", "Postern");
  Answer answer{std::move(url)};
  for (int redirects = 0; redirects <= kMostRedirects; ++redirects) {
    let_in(answer, {std::string(method), std::string(path_of(answer.url)), headers,
                    std::string(body), kTimeout});
    if (answer.obstacle) break;
    const int status = answer.response.status;
    if (status == 207) read_multistatus(answer);
    // After a write, 303 says that it has happened.
    const bool writes = method == "PUT" || method == "DELETE";
    const auto location = answer.header("Location");
    if (status / 100 != 3 || location.empty() || (status == 303 && writes)) break;
    answer.url = resolve(answer.url, location);
  }
  return answer;
}

}  // namespace postern::connectors::dav
