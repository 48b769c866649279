#include "gateway/core/identity/logins.hpp"

#include "gateway/base/crypto.hpp"
#include "gateway/base/fields.hpp"
#include "gateway/base/networks.hpp"
#include "gateway/base/zones.hpp"
#include "gateway/core/identity/passkey_store.hpp"
#include "policy/values/unicode.hpp"

namespace postern {
namespace {

constexpr std::size_t kRecoveryCodes = 8;

// 100 bits to copy by hand: "7kq2m-x0d4h-…", without the letters that look like digits.
std::string random_code() {
  constexpr std::string_view kAlphabet = "0123456789abcdefghjkmnpqrstvwxyz";
  std::string code;
  for (const char byte : crypto::random_bytes(20)) {
    if (code.size() % 6 == 5) code += '-';
    code += kAlphabet[static_cast<unsigned char>(byte) % kAlphabet.size()];
  }
  return code;
}

// Forgives case, dashes, blanks, and a letter read for a digit.
std::string plain_code(std::string_view typed) {
  std::string code;
  for (const char c : lower(trim(typed))) {
    if (c == 'o') {
      code += '0';
    } else if (c == 'i' || c == 'l') {
      code += '1';
    } else if (c != '-' && c != ' ') {
      code += c;
    }
  }
  return code;
}

std::string typed_name(std::string_view name) { return lower(trim(name).substr(0, 65)); }

}  // namespace

User new_user(std::string name) {
  require_plain_name("a user", name);
  return {.name = std::move(name),
          .time_zone = system_time_zone(),
          .working_hours = "Mon-Fri 09:00-17:00"};
}

std::string new_password_hash(std::string_view password) {
  const auto length = std::ranges::count_if(password, [](char c) { return (c & 0xc0) != 0x80; });
  if (length >= 12 && password.size() <= 1023 && is_utf8(password)) {
    return crypto::hash_password(password);
  }
  throw invalid(
      "Choose a password of at least 12 characters, and at most 1023 bytes. A few unrelated words "
      "make a good one.")
      .at("password");
}

std::string Logins::browser_mark(const User& user, std::string_view nonce) const {
  const auto words = cat(user.id, '.', nonce);
  return cat(words, '.', hex(crypto::hmac(key_, {"browser", words, user.password_hash})));
}

std::optional<User> Logins::marked_for(std::string_view mark) const {
  const auto parts = split(mark, '.');
  if (parts.size() != 3) return std::nullopt;
  const auto user = store::user_by_id(*core_.db.read(), parse_integer(parts[0]).value_or(0));
  return user && crypto::equal(mark, browser_mark(*user, parts[1])) ? user : std::nullopt;
}

User Logins::check_password(std::string_view name, std::string_view password,
                            std::string_view place, const LoginClient& client) {
  const auto typed = typed_name(name);
  Guesses::Source source{std::string(place), true};
  if (const auto known = marked_for(client.mark); known && lower(known->name) == typed) {
    source.key = client.mark;
  } else if (!client.address.empty() && !is_localhost(client.address)) {
    source = {cat("from ", subscriber_of(client.address))};
  }
  guesses_.count(typed, source, core_.now());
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
  guesses_.succeeded(typed, source);
  return *user;
}

void Logins::change_password(const User& user, std::string_view password,
                             const SessionSecrets& kept) {
  const auto hash = new_password_hash(password);
  core_.db.write([&](Tx& tx) {
    auto current = store::session_user(tx.db, session_hash(kept), core_.now());
    if (!current) throw Error(Code::unauthorized, "Your session has ended. Log in again.");
    current->password_hash = hash;
    store::update_user(tx.db, *current);
    store::delete_sessions(tx.db, user.id, session_hash(kept));
    core_.audit.append(tx, {user.name, "", "user.password", "allow", "dashboard"});
  });
  forget_failures(user.name);
}

std::string Logins::code_hash(const User& user, std::string_view code) const {
  return crypto::hmac(key_, {"recovery code", cat(user.id), plain_code(code)});
}

Strings Logins::make_recovery_codes(Tx& tx, const User& user) {
  Strings codes;
  store::delete_recovery_codes(tx.db, user.id);
  while (codes.size() < kRecoveryCodes) {
    store::insert_recovery_code(tx.db, user.id, code_hash(user, codes.emplace_back(random_code())));
  }
  core_.audit.append(tx, {user.name, "", "user.recovery_codes", "allow"});
  return codes;
}

// A code is too long to guess, so tries are not counted, and nobody can lock its owner out.
User Logins::recover(std::string_view name, std::string_view code, std::string_view password) {
  const auto hash = new_password_hash(password);
  const auto recovered = core_.db.write([&](Tx& tx) {
    auto user = store::user_by_name(tx.db, typed_name(name));
    const bool right = user && store::spend_recovery_code(tx.db, user->id, code_hash(*user, code));
    core_.audit.append(tx,
                       {user ? user->name : "", "", "user.recovered", right ? "allow" : "deny"});
    if (!right) return std::optional<User>();
    user->password_hash = hash;
    store::update_user(tx.db, *user);
    store::delete_sessions(tx.db, user->id);
    store::delete_passkeys(tx.db, user->id);
    return user;
  });
  if (!recovered) {
    throw Error(Code::unauthorized, "Wrong user name or recovery code. Each code works once.");
  }
  forget_failures(recovered->name);
  return *recovered;
}

std::string Logins::offer_first_login() {
  const bool wanted = !store::has_users(*core_.db.read());
  const std::lock_guard lock(mutex_);
  return first_secret_ = wanted ? random_code() : "";
}

void Logins::withdraw_first_login() {
  const std::lock_guard lock(mutex_);
  first_secret_.clear();
}

User Logins::add_first_user(std::string_view secret, User user, std::string_view password) {
  if (const std::lock_guard lock(mutex_);
      first_secret_.empty() || !crypto::equal(plain_code(secret), plain_code(first_secret_))) {
    throw Error(Code::unauthorized,
                "That is not the secret. `postern serve` prints a new one each time it starts.");
  }
  user.admin = true;
  user.password_hash = new_password_hash(password);
  core_.db.write([&](Tx& tx) {
    if (store::has_users(tx.db)) throw Error(Code::conflict, "This home has a user now. Log in.");
    store::insert_user(tx.db, user);
    user.id = tx.db.last_id();
    core_.audit.append(tx, {user.name, "", "user.added", "allow", "first login"});
  });
  withdraw_first_login();
  return user;
}

std::string Logins::session_hash(const SessionSecrets& secrets) {
  return crypto::sha256({secrets.cookie, secrets.key});
}

SessionSecrets Logins::open_session(const User& user, std::string_view method,
                                    std::string_view browser) {
  SessionSecrets secrets{crypto::random_id("", 32), crypto::random_id("", 16)};
  core_.db.write([&](Tx& tx) {
    const auto current = store::user_by_id(tx.db, user.id);
    if (!current || current->password_hash != user.password_hash) {
      throw Error(Code::unauthorized, "The password has just been changed. Log in again.");
    }
    const auto now = core_.now();
    store::insert_session(tx.db, {session_hash(secrets), user.id, now, now + core_.settings.session,
                                  std::string(method), std::string(browser)});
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
  return hex(crypto::hmac(key_, {secrets.cookie, secrets.key}));
}

}  // namespace postern
