// The people whom mail names, as the indexes hold them. A person is a name with an address.
#pragma once

#include "connectors/mime/wire/message.hpp"

namespace postern::mirror {

enum Side : char { kSender = '<', kRecipient = '>' };

template <class Each>
void each_mention(const mime::Message& heading, Each each) {
  for (const auto& person : heading.from) each(person, kSender);
  for (const auto& person : heading.to) each(person, kRecipient);
  for (const auto& person : heading.cc) each(person, kRecipient);
}

std::string key_of(const Contact& person);
// The mark of the mail that names the person with that key.
inline std::string mention_mark(std::string_view key, Side side) {
  return cat(static_cast<char>(side), key);
}

// The terms by which any part of a folded name is found: each three characters in a row.
Strings trigrams(std::string_view folded);

}  // namespace postern::mirror
