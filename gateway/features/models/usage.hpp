// Picks the token counts out of a vendor's answer as it passes, streamed or not.
#pragma once

#include <map>
#include <string>

#include "policy/values/text.hpp"

namespace postern {

class UsageMeter {
 public:
  void feed(std::string_view piece);
  // Such as "input_tokens=12", for each count that the answer gave.
  Strings counts() const;

 private:
  std::string tail_;
  std::map<std::string_view, std::int64_t> counts_;
};

}  // namespace postern
