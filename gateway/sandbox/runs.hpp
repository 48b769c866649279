// Runs of an agent in the sandbox, and the files that they changed.
#pragma once

#include "gateway/part.hpp"

namespace postern {

class Runs : public Part {
 public:
  explicit Runs(Gateway& /*gateway*/) {}
};

}  // namespace postern
