// One account's sign-in, kept fresh.
#pragma once

#include <memory>
#include <mutex>

#include "connectors/bearer.hpp"
#include "connectors/oauth/flows.hpp"

namespace postern::connectors::oauth {

// What must outlast the process.
struct Saved {
  std::string refresh_token;
  std::string problem;  // Why only a new sign-in can help. Empty while this one lives.
};

// Safe for many threads, of which one at a time refreshes.
class Session : public std::enable_shared_from_this<Session> {
 public:
  // It must store durably, or throw. No access token is used before its refresh token is stored.
  using Save = std::function<void(const Saved&)>;

  Session(Client client, Saved saved, Save save);
  // Just signed in, and stored nowhere.
  Session(Client client, const Tokens& tokens);

  // It keeps the session alive.
  Bearer bearer();
  const Registration& registration() const { return client_.registration; }
  Saved saved();
  // Fails any refresh, now and later. `save` is never called after it returns.
  void close();

 private:
  using Wall = std::chrono::system_clock;  // It goes on while the machine sleeps.

  std::string token(std::string_view refused);
  void renew();
  void take(const Tokens& tokens);

  const Client client_;
  const net::Signal closed_;
  std::mutex mutex_;
  Saved saved_;
  Save save_;
  bool is_stored_ = true;
  std::string access_;
  Wall::time_point renew_at_;
  std::optional<Error> failure_;  // Of the last try, given again until `quiet_until_`.
  net::Deadline quiet_until_;
};

}  // namespace postern::connectors::oauth
