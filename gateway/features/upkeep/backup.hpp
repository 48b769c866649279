// Backups of the state, its key and the settings. The mirrors are a cache, and stay out.
#pragma once

#include "policy/values/text.hpp"
#include "policy/values/time.hpp"

namespace postern {

class Home;

namespace upkeep {

// It only reads the home, so any process may be serving that meanwhile.
void write_backup(const Home& home, const std::string& file, std::string_view passphrase);

struct Restored {
  Time made;
  Strings users;
  int unknown = 0;             // Actions that had not ended.
  bool kept_settings = false;  // The folder had a settings file, which stays.
};

// Makes a home in a folder that has none. If it throws, there still is none.
Restored restore_backup(const std::string& file, const std::string& folder,
                        const std::function<std::string()>& passphrase, bool needs_passphrase);

}  // namespace upkeep
}  // namespace postern
