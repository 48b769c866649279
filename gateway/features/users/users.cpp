#include "gateway/features/users/users.hpp"

#include "gateway/base/crypto.hpp"
#include "gateway/base/fields.hpp"
#include "gateway/base/hours.hpp"
#include "gateway/core/identity/passkey_store.hpp"

namespace postern {
namespace {

// It reads the actor's row again, so that two admins cannot remove each other at once.
void require_admin(sql::Connection& db, const Actor& actor) {
  if (actor.owns_home()) return;
  const auto user = store::user_by_id(db, actor.user().id);
  if (!user) throw Error(Code::denied, "Your own login has just been removed.");
  if (!user->admin) throw Error(Code::denied, "Only an admin can see and change the users.");
}

void apply_profile(User& user, const Profile& profile) {
  if (const auto& zone = profile.time_zone) {
    if (!is_time_zone(*zone)) {
      throw invalid(cat(in_quotes(*zone), " is not a time zone. Use a name like Europe/Berlin."))
          .at("time_zone");
    }
    user.time_zone = *zone;
  }
  if (const auto& hours = profile.working_hours)
    user.working_hours = canonical_working_hours(*hours).value_of("working_hours");
}

}  // namespace

User Users::change(std::int64_t id, const char* event, const std::function<void(Tx&, User&)>& apply,
                   const std::string& by) {
  return core_.db.write([&](Tx& tx) {
    auto user = store::user_by_id(tx.db, id);
    if (!user) throw Error(Code::not_found, "There is no such user.");
    apply(tx, *user);
    store::update_user(tx.db, *user);
    core_.audit.append(tx, {user->name, "", event, "allow", by});
    tokens_.forget_after(tx, id);
    return *user;
  });
}

// The change is recorded in that user's trail, and who made it in the admin's.
void Users::record_admin(Tx& tx, const Actor& actor, const char* event, const User& other) const {
  require_admin(tx.db, actor);
  if (!actor.owns_home())
    core_.audit.append(tx, {actor.user().name, "", event, "allow", "", {other.name}});
}

User Users::set_profile(const Actor& actor, const Profile& profile) {
  return change(actor.user().id, "user.changed",
                [&](Tx&, User& user) { apply_profile(user, profile); });
}

User Users::set_paused(const Actor& actor, bool paused) {
  return change(
      actor.user().id, paused ? "user.paused" : "user.resumed",
      [&](Tx& tx, User& user) {
        user.paused = paused;
        if (!paused) tx.db.run("DELETE FROM restored_users WHERE user_id = ?", user.id);
      },
      actor.owns_home() ? "command" : "owner");
}

std::string Users::paused_by(const Actor& actor) const {
  const auto db = core_.db.read();
  auto row = db->query(
      "SELECT rule FROM audit INDEXED BY audit_pauses WHERE user = ? AND event = 'user.paused' "
      "ORDER BY number DESC LIMIT 1",
      actor.user().name);
  const auto rule = row.next() ? row.text(0) : "";
  if (rule.starts_with("admin:")) return cat("the admin ", rule.substr(6));
  return rule == "owner" ? "you" : rule.empty() ? "" : "whoever owns the home, on the command line";
}

std::string Users::make_local_code(const Actor& actor) {
  actor.require_home();
  if (core_.agent_url.empty())
    throw Error(Code::conflict, "The code is for the dashboard. Start `postern serve` first.");
  const std::lock_guard lock(mutex_);
  return (local_codes_[actor.user().id] = {crypto::random_id("", 10),
                                           core_.now() + std::chrono::minutes(15)})
      .first;
}

void Users::with_local_code(const Actor& actor, std::string_view code,
                            const std::function<void(const Actor&)>& work) {
  if (code.empty()) return work(actor);
  std::unique_lock lock(mutex_);
  const auto found = local_codes_.find(actor.user().id);
  if (found == local_codes_.end() || found->second.second < core_.now() ||
      !crypto::equal(found->second.first, code))
    throw Error(Code::denied, "That code is wrong, used, or over 15 minutes old. Get a new one.")
        .at("local_code");
  auto taken = local_codes_.extract(found);
  lock.unlock();
  try {
    work(Actor::home_owner(actor.user()));
  } catch (const Error&) {
    // A mistake in the form does not cost the code.
    lock.lock();
    local_codes_.insert(std::move(taken));
    throw;
  }
}

std::optional<Time> store::restored_from(sql::Connection& db, std::int64_t user_id) {
  const auto made = db.integer("SELECT backup_made FROM restored_users WHERE user_id = ?", user_id);
  return made ? std::optional(from_unix(*made)) : std::nullopt;
}

User Users::set_password(const Actor& actor, std::string_view password) {
  actor.require_home();
  const auto hash = new_password_hash(password);
  auto changed = change(actor.user().id, "user.password", [&](Tx& tx, User& user) {
    user.password_hash = hash;
    store::delete_sessions(tx.db, user.id);
  });
  logins_.forget_failures(changed.name);
  return changed;
}

User Users::reset_passkeys(const Actor& actor) {
  actor.require_home();
  return change(actor.user().id, "user.passkeys_reset", [](Tx& tx, User& user) {
    store::delete_passkeys(tx.db, user.id);
    store::delete_recovery_codes(tx.db, user.id);
    store::delete_sessions(tx.db, user.id);
  });
}

std::vector<User> Users::list(const Actor& actor) const {
  require_admin(*core_.db.read(), actor);
  return store::users(*core_.db.read());
}

User Users::find_other(const Actor& actor, std::string_view name) const {
  require_admin(*core_.db.read(), actor);
  const auto user = store::user_by_name(*core_.db.read(), name);
  if (!user) throw Error(Code::not_found, "There is no such user.");
  if (!actor.owns_home() && user->id == actor.user().id) {
    throw Error(Code::denied, "You cannot do this to yourself. Another admin can.");
  }
  return *user;
}

User Users::add(const Actor& actor, const std::string& name, std::string_view password, bool admin,
                const Profile& profile) {
  auto user = new_user(name);
  user.admin = admin;
  apply_profile(user, profile);
  user.password_hash = new_password_hash(password);
  core_.db.write([&](Tx& tx) {
    record_admin(tx, actor, "admin.added", user);
    if (store::user_by_name(tx.db, name)) {
      throw name_taken(cat("The user ", name,
                           " exists already. For a new password: postern user passwd ", name));
    }
    store::insert_user(tx.db, user);
    core_.audit.append(tx, {name, "", "user.added", "allow"});
  });
  logins_.withdraw_first_login();
  return user;
}

void Users::pause(const Actor& actor, std::string_view name) {
  change(
      find_other(actor, name).id, "user.paused",
      [&](Tx& tx, User& user) {
        record_admin(tx, actor, "admin.paused", user);
        user.paused = true;
      },
      actor.owns_home() ? "command" : "admin:" + actor.user().name);
}

User Users::remove(const Actor& actor, std::string_view name) {
  std::vector<Account> accounts;
  auto removed = change(find_other(actor, name).id, "user.removed", [&](Tx& tx, User& user) {
    record_admin(tx, actor, "admin.removed", user);
    accounts = store::accounts(tx.db, user.id);
    store::delete_user(tx.db, user.id);
  });
  for (const auto& account : accounts) mailboxes_.reload(account.user_id, account.id);
  for (const auto& feature : registry_.features()) feature->forget_user(removed.id);
  core_.db.wipe_log();
  return removed;
}

}  // namespace postern
