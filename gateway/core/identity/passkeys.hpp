// Passkeys: the challenges that they sign, and what their answers prove. Refusals throw `denied`.
#pragma once

#include <map>
#include <mutex>

#include "gateway/core/core.hpp"
#include "gateway/core/identity/users.hpp"

namespace postern {

// What a challenge is good for, and for nothing else.
struct Occasion {
  std::string_view session;  // Its CSRF token. Empty at the login.
  std::string_view purpose;  // An action's digest, or the name of another form.
};

class Passkeys {
 public:
  static constexpr Occasion kLogin{"", "login"};
  static constexpr Seconds kChallengeLife = std::chrono::minutes(5);

  // `key` makes the handles by which authenticators know users.
  Passkeys(Core& core, std::string key);

  // Text that ends in the purpose. It is good once, for a few minutes, in this process.
  std::string challenge(const Occasion& occasion) const;
  // What authenticators know the user by.
  std::string handle_of(const User& user) const;

  // `answer` is a form's field, as passkeys.js fills it.
  User log_in(std::string_view answer);
  void confirm(const User& user, const Occasion& occasion, std::string_view answer);
  void add(const User& user, const Occasion& occasion, std::string_view answer, std::string name);
  // Refuses the last passkey of one who approves by passkey.
  void remove(const User& user, std::string_view id);

 private:
  std::string signed_challenge(std::string_view expires, std::string_view nonce,
                               const Occasion& occasion) const;
  void spend(const std::string& challenge, const Occasion& occasion);
  User verify(const User* expected, const Occasion& occasion, std::string_view answer);

  Core& core_;
  const std::string handle_key_;
  // Nothing is kept of a challenge until it is answered, so asking for many displaces none.
  const std::string key_;
  std::mutex mutex_;
  std::map<std::string, Time> spent_;  // Until they expire.
};

bool approves_by_passkey(Core& core, const User& user);

}  // namespace postern
