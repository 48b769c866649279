// The parts of postern-inside, the first process of a sandbox.
#pragma once

#include <poll.h>

#include <array>
#include <cstdint>
#include <list>
#include <string>
#include <vector>

namespace postern::sandbox {

struct Orders {
  std::vector<std::string> command, variables, files, writable;
  std::string workdir;
  std::uint64_t memory = 0, processes = 0, disk = 0;
  bool terminal = false, gateway = false;
};

// These tell whoever started the sandbox why, and end it.
[[noreturn]] void give_up(const std::string& why, int exit_code = 125);
void require(bool done, const std::string& step);

// Landlock and seccomp, for this process and all that it starts.
void confine_sandbox(const Orders& orders);
// What holds for the command beyond that.
void confine_command(const Orders& orders);

// Ends the sandbox if its processes together have more memory, or more files, than they may.
void enforce_totals(const Orders& orders);

// Copies bytes between connections to the loopback port and the gateway's socket.
class Relay {
 public:
  Relay();
  // Appends what to wait for. Pass the first of those entries to work().
  void watch(std::vector<pollfd>& events) const;
  void work(const pollfd* events);

 private:
  // One end of a connection, and what was read from it but not yet passed on.
  struct End {
    int socket = -1;
    std::string unsent;
    bool finished = false;
  };
  using Connection = std::array<End, 2>;

  void accept_one();
  static bool pass_on(End& from, const End& to);

  int listener_;
  std::list<Connection> connections_;
};

}  // namespace postern::sandbox
