// Who a run's audience is, and which mail they have seen. A stranger wrote the headers.
#include "connectors/mime/reply.hpp"
#include "gateway/features/automation/triggers.hpp"

namespace postern::automation {
namespace {

constexpr std::size_t kMostEarlierMails = 100;

Strings keys_of(std::initializer_list<const std::vector<Contact>*> lists) {
  Strings keys;
  for (const auto* list : lists) {
    for (const auto& contact : *list) {
      auto key = lower(contact.address);
      if (!key.empty() && !contains(keys, key)) keys.push_back(std::move(key));
    }
  }
  return keys;
}

// A draft names people who have not seen it, and a discarded draft lies in Trash.
bool may_be_unsent(const mirror::Mail& mail, const Strings& own) {
  const auto& folders = mail.summary.folders;
  const auto is = [](Role role) {
    return [role](const Folder& f) { return f.counts_as() == role; };
  };
  return std::ranges::any_of(folders, is(Role::drafts)) ||
         (contains(own, lower(mail.summary.from.address)) &&
          std::ranges::all_of(folders, is(Role::trash)));
}

// `mail` is as the owner sees it, in all its folders.
bool all_have_seen(const Strings& audience, const mirror::Mail& mail, const Strings& own) {
  // Who else got a blind copy is no part of what they saw, and a search would tell.
  for (const auto& blind : keys_of({&mail.message.bcc})) {
    if (!contains(own, blind)) return false;
  }
  return !may_be_unsent(mail, own) && std::ranges::all_of(audience, [&](const auto& address) {
    return stood_on(mail.message, address);
  });
}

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

}  // namespace

Strings own_addresses(const Mailboxes::List& boxes) {
  Strings keys;
  for (const auto& box : boxes) {
    for (const auto& address : box->account.own_addresses()) keys.push_back(address.key());
  }
  return keys;
}

bool stood_on(const mime::Message& message, std::string_view address) {
  const auto is_it = [&](const Contact& contact) { return iequals(contact.address, address); };
  return std::ranges::any_of(message.from, is_it) || std::ranges::any_of(message.to, is_it) ||
         std::ranges::any_of(message.cc, is_it);
}

policy::Confinement confinement_for(Mailboxes& mailboxes, const Caller& automation,
                                    const mirror::Mail& mail) {
  const auto& message = mail.message;
  const auto user_id = automation.user.id;
  const auto own = own_addresses(mailboxes.of(user_id));
  const auto box = mailboxes.by_name(user_id, mail.summary.account);
  policy::Confinement confinement{
      .account = mail.summary.account,
      .address = mime::reply_sender(message, box->account.own_addresses()).key(),
      .mail_id = mail.summary.id,
      .readable = {mail.summary.id},
      .audience = keys_of({&message.from, &message.reply_to, &message.to, &message.cc})};
  std::erase_if(confinement.audience, [&](const auto& address) { return contains(own, address); });
  if (confinement.audience.empty()) return confinement;

  const auto owners = mailboxes.owner_view(user_id);
  const auto thread = mailboxes.view(automation).thread(mail.summary.thread_id);
  for (auto member = thread.rbegin(); member != thread.rend(); ++member) {
    if (confinement.readable.size() > kMostEarlierMails) break;
    const auto other = member->id == mail.summary.id ? std::nullopt : owners.read(member->id);
    if (!other) continue;
    // The sender's clock may be behind.
    const bool earlier = member->date <= mail.summary.date ||
                         contains(message.references, other->message.message_id);
    if (earlier && all_have_seen(confinement.audience, *other, own)) {
      confinement.readable.push_back(member->id);
    }
  }
  keep_connected(mailboxes, automation, confinement);
  return confinement;
}

}  // namespace postern::automation
