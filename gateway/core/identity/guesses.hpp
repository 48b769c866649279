// Slows the guessing of passwords, without letting a stranger's guesses lock the owner out.
#pragma once

#include <map>
#include <mutex>
#include <set>

#include "policy/values/text.hpp"
#include "policy/values/time.hpp"

namespace postern {

// Each source has a count of its own for each name. Sources that are not familiar also share one,
// so that many addresses gain a guesser little.
class Guesses {
 public:
  struct Source {
    std::string key;
    bool familiar = false;  // It becomes so by giving the right password.
  };

  // An attempt counts as wrong until it succeeds, so guesses made at once gain nothing. Throws
  // `limited`.
  void count(const std::string& name, const Source& source, Time now);
  void succeeded(const std::string& name, const Source& source);
  void forget(const std::string& name);

 private:
  using Key = std::pair<std::string, std::string>;  // A name, and a source or none for the shared.
  struct Failures {
    int count = 0;
    Time last;
  };

  std::mutex mutex_;
  std::map<Key, Failures> failures_;
  std::set<Key> proven_;
};

}  // namespace postern
