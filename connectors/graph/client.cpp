// Graph's answers, and the links in them, are untrusted.
#include "connectors/graph/client.hpp"

#include <array>
#include <condition_variable>
#include <map>
#include <mutex>
#include <set>
#include <utility>

#include "connectors/net/url.hpp"

namespace postern::connectors::graph {
namespace {

constexpr int kAtOnce = 4;  // Graph's limit for one app and one mailbox.
constexpr int kTries = 3;
constexpr Seconds kShortWait{10};
constexpr Seconds kUnstatedWait{2};
constexpr Seconds kLongestWait{3600};
constexpr std::chrono::milliseconds kCancelCheck{50};
constexpr std::size_t kMostPages = 100'000;
constexpr int kMostEmptyPages = 1000;
constexpr int kMostRepeats = 3;
constexpr std::size_t kLongestWords = 300;

// What all the clients of one mailbox share.
class Gate {
 public:
  static Gate& of(const GraphLogin& login) {
    static std::mutex mutex;
    static auto& gates = *new std::map<std::string, Gate>;  // Threads outlive main.
    const std::lock_guard lock(mutex);
    return gates[cat(login.url, ' ', lower(login.address))];
  }

  void enter(const net::Signal* cancel) {
    std::unique_lock lock(mutex_);
    for (;; freed_.wait_for(lock, kCancelCheck)) {
      if (cancel != nullptr) net::check_cancel(*cancel);
      const auto left = std::chrono::ceil<Seconds>(quiet_until_ - net::Clock::now());
      if (left > kShortWait) {
        throw Error(Code::upstream, cat("Microsoft has asked for a pause in requests for this ",
                                        "mailbox, until ", rfc3339(told_), ". Try again then."));
      }
      if (left <= Seconds(0) && inside_ < kAtOnce) break;
    }
    ++inside_;
  }

  void leave() {
    const std::lock_guard lock(mutex_);
    --inside_;
    freed_.notify_one();
  }

  void pause(Seconds wait) {
    const std::lock_guard lock(mutex_);
    if (net::after(wait) < quiet_until_) return;
    quiet_until_ = net::after(wait);
    told_ = std::chrono::ceil<Seconds>(std::chrono::system_clock::now() + wait);
  }

 private:
  std::mutex mutex_;
  std::condition_variable freed_;
  int inside_ = 0;
  net::Deadline quiet_until_;
  Time told_;  // The same moment, for people.
};

class Turn : boost::noncopyable {
 public:
  Turn(Gate& gate, const net::Signal* cancel) : gate_(gate) { gate_.enter(cancel); }
  ~Turn() { gate_.leave(); }

 private:
  Gate& gate_;
};

std::optional<Seconds> pause_asked(const http::Response& response) {
  if (response.status != 429 && response.status != 503) return std::nullopt;
  if (const auto wait = parse_integer(http::header_value(response.headers, "Retry-After"))) {
    return std::clamp(Seconds(*wait), Seconds(0), kLongestWait);
  }
  return response.status == 429 ? std::optional(kUnstatedWait) : std::nullopt;
}

// The token goes along, so a link may lead nowhere else.
std::string below(const std::string& base, const std::string& target) {
  if (target.starts_with('/')) return target;
  const auto home = net::Url::parse(base, "https://graph.microsoft.com/v1.0").value();
  const auto link = net::follow(base, target);
  if (!link || link->url.scheme != home.scheme || link->url.host != home.host ||
      link->url.port_or_default() != home.port_or_default() ||
      !link->path.starts_with(home.path + "/")) {
    throw Error(Code::upstream, cat("Microsoft gave a link that leads away from ", base,
                                    ", so it was not followed. Check the account's Graph URL."));
  }
  return cat(link->path.substr(home.path.size()), link->query.empty() ? "" : "?", link->query);
}

// In one header, since not every Graph service reads a second.
void prefer_immutable_ids(http::Headers& headers) {
  std::string all = "IdType=\"ImmutableId\"";
  std::erase_if(headers, [&all](const auto& header) {
    if (!iequals(header.first, "Prefer")) return false;
    all += cat(", ", header.second);
    return true;
  });
  headers.emplace_back("Prefer", std::move(all));
}

json::object fault_of(const http::Response& response) {
  return object_at(body_of(response), "error");
}

std::string words_of(const http::Response& response) {
  const auto fault = fault_of(response);
  auto words = cat(response.status, ' ', text_at(fault, "code"), ' ', text_at(fault, "message"));
  words.resize(std::min(words.size(), kLongestWords));
  std::ranges::replace_if(words, [](unsigned char c) { return c < ' ' || c > '~'; }, ' ');
  return std::string(trim(words));
}

Error unreadable(std::string_view action) {
  return {Code::upstream, cat("Asked to ", action, ", Microsoft gave an answer that is empty or ",
                              "cannot be read. Try again later.")};
}

}  // namespace

struct Client::Parts {
  GraphLogin login;
  const net::Signal* cancel;
  Gate& gate;
  std::unique_ptr<http::Client> http;
};

Client::Client(GraphLogin login, const net::Signal* cancel) {
  auto& gate = Gate::of(login);
  auto http = http::Client::to_url(login.url, login.ca_pem);
  parts_ = std::make_unique<Parts>(Parts{std::move(login), cancel, gate, std::move(http)});
}

Client::~Client() = default;

http::Response Client::send(http::Request request) {
  const auto& login = parts_->login;
  if (!login.bearer) throw Error(Code::unauthorized, "Sign in again. The account has no sign-in.");
  request.target = below(login.url, request.target);
  if (request.cancel == nullptr) request.cancel = parts_->cancel;
  prefer_immutable_ids(request.headers);
  request.headers.emplace_back("Authorization", "");
  auto announce = std::move(request.before_writing);
  const bool announces = announce != nullptr;
  bool written = false;
  request.before_writing = [&] {
    if (announce) std::exchange(announce, nullptr)();
    written = true;
  };

  std::string refused;
  http::Response response;
  for (int tries = 1;; ++tries) {
    std::string token;
    written = false;
    try {
      token = login.bearer(response.status == 401 ? refused : "");
      request.headers.back().second = "Bearer " + token;
      const Turn turn(parts_->gate, request.cancel);
      response = parts_->http->send(request);
    } catch (const Error&) {
      // The caller would take an exception to mean that Graph may have acted.
      if (announces && tries > 1 && !written) return response;
      throw;
    }
    const auto wait = pause_asked(response);
    if (wait) parts_->gate.pause(*wait);
    if (response.status == 401 && refused.empty()) {
      refused = std::move(token);
    } else if (response.status != 429 || wait > kShortWait || tries >= kTries) {
      return response;
    }
  }
}

json::object Client::get(const std::string& target, std::string_view action,
                         http::Headers headers) {
  const auto response = send({.method = "GET", .target = target, .headers = std::move(headers)});
  if (response.status != 200) throw refusal(action, response);
  auto body = parse_json(response.body);
  if (!body || !body->is_object()) throw unreadable(action);
  return std::move(body).value().as_object();
}

std::string Client::each(const std::string& target, std::string_view action,
                         const std::function<void(const json::object&)>& take,
                         const http::Headers& headers) {
  std::set<std::string> followed;
  std::map<std::size_t, int> repeats;  // By the hash of a page.
  for (auto link = target; followed.insert(link).second && followed.size() <= kMostPages;) {
    const auto page = get(link, action, headers);
    const auto* items = page.if_contains("value");
    // A page without a list must not pass for an empty one.
    if (items == nullptr || !items->is_array()) throw unreadable(action);
    // Graph can give the same page again and again, each time under a new link.
    if (++repeats[std::hash<json::value>()(*items)] >
        (items->get_array().empty() ? kMostEmptyPages : kMostRepeats))
      break;
    for (const auto& item : items->get_array()) {
      if (!item.is_object()) throw unreadable(action);
      take(item.get_object());
    }
    link = text_at(page, "@odata.nextLink");
    if (!link.empty()) continue;
    auto delta = text_at(page, "@odata.deltaLink");
    if (!delta.empty()) below(parts_->login.url, delta);  // A link that is kept must be of use.
    return delta;
  }
  throw Error(Code::upstream,
              cat("Asked to ", action, ", Microsoft gave pages without end. Try again later."));
}

json::object body_of(const http::Response& response) {
  const auto body = parse_json(response.body);
  return body && body->is_object() ? body->get_object() : json::object();
}

std::string fault_code(const http::Response& response) {
  return text_at(fault_of(response), "code");
}

Error refusal(std::string_view action, const http::Response& response) {
  const auto told = [&](Code code, std::string_view remedy) {
    return Error(code, cat(response.status == 401 ? "Sign in again. " : "", "Microsoft refused to ",
                           action, " (", words_of(response), ").", remedy));
  };
  const auto name = lower(fault_code(response));
  if (name == "mailboxnotenabledforrestapi") {
    return told(Code::upstream,
                " This user has no mailbox in Exchange Online. Ask an administrator for one.");
  }
  if (response.status == 401) return told(Code::unauthorized, "");
  if (response.status == 403) {
    return told(Code::unauthorized,
                " Sign in again and allow all that is asked, or ask an administrator to allow it.");
  }
  // An expired delta link does not always get a 410.
  constexpr std::array<std::string_view, 3> kExpired{"syncstatenotfound", "syncstateinvalid",
                                                     "resyncrequired"};
  if (response.status == 404 || response.status == 410 || contains(kExpired, name)) {
    return told(Code::conflict, " It is gone. Try again after the next sync.");
  }
  if (response.status == 429) {
    return told(Code::upstream, " The mailbox gets too many requests. Try again later.");
  }
  return told(Code::upstream, response.status >= 500 ? " Try again later." : "");
}

}  // namespace postern::connectors::graph
