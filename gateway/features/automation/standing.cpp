#include "gateway/features/automation/standing.hpp"

#include "gateway/features/automation/triggers.hpp"
#include "gateway/features/mail/warnings.hpp"

namespace postern::automation {
namespace {

// A reply, and all that it is judged by. Each check says why it must be held, or nothing.
struct Reply {
  const Handles& with;
  const Action& action;
  const Caller& author;
  const mirror::Mail& answered;
  const Content content = store::content_of(*with.core.db.read(), action);
  const MailPayload payload = MailPayload::read(content.payload);
  const policy::Confinement& run = *author.authority.confinement;

  std::string check_form() const {
    if (with.mailboxes.auth_server(action.user_id, answered.summary.account).empty()) {
      return "Postern does not know which mail server's word on senders to trust. Name it with "
             "`postern account set --auth-server`.";
    }
    if (!passed_dmarc(with.mailboxes, action.user_id, answered))
      return "Its sender did not pass DMARC.";
    // RFC 3834 section 2.
    if (!stood_on(answered.message, run.address)) {
      return "The mail names none of the account's addresses in To or Cc.";
    }
    if (payload.forwards || payload.original_id != run.mail_id) {
      return "It does not answer the mail that started the run.";
    }
    if (payload.has_files || !payload.bcc.empty()) return "It has an attachment or a Bcc.";
    if (payload.send_at) return "It is to be sent later.";
    if (action.version != 1) return "It was edited.";
    return content.body.starts_with(kAutomaticMark) ? "" : "It is not marked as automatic.";
  }

  // By all that the run could read, since a search tells of a mail without showing it.
  std::string check_readers() const {
    const auto view = with.mailboxes.owner_view(action.user_id);
    for (const auto& id : run.readable) {
      const auto mail = view.read(id);
      if (!mail) return "A mail that the run could read is gone.";
      for (const auto& recipient : payload.recipients) {
        if (stood_on(mail->message, recipient)) continue;
        return cat(recipient, " was not on all the mail that the run could read.");
      }
    }
    return {};
  }

  std::string check_warnings() const {
    auto warnings = with.registry.evidence_of(action).warnings;
    std::ranges::move(
        later_warnings(with.core, with.mailboxes, Authorship::of(action), payload, content.title),
        std::back_inserter(warnings));
    for (const auto& warning : warnings) {
      // The owner has named these people, written to or not.
      if (warning.code == "new_recipient" && warning.level == Severity::note) continue;
      return cat("Its card has a warning: ", warning.text);
    }
    return {};
  }
};

std::string held_because(std::string_view why) { return cat(kHeldBecause, why); }

// Under the first of the rules that allows it.
std::string release(Tx& tx, const Reply& judged, const std::vector<Standing>& rules) {
  const auto& with = judged.with;
  const auto action = store::action_by_id(tx.db, judged.action.id);
  if (!action || action->state != State::held || action->digest != judged.action.digest) return {};
  if (store::is_being_rejected(tx.db, action->id)) return "You have rejected the reply.";
  std::string why;
  for (const auto& standing : rules) {
    why = with.approvals.objection(tx.db, standing, judged.author);
    if (!why.empty()) continue;
    if (judged.run.trial) return cat("The standing approval ", standing.id, " would release it.");
    const auto proof =
        with.approvals.by_standing(tx, standing, judged.author, judged.action.digest);
    with.outbox.approve(tx, proof, action->id, "", standing.delay);
    return cat("The standing approval ", standing.id, " released the reply, to leave after ",
               describe_duration(standing.delay), ".");
  }
  return held_because(why);
}

}  // namespace

std::string apply_standing(const Handles& with, const Action& reply) {
  auto rules = store::standings(*with.core.db.read(), reply.root_id);
  const auto author = load_caller(*with.core.db.read(), reply.token_id, reply.created);
  if (rules.empty() || !author) return {};
  if (!author->authority.confinement)
    return held_because("Its run read more than its recipients have seen.");
  const auto answered =
      with.mailboxes.owner_view(reply.user_id).read(author->authority.confinement->mail_id);
  if (!answered) return held_because("The mail that it answers is gone.");
  const Reply judged{with, reply, *author, *answered};
  std::erase_if(rules, [&](const Standing& standing) {
    return standing.expires <= with.core.now() ||
           !names_all(standing, *answered, judged.payload.recipients);
  });
  if (rules.empty()) {
    return held_because("No live standing approval names the sender and all its recipients.");
  }
  if (const auto why = Approvals::why_never_released(*with.core.db.read(), *author); !why.empty())
    return held_because(why);
  // The mail may have had its reply by the earlier run.
  if (const auto run = store::run_of_token(*with.core.db.read(), reply.token_id);
      run && !run->source.empty())
    return held_because("You started its run again.");
  for (const auto check : {&Reply::check_form, &Reply::check_readers, &Reply::check_warnings}) {
    if (const auto why = (judged.*check)(); !why.empty()) return held_because(why);
  }
  return with.core.db.write([&](Tx& tx) { return release(tx, judged, rules); });
}

void recall_lapsed(const Handles& with, std::int64_t user_id) {
  const auto approved = store::actions_in(*with.core.db.read(), user_id, State::approved);
  for (const auto& action : approved) {
    if (action.standing_id.empty() || !action.is_delayed()) continue;
    const auto due = std::max(with.core.now(), action.not_before.value_or(Time()));
    if (store::standing_holds(*with.core.db.read(), action.standing_id, due)) continue;
    const auto user = store::user_by_id(*with.core.db.read(), user_id).value();
    try {
      with.outbox.take_back(Actor::remote_user(user), action.id);
    } catch (const Error& late) {
      // The dispatcher has it, and asks the same question.
      if (late.code() != Code::conflict) throw;
    }
  }
}

}  // namespace postern::automation
