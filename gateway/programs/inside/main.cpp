// postern-inside: the first process of a sandbox. It has none of the owner's rights. It adds the
// inner layers, starts the command, and relays the loopback port. When it exits, the kernel kills
// every other process; none of them can signal it.
#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <chrono>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <optional>

#include "gateway/features/runs/sandbox/protocol.hpp"
#include "gateway/programs/inside/inside.hpp"

namespace postern::sandbox {

void give_up(const std::string& why, int exit_code) {
  dprintf(STDERR_FILENO, "%s\n", why.c_str());
  _exit(exit_code);
}

void require(bool done, const std::string& step) {
  if (!done) give_up("Cannot " + step + ": " + std::strerror(errno) + ".");
}

namespace {

constexpr std::chrono::milliseconds kCheckEvery{50};

Orders read_orders() {
  struct stat status{};
  require(fstat(kOrders, &status) == 0, "read the orders");
  std::string all(static_cast<std::size_t>(status.st_size), '\0');
  require(pread(kOrders, all.data(), all.size(), 0) == status.st_size, "read the orders");
  close(kOrders);
  Orders orders;
  for (std::size_t at = 0; at < all.size();) {
    const auto order = static_cast<Order>(all[at]);
    const std::string text(all.c_str() + at + 1);
    at += text.size() + 2;
    if (order == Order::argument) orders.command.push_back(text);
    if (order == Order::variable) orders.variables.push_back(text);
    if (order == Order::file) orders.files.push_back(text);
    if (order == Order::workdir) orders.workdir = text;
    if (order == Order::memory) orders.memory = std::stoull(text);
    if (order == Order::processes) orders.processes = std::stoull(text);
    if (order == Order::disk) orders.disk = std::stoull(text);
    if (order == Order::terminal) orders.terminal = true;
    if (order == Order::writable) orders.writable.push_back(text);
    if (order == Order::gateway) orders.gateway = true;
  }
  return orders;
}

void write_file(const std::string& path, const std::string& text) {
  for (auto end = path.find('/', 1); end != std::string::npos; end = path.find('/', end + 1)) {
    mkdir(path.substr(0, end).c_str(), 0755);
  }
  const int file = open(path.c_str(), O_WRONLY | O_CREAT, 0644);
  if (file < 0 && (errno == EROFS || errno == EACCES)) return;  // The owner granted their own.
  require(write(file, text.data(), text.size()) >= 0, "write " + path);
  close(file);
}

void prepare_home(const Orders& orders) {
  for (const char* folder : {kHomeFolder, kConfigFolder}) mkdir(folder, 0700);
  for (const auto& file : orders.files) {
    const auto end = file.find('\n');
    write_file(file.substr(0, end), file.substr(end + 1));
  }
  // If the machine runs out of memory, the agent goes first.
  write_file("/proc/self/oom_score_adj", "1000");
}

// Puts a new terminal in the place of the command's streams, and gives its other end.
int open_terminal() {
  const int outer = posix_openpt(O_RDWR | O_NOCTTY);
  require(outer >= 0 && unlockpt(outer) == 0, "open a terminal");
  const int inner = ioctl(outer, TIOCGPTPEER, O_RDWR | O_NOCTTY);
  for (const int stream : {kInput, kOutput, kErrors}) {
    require(dup2(inner, stream) >= 0, "open a terminal");
  }
  close(inner);
  return outer;
}

// Hands out the folder in which the command starts, and the terminal if there is one. Returns once
// the other side has filled that folder.
void report_ready(const Orders& orders) {
  std::vector<int> handed{open(".", O_RDONLY | O_DIRECTORY)};
  if (orders.terminal) handed.push_back(open_terminal());
  const auto bytes = handed.size() * sizeof(int);
  char word = 0;
  iovec data{&word, 1};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(2 * sizeof(int))> control{};
  msghdr message{.msg_iov = &data,
                 .msg_iovlen = 1,
                 .msg_control = control.data(),
                 .msg_controllen = CMSG_SPACE(bytes)};
  cmsghdr* header = CMSG_FIRSTHDR(&message);
  *header = {.cmsg_len = CMSG_LEN(bytes), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
  std::memcpy(CMSG_DATA(header), handed.data(), bytes);
  require(sendmsg(kChannel, &message, MSG_NOSIGNAL) == 1, "report to `postern run`");
  for (const int descriptor : handed) close(descriptor);
  if (read(kChannel, &word, 1) != 1) _exit(EXIT_FAILURE);
}

std::vector<char*> pointers_to(std::vector<std::string>& words) {
  std::vector<char*> pointers;
  pointers.reserve(words.size() + 1);
  for (auto& word : words) pointers.push_back(word.data());
  pointers.push_back(nullptr);
  return pointers;
}

[[noreturn]] void become_command(Orders orders) {
  confine_command(orders);
  sigset_t none{};
  require(setsid() >= 0 && sigprocmask(SIG_SETMASK, &none, nullptr) == 0 &&
              (!orders.terminal || ioctl(kInput, TIOCSCTTY, 0) == 0) &&
              dup2(kInput, STDIN_FILENO) >= 0 && dup2(kOutput, STDOUT_FILENO) >= 0 &&
              dup2(kErrors, STDERR_FILENO) >= 0 && close_range(kOrders, ~0U, 0) == 0,
          "start the command");
  auto variables = pointers_to(orders.variables);
  environ = variables.data();
  const auto arguments = pointers_to(orders.command);
  execvp(arguments.front(), arguments.data());
  const int error = errno;
  give_up("postern: Cannot start " + orders.command.front() + " in the sandbox: " +
              std::strerror(error) + ". It must be a program, and --read must name all that it " +
              "needs from outside /usr.",
          error == ENOENT ? 127 : 126);
}

// Collects every process that has ended, and exits as the command did if it is among them.
void reap(int endings, pid_t command) {
  signalfd_siginfo ignored{};
  require(read(endings, &ignored, sizeof ignored) > 0, "wait for the command");
  int status = 0;
  for (pid_t ended = 0; (ended = waitpid(-1, &status, WNOHANG)) > 0;) {
    if (ended == command) _exit(WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status));
  }
}

void pass_signal(pid_t command) {
  char number = 0;
  if (read(kChannel, &number, 1) != 1) _exit(128 + SIGKILL);
  if (kill(-command, number) != 0) kill(command, number);
}

[[noreturn]] void run() {
  if (getpid() != 1) give_up("`postern run` starts this program. See: postern run --help");
  const auto orders = read_orders();
  prepare_home(orders);
  require(chdir(orders.workdir.empty() ? kHomeFolder : orders.workdir.c_str()) == 0 &&
              prctl(PR_SET_DUMPABLE, 0) == 0 && prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0,
          "prepare the sandbox");
  for (const auto& path : orders.writable)
    require(access(path.c_str(), W_OK) == 0, "write in " + path);
  std::optional<Relay> relay;
  if (orders.gateway) relay.emplace();
  confine_sandbox(orders);
  report_ready(orders);

  sigset_t signals{};
  sigaddset(&signals, SIGCHLD);
  sigprocmask(SIG_BLOCK, &signals, nullptr);
  const int endings = signalfd(-1, &signals, 0);
  const pid_t command = fork();
  require(endings >= 0 && command >= 0, "start the command");
  if (command == 0) become_command(orders);
  for (const int stream : {kInput, kOutput, kErrors}) close(stream);

  std::vector<pollfd> events;
  for (auto checked = std::chrono::steady_clock::now();;) {
    events = {{endings, POLLIN}, {kChannel, POLLIN}};
    if (relay) relay->watch(events);
    require(poll(events.data(), events.size(), kCheckEvery.count()) >= 0 || errno == EINTR, "wait");
    if (events[0].revents != 0) reap(endings, command);
    if (events[1].revents != 0) pass_signal(command);
    if (relay) relay->work(&events[2]);
    if (const auto now = std::chrono::steady_clock::now(); now - checked >= kCheckEvery) {
      enforce_totals(orders);
      checked = now;
    }
  }
}

}  // namespace
}  // namespace postern::sandbox

int main() { postern::sandbox::run(); }
