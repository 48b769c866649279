// Finds what has changed in the open folder, at the least cost that the server allows.
#pragma once

#include "connectors/cursor.hpp"
#include "connectors/imap/connection.hpp"

namespace postern::connectors::imap {

struct Changes {
  Cursor cursor;
  bool complete = false;  // As in Listing.
  std::vector<Entry> entries;
  std::function<bool(std::string_view)> is_gone;
};

// For a folder that has just been opened. `old` is under the same validity.
Changes find_changes(Connection& connection, const std::optional<Cursor>& old,
                     std::optional<Time> since);
// For a folder that has been open since `old`, in which the server has told only of arrivals.
Changes find_arrivals(Connection& connection, const Cursor& old, std::optional<Time> since);

}  // namespace postern::connectors::imap
