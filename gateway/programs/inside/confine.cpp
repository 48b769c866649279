// The layers behind the namespaces: Landlock, seccomp and limits. The agent chooses every system
// call that they judge.
#include <dirent.h>
#include <fcntl.h>
#include <linux/landlock.h>
#include <seccomp.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/statvfs.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <sys/stat.h>
#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <cstring>

#include "gateway/features/runs/sandbox/protocol.hpp"
#include "gateway/programs/inside/inside.hpp"

namespace postern::sandbox {
namespace {

constexpr std::uint64_t kRead =
    LANDLOCK_ACCESS_FS_EXECUTE | LANDLOCK_ACCESS_FS_READ_FILE | LANDLOCK_ACCESS_FS_READ_DIR;
// Every right of Landlock's second version. What later ones add, read-only mounts, the namespaces
// and seccomp already refuse.
constexpr std::uint64_t kAll = (LANDLOCK_ACCESS_FS_REFER << 1) - 1;
constexpr rlim_t kOpenFiles = 4096;
// An empty file takes none of a tmpfs's size, but this much of the kernel's memory.
constexpr std::uint64_t kBytesPerFile = 1024;

// A read-only mount still lets a named pipe be written to. Landlock does not.
void restrict_files(const Orders& orders) {
  if (syscall(SYS_landlock_create_ruleset, nullptr, 0, LANDLOCK_CREATE_RULESET_VERSION) < 2) {
    give_up(
        "The kernel has no Landlock of version 2 or later. Use Linux 5.19 or later, with "
        "`landlock` in its `lsm=` boot option. In a container, allow the landlock system calls.");
  }
  const landlock_ruleset_attr handled{.handled_access_fs = kAll};
  const auto rules =
      static_cast<int>(syscall(SYS_landlock_create_ruleset, &handled, sizeof handled, 0));
  const auto allow = [rules](const std::string& path, std::uint64_t rights) {
    const int folder = open(path.c_str(), O_PATH);
    if (access((path + "/.").c_str(), F_OK) != 0) rights &= LANDLOCK_ACCESS_FS_WRITE_FILE;
    const landlock_path_beneath_attr rule{rights, folder};
    require(syscall(SYS_landlock_add_rule, rules, LANDLOCK_RULE_PATH_BENEATH, &rule, 0) == 0,
            "add a Landlock rule for " + path);
    close(folder);
  };
  allow("/", kRead);
  allow("/dev", LANDLOCK_ACCESS_FS_WRITE_FILE);
  for (const char* path : {"/tmp", "/dev/shm", kHomeFolder, kConfigFolder}) allow(path, kAll);
  if (!orders.workdir.empty()) allow(orders.workdir, kAll);
  for (const auto& path : orders.writable) allow(path, kAll);
  require(syscall(SYS_landlock_restrict_self, rules, 0) == 0, "apply Landlock");
  close(rules);
}

// Allows what it is not told to deny. A call by another architecture's numbers kills.
class Filter {
 public:
  template <class... Conditions>
  void deny(int error, int call, Conditions... conditions) {
    sound_ = sound_ && seccomp_rule_add(filter_, SCMP_ACT_ERRNO(error), call, sizeof...(conditions),
                                        conditions...) == 0;
  }

  void load() {
    if (!sound_ || seccomp_load(filter_) != 0) {
      give_up("The kernel refused a seccomp filter. Use one built with CONFIG_SECCOMP_FILTER.");
    }
    seccomp_release(filter_);
  }

 private:
  scmp_filter_ctx filter_ = seccomp_init(SCMP_ACT_ALLOW);
  bool sound_ = filter_ != nullptr;
};

// The kernel reads only the lower half of an int argument.
scmp_arg_cmp is(unsigned argument, scmp_datum_t value, scmp_datum_t mask = 0xFFFFFFFF) {
  return {argument, SCMP_CMP_MASKED_EQ, mask, value};
}

// On the host, such a file would run with the rights of Postern's user, whoever started it.
void deny_set_id_files(Filter& filter) {
  constexpr int kFchmodat2 = 452;  // Newer than some headers, and the same on every architecture.
  constexpr std::pair<int, unsigned> kModeArguments[] = {
      {SCMP_SYS(chmod), 1},  {SCMP_SYS(fchmod), 1}, {SCMP_SYS(fchmodat), 2},
      {kFchmodat2, 2},       {SCMP_SYS(creat), 1},  {SCMP_SYS(open), 2},
      {SCMP_SYS(openat), 3}, {SCMP_SYS(mknod), 1},  {SCMP_SYS(mknodat), 2}};
  for (const auto& [call, argument] : kModeArguments) {
    for (const unsigned bit : {S_ISUID, S_ISGID}) filter.deny(EPERM, call, is(argument, bit, bit));
  }
  filter.deny(ENOSYS, SCMP_SYS(openat2));  // Its mode lies in memory, where no filter sees it.
}

void limit(decltype(RLIMIT_AS) resource, rlim_t most) {
  rlimit value{};
  require(getrlimit(resource, &value) == 0, "read a limit");
  value.rlim_cur = value.rlim_max = std::min(most, value.rlim_max);
  require(setrlimit(resource, &value) == 0, "set a limit");
}

// The numbered entries of a folder of /proc.
std::vector<std::string> numbered_in(const std::string& folder) {
  std::vector<std::string> paths;
  DIR* listing = opendir(folder.c_str());
  require(listing != nullptr || errno == ENOENT || errno == ESRCH, "measure memory");
  if (listing == nullptr) return paths;
  while (const dirent* entry = readdir(listing)) {
    if (std::isdigit(entry->d_name[0]) != 0) paths.push_back(folder + "/" + entry->d_name);
  }
  closedir(listing);
  return paths;
}

// What the thread's process holds that no file on a disk backs.
std::uint64_t memory_of(const std::string& thread) {
  std::array<char, 8192> status{};
  const int file = open((thread + "/status").c_str(), O_RDONLY);
  require(file >= 0 || errno == ENOENT || errno == ESRCH, "measure memory");
  const bool alive = read(file, status.data(), status.size() - 1) > 0;
  close(file);
  std::uint64_t kibibytes = 0;
  for (const char* field : {"\nRssAnon:", "\nRssShmem:", "\nVmSwap:", "\nVmPTE:"}) {
    const char* found = alive ? std::strstr(status.data(), field) : nullptr;
    if (found != nullptr) kibibytes += std::strtoull(found + std::strlen(field), nullptr, 10);
  }
  return kibibytes << 10;
}

}  // namespace

void confine_sandbox(const Orders& orders) {
  restrict_files(orders);
  Filter filter;
  for (const int call : {SCMP_SYS(ptrace),          SCMP_SYS(process_vm_readv),
                         SCMP_SYS(pidfd_getfd),     SCMP_SYS(process_vm_writev),
                         SCMP_SYS(unshare),         SCMP_SYS(setns),
                         SCMP_SYS(mount),           SCMP_SYS(umount2),
                         SCMP_SYS(pivot_root),      SCMP_SYS(chroot),
                         SCMP_SYS(open_tree),       SCMP_SYS(move_mount),
                         SCMP_SYS(fsopen),          SCMP_SYS(fspick),
                         SCMP_SYS(mount_setattr),   SCMP_SYS(open_by_handle_at),
                         SCMP_SYS(keyctl),          SCMP_SYS(add_key),
                         SCMP_SYS(request_key),     SCMP_SYS(bpf),
                         SCMP_SYS(perf_event_open), SCMP_SYS(userfaultfd),
                         SCMP_SYS(syslog),          SCMP_SYS(fanotify_init)}) {
    filter.deny(EPERM, call);
  }
  // io_uring would make calls past this filter, and the others hold memory that no limit counts.
  // Programs take them for missing, and do without.
  for (const int call : {SCMP_SYS(io_uring_setup), SCMP_SYS(memfd_create), SCMP_SYS(memfd_secret),
                         SCMP_SYS(shmget), SCMP_SYS(msgget), SCMP_SYS(semget)}) {
    filter.deny(ENOSYS, call);
  }
  for (const unsigned request : {TIOCSTI, TIOCLINUX}) {
    filter.deny(EPERM, SCMP_SYS(ioctl), is(1, request));
  }
  // Some families, such as a virtual machine's AF_VSOCK, know no network namespace.
  filter.deny(EAFNOSUPPORT, SCMP_SYS(socket), scmp_arg_cmp{0, SCMP_CMP_GT, AF_NETLINK, 0});
  for (unsigned family = 0; family < AF_NETLINK; ++family) {
    if (family == AF_UNIX || family == AF_INET || family == AF_INET6) continue;
    filter.deny(EAFNOSUPPORT, SCMP_SYS(socket), scmp_arg_cmp{0, SCMP_CMP_EQ, family, 0});
  }
  filter.load();
}

void confine_command(const Orders& orders) {
  // A Landlock domain of its own keeps the command out of the first process's descriptors.
  restrict_files(orders);
  // A socket below a granted path leads out, so the command gets no Unix socket that could be
  // aimed at a path. Only a connected pair of streams cannot.
  Filter filter;
  filter.deny(EACCES, SCMP_SYS(socket), is(0, AF_UNIX));
  filter.deny(EACCES, SCMP_SYS(socketpair), scmp_arg_cmp{0, SCMP_CMP_NE, AF_UNIX, 0});
  for (const unsigned type : {SOCK_DGRAM, SOCK_RAW}) {
    filter.deny(EACCES, SCMP_SYS(socketpair), is(1, type, 0xF));
  }
  if (!orders.writable.empty()) deny_set_id_files(filter);
  filter.load();
  // Set here, the limit counts the processes of this user namespace alone.
  limit(RLIMIT_NPROC, orders.processes + 1);
  limit(RLIMIT_FSIZE, orders.disk);
  limit(RLIMIT_NOFILE, kOpenFiles);
  limit(RLIMIT_CORE, 0);
}

// No rlimit can do this: each counts one process, and counts the addresses that Node, Java and Go
// reserve by the gigabyte without using them.
void enforce_totals(const Orders& orders) {
  std::uint64_t memory = 0;
  for (const auto& process : numbered_in("/proc")) {
    if (process == "/proc/1") continue;
    auto held = memory_of(process);
    // A process whose first thread has ended shows its memory only in the others.
    if (held == 0) {
      for (const auto& thread : numbered_in(process + "/task")) {
        held = std::max(held, memory_of(thread));
      }
    }
    memory += held;
  }
  if (memory > orders.memory) {
    give_up("The run was ended, since it used more memory than it may. See --memory.", 137);
  }
  for (const char* path : {"/", "/dev/shm", orders.workdir.c_str()}) {
    struct statvfs use{};
    if (statvfs(path, &use) == 0 && use.f_files - use.f_ffree > orders.disk / kBytesPerFile) {
      give_up("The run was ended, since it made more files than it may. See --disk.", 137);
    }
  }
}

}  // namespace postern::sandbox
