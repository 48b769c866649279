// The allow-list for the bodies of model requests.
#pragma once

#include <span>

#include "policy/model.hpp"

namespace postern::policy {

// One form that an object may have. The body itself is at the place "body".
struct Shape {
  std::string_view place;
  // The values of its "type", with spaces between. "-" is none at all, and # is any digit.
  std::string_view types;
  // Its other fields, with spaces between. Null passes for any that is not needed.
  //   name          text, a number, true or false, or a list of those
  //   name:PLACE    an object of that place, or a list of them
  //   name:PLACE?   the same, or text
  //   name:*        any JSON, which the vendor takes as data
  //   name:inline   a data: URL
  //   name:bytes    a data: URL, or base64
  //   name:drop     anything; it is left out
  //   name=A|B      one of these words, or a list of them
  //   !name…        needed
  std::string_view fields;
};

std::span<const Shape> shapes_of(ModelApi api);

}  // namespace postern::policy
