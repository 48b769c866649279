#include "gateway/core/approval/proof.hpp"

#include "gateway/core/identity/usage.hpp"

namespace postern {

Proof Approvals::by_password(std::string_view name, std::string_view password,
                             std::string_view purpose) {
  auto user = logins_.check_password(name, password, "command");
  if (approves_by_passkey(core_, user)) {
    throw Error(Code::denied,
                cat(user.name, " approves only with a passkey, so a password cannot. ",
                    "Approve it in the dashboard."));
  }
  return {std::move(user), purpose};
}

Proof Approvals::by_session(const SessionSecrets& session, std::string_view purpose,
                            std::string_view passkey_answer) {
  auto user = logins_.session_user(session);
  if (!user) throw Error(Code::unauthorized, "Your session has ended. Log in again.");
  if (approves_by_passkey(core_, *user)) {
    logins_.passkeys().confirm(*user, {logins_.csrf_token(session), purpose}, passkey_answer);
  }
  return {std::move(*user), purpose};
}

std::string Approvals::why_never_released(sql::Connection& db, const Caller& run) {
  if (!run.authority.confinement || !run.authority.confinement->releasable)
    return "It follows up, answers bulk mail, or also answers a mail that did not pass DMARC.";
  const bool told = store::was_shown(db, run.family_id(), {"", std::string(Shown::kOwner)});
  return told ? "The run had a note or an answer of yours." : "";
}

std::string Approvals::objection(sql::Connection& db, const Standing& standing,
                                 const Caller& run) const {
  const auto now = core_.now();
  if (!run.authority.confinement || standing.automation_id != run.root().id) {
    return "The standing approval is another automation's.";
  }
  if (auto why = why_never_released(db, run); !why.empty()) return why;
  if (!store::standing_holds(db, standing.id, now + standing.delay)) {
    return "Its standing approval would be over before it left, or the automation is paused.";
  }
  for (const auto source : {Shown::kCalendar, Shown::kServices}) {
    if (contains(standing.released, source) ||
        !store::was_shown(db, run.family_id(), {"", std::string(source)}))
      continue;
    return cat("The run used your ", source, ", which the standing approval does not release.");
  }
  const auto used = store::nth_latest_use(db, standing.automation_id, standing_rule(standing.id),
                                          standing.per_day);
  if (!still_counts(used, now)) return {};
  return cat("The standing approval has released ", counted(standing.per_day, "mail"),
             " in 24 hours, which is its cap.");
}

Proof Approvals::by_standing(Tx& tx, const Standing& standing, const Caller& run,
                             std::string_view digest) {
  if (const auto why = objection(tx.db, standing, run); !why.empty())
    throw Error(Code::denied, why);
  const auto now = core_.now();
  store::add_use(tx.db, standing.automation_id, standing_rule(standing.id), now,
                 now - std::chrono::days(1));
  return {run.user, digest, standing.id, run.token().id};
}

}  // namespace postern
