#include "gateway/features/upstreams/program.hpp"

#include <poll.h>
#include <unistd.h>

#include <csignal>

#include "gateway/features/runs/runs.hpp"
#include "gateway/features/runs/sandbox/layout.hpp"
#include "gateway/features/runs/sandbox/process.hpp"
#include "gateway/features/runs/sandbox/protocol.hpp"
#include "policy/wording.hpp"

namespace postern {
namespace {

constexpr int kMillisecondsToEnd = 1000;

class SandboxedServer final : public mcp::Process {
 public:
  explicit SandboxedServer(const Launch& launch) : box_(launch, false) {
    std::tie(input, output, errors) =
        std::tuple(box_.input.get(), box_.output.get(), box_.errors.get());
    box_.start();
  }
  // As the protocol asks: the end of its input, then SIGTERM. The sandbox's own end is the kill.
  ~SandboxedServer() override {
    box_.input = Descriptor();
    pollfd ending{box_.ending(), POLLIN};
    if (::poll(&ending, 1, kMillisecondsToEnd) > 0) return;
    box_.send_signal(SIGTERM);
    ::poll(&ending, 1, kMillisecondsToEnd);
  }

 private:
  Sandbox box_;
};

std::string reachable_path(const std::string& path, int access) {
  auto real = path.starts_with('/') ? sandbox::real_path(path) : "";
  if (!real.empty() && ::access(real.c_str(), access) == 0) return real;
  const auto reason = file_error(access == W_OK ? "write in" : "read", path);
  throw invalid(cat("The gateway cannot use a path of this server. ", reason.what(),
                    " As a service, Postern has no /home and a /tmp of its own, and writes only "
                    "where its unit says. "
                    "Use a folder such as /srv/NAME that the system user postern may use. To write "
                    "there, add it to "
                    "ReadWritePaths= with `systemctl edit postern`, and restart the service."));
}

}  // namespace

json::object ServerProgram::to_json() const {
  json::object reals;
  for (const auto& [path, real] : real_paths) reals[path] = real;
  return {{"command", to_array(command)},
          {"read", to_array(read)},
          {"write", to_array(write)},
          {"network", network},
          {"real_paths", reals}};
}

ServerProgram ServerProgram::from_json(const json::object& object) {
  ServerProgram program{strings_at(object, "command"), strings_at(object, "read"),
                        strings_at(object, "write"), flag_at(object, "network")};
  const auto& reals = object_at(object, "real_paths");
  for (const auto& member : reals) program.real_paths[member.key()] = text_at(reals, member.key());
  return program;
}

void ServerProgram::pin_paths() {
  real_paths.clear();
  for (const auto& path : read) real_paths[path] = reachable_path(path, R_OK);
  for (const auto& path : write) real_paths[path] = reachable_path(path, W_OK);
}

Strings ServerProgram::describe() const {
  Strings words{cat("Runs in a sandbox: ", join(command, " "))};
  if (!read.empty()) words.push_back(cat("May read ", policy::listed_names(read), "."));
  if (!write.empty()) words.push_back(cat("May read and write ", policy::listed_names(write), "."));
  words.emplace_back(
      network ? "Has this machine's network, so it can pass on whatever it is told or reads."
              : "Has no network.");
  return words;
}

std::unique_ptr<mcp::Process> ServerProgram::start(const std::string& home,
                                                   const json::object& variables) const {
  // A server that writes could otherwise put a link in the place of a path, its own or another's.
  auto now = *this;
  now.pin_paths();
  for (const auto& [path, real] : now.real_paths) {
    if (real_paths.contains(path) && real_paths.at(path) == real) continue;
    throw invalid(cat(path, " now leads to ", real,
                      ". If that is right, remove the server and add it again."));
  }
  Launch launch{.options = {.command = command,
                            .read = read,
                            .variables = {{"HOME", sandbox::kHomeFolder},
                                          {"LANG", "C.UTF-8"},
                                          {"PATH", sandbox::search_path({})}},
                            .limits = {.time = std::chrono::years(10)},
                            .write = write,
                            .network = network},
                .home = home,
                .reaches_gateway = false};
  for (const auto& member : variables)
    launch.options.variables[member.key()] = text_at(variables, member.key());
  return std::make_unique<SandboxedServer>(launch);
}

}  // namespace postern
