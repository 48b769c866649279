// A folder and all below it. An agent may have chosen every name, link and mode there, so no path
// is followed through a link or out of the folder.
#pragma once

#include <sys/stat.h>

#include "gateway/base/files.hpp"

namespace postern::sandbox {

// What is at a path.
struct Entry {
  enum class Type { none, file, link, folder, special };
  Type type = Type::none;
  bool executable = false;
  std::int64_t size = 0;  // Of a file's bytes, or a link's target.
  std::string hash;       // Of those, in hex.

  static Entry of(const struct stat& status);  // Without the hash.
  bool operator==(const Entry&) const = default;
};

// Relative, with no empty part, no "." and no "..".
bool is_plain_path(std::string_view path);
// "." for a path of one part.
std::string parent_of(const std::string& path);
std::string name_of(const std::string& path);
std::string hash_of(std::string_view bytes);
void write_all(const Descriptor& file, std::string_view bytes, std::string_view path);

// Its functions throw Error unless they say otherwise.
class Tree {
 public:
  using Sink = std::function<void(std::string_view)>;
  using Visitor = std::function<bool(const std::string& path, const struct stat& status)>;

  explicit Tree(Descriptor root) : root_(std::move(root)) {}
  // `path` is absolute, and has no link in it.
  static Tree at(const std::string& path);

  // Gives its owner back the right to enter the folder itself.
  void allow_owner() const { ::fchmod(root_.get(), S_IRWXU); }
  // Empty on failure, with errno set.
  Descriptor open(const std::string& path, int flags, mode_t mode = 0) const;
  Descriptor folder(const std::string& path) const;
  // The mode is 0 if nothing is there, or a file or link stands where a folder should.
  struct stat status(const std::string& path) const;
  // With its hash. Any `sink` gets the bytes of a file, or the target of a link.
  Entry read(const std::string& path, const Sink& sink = {}) const;
  // Each folder comes before what it holds, which is visited if the visitor returns true.
  void walk(const Visitor& visit, const std::string& from = ".") const;

 private:
  Descriptor root_;
};

}  // namespace postern::sandbox
