#include "gateway/base/files.hpp"

#include <fcntl.h>
#include <pwd.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <system_error>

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

std::string read_up_to(const Descriptor& file, std::size_t most, std::string_view path) {
  std::string bytes;
  std::array<char, 16384> block{};
  while (bytes.size() < most) {
    const auto count =
        ::read(file.get(), block.data(), std::min(block.size(), most - bytes.size()));
    if (count < 0) throw file_error("read", path);
    if (count == 0) break;
    bytes.append(block.data(), static_cast<std::size_t>(count));
  }
  return bytes;
}

std::string read_file(const std::string& path, std::size_t most) {
  const Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file) throw file_error("read", path);
  auto bytes = read_up_to(file, most, path);
  if (bytes.size() < most || read_up_to(file, 1, path).empty()) return bytes;
  throw invalid(cat(path, " is larger than ", most, " bytes. Check that it is the right file."));
}

NewFile::NewFile(std::string path) : path_(std::move(path)), partial_(path_ + ".partial") {
  // In a shared folder, a link or a file that is there already could be someone else's.
  ::unlink(partial_.c_str());
  file_ = Descriptor(::open(partial_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
  if (!file_) throw file_error("write", path_);
}

NewFile::~NewFile() {
  if (file_) ::unlink(partial_.c_str());
}

void NewFile::write(std::string_view bytes) {
  while (!bytes.empty()) {
    const auto count = ::write(file_.get(), bytes.data(), bytes.size());
    if (count < 0) throw file_error("write", path_);
    bytes.remove_prefix(static_cast<std::size_t>(count));
  }
}

void NewFile::finish() {
  if (::fsync(file_.get()) != 0) throw file_error("write", path_);
  move_file(partial_, path_);
  file_ = Descriptor();
}

void write_file(const std::string& path, std::string_view bytes) {
  NewFile file(path);
  file.write(bytes);
  file.finish();
}

void move_file(const std::string& from, const std::string& to) {
  const Descriptor folder(::open(fs::absolute(to).parent_path().c_str(), O_RDONLY | O_CLOEXEC));
  if (::rename(from.c_str(), to.c_str()) != 0 || (folder && ::fsync(folder.get()) != 0)) {
    throw file_error("write", to);
  }
}

void require_own_folder(const std::string& path) {
  struct stat status{};
  if (::stat(path.c_str(), &status) != 0) throw file_error("open", path);
  if (status.st_uid == ::geteuid()) return;
  const auto* owner = ::getpwuid(status.st_uid);
  const auto name = owner != nullptr ? std::string(owner->pw_name) : cat("'#", status.st_uid, '\'');
  throw invalid(cat(path, " belongs to the system user ", name, ", who could not open what this ",
                    "command would write there. Run it as that user: sudo -u ", name,
                    " postern …"));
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
