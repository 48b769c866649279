// What a Listing's cursor holds: enough to tell next time what has changed.
#pragma once

#include "connectors/mailbox.hpp"

namespace postern::connectors {

struct Cursor {
  static constexpr std::int64_t kUncounted = -1;

  // Of the entries that the caller holds.
  std::int64_t count = 0;   // After a Listing::is_gone, only the caller knows it.
  std::int64_t digest = 0;  // Of their keys and flags, in any order.
  std::int64_t since = 0;   // Those that arrived before this are left out.
  std::int64_t oldest = 0;  // None that is held arrived before this.
  // Of a whole IMAP folder.
  std::int64_t top = 0;  // No UID is higher.
  std::int64_t exists = 0;
  std::int64_t modseq = 0;

  static Cursor start(std::optional<Time> since);
  // The caller's cursor, if it holds what that says and `since` neither adds nor drops any of it.
  static std::optional<Cursor> resume(const FolderState& known, std::optional<Time> since);

  bool admits(Time arrived) const { return to_unix(arrived) >= since; }
  void add(std::string_view key, Flags flags, Time arrived, std::string_view labels = {});
  std::string str() const;
};

// What one entry adds to a digest.
std::int64_t add_to_digest(std::int64_t digest, std::string_view key, Flags flags,
                           std::string_view labels = {});

}  // namespace postern::connectors
