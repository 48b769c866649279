// Whoever writes to the owner chooses this process's input, and may find a fault in a parser.
// The process runs as the gateway's user, so only the kernel keeps it from the keys.
#include <fcntl.h>
#include <linux/futex.h>
#include <linux/landlock.h>
#include <seccomp.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <memory>

#include "connectors/mime/reader/process/serve.hpp"

namespace postern::mime {
namespace {

#ifdef POSTERN_SANITIZE
constexpr bool kSanitized = true;
#else
constexpr bool kSanitized = false;
#endif

void require(bool done, std::string_view step) {
  if (!done) throw Error(Code::upstream, cat("The kernel refused ", step, '.'));
}

void limit(decltype(RLIMIT_AS) resource, rlim_t most) {
  rlimit value{};
  require(getrlimit(resource, &value) == 0, "getrlimit");
  value.rlim_cur = value.rlim_max = std::min(most, value.rlim_max);
  require(setrlimit(resource, &value) == 0, "setrlimit");
}

void limit_resources() {
  // AddressSanitizer reserves terabytes of addresses.
  if (!kSanitized) limit(RLIMIT_AS, rlim_t{1} << 30);
  // The gateway times each message. This ends a worker that spins after the gateway is gone.
  limit(RLIMIT_CPU, 600);
  limit(RLIMIT_NOFILE, 16);
  limit(RLIMIT_FSIZE, 0);
  limit(RLIMIT_NPROC, 0);
  limit(RLIMIT_CORE, 0);
}

// Whether the kernel has Landlock and `readable_folder` is now all that can be opened.
bool restrict_files(const char* readable_folder) {
  const auto version =
      syscall(SYS_landlock_create_ruleset, nullptr, 0, LANDLOCK_CREATE_RULESET_VERSION);
  if (version < 1) return false;
  // Every right of the first version. Later ones concern calls that seccomp refuses.
  const landlock_ruleset_attr rights{.handled_access_fs = (LANDLOCK_ACCESS_FS_MAKE_SYM << 1) - 1};
  const auto rules =
      static_cast<int>(syscall(SYS_landlock_create_ruleset, &rights, sizeof rights, 0));
  require(rules >= 0, "a Landlock rule set");
  const int folder = readable_folder == nullptr ? -1 : open(readable_folder, O_PATH | O_DIRECTORY);
  if (folder >= 0) {
    const landlock_path_beneath_attr rule{LANDLOCK_ACCESS_FS_READ_FILE, folder};
    require(syscall(SYS_landlock_add_rule, rules, LANDLOCK_RULE_PATH_BENEATH, &rule, 0) == 0,
            "a Landlock rule");
    close(folder);
  }
  require(syscall(SYS_landlock_restrict_self, rules, 0) == 0, "Landlock");
  close(rules);
  return folder >= 0;
}

void restrict_calls(bool may_open) {
  // An error, not death: libraries look for optional files and do without them.
  const std::unique_ptr<void, decltype(&seccomp_release)> filter(
      seccomp_init(SCMP_ACT_ERRNO(EPERM)), &seccomp_release);
  require(filter != nullptr, "a seccomp filter");
  const auto allow = [&](int call, auto... conditions) {
    require(seccomp_rule_add(filter.get(), SCMP_ACT_ALLOW, call, sizeof...(conditions),
                             conditions...) == 0,
            "a seccomp rule");
  };
  const auto bits_clear = [](unsigned argument, scmp_datum_t bits) {
    return scmp_arg_cmp{argument, SCMP_CMP_MASKED_EQ, bits, 0};
  };
  for (const int call : {SCMP_SYS(read), SCMP_SYS(write), SCMP_SYS(close), SCMP_SYS(lseek),
                         SCMP_SYS(brk), SCMP_SYS(munmap), SCMP_SYS(mremap), SCMP_SYS(getrandom),
                         SCMP_SYS(clock_gettime), SCMP_SYS(gettimeofday), SCMP_SYS(rt_sigreturn),
                         SCMP_SYS(restart_syscall), SCMP_SYS(exit), SCMP_SYS(exit_group)}) {
    allow(call);
  }
  // One thread never waits. glibc wakes all the same, and aborts if it may not.
  allow(SCMP_SYS(futex), scmp_arg_cmp{1, SCMP_CMP_EQ, FUTEX_WAKE_PRIVATE, 0});
  allow(SCMP_SYS(mmap), bits_clear(2, PROT_EXEC));
  allow(SCMP_SYS(mprotect), bits_clear(2, PROT_EXEC));
  if (may_open) allow(SCMP_SYS(openat), bits_clear(2, ~scmp_datum_t{O_CLOEXEC} & 0xFFFFFFFF));
  if (kSanitized) {
    // The sanitizers test an address by writing from it to a pipe.
    for (const int call : {SCMP_SYS(pipe), SCMP_SYS(pipe2), SCMP_SYS(madvise), SCMP_SYS(getpid),
                           SCMP_SYS(gettid), SCMP_SYS(sigaltstack)}) {
      allow(call);
    }
  }
  require(seccomp_load(filter.get()) == 0, "seccomp");
}

}  // namespace

void confine(const char* readable_folder) {
  require(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0, "to bar new privileges");
  // A crash must not copy mail into the system's core dumps.
  require(prctl(PR_SET_DUMPABLE, 0, 0, 0, 0) == 0, "to bar core dumps");
  limit_resources();
  restrict_calls(restrict_files(readable_folder));
}

}  // namespace postern::mime
