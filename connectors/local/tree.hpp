// The folders of a Maildir tree. Below the root, no symbolic link is followed.
#pragma once

#include <map>

#include "connectors/net/system.hpp"
#include "policy/values/folder.hpp"
#include "policy/values/result.hpp"

namespace postern::connectors::local {

using net::Descriptor;

// One folder, opened.
struct Maildir {
  Descriptor top;
  Descriptor cur;
  Descriptor fresh;  // new/
  std::string name;
  std::string path;  // For messages.

  // Opens tmp/, and makes it if a copy of the tree has lost it.
  Descriptor open_tmp() const;
};

enum class Kind { file, directory };

// Calls `each` with the name of every regular file, or every directory, in `directory`.
void for_each_name(const Descriptor& directory, Kind kind, const std::string& path,
                   const std::function<void(std::string_view)>& each);

// From errno. `action` completes "Cannot …".
Error disk_error(std::string_view action, const std::string& path);

class Tree {
 public:
  explicit Tree(std::string root) : root_(std::move(root)) {}

  // Looks at the disk again.
  std::vector<Folder> refresh();
  // Opens only what refresh() finds, so no name leads out of the tree. Otherwise `conflict`.
  Maildir open(const std::string& name);
  // Does nothing if the folder exists.
  void create(const std::string& name);

 private:
  Descriptor open_root() const;
  Descriptor open_path(const Strings& path) const;
  void explore(const Descriptor& directory, const Strings& path, const std::string& prefix);

  std::string root_;
  std::map<std::string, Strings> paths_;  // The directories from the root down to each folder.
  bool inbox_at_top_ = false;
};

}  // namespace postern::connectors::local
