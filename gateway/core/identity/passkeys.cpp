#include "gateway/core/identity/passkeys.hpp"

#include "gateway/base/crypto.hpp"
#include "gateway/core/identity/webauthn.hpp"

namespace postern {
namespace {

constexpr std::size_t kMostPasskeys = 20;
constexpr std::size_t kPurposeShown = 128;  // The MAC covers all of it.

Error denied(const std::string& why) { return {Code::denied, why}; }

}  // namespace

Passkeys::Passkeys(Core& core, std::string key)
    : core_(core), handle_key_(std::move(key)), key_(crypto::random_bytes(32)) {}

std::string Passkeys::signed_challenge(std::string_view expires, std::string_view nonce,
                                       const Occasion& occasion) const {
  const auto mac = crypto::hmac(key_, {expires, nonce, occasion.session, occasion.purpose});
  return cat(expires, '.', nonce, '.', hex(mac), '.', occasion.purpose.substr(0, kPurposeShown));
}

std::string Passkeys::challenge(const Occasion& occasion) const {
  return signed_challenge(cat(to_unix(core_.now() + kChallengeLife)), crypto::random_id("", 16),
                          occasion);
}

void Passkeys::spend(const std::string& challenge, const Occasion& occasion) {
  const auto parts = split(challenge, '.');
  if (parts.size() < 4 ||
      !crypto::equal(challenge, signed_challenge(parts[0], parts[1], occasion))) {
    throw denied("The passkey confirmed something else, so nothing was done. Try again.");
  }
  const auto expires = from_unix(parse_integer(parts[0]).value_or(0));
  const std::lock_guard lock(mutex_);
  const auto now = core_.now();
  std::erase_if(spent_, [&](const auto& entry) { return entry.second <= now; });
  if (expires <= now) throw denied("That took too long, so nothing was done. Try again.");
  if (!spent_.emplace(parts[1], expires).second) {
    throw denied("That confirmation has been used already, so nothing more was done.");
  }
}

std::string Passkeys::handle_of(const User& user) const {
  return crypto::hmac(handle_key_, {"passkey user", cat(user.id)});
}

User Passkeys::verify(const User* expected, const Occasion& occasion, std::string_view answer) {
  const auto given = webauthn::Answer::parse(answer);
  const auto passkey = store::passkey_by_credential(*core_.db.read(), given.id);
  const auto user = passkey ? store::user_by_id(*core_.db.read(), passkey->user_id) : std::nullopt;
  if (!user || (expected != nullptr && expected->id != user->id) ||
      (!given.user.empty() && given.user != handle_of(*user)) ||
      !webauthn::is_signed_by(given, *passkey)) {
    throw denied("Postern does not know this passkey as yours. It may have been removed.");
  }
  const auto record = [&](Tx& tx, const char* verdict) {
    core_.audit.append(tx, {user->name,
                            "",
                            expected != nullptr ? "user.confirmed" : "user.login",
                            verdict,
                            "passkey",
                            {passkey->id}});
  };
  try {
    const auto checked = webauthn::check(given, webauthn::Ceremony::get, core_.site.origins);
    spend(checked.challenge, occasion);
    core_.db.write([&](Tx& tx) {
      if (!store::use_passkey(tx.db, passkey->id, checked.counter, core_.now())) {
        throw denied(
            "This passkey's counter has gone back, so it may have been copied. Use another "
            "passkey or a recovery code, and remove it.");
      }
      record(tx, "allow");
    });
  } catch (const Error&) {
    core_.db.write([&](Tx& tx) { record(tx, "deny"); });
    throw;
  }
  return *user;
}

User Passkeys::log_in(std::string_view answer) { return verify(nullptr, kLogin, answer); }

void Passkeys::confirm(const User& user, const Occasion& occasion, std::string_view answer) {
  if (answer.empty()) {
    throw denied(
        "This needs your passkey, so nothing was done. Open the page again, in a browser that runs "
        "its script.");
  }
  verify(&user, occasion, answer);
}

void Passkeys::add(const User& user, const Occasion& occasion, std::string_view answer,
                   std::string name) {
  const auto given = webauthn::Answer::parse(answer);
  const auto checked = webauthn::check(given, webauthn::Ceremony::create, core_.site.origins);
  Passkey passkey{.id = crypto::random_id("key_"),
                  .user_id = user.id,
                  .name = std::move(name),
                  .host = checked.host,
                  .counter = checked.counter,
                  .created = core_.now()};
  webauthn::read_credential(given, passkey);
  spend(checked.challenge, occasion);
  core_.db.write([&](Tx& tx) {
    if (store::passkey_by_credential(tx.db, passkey.credential)) {
      throw Error(Code::conflict, "That passkey has been added already.");
    }
    if (store::passkeys(tx.db, user.id).size() >= kMostPasskeys) {
      throw Error(Code::limited, cat("You have ", kMostPasskeys, " passkeys. Remove one first."));
    }
    store::insert_passkey(tx.db, passkey);
    core_.audit.append(tx, {user.name, "", "passkey.added", "allow", "", {passkey.id}});
  });
}

void Passkeys::remove(const User& user, std::string_view id) {
  core_.db.write([&](Tx& tx) {
    if (!store::delete_passkey(tx.db, user.id, id)) {
      throw Error(Code::not_found, "There is no such passkey.");
    }
    if (store::approves_by_passkey(tx.db, user.id) && store::passkeys(tx.db, user.id).empty()) {
      throw Error(Code::conflict,
                  "This is your only passkey, and approvals need one. Add another first, or turn "
                  "that off.");
    }
    core_.audit.append(tx, {user.name, "", "passkey.removed", "allow", "", {std::string(id)}});
  });
}

bool approves_by_passkey(Core& core, const User& user) {
  return store::approves_by_passkey(*core.db.read(), user.id);
}

}  // namespace postern
