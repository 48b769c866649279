// The payload of an action that organises mail: each change, in a form that can be reversed.
#pragma once

#include "gateway/core/outbox/actions.hpp"
#include "gateway/features/mail/mirror/sync/options.hpp"

namespace postern {

// What happens to one copy of a message: either to its labels, or to its flags and its place. It
// holds only what differs.
struct MailChange {
  std::string id;
  std::string account;
  std::string about;  // For the owner: its sender and subject.
  Folder from;
  Folder to;
  connectors::Flags add = 0;
  connectors::Flags remove = 0;
  // Where folders are labels: those that the move or its undoing takes from the message besides.
  Strings displaced;
  Strings add_labels, remove_labels;
  std::optional<Time> wakes;  // When it returns to the inbox, unread.
  bool ends_snooze = false;
  bool personal = false;  // It takes unread mail from a person out of sight.

  bool moves() const { return from.name != to.name; }
  bool relabels() const { return !add_labels.empty() || !remove_labels.empty(); }
  MailChange reversed() const;
  std::string in_words(const std::string& zone) const;
};

// A step for each change, and after those one for each mail that wakes.
Content journal_of(const std::vector<MailChange>& changes, std::string title);
std::vector<MailChange> changes_in(std::string_view payload);

inline bool lies_in(const std::vector<mirror::Place>& places, const std::string& folder) {
  return std::ranges::any_of(places,
                             [&](const auto& place) { return place.folder.name == folder; });
}

// Where folders are labels.
inline bool takes_all_labels(const Folder& folder) {
  return folder.role == Role::junk || folder.role == Role::trash;
}

}  // namespace postern
