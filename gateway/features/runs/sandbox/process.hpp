// One sandbox, as the process that starts it sees it. Any thread may start one.
#pragma once

#include <sys/types.h>

#include <stop_token>

#include "gateway/base/files.hpp"
#include "gateway/features/runs/sandbox/launch.hpp"

namespace postern {

struct RunResult {
  int exit_code = 0;  // The command's, or 128 and the number of the signal that ended it.
  bool timed_out = false;
  // UTF-8 that the agent chose: show it only as plain text. Postern's own words on a limit that
  // ended the run come last.
  std::string output;
};

// Runs the command with no input until it ends, its time is up or `stop` is requested. Of both its
// streams it keeps the first and the last 32 KiB. Throws Error, with the remedy, if no sandbox can
// be made.
RunResult run_captured(const Launch& launch, const std::stop_token& stop);

class Sandbox : boost::noncopyable {
 public:
  // Sets everything up, but does not start the command. Throws Error, with the remedy.
  Sandbox(const Launch& launch, bool with_terminal);
  ~Sandbox();

  void start() const { send_signal(0); }
  void send_signal(int number) const;
  // Kills every process in it. Any thread may call this.
  void kill() const;
  // A descriptor that becomes readable once wait() would return.
  int ending() const { return lifeline_.get(); }
  // Returns once no process of it is left. The `output` is only what Postern has to say.
  RunResult wait();

  // The folder in which the command starts. It outlasts the sandbox.
  Descriptor folder;
  // The other ends of the command's streams, none of which blocks. With a terminal, `input` and
  // `output` are that terminal's.
  Descriptor input, output, errors;

 private:
  void spawn(const Launch& launch, bool with_terminal);
  bool await_ready();

  Seconds time_limit_;
  pid_t pid_ = 0;
  Descriptor lifeline_, channel_, complaints_;
};

// What a stream has now. Empty if it has nothing yet, or has ended, and then it is closed.
std::string read_some(Descriptor& stream);

}  // namespace postern
