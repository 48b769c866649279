// The pages and forms under B/settings/security. A session alone changes nothing here but the list
// of sessions: each step takes a passkey or, unless its owner approves by passkey, the password.
#include "web/pages/admin/security.hpp"
#include "gateway/core/identity/passkey_store.hpp"
#include "gateway/features/users/store.hpp"
#include "gateway/frontends/dashboard/service.hpp"
#include "policy/values/unicode.hpp"
#include "web/pages/pages.hpp"

namespace postern {
namespace {

using web::SecurityStep;
using Change = SecurityStep::Change;

constexpr std::size_t kLongestName = 64;

constexpr std::string_view kSecurityPlace = "settings/security";

constexpr DoneNotice kSecurityChanges[] = {
    {"added", "The passkey is added."},
    {"removed", "The passkey is removed."},
    {"off", "Approvals no longer need a passkey."},
    {"password", "The password is changed, and your other sessions have ended."},
    {"kept",
     "Nothing was changed. Recovery codes are shown only once, and those that you were shown last "
     "still work. If you have not saved them, make new ones."},
    {"ended", "Ended."},
    {"recovered", "Your password is set and your passkeys are removed."}};

std::string id_of(const Session& session) { return hex(session.hash.substr(0, 8)); }

web::Response overview(const Visit& visit) {
  const auto db = visit.core.db.read();
  web::SecurityView view{.recovery_codes = store::count_recovery_codes(*db, visit.user.id),
                         .notice = notice_for(kSecurityChanges, visit.field("done"))};
  for (const auto& passkey : store::passkeys(*db, visit.user.id)) {
    view.passkeys.push_back({passkey.id, passkey.name, passkey.host, to_unix(passkey.created),
                             passkey.used ? std::optional(to_unix(*passkey.used)) : std::nullopt});
  }
  const auto own = Logins::session_hash(visit.session);
  for (const auto& session : store::sessions(*db, visit.user.id, visit.core.now())) {
    view.sessions.push_back({id_of(session), session.browser, session.method,
                             to_unix(session.created), session.hash == own});
  }
  return web::security_page(frame_of(visit), view);
}

web::Response end_sessions(const Visit& visit, std::string_view id) {
  visit.core.db.write([&](Tx& tx) {
    const auto open = store::sessions(tx.db, visit.user.id, visit.core.now());
    const auto named =
        std::ranges::find_if(open, [&](const Session& session) { return id_of(session) == id; });
    if (id == "others") {
      store::delete_sessions(tx.db, visit.user.id, Logins::session_hash(visit.session));
    } else if (named != open.end()) {
      store::delete_session(tx.db, named->hash);
    } else {
      throw Error(Code::not_found, "There is no such session. It may have ended already.");
    }
    visit.core.audit.append(tx, {visit.user.name, "", "user.logout", "allow", "ended"});
  });
  return done(visit, kSecurityPlace, "ended");
}

bool makes_codes(Change change) { return change == Change::codes || change == Change::approval_on; }

SecurityStep step_at(const Visit& visit, const std::string& rest) {
  const auto passkeys = store::passkeys(*visit.core.db.read(), visit.user.id);
  const auto codes = store::recovery_codes_version(*visit.core.db.read(), visit.user.id);
  const auto step = [&](Change change, std::string subject = "") {
    // Turning it on shows that a passkey works before anything depends on one.
    const bool strict =
        approves_by_passkey(visit.core, visit.user) || change == Change::approval_on;
    return SecurityStep{change,  "settings/security/" + rest, std::move(subject),
                        !strict, !passkeys.empty(),           makes_codes(change) ? codes : ""};
  };
  if (rest == "passkeys") return step(Change::add_passkey);
  if (rest == "approval/on") return step(Change::approval_on);
  if (rest == "approval/off") return step(Change::approval_off);
  if (rest == "codes") return step(Change::codes);
  if (rest == "password") return step(Change::password);
  for (const auto& passkey : passkeys) {
    if (rest == "passkeys/" + passkey.id) return step(Change::remove_passkey, passkey.name);
  }
  throw Error(Code::not_found, "There is no such page.");
}

void confirm(const Visit& visit, const SecurityStep& step) {
  if (!step.takes_password || !visit.field("passkey").empty()) {
    return visit.logins.passkeys().confirm(visit.user, {visit.csrf, step.path},
                                           visit.field("passkey"));
  }
  try {
    visit.logins.check_password(visit.user.name, visit.field("current"), "settings");
  } catch (const Error& error) {
    if (error.code() != Code::unauthorized) throw error.at("current");
    throw Error(Code::denied, "That is not your current password.").at("current");
  }
}

void set_approval(Tx& tx, const Visit& visit, bool on) {
  if (on && store::passkeys(tx.db, visit.user.id).empty()) throw invalid("Add a passkey first.");
  store::set_approves_by_passkey(tx.db, visit.user.id, on);
  visit.core.audit.append(
      tx, {visit.user.name, "", on ? "passkey.required" : "passkey.optional", "allow"});
}

std::string passkey_name(const Visit& visit) {
  const auto typed = visit.field("name");
  const auto name = is_utf8(typed) ? utf8_prefix(trim(typed), kLongestName) : "";
  return name.empty() ? "Passkey" : std::string(name);
}

web::Response take(const Visit& visit, const SecurityStep& step) {
  auto& logins = visit.logins;
  const auto password = step.change == Change::password ? new_password(visit.form) : "";
  // Reloading the page that shows the codes sends its form again, which names the codes before.
  if (visit.field("replaces") != step.replaces) return done(visit, kSecurityPlace, "kept");
  confirm(visit, step);
  switch (step.change) {
    case Change::add_passkey:
      if (visit.field("credential").empty()) {
        throw invalid("No passkey was made. This page needs its script to make one.");
      }
      logins.passkeys().add(visit.user, {visit.csrf, step.path}, visit.field("credential"),
                            passkey_name(visit));
      return done(visit, kSecurityPlace, "added");
    case Change::remove_passkey:
      logins.passkeys().remove(visit.user, visit.path.back());
      return done(visit, kSecurityPlace, "removed");
    case Change::approval_off:
      visit.core.db.write([&](Tx& tx) { set_approval(tx, visit, false); });
      return done(visit, kSecurityPlace, "off");
    case Change::password:
      logins.change_password(visit.user, password, visit.session);
      return done(visit, kSecurityPlace, "password");
    case Change::approval_on:
    case Change::codes:
      break;
  }
  // Codes from before it was turned on may have been made by whoever knew the password.
  const bool turns_on = step.change == Change::approval_on;
  const auto codes = visit.core.db.write([&](Tx& tx) {
    if (store::recovery_codes_version(tx.db, visit.user.id) != step.replaces) return Strings();
    if (turns_on) set_approval(tx, visit, true);
    return logins.make_recovery_codes(tx, visit.user);
  });
  if (codes.empty()) return done(visit, kSecurityPlace, "kept");
  return web::recovery_codes_page(frame_of(visit), codes,
                                  turns_on ? "From now on, each approval needs your passkey." : "");
}

web::Response offer_unless_wrong_password(const Visit& visit) {
  try {
    if (visit.form.contains("current"))
      visit.logins.check_password(visit.user.name, visit.field("current"), "settings");
  } catch (const Error& error) {
    auto refusal = web::plain_text(
        error.code() == Code::unauthorized ? "That is not your current password." : error.what());
    refusal.status = 409;
    return refusal;
  }
  return offer_challenge(visit, visit.request, &visit);
}

}  // namespace

std::optional<web::Response> security_route(const Visit& visit) {
  if (visit.segment(0) != "settings" || visit.segment(1) != "security") return std::nullopt;
  const auto rest = join(Strings(visit.path.begin() + 2, visit.path.end()), "/");
  if (!visit.posted()) {
    if (rest.empty()) return overview(visit);
    return web::security_step_page(frame_of(visit), step_at(visit, rest), {}, 200);
  }
  if (rest == "challenge") return offer_unless_wrong_password(visit);
  if (visit.segment(2) == "sessions" && visit.path.size() == 4) {
    return end_sessions(visit, visit.segment(3));
  }
  const auto step = step_at(visit, rest);
  try {
    return take(visit, step);
  } catch (const Error& error) {
    return web::security_step_page(frame_of(visit), step, {visit.form, error.what(), error.field()},
                                   http_status(error.code()));
  }
}

}  // namespace postern
