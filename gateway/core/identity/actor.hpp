// Who asks for an operation. Every operation takes one, and none can be made without saying which.
#pragma once

#include "gateway/core/identity/caller.hpp"

namespace postern {

class Actor {
 public:
  // The system user who owns the home, acting for that user or for the home as a whole. Only they
  // may name this machine's paths, commands and private addresses.
  static Actor home_owner(std::optional<User> user = {}) {
    return {true, std::move(user), nullptr};
  }
  // Someone who has logged in, and may not own this machine.
  static Actor remote_user(User user) { return {false, std::move(user), nullptr}; }
  // Someone who has shown only a token, with which they can start a run.
  static Actor token_holder(const std::shared_ptr<const Caller>& token) {
    return {false, token->user, token};
  }

  bool owns_home() const { return owns_home_; }
  // Whose things the operation is about.
  const User& user() const { return user_.value(); }
  const Caller* token() const { return token_.get(); }

  void require_home() const {
    if (!owns_home_) throw Error(Code::denied, "Only whoever owns the home can do this.");
  }

 private:
  Actor(bool owns_home, std::optional<User> user, std::shared_ptr<const Caller> token)
      : owns_home_(owns_home), user_(std::move(user)), token_(std::move(token)) {}

  bool owns_home_;
  std::optional<User> user_;
  std::shared_ptr<const Caller> token_;
};

}  // namespace postern
