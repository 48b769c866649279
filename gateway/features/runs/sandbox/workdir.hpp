// The agent's private copy of a folder: filled before it starts, and compared after it is gone.
#pragma once

#include <map>

#include "gateway/features/runs/sandbox/changes.hpp"

namespace postern::sandbox {

class Workdir {
 public:
  // Fills `copy` from `folder`, but for the paths `kept_out`. Throws Error.
  Workdir(std::string folder, Descriptor copy, const Strings& kept_out);

  // What could not be copied: special files, and those that this user cannot read.
  const Strings& skipped() const { return skipped_; }
  const Tree& copy() const { return copy_; }

  // Without their bytes. Call it only once no process of the sandbox is left.
  ChangeSet changes() const;
  // Adds the bytes. Throws `too_large`.
  void load(ChangeSet& set) const;

 private:
  bool copy_in(const std::string& path, const struct stat& status);
  void copy_file(const std::string& path, const struct stat& status);
  Entry present(const std::string& path, const struct stat& status, const Entry& before) const;

  std::string folder_;
  Tree original_, copy_;
  struct stat owner_;  // Of the copy.
  Strings skipped_;
  std::map<std::string, Entry> base_;
  std::map<std::string, Entry> kept_out_;  // With what the copy had there at the start.
};

// Saves the new files in a new folder of the home, or else of /tmp, with a list of all changes, and
// gives its path. Their bytes come from `source` if there is one. None is made executable.
std::string keep(const ChangeSet& set, const std::string& home, const Tree* source = nullptr);

}  // namespace postern::sandbox
