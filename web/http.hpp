// Requests and responses as plain values, so that no handler includes Beast.
#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

namespace postern::web {

using Headers = std::vector<std::pair<std::string, std::string>>;
using Form = std::map<std::string, std::string, std::less<>>;

// The way to the client, for a handler that works long or answers in pieces. Use it only until
// Service::handle returns.
class Outlet {
 public:
  virtual ~Outlet() = default;

  // Has `tell` called once, on any thread, if the client hangs up. It must be quick.
  virtual void when_gone(std::function<void()> tell) = 0;
  // Adds to the body of a streamed response. Waits while the client is behind, and gives false
  // once it is gone.
  virtual bool write(std::string_view piece) = 0;
  // Without this, the client sees a streamed response break off.
  virtual void finish() = 0;
};

struct Request {
  std::string method;  // HEAD arrives as GET, and the server leaves out the answer's body.
  std::string path;    // As sent, still percent-encoded.
  std::string query;   // Without the "?".
  Headers headers;
  std::string body;
  std::string peer;                  // The client's IP address; empty on a Unix socket.
  bool forwarded = false;            // A trusted proxy has named `peer`.
  std::optional<unsigned> peer_uid;  // On a Unix socket.
  std::shared_ptr<Outlet> outlet;    // Set for Service::handle.

  // By name in any letter case; the first if there are several.
  std::optional<std::string_view> header(std::string_view name) const;
  // Every value sent under that cookie name.
  std::vector<std::string_view> cookies(std::string_view name) const;
};

struct Response {
  int status = 200;
  Headers headers;
  std::string body;
  bool streamed = false;  // The body goes on through the request's outlet.
};

// Reads a query or an application/x-www-form-urlencoded body. Malformed input gives no fields.
// Of several fields with one name, the first counts.
Form parse_form(std::string_view text);

// Call once, from any thread, at any later time. Dropping it uncalled closes the connection.
using Respond = std::function<void(Response)>;

// Who sends a request, as far as the limits on strangers need to know.
struct Standing {
  // What is costly has a password hashed or something stored.
  enum Cost { cheap, costly, costly_if_wrong };
  bool signed_in = false;  // By a token or a session.
  Cost cost = cheap;
  std::string known_as;  // The user as whom that browser has logged in before.
};

// What a listener serves. Its functions run on worker threads, never on the event loop, and may
// block.
class Service {
 public:
  virtual ~Service() = default;

  // Bodies up to this size are read without asking admit().
  static constexpr std::size_t kSmallBody = std::size_t{64} << 10;
  // Sees a request before its large or chunked body is read. Gives the most bytes to read, or the
  // answer that ends it.
  virtual std::variant<std::size_t, Response> admit(const Request& head) = 0;
  virtual void handle(Request request, Respond respond) = 0;
  virtual Standing standing_of(const Request& /*request*/) { return {}; }
  // Words an answer that the server gives itself: 400, 413, 429, 431 or 500.
  virtual Response error(int status, std::string_view message) = 0;
};

}  // namespace postern::web
