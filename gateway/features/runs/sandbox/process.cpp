// Of what comes back from a sandbox, the agent chooses the streams' bytes and the exit code. The
// descriptors are handed out before it starts.
#include "gateway/features/runs/sandbox/process.hpp"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstring>

#include "gateway/base/home.hpp"
#include "gateway/features/runs/sandbox/layout.hpp"
#include "gateway/features/runs/sandbox/protocol.hpp"
#include "policy/values/unicode.hpp"

namespace postern {
namespace {

using namespace sandbox;

constexpr std::size_t kKeptOutput = std::size_t{32} << 10;

// Moves it past the numbers that the new process's descriptors get.
Descriptor out_of_the_way(int fd) {
  const Descriptor given(fd);
  Descriptor moved(given ? ::fcntl(fd, F_DUPFD_CLOEXEC, kFirstUnused) : -1);
  if (!moved) throw file_error("set up", "a sandbox");
  return moved;
}

// These two give the sandbox's end.
Descriptor make_pipe(Descriptor& ours, bool we_write) {
  std::array<int, 2> ends{-1, -1};
  if (::pipe2(ends.data(), O_CLOEXEC) != 0) throw file_error("set up", "a sandbox");
  ours = Descriptor(ends[we_write ? 1 : 0]);
  ::fcntl(ours.get(), F_SETFL, O_NONBLOCK);
  // So that /dev/stdout can be opened where the sandbox runs as another user.
  ::fchmod(ours.get(), 0666);
  return out_of_the_way(ends[we_write ? 0 : 1]);
}

Descriptor make_channel(Descriptor& ours) {
  std::array<int, 2> ends{-1, -1};
  ::socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data());
  ours = Descriptor(ends[0]);
  return out_of_the_way(ends[1]);
}

// In a file without a name, since a command line is open to every user.
Descriptor orders_for(const Launch& launch, const Layout& layout, bool with_terminal) {
  std::string orders;
  const auto add = [&](Order order, const std::string& text) {
    if (contains(text, '\0')) throw invalid("A command or a variable cannot hold a zero byte.");
    orders += cat(static_cast<char>(order), text, '\0');
  };
  const auto& options = launch.options;
  if (options.command.empty()) throw invalid("There is no command to run.");
  for (const auto& word : options.command) add(Order::argument, word);
  for (const auto& [name, value] : options.variables) add(Order::variable, cat(name, '=', value));
  for (const auto& [path, text] : launch.files) add(Order::file, cat(path, '\n', text));
  add(Order::workdir, layout.workdir_inside());
  add(Order::memory, cat(options.limits.memory));
  add(Order::processes, cat(options.limits.processes));
  add(Order::disk, cat(options.limits.disk));
  for (const auto& path : layout.writable_inside()) add(Order::writable, path);
  if (launch.reaches_gateway) add(Order::gateway, "");
  if (with_terminal) add(Order::terminal, "");
  auto file = out_of_the_way(::memfd_create("orders", MFD_CLOEXEC));
  if (::write(file.get(), orders.data(), orders.size()) != std::ssize(orders)) {
    throw file_error("set up", "a sandbox");
  }
  return file;
}

Descriptor gateway_socket(const std::string& home) {
  const int socket = ::open(cat(home, '/', Home::kRunSocket).c_str(), O_PATH | O_CLOEXEC);
  if (socket < 0) throw invalid("A run needs the gateway. Start it first: postern serve");
  return out_of_the_way(socket);
}

// The new process has those descriptors alone, no variable, and a session of its own.
pid_t start_program(Strings words, const std::array<Descriptor, kFirstUnused>& descriptors) {
  posix_spawn_file_actions_t files;
  posix_spawnattr_t attributes;
  posix_spawn_file_actions_init(&files);
  posix_spawnattr_init(&attributes);
  sigset_t none{};
  sigset_t all{};
  sigfillset(&all);
  int error = posix_spawnattr_setsigmask(&attributes, &none) |
              posix_spawnattr_setsigdefault(&attributes, &all) |
              posix_spawnattr_setflags(
                  &attributes, POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETSIGMASK);
  for (int number = 0; number < kFirstUnused; ++number) {
    error |= posix_spawn_file_actions_adddup2(&files, descriptors.at(number).get(), number);
  }
  error |= posix_spawn_file_actions_addclosefrom_np(&files, kFirstUnused);
  std::vector<char*> arguments;
  for (auto& word : words) arguments.push_back(word.data());
  arguments.push_back(nullptr);
  pid_t pid = 0;
  if (error == 0) {
    error =
        posix_spawn(&pid, arguments[0], &files, &attributes, arguments.data(), &arguments.back());
  }
  posix_spawn_file_actions_destroy(&files);
  posix_spawnattr_destroy(&attributes);
  errno = error;
  if (error != 0) throw file_error("start", words.front());
  return pid;
}

std::string remedy_for(std::string_view complaint) {
  const auto says = [&](std::string_view words) {
    return complaint.find(words) != std::string_view::npos;
  };
  if (!says("bwrap: ")) return "";
  if (says("Unknown option")) return " Install bubblewrap 0.8 or later.";
  if (says("namespace") || says("user ns") || says("uid map") || says("loopback") ||
      says("Operation not permitted")) {
    return " The sandbox needs user namespaces. On Ubuntu 24.04 or later, run Postern's "
           "share/postern/apparmor/install as root. Elsewhere, set the sysctl "
           "user.max_user_namespaces above 0 and "
           "kernel.unprivileged_userns_clone to 1. A container must allow them, and a new /proc.";
  }
  return " Check the paths given to --read. As root, make them and Postern's programs readable by "
         "every user, or run Postern as an ordinary user.";
}

}  // namespace

std::string read_some(Descriptor& stream) {
  std::array<char, 16384> block{};
  const auto count = ::read(stream.get(), block.data(), block.size());
  if (count > 0) return {block.data(), static_cast<std::size_t>(count)};
  if (count == 0 || (errno != EAGAIN && errno != EINTR)) stream = Descriptor();
  return "";
}

Sandbox::Sandbox(const Launch& launch, bool with_terminal)
    : time_limit_(launch.options.limits.time) {
  spawn(launch, with_terminal);
  if (await_ready()) return;
  const auto complaint = wait().output;
  throw Error(Code::upstream, cat("The sandbox could not be made, so nothing was run. ", complaint,
                                  complaint.ends_with('.') ? "" : ".", remedy_for(complaint)));
}

Sandbox::~Sandbox() {
  if (pid_ == 0) return;
  kill();
  ::waitpid(pid_, nullptr, 0);
}

void Sandbox::spawn(const Launch& launch, bool with_terminal) {
  const Layout layout(launch.options, launch.home);
  Strings words{program_path("postern-sandbox"), cat(time_limit_.count()),
                cat(launch.options.limits.disk)};
  for (auto& word : layout.steps()) words.push_back(std::move(word));
  std::array<Descriptor, kFirstUnused> passed;
  passed[STDIN_FILENO] = make_channel(lifeline_);
  passed[STDOUT_FILENO] = out_of_the_way(::fcntl(passed[STDIN_FILENO].get(), F_DUPFD_CLOEXEC, 0));
  passed[STDERR_FILENO] = make_pipe(complaints_, false);
  passed[kOrders] = orders_for(launch, layout, with_terminal);
  passed[kGateway] = launch.reaches_gateway
                         ? gateway_socket(launch.home)
                         : out_of_the_way(::open("/dev/null", O_PATH | O_CLOEXEC));
  passed[kChannel] = make_channel(channel_);
  passed[kInput] = make_pipe(input, true);
  passed[kOutput] = make_pipe(output, false);
  passed[kErrors] = make_pipe(errors, false);
  pid_ = start_program(std::move(words), passed);
}

bool Sandbox::await_ready() {
  char word = 0;
  iovec data{&word, 1};
  std::array<int, 2> handed{-1, -1};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof handed)> control{};
  msghdr message{.msg_iov = &data,
                 .msg_iovlen = 1,
                 .msg_control = control.data(),
                 .msg_controllen = control.size()};
  if (TEMP_FAILURE_RETRY(::recvmsg(channel_.get(), &message, MSG_CMSG_CLOEXEC)) != 1) return false;
  const cmsghdr* header = CMSG_FIRSTHDR(&message);
  if (header == nullptr) {
    kill();
    return false;
  }
  std::memcpy(handed.data(), CMSG_DATA(header), header->cmsg_len - CMSG_LEN(0));
  folder = Descriptor(handed[0]);
  if (handed[1] >= 0) {
    ::fcntl(handed[1], F_SETFL, O_NONBLOCK);
    output = Descriptor(handed[1]);
    input = Descriptor(::fcntl(handed[1], F_DUPFD_CLOEXEC, 0));
  }
  return true;
}

void Sandbox::send_signal(int number) const {
  const auto byte = static_cast<char>(number);
  ::send(channel_.get(), &byte, 1, MSG_NOSIGNAL | MSG_DONTWAIT);
}

void Sandbox::kill() const {
  ::shutdown(lifeline_.get(), SHUT_WR);
  ::shutdown(channel_.get(), SHUT_WR);
}

RunResult Sandbox::wait() {
  int status = 0;
  while (::waitpid(pid_, &status, 0) < 0 && errno == EINTR) continue;
  pid_ = 0;
  char word = 0;
  if (::recv(lifeline_.get(), &word, 1, MSG_DONTWAIT) == 1) {
    return {124, true,
            cat("The run was ended after ", describe_duration(time_limit_), ". See --timeout.")};
  }
  return {WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status), false,
          repair_utf8(trim(read_some(complaints_)))};
}

RunResult run_captured(const Launch& launch, const std::stop_token& stop) {
  Sandbox box(launch, false);
  box.input = Descriptor();
  const std::stop_callback on_stop(stop, [&box] { box.kill(); });
  box.start();
  std::string kept;
  std::size_t dropped = 0;
  while (box.output || box.errors) {
    std::array<pollfd, 2> events{{{box.output.get(), POLLIN}, {box.errors.get(), POLLIN}}};
    ::poll(events.data(), events.size(), -1);
    kept += read_some(box.output);
    kept += read_some(box.errors);
    if (kept.size() <= 2 * kKeptOutput) continue;
    dropped += kept.size() - 2 * kKeptOutput;
    kept.erase(kKeptOutput, kept.size() - 2 * kKeptOutput);
  }
  if (dropped > 0) kept.insert(kKeptOutput, cat("\n[", dropped, " bytes are left out]\n"));
  auto result = box.wait();
  if (!result.output.empty()) {
    kept += cat(kept.empty() || kept.ends_with('\n') ? "" : "\n", "postern: ", result.output, '\n');
  }
  result.output = repair_utf8(kept);
  return result;
}

}  // namespace postern
