// What the views of every kind of action share.
#pragma once

#include <cstdint>
#include <string>

namespace postern::web {

// Seconds since 1970.
using Moment = std::int64_t;

struct PersonView {
  std::string name;
  std::string address;         // In full, with the domain in punycode.
  std::string unicode_domain;  // Set where it differs.
  std::string remark;          // Postern's own words, such as "first mail to this address".
};

}  // namespace postern::web
