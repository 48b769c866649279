// Runs of an agent in the sandbox, and the files that they changed.
#pragma once

#include <memory>

#include "gateway/base/files.hpp"
#include "gateway/core/identity/caller.hpp"
#include "gateway/features/registry/feature.hpp"
#include "gateway/features/runs/sandbox/launch.hpp"

namespace postern {

class Runs : public Part {
 public:
  explicit Runs(Gateway& gateway);
  ~Runs() override;

  // Both finish every open run: one that `serve` does not watch over has lost its socket.
  void start() override;
  void stop() override;

  // Records that the caller's token, whose secret that is, goes into a sandbox. Any workdir is
  // named as it will be inside. Gives what run_captured() takes: the options with Postern's
  // variables, and the agents' configuration.
  Launch prepare(const Caller& caller, const std::string& secret, SandboxOptions options);
  // Expires the token of a run that has ended. What it proposed stays in the queue.
  void finish(std::int64_t token_id);
  // Calls finish() once the lifeline stirs: a pipe's other end is closed, or a pidfd's process is
  // gone. Throws `limited`, having called it, if the user has too many runs.
  void finish_with(const Caller& run, Descriptor lifeline);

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
