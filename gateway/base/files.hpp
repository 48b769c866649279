// Whole files. A failure throws Error, with the path and the system's reason.
#pragma once

#include <utility>

#include "policy/values/result.hpp"
#include "policy/values/text.hpp"

namespace postern {

// Owns a file descriptor.
class Descriptor {
 public:
  explicit Descriptor(int fd = -1) : fd_(fd) {}
  Descriptor(Descriptor&& other) noexcept : fd_(std::exchange(other.fd_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(fd_, other.fd_);
    return *this;
  }
  ~Descriptor();
  int get() const { return fd_; }
  explicit operator bool() const { return fd_ >= 0; }

 private:
  int fd_;
};

// "Cannot VERB PATH: " and the reason in errno.
Error file_error(std::string_view verb, std::string_view path);

bool exists(const std::string& path);
std::string read_file(const std::string& path, std::size_t most = std::size_t{4} << 20);
// With mode 0600, whole or not at all, and on the disk before it returns.
void write_file(const std::string& path, std::string_view bytes);
// The steps of that, for a file that does not fit in memory. Unless finished, it leaves nothing.
class NewFile : boost::noncopyable {
 public:
  explicit NewFile(std::string path);
  ~NewFile();
  void write(std::string_view bytes);
  void finish();

 private:
  std::string path_, partial_;
  Descriptor file_;
};
// The next bytes, which are fewer only at the end. `path` is for the error.
std::string read_up_to(const Descriptor& file, std::size_t most, std::string_view path);
// Over any file of that name, and on the disk before it returns.
void move_file(const std::string& from, const std::string& to);
// With any missing parents. The last has mode 0700.
void make_folder(const std::string& path);
// Throws Error, with the command to use, if it belongs to another system user.
void require_own_folder(const std::string& path);
bool is_empty_folder(const std::string& path);
void remove_tree(const std::string& path);
std::string absolute_path(const std::string& path);
// The target of a symbolic link, or nothing.
std::string link_target(const std::string& path);
// An environment variable, or nothing.
std::string environment(const char* name);

}  // namespace postern
