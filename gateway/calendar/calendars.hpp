// The users' calendars, and the changes that agents propose to them.
#pragma once

#include "gateway/part.hpp"

namespace postern {

class Calendars : public Part {
 public:
  explicit Calendars(Gateway& /*gateway*/) {}
};

}  // namespace postern
