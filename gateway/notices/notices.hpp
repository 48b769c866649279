// Tells owners that something waits.
#pragma once

#include "gateway/part.hpp"

namespace postern {

class Notices : public Part {
 public:
  explicit Notices(Gateway& /*gateway*/) {}
};

}  // namespace postern
