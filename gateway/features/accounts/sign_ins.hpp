// Sign-ins that wait for their owners' browsers. Each user has one at a time.
#pragma once

#include <map>
#include <memory>
#include <mutex>

#include "gateway/core/credentials/credentials.hpp"
#include "gateway/core/outbox/actions.hpp"
#include "gateway/features/accounts/options.hpp"

namespace postern {

struct SignInStatus {
  enum State { waiting, checking, done, failed };
  std::string id;
  std::string account;
  std::string provider;   // Its name.
  std::string url;        // Where the owner signs in,
  std::string user_code;  // and in the device flow what they enter there.
  State state = waiting;
  std::string problem;
};

struct SignInRequest {
  connectors::oauth::Registration client;  // What is empty comes from the account's last sign-in.
  bool device_code = false;
  bool add_calendars = false;
};

class SignIns {
 public:
  using Save = std::function<void(const AccountChanges&, connectors::oauth::Session&)>;

  SignIns(const Settings& settings, const Credentials& credentials)
      : settings_(settings), credentials_(credentials) {}
  ~SignIns() { stop(); }

  // For a new account or a stored one. Calls `save` once the owner has agreed.
  SignInStatus begin(const Actor& actor, const Account& account, AccountChanges changes,
                     const SignInRequest& request, Save save);
  // These two throw `not_found` for a sign-in that is not the user's latest.
  SignInStatus status(const User& user, std::string_view id);
  // Takes the URL at which the browser ended up.
  void paste(const User& user, std::string_view id, std::string_view url);

  void stop();
  void forget(std::int64_t user_id);

 private:
  class Attempt;
  std::shared_ptr<Attempt> find(const User& user, std::string_view id);

  const Settings& settings_;
  const Credentials& credentials_;
  std::mutex mutex_;
  std::map<std::int64_t, std::shared_ptr<Attempt>> by_user_;
};

}  // namespace postern
