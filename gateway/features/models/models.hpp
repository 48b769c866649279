// The model vendors that the gateway relays to.
#pragma once

#include <atomic>
#include <memory>
#include <string>
#include <vector>

#include "gateway/features/registry/feature.hpp"
#include "policy/values/text.hpp"

namespace postern {

struct Caller;

// On the agent's listener it is at /model/NAME, or for OpenAI's clients at /model/NAME/v1.
struct Usable {
  std::string name;
  std::string api;  // "anthropic" or "openai".
  Strings models;   // Names, which may end in *.
};

class Models : public Part {
 public:
  explicit Models(Gateway& gateway) : gateway_(gateway) {}

  // Those of the user's vendors at which the token may use a model, oldest first.
  std::vector<Usable> usable_by(const Caller& caller);

  // A relay holds one of the server's threads, so only so many may run. Throws `limited`.
  std::shared_ptr<void> take_place();

 private:
  Gateway& gateway_;
  std::atomic<int> relays_ = 0;
};

}  // namespace postern
