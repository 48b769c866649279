// The files of one Maildir folder. A file's name is KEY or KEY:2,LETTERS.
#pragma once

#include <sys/stat.h>

#include "connectors/local/tree.hpp"
#include "connectors/mailbox.hpp"

namespace postern::connectors::local {

struct File {
  int directory = -1;
  std::string name;
};

std::string_view key_of(std::string_view name);
std::string_view letters_of(std::string_view name);
Flags flags_of(std::string_view name);
// Letters that mean something only to other programs stay.
std::string name_with(std::string_view key, std::string letters, Flags flags);
std::string new_key();

// Calls `each` with the directory and the name of every message.
void for_each_file(const Maildir& maildir, const std::function<void(int, std::string_view)>& each);
// These two give nothing if there is no regular file under this name any more.
std::optional<struct stat> status_of(const File& file);
std::optional<Fetched> read_message(const File& file, std::size_t most, const std::string& folder);
// Through to the disk. If false, errno says why.
bool write_all(const Descriptor& file, std::string_view bytes);

}  // namespace postern::connectors::local
