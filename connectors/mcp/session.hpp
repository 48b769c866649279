// One connection to another MCP server, of either generation of the protocol. It declares no
// capability, so the server has nothing to ask of it.
#pragma once

#include <atomic>

#include "connectors/mcp/transport.hpp"

namespace postern::mcp {

struct ToolCall {
  std::string name;       // The server's own.
  std::string arguments;  // A JSON object on one line, which is sent as it is.
  http::Headers headers;  // As argument_headers() gave them.
};

// Safe for many threads. Each function blocks for at most `patience`, and throws Error.
class Session {
 public:
  using Connect = std::function<std::unique_ptr<Transport>()>;
  Session(const Connect& connect, Seconds patience);

  bool is_open() { return transport_->is_open(); }
  json::array list_tools();
  // The server's result. If it answers with an error of JSON-RPC, or with a question, that is given
  // as a result with `isError`.
  json::object call(const ToolCall& call, std::function<void()> before_writing);

 private:
  Outgoing message(std::string_view method, json::object params, net::Deadline deadline,
                   std::string_view arguments = "");
  bool discover(net::Deadline deadline);
  json::object initialize(net::Deadline deadline);

  const Seconds patience_;
  std::unique_ptr<Transport> transport_;
  std::string version_;
  std::atomic<std::int64_t> last_id_ = 0;
};

}  // namespace postern::mcp
