// The one path of every tool call, whichever protocol brought it: token, rate, grant, arguments,
// handler, audit. No answer is given unless its audit entry is stored.
#pragma once

#include <memory>

#include "gateway/features/registry/registry.hpp"

namespace postern {

struct Invocation {
  std::string secret;
  std::string tool;
  Result<json::object> args;  // A request that could not be read is still a call on record.
  std::size_t bytes = 0;      // Of the request.
};

struct Answer {
  int status = 200;   // As REST gives it.
  json::object body;  // The result, or the error object.

  static Answer of(const Error& error) { return {http_status(error.code()), error_object(error)}; }
};

class Runner {
 public:
  using Post = std::function<void(std::function<void()>)>;
  using Done = std::function<void(Answer)>;

  // `post` runs a job on another thread.
  Runner(Core& core, Tokens& tokens, RateLimits& rate_limits, const Registry& declared, Post post)
      : registry(declared),
        core_(core),
        tokens_(tokens),
        rate_limits_(rate_limits),
        post_(std::move(post)) {}

  // A caller whose token is live, though perhaps paused. Throws `unauthorized`.
  std::shared_ptr<const Caller> authenticate(std::string_view secret);
  // Calls `done` once, from this thread or a later one.
  void run(Invocation invocation, Done done);
  bool knows(std::string_view secret) { return tokens_.identify(secret) != nullptr; }

  bool is_live(std::string_view secret) {
    const auto caller = secret.empty() ? nullptr : tokens_.identify(secret);
    return caller && !caller->revoked() && !caller->has_expired(core_.now());
  }

  const Registry& registry;

 private:
  struct Running;
  void step(const std::shared_ptr<Running>& running);
  Answer attempt(Running& running, const std::shared_ptr<const Caller>& caller);

  Core& core_;
  Tokens& tokens_;
  RateLimits& rate_limits_;
  Post post_;
};

}  // namespace postern
