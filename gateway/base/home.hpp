// The folder that holds the key, the state, the mirrors and the sockets.
#pragma once

#include "gateway/base/files.hpp"

namespace postern {

class Home {
 public:
  // The name of the socket on which sandboxed agents are served.
  static constexpr const char* kRunSocket = "runs.sock";

  // `chosen`, else POSTERN_HOME, else the service's home for its owner, else the XDG data folder.
  static std::string locate(const std::string& chosen);
  // Makes the folder and its key. False if it already is a home, which is left as it is.
  static bool create(const std::string& path);
  // The folder alone, made or made private.
  static void prepare(const std::string& path);
  // Throws Error if the folder is no home, or other users can enter it.
  explicit Home(std::string path);

  const std::string& path() const { return path_; }
  std::string state_file() const { return path_ + "/state.db"; }
  std::string settings_file() const { return path_ + "/settings.toml"; }
  std::string mirror_folder() const { return path_ + "/mirrors"; }
  std::string mirror_file(std::int64_t account_id) const;
  // Short enough for a socket address however deep the home lies. For this process only.
  std::string control_socket() const;
  std::string run_socket() const;
  std::string key_file() const;
  // Holds the new key between the two steps of a rotation.
  std::string next_key_file() const { return key_file() + ".next"; }
  static constexpr std::size_t kKeyBytes = 32;
  Error key_missing() const;
  static std::string new_key();
  static void write_key(const std::string& file, std::string_view key);

  // The right to write the home, held until the descriptor closes. Empty if another has it.
  // Throws Error for another system user's home, where this one's files would lock its owner out.
  std::optional<Descriptor> try_lock() const;

 private:
  std::string path_;
  Descriptor folder_;
};

}  // namespace postern
