// Judges what an agent asks to write or to change. The request is the agent's; the facts on it
// (on_thread, known) are the gateway's.
#include "policy/authority.hpp"

#include "policy/links.hpp"
#include "policy/values/enums.hpp"
#include "policy/wording.hpp"

namespace postern::policy {
namespace {

constexpr std::size_t kNamedPatterns = 5;
constexpr std::size_t kNamedRecipients = 10;

bool gives(const Grant& grant, Ability ability) {
  switch (ability) {
    case Ability::none:
      return true;
    case Ability::read:
      return grant.read.has_value();
    case Ability::read_attachments:
      return grant.read && grant.read->bodies && grant.read->attachments;
    case Ability::draft:
      return grant.send.has_value();
    case Ability::send:
      return grant.send && grant.send->mode == SendMode::approve;
    case Ability::organize:
      return grant.organize.has_value();
    case Ability::unsubscribe:
      return grant.organize && grant.organize->unsubscribe;
    case Ability::ask:
      return grant.may_ask;
    case Ability::tell:
      return grant.may_tell;
    case Ability::memory_read:
      return grant.memory != MemoryAccess::none;
    case Ability::memory_propose:
      return grant.memory == MemoryAccess::propose;
    case Ability::calendar_read:
      return grant.calendar.has_value();
    case Ability::calendar_details:
      return grant.calendar && grant.calendar->details;
    case Ability::calendar_write:
      return grant.calendar && grant.calendar->write;
    case Ability::http:
      return !grant.http.empty();
    case Ability::model:
      return !grant.models.empty();
    case Ability::upstream:
      return !grant.upstreams.empty();
  }
  return false;
}

enum class SendCheck { granted, account, mode, recipients, count, attachments, passed };

bool allows(const SendGrant& send, const Recipient& recipient) {
  return (send.to_thread && recipient.on_thread) || (send.to_known && recipient.known) ||
         send.recipients.allows(recipient.address);
}

bool allows_recipients(const SendGrant& send, const SendRequest& request) {
  if (request.recipients.empty()) {
    return request.draft && (send.to_thread || send.to_known || !send.recipients.empty());
  }
  return std::ranges::all_of(request.recipients,
                             [&](const Recipient& recipient) { return allows(send, recipient); });
}

SendCheck first_failure(const Grant& grant, const SendRequest& request) {
  if (!grant.send) return SendCheck::granted;
  const auto& send = *grant.send;
  if (!covers_account(grant, request.account)) return SendCheck::account;
  if (!request.draft && send.mode != SendMode::approve) return SendCheck::mode;
  if (!allows_recipients(send, request)) return SendCheck::recipients;
  if (std::ssize(request.recipients) > send.max_recipients) return SendCheck::count;
  if (request.has_attachments && !send.attachments) return SendCheck::attachments;
  return SendCheck::passed;
}

std::string refused_recipients(const SendGrant& send, const SendRequest& request) {
  Strings named;
  std::size_t refused = 0;
  for (const auto& recipient : request.recipients) {
    if (!allows(send, recipient) && ++refused <= kNamedRecipients) {
      named.push_back(recipient.address.str());
    }
  }
  const auto unlisted = refused - named.size();
  return cat(refused == 0 ? "This mail has no recipient."
                          : cat("This token may not write to ",
                                listed(std::move(named), "or", unlisted), "."),
             " It may write to ", audience(send, kNamedPatterns), ".",
             send.to_thread ? " To answer a message, give its id as reply_to_id." : "");
}

Decision deny_sending(const Authority& authority, SendRequest request) {
  request.draft = true;
  auto draft = decide(authority, request);
  if (draft.verdict == Verdict::allow) {
    return deny(authority, "mail.send.mode",
                "This token may not send this mail. Call mail_draft with the same arguments, and "
                "the owner can send it from Drafts.");
  }
  return {Verdict::deny, "mail.send.mode",
          cat("This token may not send this mail, and mail_draft would refuse it as it is. ",
              draft.message)};
}

// Its denials name no pattern of the grant, since a stranger may steer the run.
std::optional<Decision> deny_outside_run(const Authority& authority, const SendRequest& request) {
  const auto& run = *authority.confinement;
  if (request.account != run.account) return deny_account(authority, request.account);
  for (const auto& recipient : request.recipients) {
    if (may_address(authority, recipient.address.key())) continue;
    return Decision{Verdict::deny, "run.audience",
                    cat("This run may not write to ", recipient.address.str(),
                        ". It may write only to people on the mail that started it.")};
  }
  return std::nullopt;
}

// The request with only those facts that the authority may be judged by. A run could otherwise
// narrow its token to `known`, and learn from the verdict whom the owner has written to.
SendRequest as_judged(const Authority& authority, SendRequest request) {
  if (!authority.confinement) return request;
  const bool revealed = !authority.links.empty() &&
                        std::ranges::any_of(authority.links.front().grants, [](const auto& grant) {
                          return reveals_known(*grant);
                        });
  for (auto& recipient : request.recipients) recipient.known = recipient.known && revealed;
  return request;
}

}  // namespace

Decision deny(const Authority& authority, std::string rule, std::string message) {
  message += has(authority, Ability::ask) ? " For more rights, call permission_request."
                                          : " Only the owner can allow more.";
  return {Verdict::deny, std::move(rule), std::move(message)};
}

Decision deny_account(const Authority& authority, std::string_view account) {
  return deny(authority, "accounts",
              cat("This token may not do that in the account ", in_quotes(account),
                  ". whoami lists its accounts."));
}

bool may_address(const Authority& authority, std::string_view address) {
  return !authority.confinement || contains(authority.confinement->audience, address);
}

bool reveals_known(const Grant& grant) {
  const auto& send = grant.send;
  return send && send->to_known && !send->to_thread && !send->recipients.everyone();
}

std::string_view grant_key(Ability ability) {
  using enum Ability;
  constexpr std::pair<Ability, std::string_view> kKeys[] = {
      {none, "token"},
      {read, "mail.read"},
      {read_attachments, "mail.read.attachments"},
      {draft, "mail.send"},
      {send, "mail.send.mode"},
      {organize, "mail.organize"},
      {unsubscribe, "mail.organize.unsubscribe"},
      {ask, "may_ask"},
      {tell, "may_tell"},
      {memory_read, "memory"},
      {memory_propose, "memory"},
      {calendar_read, "calendar.read"},
      {calendar_details, "calendar.read"},
      {calendar_write, "calendar.write"},
      {http, "http"},
      {model, "model"},
      {upstream, "upstream"}};
  return value_for(kKeys, ability);
}

bool has(const Authority& authority, Ability ability) {
  if (ability == Ability::ask && (authority.confinement || authority.wide)) return false;
  const bool names_mail = ability == Ability::organize || ability == Ability::unsubscribe;
  if (names_mail && !has(authority, Ability::read)) return false;
  return ability == Ability::none ||
         every_link_has(authority, [&](const Grant& grant) { return gives(grant, ability); });
}

bool covers_account(const Authority& authority, std::string_view account) {
  return every_link_has(authority,
                        [&](const Grant& grant) { return covers_account(grant, account); });
}

Decision decide(const Authority& authority, const SendRequest& asked) {
  if (auto denial = authority.confinement ? deny_outside_run(authority, asked) : std::nullopt) {
    return std::move(*denial);
  }
  const auto request = as_judged(authority, asked);
  const auto [check, grant] = find_obstacle<SendCheck>(
      authority, [&](const Grant& candidate) { return first_failure(candidate, request); });
  switch (check) {
    case SendCheck::granted:
      break;
    case SendCheck::account:
      return deny_account(authority, request.account);
    case SendCheck::mode:
      return deny_sending(authority, request);
    case SendCheck::recipients:
      return deny(authority, "mail.send.recipients",
                  authority.confinement ? "This run may not write to all of these people so. To "
                                          "answer a message, give its id as reply_to_id."
                                        : refused_recipients(*grant->send, request));
    case SendCheck::count:
      return deny(authority, "mail.send.max_recipients",
                  cat("This mail has ", counted(std::ssize(request.recipients), "recipient"),
                      " in To, Cc and Bcc, and this token may write to at most ",
                      grant->send->max_recipients, " at once."));
    case SendCheck::attachments:
      return deny(authority, "mail.send.attachments",
                  "This token may not attach files. Write the mail without them.");
    case SendCheck::passed:
      if (request.draft) {
        return {Verdict::allow, "mail.send.mode", "A draft needs no approval, and is not sent."};
      }
      return {Verdict::hold, "mail.send.mode", "Mail leaves only when its owner approves it."};
  }
  return deny(authority, "mail.send", "This token may neither draft nor send mail.");
}

std::vector<int> daily_limits(const Authority& authority, const SendRequest& asked) {
  const auto request = as_judged(authority, asked);
  std::vector<int> limits;
  for (const auto& link : authority.links) {
    int& limit = limits.emplace_back(0);
    for (const auto& grant : link.grants) {
      if (first_failure(*grant, request) == SendCheck::passed) {
        limit = std::max(limit, grant->send->per_day);
      }
    }
  }
  return limits;
}

}  // namespace postern::policy
