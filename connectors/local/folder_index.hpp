// What a Maildir folder held when it was last listed, so that the next listing can be short.
#pragma once

#include "connectors/cursor.hpp"
#include "connectors/local/files.hpp"

namespace postern::connectors::local {

class FolderIndex {
 public:
  // The validity is left to the caller.
  Listing list(const Maildir& maildir, const std::optional<Cursor>& old, std::optional<Time> since);
  // Whether the folder differs from when it was last listed or asked about.
  bool has_news(const Maildir& maildir);
  // What follows the key in this folder's commoner file names.
  const Strings& suffixes() const { return suffixes_; }

 private:
  struct Mark {
    std::int64_t key_hash : 56 = 0;
    Flags flags : 8 = 0;
    bool operator<(const Mark& other) const { return key_hash < other.key_hash; }
  };

  std::int64_t read_digest(const Maildir& maildir);
  std::optional<std::vector<Entry>> read_changes(const Maildir& maildir, Cursor& cursor);
  std::vector<Entry> read_all(const Maildir& maildir, Cursor& cursor);

  // Digests here are of all files, whatever their age, since that needs only their names.
  std::vector<Mark> marks_;
  std::optional<std::int64_t> digest_of_marks_;
  std::optional<std::int64_t> digest_reported_;
  std::pair<std::string, std::int64_t> listed_;  // The directories' stamp, and the digest then.
  Strings suffixes_ = {":2,S", ":2,", ""};
};

}  // namespace postern::connectors::local
