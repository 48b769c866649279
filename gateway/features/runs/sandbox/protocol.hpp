// What the gateway, postern-sandbox and postern-inside agree on.
#pragma once

#include <array>
#include <string_view>

namespace postern::sandbox {

// Whom root's sandboxes run as. Distributions reserve this id, and give it to no account.
constexpr unsigned kStranger = 65533;

// The descriptors that postern-sandbox hands on to postern-inside, unread.
enum Passed {
  kOrders = 3,  // A file of orders, each a letter and a text that ends with a zero byte.
  kGateway,     // The gateway's socket for runs, as a path (O_PATH).
  kChannel,     // Out: one packet that says "ready". In: a zero to start, then signals' numbers.
  kInput,       // The command's three streams, unless it has a terminal.
  kOutput,
  kErrors,
  kFirstUnused,
};

enum class Order : char {
  argument = 'a',
  variable = 'v',
  file = 'f',  // A path, a line break and the contents.
  workdir = 'w',
  memory = 'm',
  processes = 'p',
  disk = 'd',
  terminal = 't',
  writable = 'o',  // A path that is the host's own.
  gateway = 'g',   // Without this, nothing leads there.
};

// What every sandbox sees of the host, read-only.
inline constexpr std::array kSystemPaths = {
    "/usr",           "/bin",           "/sbin",           "/lib",
    "/lib64",         "/etc/fonts",     "/etc/terminfo",   "/etc/alternatives",
    "/etc/localtime", "/etc/ssl/certs", "/etc/os-release", "/etc/ssl/openssl.cnf",
    "/etc/protocols", "/etc/services",  "/etc/mime.types", "/etc/ld.so.cache"};

// Places inside. The programs lie as in an installation, so that they find an archive's libraries.
constexpr const char* kOwnFolder = "/postern";
constexpr const char* kProgramFolder = "/postern/bin";
constexpr const char* kLibraryFolder = "/postern/lib/postern";
constexpr const char* kInsideProgram = "/postern/libexec/postern/postern-inside";
constexpr const char* kHomeFolder = "/postern/home";
constexpr const char* kConfigFolder = "/postern/config";
constexpr int kPort = 7420;

// Whether `path` is `folder` or lies below it. Both are absolute and have no "." or "..".
constexpr bool is_within(std::string_view path, std::string_view folder) {
  return path.starts_with(folder) &&
         (path.size() == folder.size() || folder == "/" || path[folder.size()] == '/');
}

}  // namespace postern::sandbox
