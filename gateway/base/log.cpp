#include "gateway/base/log.hpp"

#include <sys/socket.h>
#include <sys/un.h>

#include <atomic>
#include <cstddef>
#include <cstdio>

#include "gateway/base/clock.hpp"
#include "gateway/base/files.hpp"
#include "policy/values/text.hpp"
#include "policy/values/unicode.hpp"

namespace postern {
namespace {

std::atomic<Level>& least_level() {
  static std::atomic<Level> least = Level::warning;
  return least;
}

std::string as_value(std::string_view text) {
  auto shown = reveal_invisible(text, "");
  if (shown.find_first_of(" =\"\\") == std::string::npos) return shown;
  std::string quoted = "\"";
  for (const char c : shown) {
    if (c == '"' || c == '\\') quoted += '\\';
    quoted += c;
  }
  return quoted + '"';
}

}  // namespace

void log(Level level, std::string_view event, LogFields fields) {
  if (level < least_level()) return;
  const auto* name = level == Level::info ? "info" : level == Level::warning ? "warning" : "error";
  auto line = cat("time=", rfc3339(system_time()), " level=", name, " event=", event);
  for (const auto& [key, value] : fields) {
    if (!value.empty()) line += cat(' ', key, '=', as_value(value));
  }
  line += '\n';
  static_cast<void>(std::fputs(line.c_str(), stderr));
}

void log_fault(std::string_view part, const std::exception& fault, std::string_view id) {
  log(Level::error, "fault", {{"part", part}, {"id", id}, {"problem", fault.what()}});
}

void log_server(std::string_view problem) {
  log(Level::error, "fault", {{"part", "server"}, {"problem", problem}});
}

void log_from(Level least) { least_level() = least; }

void tell_systemd(std::string_view state) {
  auto path = environment("NOTIFY_SOCKET");
  sockaddr_un address{.sun_family = AF_UNIX};
  if (path.empty() || path.size() > sizeof address.sun_path) return;
  if (path.front() == '@') path.front() = '\0';
  path.copy(address.sun_path, path.size());
  const Descriptor socket(::socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0));
  ::sendto(socket.get(), state.data(), state.size(), 0, reinterpret_cast<sockaddr*>(&address),
           static_cast<socklen_t>(offsetof(sockaddr_un, sun_path) + path.size()));
}

}  // namespace postern
