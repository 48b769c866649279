// The HTTP services that agents may call.
#pragma once

#include "gateway/part.hpp"

namespace postern {

class Services : public Part {
 public:
  explicit Services(Gateway& /*gateway*/) {}
};

}  // namespace postern
