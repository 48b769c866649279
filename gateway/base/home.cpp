#include "gateway/base/home.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>

#include "gateway/base/crypto.hpp"

namespace postern {
namespace {

constexpr const char* kServiceHome = "/var/lib/postern";

std::string key_of(const std::string& home) { return home + "/key"; }

bool open_to_others(const std::string& path) {
  struct stat status{};
  if (::stat(path.c_str(), &status) != 0) throw file_error("open", path);
  if (!S_ISDIR(status.st_mode)) throw invalid(cat(path, " is not a folder. Choose another home."));
  return (status.st_mode & 077) != 0;
}

Error no_key_in(const std::string& home) {
  return invalid(cat(key_of(home), " is missing or damaged, and the stored passwords cannot be ",
                     "read without it. Put it back from a backup."));
}

}  // namespace

std::string Home::locate(const std::string& chosen) {
  if (!chosen.empty()) return absolute_path(chosen);
  if (const auto set = environment("POSTERN_HOME"); !set.empty()) return absolute_path(set);
  // The package's system user, however it was become.
  if (struct stat service{};
      ::stat(kServiceHome, &service) == 0 && service.st_uid == ::geteuid() && service.st_uid != 0) {
    return kServiceHome;
  }
  if (const auto data = environment("XDG_DATA_HOME"); data.starts_with('/')) {
    return data + "/postern";
  }
  const auto home = environment("HOME");
  if (home.empty()) throw invalid("HOME is not set. Name a home with --home or POSTERN_HOME.");
  return home + "/.local/share/postern";
}

bool Home::create(const std::string& path) {
  if (exists(key_of(path))) return false;
  if (exists(path + "/state.db")) throw no_key_in(path);
  prepare(path);
  write_key(key_of(path), new_key());
  return true;
}

void Home::prepare(const std::string& path) {
  make_folder(path);
  require_own_folder(path);
  if (open_to_others(path)) {
    if (!is_empty_folder(path)) {
      throw invalid(cat(path, " holds other files and is open to other users. Choose a new ",
                        "folder, or make it private first: chmod 700 ", path));
    }
    if (::chmod(path.c_str(), 0700) != 0) throw file_error("protect", path);
  }
}

Home::Home(std::string path) : path_(std::move(path)) {
  if (!exists(key_of(path_))) {
    if (errno == EACCES) throw file_error("open", path_);
    if (exists(state_file())) throw no_key_in(path_);
    throw invalid(cat("There is no Postern home at ", path_,
                      ". Make one with `postern init`, or name another with --home."));
  }
  if (open_to_others(path_)) {
    throw invalid(cat("Other users can enter the home. Make it private: chmod 700 ", path_));
  }
  folder_ = Descriptor(::open(path_.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (!folder_) throw file_error("open", path_);
}

std::string Home::mirror_file(std::int64_t account_id) const {
  return cat(mirror_folder(), '/', account_id, ".db");
}

std::string Home::control_socket() const {
  return cat("/proc/self/fd/", folder_.get(), "/control.sock");
}

std::string Home::run_socket() const {
  return cat("/proc/self/fd/", folder_.get(), '/', kRunSocket);
}

std::string Home::key_file() const { return key_of(path_); }

Error Home::key_missing() const { return no_key_in(path_); }

std::string Home::new_key() { return crypto::random_bytes(kKeyBytes); }

void Home::write_key(const std::string& file, std::string_view key) {
  write_file(file, base64(key) + "\n");
}

std::optional<Descriptor> Home::try_lock() const {
  Descriptor lock(::open(path_.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (!lock || ::flock(lock.get(), LOCK_EX | LOCK_NB) != 0) {
    if (errno != EWOULDBLOCK) throw file_error("lock", path_);
    return std::nullopt;
  }
  require_own_folder(path_);
  return lock;
}

}  // namespace postern
