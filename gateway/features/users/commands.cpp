// The commands about people.
#include "gateway/base/crypto.hpp"
#include "gateway/base/hours.hpp"
#include "gateway/base/zones.hpp"
#include "gateway/core/identity/passkey_store.hpp"
#include "gateway/features/registry/command.hpp"
#include "gateway/features/upkeep/store.hpp"
#include "gateway/programs/postern/wiring/gateway.hpp"

namespace postern::control {
namespace {

json::object user_json(const User& user) {
  return {{"name", user.name},
          {"admin", user.admin},
          {"paused", user.paused},
          {"time_zone", user.time_zone},
          {"working_hours", user.working_hours}};
}

std::string new_password_hash(const json::object& args) {
  const auto password = text_at(args, "password");
  if (password.empty()) {
    throw invalid("The password is empty. It is all that guards approval, so choose a long one.");
  }
  return crypto::hash_password(password);
}

void apply_options(User& user, const json::object& args) {
  if (const auto zone = optional_text(args, "time_zone")) {
    if (!is_time_zone(*zone)) {
      throw invalid(cat(in_quotes(*zone), " is not a time zone. Use a name like Europe/Berlin."));
    }
    user.time_zone = *zone;
  }
  if (const auto hours = optional_text(args, "working_hours")) {
    user.working_hours = canonical_working_hours(*hours).value();
  }
}

template <class Change>
json::object change(Gateway& gateway, const json::object& args, const char* event,
                    const Change& apply) {
  return gateway.db.write([&](Tx& tx) {
    auto user = chosen_user(tx.db, args);
    apply(tx, user);
    store::update_user(tx.db, user);
    gateway.audit.append(tx, {user.name, "", event, "allow"});
    gateway.tokens.forget_after(tx, user.id);
    return user_json(user);
  });
}

json::object add(Gateway& gateway, const json::object& args) {
  auto user = new_user(text_at(args, "user"));
  user.admin = flag_at(args, "admin");
  apply_options(user, args);
  user.password_hash = new_password_hash(args);
  gateway.db.write([&](Tx& tx) {
    if (store::user_by_name(tx.db, user.name)) {
      throw Error(Code::conflict, cat("The user ", user.name, " exists already. For a new ",
                                      "password: postern user passwd ", user.name));
    }
    store::insert_user(tx.db, user);
    gateway.audit.append(tx, {user.name, "", "user.added", "allow"});
  });
  gateway.logins.withdraw_first_login();
  return user_json(user);
}

json::object set(Gateway& gateway, const json::object& args) {
  return change(gateway, args, "user.changed", [&](Tx&, User& user) { apply_options(user, args); });
}

json::object passwd(Gateway& gateway, const json::object& args) {
  const auto hash = new_password_hash(args);
  auto result = change(gateway, args, "user.password", [&](Tx& tx, User& user) {
    user.password_hash = hash;
    store::delete_sessions(tx.db, user.id);
  });
  gateway.logins.forget_failures(text_at(result, "name"));
  return result;
}

json::object reset_passkeys(Gateway& gateway, const json::object& args) {
  return change(gateway, args, "user.passkeys_reset", [](Tx& tx, User& user) {
    store::delete_passkeys(tx.db, user.id);
    store::delete_recovery_codes(tx.db, user.id);
    store::delete_sessions(tx.db, user.id);
  });
}

json::object pause(Gateway& gateway, const json::object& args) {
  return change(gateway, args, "user.paused", [](Tx&, User& user) { user.paused = true; });
}

json::object resume(Gateway& gateway, const json::object& args) {
  bool restored = false;
  auto result = change(gateway, args, "user.resumed", [&](Tx& tx, User& user) {
    user.paused = false;
    restored = store::restored_from(tx.db, user.id).has_value();
    store::forget_restore(tx.db, user.id);
  });
  result["restored"] = restored;
  return result;
}

json::object remove(Gateway& gateway, const json::object& args) {
  std::vector<Account> accounts;
  const auto user_id = chosen_user(*gateway.db.read(), args).id;
  auto result = change(gateway, args, "user.removed", [&](Tx& tx, User& user) {
    accounts = store::accounts(tx.db, user.id);
    store::delete_user(tx.db, user.id);
  });
  for (const auto& account : accounts) gateway.mailboxes.reload(account.user_id, account.id);
  for (auto* part : gateway.parts()) part->forget(user_id);
  gateway.db.wipe_log();
  return result;
}

json::object list(Gateway& gateway, const json::object& /*args*/) {
  json::array users;
  for (const auto& user : store::users(*gateway.db.read())) users.emplace_back(user_json(user));
  return {{"items", std::move(users)}};
}

}  // namespace

std::vector<Handler> user_commands() {
  return {{"user.add", add},       {"user.set", set},
          {"user.passwd", passwd}, {"user.remove", remove},
          {"user.list", list},     {"pause", pause},
          {"resume", resume},      {"user.reset_passkeys", reset_passkeys}};
}

}  // namespace postern::control
