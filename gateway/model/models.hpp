// The model vendors that the gateway relays to.
#pragma once

#include "gateway/part.hpp"

namespace postern {

class Models : public Part {
 public:
  explicit Models(Gateway& /*gateway*/) {}
};

}  // namespace postern
