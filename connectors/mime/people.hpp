// The people of a received mail, as text for a quotation or a summary.
#pragma once

#include "policy/values/address.hpp"
#include "policy/values/text.hpp"

namespace postern::mime {

// "Ada <ada@example.org>, omar@example.net"
inline std::string describe_people(const std::vector<Contact>& people) {
  Strings each;
  for (const auto& [name, address] : people) {
    each.push_back(name.empty() || address.empty() ? name + address
                                                   : cat(name, " <", address, '>'));
  }
  return join(each, ", ");
}

}  // namespace postern::mime
