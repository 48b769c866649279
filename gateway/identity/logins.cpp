#include "gateway/identity/logins.hpp"

#include "gateway/base/crypto.hpp"

namespace postern {
namespace {

constexpr int kFreeAttempts = 5;
constexpr Seconds kFirstWait{10};
constexpr Seconds kLongestWait = std::chrono::minutes(15);

std::string session_hash(const SessionSecrets& secrets) {
  return crypto::sha256({secrets.cookie, secrets.key});
}

}  // namespace

// An attempt counts as a failure until it succeeds, so guesses made at once gain nothing.
void Logins::count_attempt(const std::string& name) {
  const auto now = core_.now();
  const std::lock_guard lock(mutex_);
  std::erase_if(failures_,
                [&](const auto& entry) { return entry.second.last + std::chrono::hours(6) < now; });
  auto& failures = failures_[name];
  if (failures.count >= kFreeAttempts) {
    const auto doublings = std::min(failures.count - kFreeAttempts, 10);
    const auto next = failures.last + std::min(kFirstWait * (1 << doublings), kLongestWait);
    if (now < next) {
      throw Error(Code::limited, cat("Too many wrong passwords. Try again in ",
                                     describe_duration(next - now), "."));
    }
  }
  failures = {failures.count + 1, now};
}

User Logins::check_password(std::string_view name, std::string_view password,
                            std::string_view place) {
  const auto typed = lower(trim(name).substr(0, 65));
  count_attempt(typed);
  const auto user = store::user_by_name(*core_.db.read(), typed);
  const bool right = crypto::verify_password(password, user ? user->password_hash : "");
  core_.db.write([&](Tx& tx) {
    // A name that is no user's may be a password typed into the wrong field.
    core_.audit.append(tx, {user ? user->name : "", "", "user.login", right ? "allow" : "deny",
                            std::string(place)});
  });
  if (!user || !right) {
    throw Error(Code::unauthorized,
                "Wrong user name or password. Whoever owns the home can set a new password with "
                "`postern user passwd`.");
  }
  forget_failures(typed);
  return *user;
}

void Logins::forget_failures(std::string_view name) {
  const std::lock_guard lock(mutex_);
  failures_.erase(lower(name));
}

SessionSecrets Logins::open_session(const User& user) {
  SessionSecrets secrets{crypto::random_id("", 32), crypto::random_id("", 16)};
  core_.db.write([&](Tx& tx) {
    const auto current = store::user_by_id(tx.db, user.id);
    if (!current || current->password_hash != user.password_hash) {
      throw Error(Code::unauthorized, "The password has just been changed. Log in again.");
    }
    const auto now = core_.now();
    store::insert_session(tx.db, session_hash(secrets), user.id, now, now + core_.settings.session);
  });
  return secrets;
}

std::optional<User> Logins::session_user(const SessionSecrets& secrets) {
  return store::session_user(*core_.db.read(), session_hash(secrets), core_.now());
}

void Logins::close_session(const User& user, const SessionSecrets& secrets) {
  core_.db.write([&](Tx& tx) {
    store::delete_session(tx.db, session_hash(secrets));
    core_.audit.append(tx, {user.name, "", "user.logout", "allow"});
  });
}

std::string Logins::csrf_token(const SessionSecrets& secrets) const {
  return hex(crypto::hmac(core_.keys.sessions, {secrets.cookie, secrets.key}));
}

}  // namespace postern
