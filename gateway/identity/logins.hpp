// Proof that it is the owner: passwords, and sessions in the dashboard.
#pragma once

#include <mutex>
#include <optional>
#include <string>
#include <unordered_map>

#include "gateway/core.hpp"
#include "gateway/store/users.hpp"

namespace postern {

// A browser sends a cookie to every port of its host, so a session also needs the key, which
// stands in the paths of this origin's pages.
struct SessionSecrets {
  std::string cookie;
  std::string key;
};

class Logins {
 public:
  explicit Logins(Core& core) : core_(core) {}

  // Throws `unauthorized`, the same for a wrong name as for a wrong password, or `limited` after
  // too many failures. `place` is for the audit log.
  User check_password(std::string_view name, std::string_view password, std::string_view place);
  void forget_failures(std::string_view name);

  SessionSecrets open_session(const User& user);
  std::optional<User> session_user(const SessionSecrets& secrets);
  void close_session(const User& user, const SessionSecrets& secrets);
  std::string csrf_token(const SessionSecrets& secrets) const;

 private:
  struct Failures {
    int count = 0;
    Time last;
  };
  void count_attempt(const std::string& name);

  Core& core_;
  std::mutex mutex_;
  std::unordered_map<std::string, Failures> failures_;
};

}  // namespace postern
