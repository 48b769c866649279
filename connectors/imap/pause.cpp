#include "connectors/imap/pause.hpp"

#include <map>
#include <mutex>

#include "connectors/mail_server.hpp"
#include "policy/values/time.hpp"

namespace postern::connectors::imap {
namespace {

constexpr Seconds kLockOutPause = std::chrono::minutes(15);
constexpr Seconds kLongestPause = std::chrono::hours(1);

struct Pauses {
  struct Pause {
    net::Deadline end;
    std::string reason;
  };
  std::mutex mutex;
  std::map<std::string, Pause> by_account;

  static Pauses& all() {
    static auto& pauses = *new Pauses;  // Threads outlive main.
    return pauses;
  }
};

std::string account_of(const Login& login) {
  return cat(login.endpoint.host, ' ', login.endpoint.port, ' ', lower(login.user));
}

std::optional<Seconds> pause_in(std::string_view words) {
  constexpr std::string_view kBackOff = "suggested backoff time: ";
  const auto text = lower(words);
  if (text.find("exceeded command or bandwidth limits") != npos) return kLockOutPause;
  const auto at = text.find(kBackOff);
  if (at == npos) return std::nullopt;
  const auto milliseconds =
      parse_integer(split(std::string_view(text).substr(at + kBackOff.size()), ' ').front());
  return std::clamp(Seconds(milliseconds.value_or(60'000) / 1000 + 1), Seconds(1), kLongestPause);
}

}  // namespace

void note_pause(const Login& login, const std::string& words) {
  const auto pause = pause_in(words);
  if (!pause) return;
  const auto end = std::chrono::ceil<Seconds>(std::chrono::system_clock::now() + *pause);
  const auto advice = advice_on(words);
  auto& pauses = Pauses::all();
  const std::lock_guard lock(pauses.mutex);
  pauses.by_account[account_of(login)] = {
      net::after(*pause),
      cat(login.endpoint.host, " said ", words, ", so Postern leaves it alone until ", rfc3339(end),
          '.', advice ? ' ' + advice->remedy : "")};
}

void require_no_pause(const Login& login) {
  auto& pauses = Pauses::all();
  const std::lock_guard lock(pauses.mutex);
  const auto found = pauses.by_account.find(account_of(login));
  if (found != pauses.by_account.end() && net::Clock::now() < found->second.end)
    throw Error(Code::upstream, found->second.reason);
}

}  // namespace postern::connectors::imap
