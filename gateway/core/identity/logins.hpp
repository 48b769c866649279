// Proof that it is the owner: passwords, recovery codes, and sessions in the dashboard.
#pragma once

#include <memory>
#include <mutex>

#include "gateway/core/identity/guesses.hpp"
#include "gateway/core/identity/passkeys.hpp"

namespace postern {

// A browser sends a cookie to every port of its host, so a session also needs the key, which
// stands in the paths of this origin's pages.
struct SessionSecrets {
  std::string cookie;
  std::string key;
};

// Where a password that came over the network is from.
struct LoginClient {
  std::string address;
  std::string mark;  // What Logins::browser_mark() gave that browser at an earlier login.
};

class Logins {
 public:
  // `key` signs sessions' forms and recovery codes.
  Logins(Core& core, const std::string& key) : core_(core), key_(key), passkeys_(core, key) {}

  // Throws `unauthorized`, the same for a wrong name as for a wrong password, or `limited` after
  // too many failures. `place` is for the audit log.
  User check_password(std::string_view name, std::string_view password, std::string_view place,
                      const LoginClient& client = {});
  void forget_failures(std::string_view name) { guesses_.forget(lower(name)); }
  // It tells a browser that has logged in from a stranger's, and gives no other right. It holds
  // until the password changes.
  std::string browser_mark(const User& user, std::string_view nonce) const;
  std::optional<User> marked_for(std::string_view mark) const;
  // Ends every session of the user but that one.
  void change_password(const User& user, std::string_view password, const SessionSecrets& kept);

  // In place of those that the user had. Only their hashes are kept.
  Strings make_recovery_codes(Tx& tx, const User& user);
  // Spends the code: sets the password, removes every passkey and ends every session. Throws
  // `unauthorized`, the same for a wrong name as for a wrong code.
  User recover(std::string_view name, std::string_view code, std::string_view password);

  // The secret with which a home that has no user gets its first. Empty if it has one.
  std::string offer_first_login();
  void withdraw_first_login();
  // Makes the user an admin. Throws `unauthorized` for a wrong secret.
  User add_first_user(std::string_view secret, User user, std::string_view password);

  // `method` and `browser` are for the list of sessions.
  SessionSecrets open_session(const User& user, std::string_view method = "password",
                              std::string_view browser = "");
  std::optional<User> session_user(const SessionSecrets& secrets);
  void close_session(const User& user, const SessionSecrets& secrets);
  std::string csrf_token(const SessionSecrets& secrets) const;
  static std::string session_hash(const SessionSecrets& secrets);

  Passkeys& passkeys() { return passkeys_; }

 private:
  std::string code_hash(const User& user, std::string_view code) const;

  Core& core_;
  const std::string key_;
  Passkeys passkeys_;
  std::mutex mutex_;
  Guesses guesses_;
  std::string first_secret_;
};

// A person as they begin, in the machine's time zone.
User new_user(std::string name);
// Every password that is set passes through here. Throws Error for one that is too short or long.
std::string new_password_hash(std::string_view password);

}  // namespace postern
