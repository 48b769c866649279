// Starts a confined run for each new mail that passes the filters.
#pragma once

#include "gateway/part.hpp"

namespace postern {

class Automations : public Part {
 public:
  explicit Automations(Gateway& /*gateway*/) {}
};

}  // namespace postern
