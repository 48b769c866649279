// What to run in a sandbox, as plain values.
#pragma once

#include <map>

#include "gateway/core/identity/caller.hpp"
#include "policy/values/json.hpp"

namespace postern {

using TextByName = std::map<std::string, std::string>;

struct SandboxLimits {
  std::int64_t memory = std::int64_t{4} << 30;  // Bytes, of all processes together.
  std::int64_t disk = std::int64_t{1} << 30;    // Bytes in the workdir, and again elsewhere.
  std::int64_t processes = 512;                 // Threads count too.
  Seconds time = std::chrono::hours(8);
};

// What the owner chose. Paths are absolute.
struct SandboxOptions {
  Strings command;
  Strings read;  // Visible inside, read-only.
  TextByName variables;
  SandboxLimits limits;
  std::string workdir;  // Only `postern run` has one.
  // Only another MCP server's program has these. They stay out of the JSON, by which runs are made.
  Strings write;
  bool network = false;

  json::object to_json() const;
  static SandboxOptions from_json(const json::object& object);
};

// All that starting one run takes. It holds the token's secret, so it is never stored or logged.
struct Launch {
  SandboxOptions options;  // With Postern's own variables added.
  TextByName files;        // Written inside before the command starts.
  std::string home;        // Or a service's shared folder. It has the socket, and is never inside.
  bool reaches_gateway = true;

  json::object to_json() const;
  static Launch from_json(const json::object& object);
};

}  // namespace postern
