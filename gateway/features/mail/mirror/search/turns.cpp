#include "gateway/features/mail/mirror/search/turns.hpp"

namespace postern::mirror {
namespace {

bool lies_as(const VisibleMessage& mail, Role role) {
  return std::ranges::any_of(
      mail.folders, [role](const FolderRow* row) { return row->folder.counts_as() == role; });
}

bool takes_no_replies(const Contact& sender) {
  auto name = lower(sender.address.substr(0, sender.address.find('@')));
  std::erase_if(name, [](char c) { return c == '-' || c == '_' || c == '.'; });
  return name.find("noreply") != npos || name.find("donotreply") != npos;
}

// An out-of-office note answers nothing, but a person's answer through a list does.
bool is_a_word(const VisibleMessage& mail) {
  const auto& heading = mail.row.heading;
  const bool by_machine = (mail.row.traits & (kIsAutomatic | kIsBulk)) == kIsAutomatic;
  return !by_machine && !lies_as(mail, Role::drafts) &&
         !(heading.reply_to.empty() && std::ranges::all_of(heading.from, takes_no_replies));
}

bool is_thrown_out(const VisibleMessage& mail) {
  return lies_as(mail, Role::junk) || lies_as(mail, Role::trash);
}

}  // namespace

bool Turns::is_own(const Contact& person) const {
  return std::ranges::any_of(
      own_, [&](const std::string& own) { return is_subaddress(person.address, own); });
}

// Anyone can write the owner's address into From, but such mail arrives in the inbox.
bool Turns::is_by_owner(const VisibleMessage& mail) const {
  const auto& from = mail.row.heading.from;
  return lies_as(mail, Role::sent) ||
         (from.size() == 1 && is_own(from[0]) && !lies_as(mail, Role::inbox) &&
          !lies_as(mail, Role::junk) && !lies_as(mail, Role::drafts));
}

bool Turns::is_to_owner(const VisibleMessage& mail) const {
  const auto own = [this](const Contact& person) { return is_own(person); };
  const auto& heading = mail.row.heading;
  return is_a_word(mail) && (mail.row.traits & kIsBulk) == 0 && !is_by_owner(mail) &&
         std::ranges::none_of(heading.from, own) && std::ranges::any_of(heading.to, own);
}

const Turns::Latest& Turns::latest_in_thread(const VisibleMessage& mail) {
  const Node root = scoped_.root(mail.row.top);
  const auto [entry, is_new] = by_root_.try_emplace(root);
  auto& latest = entry->second;
  if (!is_new) return latest;
  for (const auto& member : scoped_.thread(root)) {
    const bool by_owner = is_by_owner(member);
    if (by_owner || is_a_word(member)) latest.word = member.row.position;
    if (by_owner || is_to_owner(member)) latest.exchange = member.row.position;
  }
  return latest;
}

bool Turns::needs_reply(const VisibleMessage& mail) {
  return !mail.answered && !is_thrown_out(mail) && is_to_owner(mail) &&
         latest_in_thread(mail).exchange == mail.row.position;
}

bool Turns::awaits_reply(const VisibleMessage& mail) {
  const auto can_answer = [this](const Contact& person) {
    return !is_own(person) && !takes_no_replies(person);
  };
  return is_by_owner(mail) && is_a_word(mail) && !is_thrown_out(mail) &&
         std::ranges::any_of(mail.row.heading.to, can_answer) &&
         latest_in_thread(mail).word == mail.row.position;
}

}  // namespace postern::mirror
