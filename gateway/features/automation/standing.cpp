#include "gateway/features/automation/standing.hpp"

#include "gateway/core/identity/usage.hpp"
#include "gateway/features/automation/audience.hpp"
#include "gateway/features/mail/warnings.hpp"
#include "gateway/programs/postern/wiring/gateway.hpp"

namespace postern::automation {
namespace {

constexpr Seconds kDay = std::chrono::days(1);
constexpr std::string_view kRule = "standing:";

// Its name in the audit log, among the quotas of its automation's token, and in the `choice` of an
// action that it approved. The owner's own approval replaces that.
std::string rule_of(const Standing& standing) { return cat(kRule, standing.id); }

// The sender must be named too, or anyone could dictate a mail to a named person by a Cc.
bool names_all(const Standing& standing, const mirror::Mail& answered, Strings addresses) {
  const auto named = policy::AddressSet::parse(standing.recipients).value();
  addresses.push_back(answered.summary.from.address);
  return std::ranges::all_of(addresses, [&](const std::string& text) {
    const auto address = Address::parse(text);
    return address && named.allows(*address);
  });
}

bool passed_dmarc(const mime::Message& message) {
  if (message.from.size() != 1) return false;
  const auto sender = Address::parse(message.from.front().address);
  const auto& headers = message.authentication_results;
  const std::vector<std::string_view> results(headers.begin(), headers.end());
  return sender && policy::passed_dmarc(results, sender->domain());
}

// A reply, and all that it is judged by. Each check says why it must be held, or nothing.
struct Case {
  Gateway& gateway;
  const Action& action;
  const Caller& author;
  const mirror::Mail& answered;
  const Content content = store::content_of(*gateway.db.read(), action);
  const Letter letter = Letter::read(content.payload);
  const policy::Confinement& run = *author.authority.confinement;

  std::string check_form() const {
    if (!passed_dmarc(answered.message)) return "Its sender did not pass DMARC.";
    // RFC 3834 section 2.
    if (!stood_on(answered.message, run.address)) {
      return "The mail names none of the account's addresses in To or Cc.";
    }
    if (letter.forwards || letter.original_id != run.mail_id) {
      return "It does not answer the mail that started the run.";
    }
    if (letter.has_files || !letter.bcc.empty()) return "It has an attachment or a Bcc.";
    if (action.version != 1) return "It was edited.";
    return content.body.starts_with(kAutomaticMark) ? "" : "It is not marked as automatic.";
  }

  // By all that the run could read, since a search tells of a mail without showing it.
  std::string check_readers() const {
    const auto view = gateway.mailboxes.owner_view(action.user_id);
    for (const auto& id : run.readable) {
      const auto mail = view.read(id);
      if (!mail) return "A mail that the run could read is gone.";
      for (const auto& recipient : letter.recipients) {
        if (stood_on(mail->message, recipient)) continue;
        return cat(recipient, " was not on all the mail that the run could read.");
      }
    }
    return {};
  }

  std::string check_card() const {
    const Authorship by{action.user_id, author.family_id(), action.id, gateway.now()};
    web::CardView card;
    draw_mail(gateway, gateway.mailboxes, by, content, card);
    if (!card.warnings.empty()) return card.warnings.front().text;
    auto& mail = std::get<web::MailCard>(card.content);
    for (const auto& warning : mail_warnings(gateway, gateway.mailboxes, by, letter, mail)) {
      // The owner has named these people, written to or not.
      if (warning.code == "new_recipient" && warning.level == policy::Level::note) continue;
      return cat("Its card has a warning: ", warning.text);
    }
    return {};
  }

  std::string check_rule(sql::Connection& db, const Standing& standing) const {
    const auto now = gateway.now();
    if (!store::standing_holds(db, standing.id, now + standing.delay)) {
      return "Its standing approval would be over before it left, or the automation is paused.";
    }
    for (const auto& shown : store::shown_to(db, author.family_id(), Time::max())) {
      if (!shown.mail_id.empty() || contains(standing.released, shown.part)) continue;
      return cat("The run used your ", shown.part,
                 ", which the standing approval does not release.");
    }
    const auto used =
        store::nth_latest_use(db, standing.automation_id, rule_of(standing), standing.per_day);
    if (!used || *used + kDay <= now) return {};
    return cat("The standing approval has released ", counted(standing.per_day, "mail"),
               " in 24 hours, which is its cap.");
  }
};

std::string held_because(std::string_view why) { return cat("The reply is held. ", why); }

// Under the first of the rules that allows it.
std::string release(Tx& tx, const Case& judged, const std::vector<Standing>& rules) {
  auto& gateway = judged.gateway;
  auto action = store::action_by_id(tx.db, judged.action.id);
  if (!action || action->state != State::held || action->digest != judged.action.digest) return {};
  std::string why;
  for (const auto& standing : rules) {
    why = judged.check_rule(tx.db, standing);
    if (!why.empty()) continue;
    if (judged.run.trial) return cat("The standing approval ", standing.id, " would release it.");
    const auto now = gateway.now();
    store::add_use(tx.db, standing.automation_id, rule_of(standing), now, now - kDay);
    action->choice = rule_of(standing);
    gateway.outbox.approve_by_rule(tx, *action, action->choice, standing.delay);
    return cat("The standing approval ", standing.id, " released the reply, to leave after ",
               describe_duration(standing.delay), ".");
  }
  return held_because(why);
}

}  // namespace

std::optional<std::string> standing_behind(const Action& action) {
  if (action.approved_digest.empty() || !action.choice.starts_with(kRule)) return std::nullopt;
  return action.choice.substr(kRule.size());
}

bool may_be_released(Gateway& gateway, const Caller& caller, const Strings& recipients) {
  const auto& run = caller.authority.confinement;
  if (!run) return false;
  const auto rules = store::standings(*gateway.db.read(), caller.root().id);
  if (rules.empty()) return false;
  const auto answered = gateway.mailboxes.owner_view(caller.user.id).read(run->mail_id);
  return answered && passed_dmarc(answered->message) &&
         std::ranges::any_of(rules, [&](const Standing& standing) {
           return gateway.now() < standing.expires && names_all(standing, *answered, recipients);
         });
}

std::string apply_standing(Gateway& gateway, const Action& reply) {
  auto rules = store::standings(*gateway.db.read(), reply.root_id);
  const auto author = load_caller(*gateway.db.read(), reply.token_id, reply.created);
  if (rules.empty() || !author || !author->authority.confinement) return {};
  const auto answered =
      gateway.mailboxes.owner_view(reply.user_id).read(author->authority.confinement->mail_id);
  if (!answered) return held_because("The mail that it answers is gone.");
  const Case judged{gateway, reply, *author, *answered};
  std::erase_if(rules, [&](const Standing& standing) {
    return standing.expires <= gateway.now() ||
           !names_all(standing, *answered, judged.letter.recipients);
  });
  if (rules.empty()) {
    return held_because("No live standing approval names the sender and all its recipients.");
  }
  for (const auto check : {&Case::check_form, &Case::check_readers, &Case::check_card}) {
    if (const auto why = (judged.*check)(); !why.empty()) return held_because(why);
  }
  return gateway.db.write([&](Tx& tx) { return release(tx, judged, rules); });
}

void recall_lapsed(Gateway& gateway, std::int64_t user_id) {
  const auto approved = store::actions_in(*gateway.db.read(), user_id, State::approved);
  for (const auto& action : approved) {
    const auto id = standing_behind(action);
    if (!id || !action.is_delayed()) continue;
    const auto due = std::max(gateway.now(), action.not_before.value_or(Time()));
    if (store::standing_holds(*gateway.db.read(), *id, due)) continue;
    const auto user = store::user_by_id(*gateway.db.read(), user_id).value();
    try {
      gateway.outbox.take_back(user, action.id);
    } catch (const Error& late) {
      // The dispatcher has it, and asks the same question.
      if (late.code() != Code::conflict) throw;
    }
  }
}

}  // namespace postern::automation
