// Reads what another MCP server sends, which may be anything. It does no I/O.
#pragma once

#include <functional>

#include "connectors/http/client.hpp"
#include "policy/values/json.hpp"

namespace postern::mcp {

struct Incoming {
  enum Kind { noise, reply, request, tools_changed };
  Kind kind = noise;
  std::int64_t id = 0;   // Of the request that a reply answers.
  json::object message;  // The reply, or what to answer to a request.

  // Postern offers a server no sampling, roots or elicitation, so it answers only a ping.
  static Incoming read(std::string_view text);
};

// Cuts bytes that come in pieces into lines.
class Lines {
 public:
  // False if a line has grown past `most` bytes.
  bool feed(std::string_view bytes, std::size_t most,
            const std::function<void(std::string_view)>& take);

 private:
  std::string open_;
};

// The same for the data of server-sent events.
class Events {
 public:
  bool feed(std::string_view bytes, std::size_t most,
            const std::function<void(std::string_view)>& take);

 private:
  Lines lines_;
  std::string data_;
};

// The headers into which a tool's schema has arguments copied, by `x-mcp-header`. An Error if the
// schema misuses that, and a client must then leave the tool out.
Result<http::Headers> argument_headers(const json::object& schema, const json::object& arguments);

}  // namespace postern::mcp
