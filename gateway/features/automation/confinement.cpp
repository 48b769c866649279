// What one run may reach. A stranger wrote the headers of its mail.
#include "connectors/mime/reply.hpp"
#include "gateway/features/automation/triggers.hpp"

namespace postern::automation {
namespace {

constexpr std::size_t kMostEarlierMails = 100;

// Leaves out what only hidden mail joins to the thread, since that would show that it exists.
void keep_connected(Mailboxes& mailboxes, Caller run, policy::Confinement& confinement) {
  run.authority.confinement = std::make_shared<const policy::Confinement>(confinement);
  const auto view = mailboxes.view(run);
  confinement.readable = {confinement.mail_id};
  const auto mail = view.read(confinement.mail_id);
  if (!mail) return;
  for (const auto& member : view.thread(mail->summary.thread_id)) {
    if (member.id != confinement.mail_id) confinement.readable.push_back(member.id);
  }
}

void add_thread(Mailboxes& mailboxes, const Caller& automation, const mirror::Mail& mail,
                policy::Confinement& confinement) {
  const auto owners = mailboxes.owner_view(automation.user.id);
  const auto thread = mailboxes.view(automation).thread(mail.summary.thread_id);
  for (auto member = thread.rbegin(); member != thread.rend(); ++member) {
    if (confinement.readable.size() > kMostEarlierMails) break;
    const auto other = member->id == mail.summary.id ? std::nullopt : owners.read(member->id);
    if (!other) continue;
    // The sender's clock may be behind.
    const bool earlier = member->date <= mail.summary.date ||
                         contains(mail.message.references, other->message.message_id);
    const auto circulation = mirror::circulation_of(other->message, other->summary.folders,
                                                    other->summary.received, confinement.own);
    if (earlier && policy::all_have_seen(confinement.audience, circulation))
      confinement.readable.push_back(member->id);
  }
  keep_connected(mailboxes, automation, confinement);
}

bool has_unheld_exit(const Caller& automation) {
  const auto& grant = *automation.authority.links.front().grants.front();
  return std::ranges::any_of(grant.http, &policy::HttpGrant::allow) ||
         std::ranges::any_of(grant.upstreams, &policy::UpstreamGrant::allow);
}

}  // namespace

policy::Confinement confinement_for(const Handles& with, const Automation& automation,
                                    const Caller& caller, const AutomationRun& run,
                                    const mirror::Mail& mail) {
  auto& mailboxes = with.mailboxes;
  const auto& message = mail.message;
  const auto own = own_addresses(mailboxes.of(caller.user.id));
  const auto box = mailboxes.by_name(caller.user.id, mail.summary.account);
  policy::Confinement confinement{
      .account = mail.summary.account,
      .address = mime::reply_sender(message, box->account.own_addresses()).key(),
      .mail_id = mail.summary.id,
      .readable = {mail.summary.id},
      .audience = audience_of(message, own),
      .trial = run.trial,
      .own = own};
  if (confinement.audience.empty() || is_bulk(message)) return confinement;

  // With a way out that nobody looks at, a forged From would be enough to carry mail away.
  const auto is_genuine = [&](const mirror::Mail& one) {
    return passed_dmarc(mailboxes, caller.user.id, one);
  };
  confinement.personal = !has_unheld_exit(caller) || is_genuine(mail);
  if (confinement.personal && automation.trigger.reads_people) {
    confinement.seen_by = std::max(with.core.now(), mail.summary.received);
  } else {
    add_thread(mailboxes, caller, mail, confinement);
  }
  confinement.releasable = run.task == AutomationRun::kMail;
  for (const auto& id : earlier_ids(run)) {
    const auto earlier = mailboxes.owner_view(caller.user.id).read(id);
    confinement.releasable = confinement.releasable && earlier && is_genuine(*earlier);
    if (!contains(confinement.readable, id)) confinement.readable.push_back(id);
  }
  return confinement;
}

}  // namespace postern::automation
