// What a run changed in its workdir, and the form in which an action stores that.
#pragma once

#include "gateway/core/outbox/executor.hpp"
#include "gateway/features/runs/sandbox/tree.hpp"

namespace postern::sandbox {

struct Change {
  std::string path;  // Relative to the folder. Any bytes.
  Entry before, after;
  // The bytes, or a link's target. The old ones are only for the diff, and may be missing.
  std::string old_bytes, new_bytes;
  std::string left_out;  // Why it is shown but will not be written, if so.
  bool stale = false;    // The original was changed outside while the run went on.

  bool has_old_bytes() const { return std::ssize(old_bytes) == before.size; }
  bool writes_file() const { return left_out.empty() && after.type == Entry::Type::file; }
};

struct ChangeSet {
  static constexpr std::size_t kMostChanges = 2000;
  static constexpr std::int64_t kMostBytes = 8 << 20;

  std::string folder;
  std::vector<Change> changes;  // By path, so each folder comes before what it holds.

  std::string payload() const;
  std::string body() const;
  // Throws Error unless the two fit each other, and every path is plain and comes once.
  static ChangeSet read(std::string_view payload, std::string_view body);
};

// Valid UTF-8 without a zero byte.
bool is_text(std::string_view bytes);
// On one line, with nothing invisible.
std::string shown_path(std::string_view path);

// Writes those bytes inside the set's folder, and never within `secrets`. `failed` if an original
// has changed, and `retry` if the system refused; either way nothing was written, unless the detail
// of `failed` says how far it got.
Outcome apply(const ChangeSet& set, const Strings& secrets);

}  // namespace postern::sandbox
