#include "gateway/features/mail/automatic.hpp"

#include "gateway/core/approval/proof.hpp"
#include "gateway/features/mail/payload.hpp"
#include "gateway/features/registry/action_lists.hpp"
#include "policy/warnings.hpp"

namespace postern {

bool passed_dmarc(Mailboxes& mailboxes, std::int64_t user_id, const mirror::Mail& mail) {
  const auto& message = mail.message;
  if (message.from.size() != 1) return false;
  const auto sender = Address::parse(message.from.front().address);
  const auto& headers = message.authentication_results;
  const std::vector<std::string_view> results(headers.begin(), headers.end());
  return sender &&
         policy::passed_dmarc(results, mailboxes.auth_server(user_id, mail.summary.account),
                              sender->domain());
}

bool names_all(const Standing& standing, const mirror::Mail& answered, Strings addresses) {
  const auto named = policy::AddressSet::parse(standing.recipients).value();
  addresses.push_back(answered.summary.from.address);
  return std::ranges::all_of(addresses, [&](const std::string& text) {
    const auto address = Address::parse(text);
    return address && named.allows(*address);
  });
}

bool may_be_released(Core& core, Mailboxes& mailboxes, const Caller& caller,
                     const Strings& recipients) {
  const auto& run = caller.authority.confinement;
  if (!run || !Approvals::why_never_released(*core.db.read(), caller).empty()) return false;
  const auto rules = store::standings(*core.db.read(), caller.root().id);
  if (rules.empty()) return false;
  const auto answered = mailboxes.owner_view(caller.user.id).read(run->mail_id);
  return answered && passed_dmarc(mailboxes, caller.user.id, *answered) &&
         std::ranges::any_of(rules, [&](const Standing& standing) {
           return core.now() < standing.expires && names_all(standing, *answered, recipients);
         });
}

void require_first_reply(sql::Connection& db, const Caller& caller) {
  if (!caller.authority.confinement) return;
  for (const auto& action : store::actions_of_run(db, caller.family_id())) {
    if (action.kind != MailPayload::kKind || action.state == State::withdrawn ||
        action.state == State::rejected) {
      continue;
    }
    throw Error(Code::limited, cat("A run can propose one mail, and this one has (", action.id,
                                   "). To replace it, withdraw it first."));
  }
}

}  // namespace postern
