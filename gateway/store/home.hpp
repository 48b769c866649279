// The folder that holds the key, the state, the mirrors and the sockets.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "gateway/support/files.hpp"

namespace postern {

// One key for each use, all derived from the home's key.
struct Keys {
  explicit Keys(std::string_view master);
  std::string id;  // Public: it names the key in the audit log.
  std::string credentials, audit, mail_ids, sessions;
};

class Home {
 public:
  // The name of the socket on which sandboxed agents are served.
  static constexpr const char* kRunSocket = "runs.sock";

  // `chosen`, else POSTERN_HOME, else the XDG data folder.
  static std::string locate(const std::string& chosen);
  // Makes the folder and its key. False if it already is a home, which is left as it is.
  static bool create(const std::string& path);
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
  Keys keys() const;

  // The right to write the home, held until the descriptor closes. Empty if another has it.
  std::optional<Descriptor> try_lock() const;

 private:
  std::string path_;
  Descriptor folder_;
};

}  // namespace postern
