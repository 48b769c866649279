#include "gateway/features/mail/audience.hpp"

namespace postern {
namespace {

// RFC 3834 section 2, and the names that say that nobody reads an answer.
bool is_unattended(const Contact& contact) {
  auto name = lower(contact.address.substr(0, contact.address.rfind('@')));
  if (name.starts_with("owner-") || name.ends_with("-request") || name.ends_with("-bounces")) {
    return true;
  }
  std::erase_if(name, [](char c) { return c == '-' || c == '_' || c == '.'; });
  return name.starts_with("noreply") || name.ends_with("noreply") ||
         name.starts_with("donotreply") || name == "mailerdaemon" || name == "postmaster";
}

}  // namespace

Strings own_addresses(const Mailboxes::List& boxes) {
  Strings keys;
  for (const auto& box : boxes) {
    for (const auto& address : box->account.own_addresses()) keys.push_back(address.key());
  }
  return keys;
}

Strings audience_of(const mime::Message& message, const Strings& own) {
  Strings keys;
  for (const auto* list : {&message.from, &message.reply_to, &message.to, &message.cc}) {
    for (const auto& contact : *list) {
      auto key = lower(contact.address);
      if (!key.empty() && !contains(keys, key) && !contains(own, key))
        keys.push_back(std::move(key));
    }
  }
  return keys;
}

bool stood_on(const mime::Message& message, std::string_view address) {
  const auto is_it = [&](const Contact& contact) { return iequals(contact.address, address); };
  return std::ranges::any_of(message.from, is_it) || std::ranges::any_of(message.to, is_it) ||
         std::ranges::any_of(message.cc, is_it);
}

bool is_bulk(const mime::Message& message) {
  return message.automatic ||
         std::ranges::any_of(message.reply_to.empty() ? message.from : message.reply_to,
                             is_unattended);
}

}  // namespace postern
