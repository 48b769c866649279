// Names, reads and writes a Maildir's files. Whoever sends mail chooses what is in them.
#include "connectors/local/files.hpp"

#include <fcntl.h>
#include <sys/random.h>
#include <unistd.h>

#include <cerrno>

namespace postern::connectors::local {
namespace {

constexpr std::array<std::pair<Flag, char>, 5> kLetters = {
    {{kDraft, 'D'}, {kFlagged, 'F'}, {kAnswered, 'R'}, {kSeen, 'S'}, {kDeleted, 'T'}}};

// Reads on until `bytes` has `size` bytes or the file ends.
void read_up_to(const Descriptor& file, std::size_t size, std::string& bytes,
                const std::string& path) {
  auto filled = bytes.size();
  bytes.resize(size);
  while (filled < size) {
    const auto count = read(file.get(), &bytes[filled], size - filled);
    if (count < 0 && errno != EINTR) throw disk_error("read", path);
    if (count == 0) break;
    if (count > 0) filled += count;
  }
  bytes.resize(filled);
}

std::string read_header(const Descriptor& file, std::size_t most, const std::string& path) {
  std::string bytes;
  for (std::size_t size = 16384;; size *= 4) {
    read_up_to(file, std::min(size, most), bytes, path);
    const auto end = std::min(bytes.find("\n\n"), bytes.find("\n\r\n"));
    if (end != std::string::npos) return bytes.substr(0, bytes.find('\n', end + 1) + 1);
    if (bytes.size() < size) return bytes;
  }
}

}  // namespace

std::string_view key_of(std::string_view name) { return name.substr(0, name.find(':')); }

std::string_view letters_of(std::string_view name) {
  const auto suffix = name.substr(key_of(name).size());
  return suffix.starts_with(":2,") ? suffix.substr(3) : "";
}

Flags flags_of(std::string_view name) {
  const auto letters = letters_of(name);
  Flags flags = 0;
  for (const auto& [flag, letter] : kLetters) {
    if (contains(letters, letter)) flags |= flag;
  }
  return flags;
}

std::string name_with(std::string_view key, std::string letters, Flags flags) {
  for (const auto& [flag, letter] : kLetters) {
    std::erase(letters, letter);
    if ((flags & flag) != 0) letters += letter;
  }
  std::ranges::sort(letters);
  return cat(key, ":2,", letters);
}

std::string new_key() {
  std::string random(12, '\0');
  if (getrandom(random.data(), random.size(), 0) != std::ssize(random)) {
    throw disk_error("read", "the system's random numbers");
  }
  const auto now = std::chrono::system_clock::now().time_since_epoch();
  const auto micros = std::chrono::duration_cast<std::chrono::microseconds>(now).count();
  return cat(micros / 1'000'000, ".M", cat(1'000'000 + micros % 1'000'000).substr(1), "R",
             hex(random), ".postern");
}

// new/ comes first, so that a file on its way to cur/ is seen twice rather than never.
void for_each_file(const Maildir& maildir, const std::function<void(int, std::string_view)>& each) {
  for (const auto* directory : {&maildir.fresh, &maildir.cur}) {
    for_each_name(*directory, Kind::file, maildir.path, [&](std::string_view name) {
      if (!name.starts_with('.') && !name.starts_with(':')) each(directory->get(), name);
    });
  }
}

std::optional<struct stat> status_of(const File& file) {
  struct stat status{};
  if (fstatat(file.directory, file.name.c_str(), &status, AT_SYMLINK_NOFOLLOW) != 0 ||
      !S_ISREG(status.st_mode)) {
    return std::nullopt;
  }
  return status;
}

std::optional<Fetched> read_message(const File& file, std::size_t most, const std::string& folder) {
  const auto path = cat(file.name, " in ", folder);
  const Descriptor opened(
      openat(file.directory, file.name.c_str(), O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC));
  if (!opened && (errno == ENOENT || errno == ELOOP)) return std::nullopt;
  struct stat status{};
  if (!opened || fstat(opened.get(), &status) != 0) throw disk_error("read", path);
  if (!S_ISREG(status.st_mode)) return std::nullopt;
  Fetched message{.key = std::string(key_of(file.name)),
                  .flags = flags_of(file.name),
                  .arrived = from_unix(status.st_mtime),
                  .size = static_cast<std::uint64_t>(status.st_size)};
  if (message.size <= most) {
    read_up_to(opened, message.size, message.bytes, path);
  } else {
    message.extent = Extent::header;
    message.bytes = read_header(opened, most, path);
  }
  return message;
}

bool write_all(const Descriptor& file, std::string_view bytes) {
  while (!bytes.empty()) {
    const auto count = write(file.get(), bytes.data(), bytes.size());
    if (count < 0 && errno != EINTR) return false;
    if (count > 0) bytes.remove_prefix(count);
  }
  return fsync(file.get()) == 0;
}

}  // namespace postern::connectors::local
