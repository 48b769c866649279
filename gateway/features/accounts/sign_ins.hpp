// Sign-ins that wait for their owners' browsers. Each user has one at a time.
#pragma once

#include <map>
#include <memory>
#include <mutex>

#include "gateway/core/credentials/accounts.hpp"
#include "gateway/core/identity/users.hpp"
#include "gateway/features/registry/feature.hpp"
#include "policy/values/json.hpp"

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

class SignIns : public Part {
 public:
  explicit SignIns(Gateway& gateway) : gateway_(gateway) {}
  ~SignIns() override { SignIns::stop(); }

  // For a new account or a stored one. The options are those of `account add`, with `client_id`,
  // `client_secret`, `tenant` and `device_code`. Once the owner has agreed, the account is saved.
  SignInStatus begin(const User& user, const Account& account, json::object options);
  // These two throw `not_found` for a sign-in that is not the user's latest.
  SignInStatus status(const User& user, std::string_view id);
  // Takes the URL at which the browser ended up.
  void paste(const User& user, std::string_view id, std::string_view url);

  void stop() override;
  void forget(std::int64_t user_id) override;

 private:
  class Attempt;
  std::shared_ptr<Attempt> find(const User& user, std::string_view id);

  Gateway& gateway_;
  std::mutex mutex_;
  std::map<std::int64_t, std::shared_ptr<Attempt>> by_user_;
};

}  // namespace postern
