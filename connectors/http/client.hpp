// A blocking HTTP/1.1 client for one origin. It keeps its connection open, follows no redirect,
// and never repeats a request of which the server may have read a byte.
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "policy/values/result.hpp"
#include "policy/values/time.hpp"

namespace postern::http {

using Headers = std::vector<std::pair<std::string, std::string>>;

struct Request {
  std::string method;
  std::string target;  // Appended to the base URL's path.
  Headers headers;
  std::string body;
  Seconds timeout{60};
  std::size_t max_response = std::size_t{64} << 20;
};

struct Response {
  int status = 0;
  Headers headers;
  std::string body;
};

class Client {
 public:
  // An http:// or https:// base URL. Throws Error if it is neither. Empty `ca_pem`: the system's.
  static std::unique_ptr<Client> to_url(std::string_view base, std::string ca_pem = {});
  static std::unique_ptr<Client> to_unix_socket(std::string path);
  virtual ~Client() = default;

  // Opens the connection unless it is open and alive. Throws Error.
  virtual void connect() = 0;
  // Throws Error.
  virtual Response send(const Request& request) = 0;
};

}  // namespace postern::http
