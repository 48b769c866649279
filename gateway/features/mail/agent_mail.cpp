#include "gateway/features/mail/agent_mail.hpp"

#include "gateway/base/zones.hpp"
#include "gateway/core/egress/sender.hpp"
#include "gateway/features/mail/automatic.hpp"
#include "gateway/features/mail/drafts.hpp"
#include "gateway/features/mail/organize.hpp"
#include "gateway/features/mail/unsubscribe.hpp"
#include "gateway/features/registry/history.hpp"

namespace postern {
namespace {

MailProposal::Rendered render(Call& call, MailProposal& proposal) {
  call.record.addresses = proposal.recipients();
  call.enforce(proposal.decision());
  auto mail = proposal.render();
  if (const auto error = Sender::of(proposal.mailbox().account).size_refusal(mail.bytes.size()))
    throw Error(*error);
  // What it quotes or attaches, it can give away as if it had read it.
  if (!mail.payload.original_id.empty()) {
    call.record.ids.push_back(mail.payload.original_id);
    call.shown.push_back({mail.payload.original_id, std::string(Shown::kText)});
  }
  return mail;
}

OrganizeWish wish_in(const Call& call) {
  const auto& args = call.args;
  OrganizeWish wish{strings_at(args, "ids"),
                    optional_flag(args, "unread"),
                    optional_flag(args, "flagged"),
                    text_at(args, "move_to"),
                    strings_at(args, "add_labels"),
                    strings_at(args, "remove_labels"),
                    time_ahead("snooze_until", text_at(args, "snooze_until"),
                               call.caller.user.time_zone, call.now())};
  if (wish.snooze_until && wish.move_to.empty()) wish.move_to = role_name(Role::archive);
  return wish;
}

template <class Part>
void propose_parts(Call& call, std::vector<Part>& parts,
                   const std::function<const policy::Decision&(const Part&)>& decision_of,
                   AgentMail::Made& made) {
  for (auto& part : parts) {
    try {
      auto action = call.propose(decision_of(part), std::move(part.proposal),
                                 &part == &parts.back() ? "" : part.ids.front());
      call.record.ids.insert(call.record.ids.end(), part.ids.begin(), part.ids.end());
      made.actions.emplace_back(std::move(action), std::move(part.ids));
    } catch (const Error& error) {
      if (made.actions.empty()) throw;
      throw error.with_hint(" A part of the call had been accepted by then: see action_list.");
    }
  }
}

}  // namespace

struct AgentMail::Prepared {
  std::optional<Draft> draft;  // The one that `draft_id` names.
  MailProposal proposal;
};

mirror::View AgentMail::view(const Call& call) const { return mailboxes_.view(call.caller); }

std::vector<AgentMail::OwnAccount> AgentMail::accounts(const Call& call) const {
  const auto& run = call.caller.authority.confinement;
  std::vector<OwnAccount> all;
  for (const auto& box : mailboxes_.of(call.caller)) {
    const auto& account = box->account;
    if (run && account.name != run->account) continue;
    all.push_back({account.name, run ? run->address : account.address, account.display_name});
    for (const auto& address : account.own_addresses()) {
      if (!run || address.key() == run->address) all.back().addresses.push_back(address.str());
    }
  }
  return all;
}

std::int64_t AgentMail::account_id(const Call& call, std::string_view name) const {
  return mailboxes_.by_name(call.caller.user.id, name)->account.id;
}

AgentMail::Prepared AgentMail::prepare(Call& call) const {
  auto fields = call.take_args();
  const auto id = text_at(fields, "draft_id");
  fields.erase("draft_id");
  fields.erase("idempotency_key");
  std::optional<Draft> draft;
  if (!id.empty()) {
    draft = drafts_.own(call.caller, id);
    fields = drafts_.rewritten(*draft, std::move(fields));
  }
  return {std::move(draft),
          {core_, mailboxes_, call.caller, std::move(fields), call.tool.name == "mail_draft"}};
}

std::pair<std::string, std::optional<AgentMail::Written>> AgentMail::draft(Call& call) const {
  const auto& request = call.request_key();
  auto alone = drafts_.lock(call.caller.user.id);
  if (const auto id = drafts_.repeat(call.caller, request)) return {*id, std::nullopt};
  auto prepared = prepare(call);
  auto mail = render(call, prepared.proposal);
  const Written written{mail.subject, mail.payload.recipients, mail.notes};
  const auto account_id = mail.payload.account_id;
  auto id = drafts_.save(call.caller, request, prepared.proposal, std::move(mail), prepared.draft);
  alone.unlock();
  drafts_.filer().catch_up(call.caller.user.id, account_id);
  if (prepared.draft && prepared.draft->account_id != account_id)
    drafts_.filer().catch_up(call.caller.user.id, prepared.draft->account_id);
  return {std::move(id), written};
}

std::pair<Action, std::optional<AgentMail::Written>> AgentMail::send(Call& call) const {
  std::unique_lock<std::mutex> alone;
  if (call.args.contains("draft_id")) alone = drafts_.lock(call.caller.user.id);
  if (const auto earlier = call.repeated()) return {*earlier, std::nullopt};
  auto prepared = prepare(call);
  auto& proposal = prepared.proposal;
  auto mail = render(call, proposal);
  if (prepared.draft) mail.payload.draft_mail_id = prepared.draft->id;
  if (!mail.payload.send_at &&
      may_be_released(core_, mailboxes_, call.caller, mail.payload.recipients))
    mail.bytes.insert(0, kAutomaticMark);
  const auto quota = proposal.quota();
  const auto also = [&](Tx& tx, const Action& made) {
    require_first_reply(tx.db, call.caller);
    quota.spend(tx, call.caller, made.created);
    store::add_agent_mail(tx.db, made.user_id, mail.payload.message_id);
    if (prepared.draft) store::link_draft(tx.db, prepared.draft->id, made.id);
  };
  auto action =
      call.propose(proposal.decision(), {MailPayload::kKind, mail.payload.account_id,
                                         mail.payload.content(mail.subject, std::move(mail.bytes)),
                                         text_at(proposal.fields(), "reason"), also});
  return {std::move(action), Written{mail.subject, mail.payload.recipients, mail.notes}};
}

AgentMail::Made AgentMail::organize(Call& call) const {
  if (const auto earlier = call.repeated()) return {{{*earlier, {}}}};
  auto plans = organize_.plan(call.caller, wish_in(call));
  Made made;
  propose_parts<OrganizeKind::Plan>(call, plans, &OrganizeKind::Plan::decision, made);
  return made;
}

AgentMail::Made AgentMail::unsubscribe(Call& call) const {
  if (const auto earlier = call.repeated()) return {{{*earlier, {}}}};
  auto plan = unsubscribe_.plan(call.caller, strings_at(call.args, "ids"));
  call.enforce(plan.decision);
  Made made{.notes = std::move(plan.notes)};
  propose_parts<UnsubscribeKind::Plan::Part>(
      call, plan.parts, [&](const auto&) -> const auto& { return plan.decision; }, made);
  return made;
}

// The owner may know of mail that the token cannot.
policy::Decision AgentMail::judge_reading(const DryRun& call) const {
  const auto mail =
      require_mail(mailboxes_.owner_view(call.caller.user.id), text_at(call.args, "id"));
  const auto addresses = mirror::addresses_of(mail.message);
  const std::vector<std::string_view> views(addresses.begin(), addresses.end());
  const policy::ReadScope scope(call.caller.authority, call.now());
  policy::Decision decision;
  for (const auto& folder : mail.summary.folders) {
    decision =
        scope.explain({mail.summary.account, folder, mail.summary.date, views, mail.summary.id});
    if (decision.verdict != policy::Verdict::deny) break;
  }
  return decision;
}

policy::Decision AgentMail::judge_writing(DryRun& call) const {
  const auto proposal = prepare(call).proposal;
  if (proposal.decision().verdict == policy::Verdict::deny) return proposal.decision();
  return call.within(proposal.quota(), proposal.decision());
}

policy::Decision AgentMail::judge_organizing(const DryRun& call) const {
  return organize_.plan(call.caller, wish_in(call)).back().decision;
}

policy::Decision AgentMail::judge_unsubscribing(const DryRun& call) const {
  return unsubscribe_.plan(call.caller, strings_at(call.args, "ids")).decision;
}

std::optional<Time> time_ahead(std::string_view field, std::string_view text,
                               const std::string& zone, Time now) {
  if (trim(text).empty()) return std::nullopt;
  const WallClock clock(zone);
  const auto time = clock.parse(text).value_of(field);
  if (time >= now && time <= now + std::chrono::days(366)) return time;
  throw invalid(
      cat('`', field, "` must lie in the coming year. It is now ", clock.rfc3339(now), '.'))
      .at(field, "Choose a time in the coming year.");
}

mirror::Mail require_mail(const mirror::View& view, std::string_view id) {
  auto mail = view.read(id);
  if (!mail) {
    throw Error(Code::not_found,
                "There is no message with that id. Take an `id` from a result of mail_search.");
  }
  return std::move(*mail);
}

}  // namespace postern
