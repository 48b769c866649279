// postern-sandbox: all that runs with the owner's rights to set a sandbox up. Its arguments come
// from the owner, by way of `postern run` or an automation. It reads nothing from the agent but an
// exit status. docs/sandbox.md walks through it.
//
//   postern-sandbox SECONDS DISK_BYTES STEP...
//     network          it has the host's network; this comes first
//     hide PATH        that path of the host is never inside; these come next
//     read FROM TO     the host's FROM is at TO, read-only
//     write FROM TO    the same, writable
//     link TARGET AT   a symbolic link
//     scratch AT       an empty folder of at most DISK_BYTES
//
// It ends the sandbox when the time is up, and says so on standard output, or when standard input
// closes. It exits only once every process of the sandbox is gone.
#include <fcntl.h>
#include <grp.h>
#include <poll.h>
#include <sched.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/timerfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <climits>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string>
#include <vector>

#include "gateway/features/runs/sandbox/protocol.hpp"

namespace postern::sandbox {
namespace {

using Words = std::vector<std::string>;

constexpr const char* kBubblewrap = "/usr/bin/bwrap";
constexpr int kFailed = 125;

[[noreturn]] void refuse(const std::string& why) {
  static_cast<void>(std::fprintf(stderr, "%s\n", why.c_str()));
  _exit(kFailed);
}

void require(bool done, const std::string& step) {
  if (!done) refuse("Cannot " + step + ": " + std::strerror(errno) + ".");
}

// With every link followed. Empty if there is no such file.
std::string real_path(const std::string& path) {
  std::array<char, PATH_MAX> real{};
  return realpath(path.c_str(), real.data()) != nullptr ? real.data() : "";
}

bool is_folder(const std::string& path) {
  struct stat status{};
  return stat(path.c_str(), &status) == 0 && S_ISDIR(status.st_mode);
}

// Step 1: bubblewrap's command line.
class Plan {
 public:
  Plan(const std::string& disk, const Words& steps) {
    add({kBubblewrap, "--unshare-user", "--unshare-pid", "--unshare-ipc"});
    const bool network = steps.at(0) == "network";
    if (!network) add({"--unshare-net"});
    add({"--unshare-uts", "--unshare-cgroup", "--disable-userns", "--cap-drop", "ALL"});
    add({"--new-session", "--die-with-parent", "--as-pid-1", "--clearenv"});
    add({"--uid", "1000", "--gid", "1000", "--hostname", "postern", "--chdir", "/"});
    add({"--size", disk, "--tmpfs", "/", "--dir", "/tmp", "--proc", "/proc", "--dev", "/dev"});
    add({"--size", "67108864", "--tmpfs", "/dev/shm", "--remount-ro", "/dev"});

    std::size_t at = network ? 1 : 0;
    for (; at < steps.size() && steps[at] == "hide"; at += 2) {
      hidden_.push_back(real_path(steps.at(at + 1)));
      require(!hidden_.back().empty(), "find " + steps[at + 1]);
    }
    if (hidden_.empty()) refuse("Postern's home was not named.");
    for (const char* path : kSystemPaths) add_system(path);
    for (const char* path : {"/etc/resolv.conf", "/etc/hosts", "/etc/nsswitch.conf",
                             "/etc/pki/tls/certs", "/etc/pki/ca-trust", "/etc/ca-certificates"}) {
      if (network) add_system(path);
    }
    while (at < steps.size()) {
      const auto& step = steps[at++];
      const auto& first = steps.at(at++);
      if (step == "read" || step == "write") {
        granted.push_back(words.size() + 1);
        add_bind(first, steps.at(at++), step == "write");
      } else if (step == "link") {
        add({"--symlink", first, steps.at(at++)});
      } else if (step == "scratch") {
        add({"--size", disk, "--tmpfs", first});
      } else {
        refuse("There is no step " + step + ".");
      }
    }
    add({"--", kInsideProgram});
  }

  Words words;
  std::vector<std::size_t> granted;  // Which of the words are the FROM of a step.

 private:
  void add(const Words& more) { words.insert(words.end(), more.begin(), more.end()); }

  void add_system(const std::string& path) {
    const auto real = real_path(path);
    if (real.empty()) return;
    if (real != path && is_within(real, "/usr")) return add({"--symlink", real, path});
    add_bind(path, path, false);
  }

  // The only way by which a file of the host gets inside.
  void add_bind(const std::string& from, const std::string& to, bool writable) {
    const auto real = real_path(from);
    require(!real.empty(), "find " + from);
    add({writable ? "--bind" : "--ro-bind", real, to});
    for (const auto& secret : hidden_) {
      if (is_within(real, secret)) refuse(from + " is part of Postern's home.");
      if (!is_within(secret, real)) continue;
      if (writable) refuse(from + " holds Postern's home.");
      const auto place = to + "/" + secret.substr(real.size());
      add(is_folder(secret) ? Words{"--tmpfs", place, "--remount-ro", place}
                            : Words{"--ro-bind", "/dev/null", place});
    }
  }

  Words hidden_;
};

void write_text(const std::string& path, const std::string& text) {
  const int file = open(path.c_str(), O_WRONLY | O_CLOEXEC);
  require(write(file, text.data(), text.size()) > 0, "write " + path);
  close(file);
}

// A user namespace in which root stands for the stranger, or -1.
int root_as_stranger() {
  const auto holder = static_cast<pid_t>(syscall(SYS_clone, CLONE_NEWUSER | SIGCHLD, 0, 0, 0, 0));
  if (holder < 0) return -1;
  if (holder == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    _exit(pause());
  }
  const auto folder = "/proc/" + std::to_string(holder);
  for (const char* map : {"/uid_map", "/gid_map"}) {
    write_text(folder + map, "0 " + std::to_string(kStranger) + " 1");
  }
  const int names = open((folder + "/ns/user").c_str(), O_RDONLY | O_CLOEXEC);
  kill(holder, SIGKILL);
  waitpid(holder, nullptr, 0);
  return names;
}

// The stranger cannot walk to a path such as /root/agent. So in a mount namespace that nobody else
// sees, each granted path is put at /tmp/N, with root's files shown as the stranger's where the
// file system can do that.
void bring_within_reach(Plan& plan) {
  if (unshare(CLONE_NEWNS) != 0) return;  // Then only paths that anyone can reach will work.
  require(mount(nullptr, "/", nullptr, MS_REC | MS_PRIVATE, nullptr) == 0, "make mounts private");
  mount_attr owners{.attr_set = MOUNT_ATTR_IDMAP,
                    .userns_fd = static_cast<unsigned>(root_as_stranger())};
  std::vector<int> trees;
  for (const auto at : plan.granted) {
    trees.push_back(open_tree(AT_FDCWD, plan.words[at].c_str(),
                              OPEN_TREE_CLONE | OPEN_TREE_CLOEXEC | AT_RECURSIVE));
    require(trees.back() >= 0, "open " + plan.words[at]);
    mount_setattr(trees.back(), "", AT_EMPTY_PATH, &owners, sizeof owners);
  }
  require(mount("tmpfs", "/tmp", "tmpfs", 0, "mode=755") == 0, "mount a tmpfs");
  for (std::size_t i = 0; i < trees.size(); ++i) {
    const auto place = "/tmp/" + std::to_string(i);
    const bool folder = is_folder("/proc/self/fd/" + std::to_string(trees[i]));
    require((folder ? mkdir(place.c_str(), 0) : mknod(place.c_str(), S_IFREG, 0)) == 0 &&
                move_mount(trees[i], "", AT_FDCWD, place.c_str(), MOVE_MOUNT_F_EMPTY_PATH) == 0,
            "mount " + plan.words[plan.granted[i]]);
    plan.words[plan.granted[i]] = place;
  }
}

// Step 2. Root's processes are exempt from the limit on processes, and own the system's files.
void stop_being_root(Plan& plan) {
  bring_within_reach(plan);
  require(setgroups(0, nullptr) == 0 && setresgid(kStranger, kStranger, kStranger) == 0 &&
              setresuid(kStranger, kStranger, kStranger) == 0,
          "give up root's rights. Run Postern as an ordinary user");
}

// Step 3.
[[noreturn]] void become_bubblewrap(Plan plan) {
  if (getuid() == 0 || geteuid() == 0) stop_being_root(plan);
  const int nothing = open("/dev/null", O_RDWR);
  require(dup2(nothing, STDIN_FILENO) >= 0 && dup2(nothing, STDOUT_FILENO) >= 0 &&
              close_range(kFirstUnused, ~0U, 0) == 0 && chdir("/") == 0,
          "close descriptors");
  umask(022);
  std::vector<char*> arguments;
  for (auto& word : plan.words) arguments.push_back(word.data());
  arguments.push_back(nullptr);
  std::array<char*, 1> no_variables{};
  execve(kBubblewrap, arguments.data(), no_variables.data());
  refuse("There is no /usr/bin/bwrap. Install your system's package bubblewrap.");
}

// Step 4. Gives the exit code.
int supervise(pid_t bubblewrap, long seconds) {
  close_range(kOrders, ~0U, 0);
  const int ended = static_cast<int>(syscall(SYS_pidfd_open, bubblewrap, 0));
  const int timer = timerfd_create(CLOCK_BOOTTIME, 0);
  const itimerspec limit{.it_value = {.tv_sec = seconds}};
  require(ended >= 0 && timerfd_settime(timer, 0, &limit, nullptr) == 0, "set the time limit");
  std::array<pollfd, 3> events{{{ended, POLLIN}, {timer, POLLIN}, {STDIN_FILENO, POLLIN}}};
  while (poll(events.data(), events.size(), -1) < 0 && errno == EINTR) continue;
  // Bubblewrap takes the sandbox's first process with it, and the kernel then kills all others.
  if (events[0].revents == 0) kill(-bubblewrap, SIGKILL);
  int status = 0;
  waitpid(bubblewrap, &status, 0);
  while (wait(nullptr) > 0) continue;
  if (events[0].revents == 0 && events[1].revents != 0) dprintf(STDOUT_FILENO, "time is up\n");
  return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

int run(const Words& arguments) {
  const long seconds = arguments.size() > 2 ? std::strtol(arguments[0].c_str(), nullptr, 10) : 0;
  if (seconds <= 0) refuse("`postern run` starts this program. See: postern run --help");
  const Plan plan(arguments[1], Words(arguments.begin() + 2, arguments.end()));
  // So that the sandbox's first process can be waited for, even when bubblewrap has died.
  require(prctl(PR_SET_CHILD_SUBREAPER, 1) == 0, "become a subreaper");
  const pid_t child = fork();
  require(child >= 0, "start a process");
  setpgid(child, child);  // In both processes, since either may come first.
  if (child == 0) become_bubblewrap(plan);
  return supervise(child, seconds);
}

}  // namespace
}  // namespace postern::sandbox

int main(int argc, char** argv) { _exit(postern::sandbox::run({argv + 1, argv + argc})); }
