// Runs of an agent in the sandbox, and the files that they changed.
#pragma once

#include <memory>

#include "gateway/identity/caller.hpp"
#include "gateway/part.hpp"
#include "gateway/sandbox/launch.hpp"
#include "gateway/support/files.hpp"

namespace postern {

class Runs : public Part {
 public:
  explicit Runs(Gateway& gateway);
  ~Runs() override;

  // Both finish every open run: one that `serve` does not watch over has lost its socket.
  void start() override;
  void stop() override;

  // Records that the caller's token, whose secret that is, goes into a sandbox. Gives what
  // run_captured() takes: the options with Postern's variables, and the agents' configuration.
  Launch prepare(const Caller& caller, const std::string& secret, SandboxOptions options);
  // Expires the token of a run that has ended. What it proposed stays in the queue.
  void finish(std::int64_t token_id);
  // Calls finish() once nobody has the other end of that pipe open.
  void finish_when_closed(std::int64_t token_id, Descriptor pipe);

  // Whether it is a run's token, or was narrowed from one.
  bool is_sandboxed(std::int64_t token_id);

 private:
  struct Parts;
  void watch();
  void finish_all();

  Gateway& gateway_;
  std::unique_ptr<Parts> parts_;
};

}  // namespace postern
