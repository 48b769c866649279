// What a mail's From address and headers say about who wrote it.
#pragma once

#include "policy/secrets/secrets.hpp"

namespace postern::policy::secrets {

struct Sender {
  explicit Sender(const Provenance& provenance);

  bool automatic = false;    // By its headers, or by an address such as no-reply@.
  bool bulk = false;         // By its headers alone.
  bool may_be_role = false;  // Nothing in the address shows a person.
  bool security = false;     // An address such as security@ or verify@.
  bool trade = false;        // An address such as orders@ or news@.
  bool reports = false;      // It sends news, or what developers did.
  bool known = false;

  bool is_acquaintance() const { return known && !automatic; }
  bool is_strange_machine() const { return automatic && !known; }
};

}  // namespace postern::policy::secrets
