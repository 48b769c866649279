// A blocking HTTP/1.1 client for one origin. It keeps its connection open, follows no redirect,
// and never repeats a request of which the server may have read a byte.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "connectors/net/dial.hpp"
#include "policy/values/time.hpp"

namespace postern::http {

using Headers = std::vector<std::pair<std::string, std::string>>;

struct Response {
  int status = 0;
  Headers headers;
  std::string body;
};

// The first header of that name, in any letter case. Empty if there is none.
std::string_view header_value(const Headers& headers, std::string_view name);
// How long a server asks to be left alone, in seconds or until a date (RFC 9110 section 10.2.3).
std::optional<Seconds> retry_after(const Headers& headers, Time now);

struct Request {
  std::string method;
  std::string target;  // Appended to the base URL's path.
  Headers headers;
  std::string body;
  Seconds timeout{60};
  std::size_t max_response = std::size_t{64} << 20;
  const net::Signal* cancel = nullptr;
  // Called once the connection stands, before the first byte is written. It may throw.
  std::function<void()> before_writing;
  // For a streamed read: called once the header is whole, and whenever the body has grown. It may
  // take the body's bytes away, and may throw. Nothing is read while it runs.
  std::function<void(Response&)> on_progress;
  // Asked after that. Once it is true, a body that does not end in a moment is left unread.
  std::function<bool()> has_enough;
};

using net::Locate;

class Client {
 public:
  // An http:// or https:// base URL. Throws Error if it is neither. Empty `ca_pem`: the system's.
  static std::unique_ptr<Client> to_url(std::string_view base, std::string ca_pem = {},
                                        Locate locate = {});
  static std::unique_ptr<Client> to_unix_socket(std::string path);
  virtual ~Client() = default;

  // Opens the connection unless it is open and alive. Throws Error.
  virtual void connect() = 0;
  // Throws Error.
  virtual Response send(const Request& request) = 0;
};

}  // namespace postern::http
