// Handing one mail to a submission server, at most once.
#pragma once

#include "connectors/endpoint.hpp"
#include "policy/values/address.hpp"

namespace postern::connectors {

struct Envelope {
  Address from;
  std::vector<Address> to;
};

enum class Delivery {
  sent,
  retry,    // Nothing left, and a later try may work. A refused login counts as this.
  refused,  // Nothing left, and no later try will work.
  unknown,  // The server may have taken it.
};

struct Submitted {
  Delivery delivery = Delivery::unknown;
  std::string detail;  // Cause and remedy; names each refused recipient and the server's words.
};

// Connects and logs in. Throws Error if that fails.
void check_smtp(const Login& login);

// Sends to all recipients or to none. `before_commit` runs just before the first byte that could
// make the server accept the mail; if it throws, nothing is sent and the exception passes on.
// Nothing else throws. The message has CRLF line ends.
Submitted submit_smtp(const Login& login, const Envelope& envelope, std::string_view message,
                      const std::function<void()>& before_commit);

}  // namespace postern::connectors
