// The file of a backup: a head, and then one stream of bytes in sealed pieces.
//
//   "postern backup 1\n", 'P' or 'O', 32 bytes, piece, piece, …
//
// After 'P' the 32 bytes are the salt for the passphrase. After 'O' they are the key itself, so the
// seals only show damage. Each piece holds 1 MiB of the stream, but for the last, which holds less.
// A piece is bound to its number, so none can be moved or left out.
#pragma once

#include "gateway/base/files.hpp"

namespace postern::upkeep {

class ArchiveWriter {
 public:
  // With an empty passphrase, whoever has the file can read it.
  ArchiveWriter(const std::string& path, std::string_view passphrase);
  void write(std::string_view bytes);
  void finish();

 private:
  void write_piece(std::string_view bytes);

  NewFile file_;
  std::string key_, pending_;
  std::int64_t pieces_ = 0;
};

// Each throws Error, with the remedy, for a file that is not a whole backup.
class ArchiveReader {
 public:
  // Calls `passphrase` if the file has one.
  ArchiveReader(std::string path, const std::function<std::string()>& passphrase);
  bool has_passphrase() const { return has_passphrase_; }
  // The next piece of the stream. Empty at its end.
  std::string read();

 private:
  std::string path_, key_;
  Descriptor file_;
  std::int64_t pieces_ = 0;
  bool has_passphrase_ = false;
  bool ended_ = false;
};

}  // namespace postern::upkeep
