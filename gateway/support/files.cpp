#include "gateway/support/files.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdlib>
#include <filesystem>

#include "policy/values/text.hpp"

namespace postern {

namespace fs = std::filesystem;

Descriptor::~Descriptor() {
  if (fd_ >= 0) ::close(fd_);
}

Error file_error(std::string_view verb, std::string_view path) {
  const auto reason = std::generic_category().message(errno);
  return invalid(cat("Cannot ", verb, ' ', path, ": ", reason, "."));
}

bool exists(const std::string& path) { return ::access(path.c_str(), F_OK) == 0; }

std::string read_file(const std::string& path, std::size_t most) {
  const Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file) throw file_error("read", path);
  std::string bytes;
  std::array<char, 16384> block{};
  for (;;) {
    const auto count = ::read(file.get(), block.data(), block.size());
    if (count < 0) throw file_error("read", path);
    if (count == 0) return bytes;
    bytes.append(block.data(), static_cast<std::size_t>(count));
    if (bytes.size() > most) {
      throw invalid(
          cat(path, " is larger than ", most, " bytes. Check that it is the right file."));
    }
  }
}

void write_file(const std::string& path, std::string_view bytes) {
  const auto partial = path + ".partial";
  const Descriptor file(::open(partial.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600));
  if (!file) throw file_error("write", path);
  while (!bytes.empty()) {
    const auto count = ::write(file.get(), bytes.data(), bytes.size());
    if (count < 0) throw file_error("write", path);
    bytes.remove_prefix(static_cast<std::size_t>(count));
  }
  const Descriptor folder(::open(fs::absolute(path).parent_path().c_str(), O_RDONLY | O_CLOEXEC));
  if (::fsync(file.get()) != 0 || ::rename(partial.c_str(), path.c_str()) != 0 ||
      ::fsync(folder.get()) != 0) {
    throw file_error("write", path);
  }
}

void make_folder(const std::string& path) {
  std::error_code reported_below;
  fs::create_directories(fs::path(absolute_path(path)).parent_path(), reported_below);
  if (::mkdir(path.c_str(), 0700) != 0 && errno != EEXIST) throw file_error("make", path);
}

bool is_empty_folder(const std::string& path) { return fs::is_empty(path); }

void remove_tree(const std::string& path) {
  std::error_code ignored;
  fs::remove_all(path, ignored);
}

std::string absolute_path(const std::string& path) {
  auto text = fs::absolute(path).lexically_normal().string();
  if (text.size() > 1 && text.back() == '/') text.pop_back();
  return text;
}

std::string link_target(const std::string& path) {
  std::error_code no_link;
  return fs::read_symlink(path, no_link).string();
}

std::string environment(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

}  // namespace postern
