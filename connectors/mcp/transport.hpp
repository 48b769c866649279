// The two ways to another MCP server: a program's standard streams, and Streamable HTTP.
// An Error's plain words hold nothing that the server said. Its hint may.
#pragma once

#include <memory>

#include "connectors/bearer.hpp"
#include "connectors/mcp/messages.hpp"
#include "connectors/net/system.hpp"

namespace postern::mcp {

struct Outgoing {
  std::int64_t id = 0;  // None for a notification.
  std::string method;
  std::string text;
  http::Headers headers;
  net::Deadline deadline;
  // Only a call has this. It runs just before the first byte can leave, and may throw.
  std::function<void()> before_writing;
};

// The server turned the request away, and so did not act on it.
class Refused : public Error {
 public:
  Refused(const Error& error, std::string header = "")
      : Error(error), challenge(std::move(header)) {}
  std::string challenge;  // The WWW-Authenticate header.
};

// What a server says or does unasked. Both are called on any thread, and must be quick.
struct Watcher {
  std::function<void()> tools_changed = [] {};
  std::function<void(const Error&)> ended = [](const Error&) {};
};

struct TransportOptions {
  std::size_t most_bytes = 0;  // Of one message.
  const net::Signal* cancel = nullptr;
  Watcher watcher;
};

// Safe for many threads.
class Transport {
 public:
  virtual ~Transport() = default;
  // Gives the reply, or nothing for a notification. It never sends a call twice. Throws Error.
  virtual json::object exchange(const Outgoing& outgoing) = 0;
  virtual bool is_open() { return true; }
};

// A server's program, which ends with this.
class Process {
 public:
  virtual ~Process() = default;
  // The other ends of its streams, none of which blocks.
  int input = -1, output = -1, errors = -1;
};

std::unique_ptr<Transport> over_stdio(std::unique_ptr<Process> process, TransportOptions options);

struct HttpServer {
  std::string url, ca_pem;
  net::Locate locate;
  http::Headers headers;      // With its secret,
  connectors::Bearer bearer;  // or else its sign-in, if it has either.
};

std::unique_ptr<Transport> over_http(HttpServer server, TransportOptions options);

Error timed_out();
Error too_large(std::size_t most);
// The notification that a request is no longer waited for.
std::string cancellation(std::int64_t id);

}  // namespace postern::mcp
