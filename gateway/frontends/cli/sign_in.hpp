#pragma once

#include "gateway/frontends/control/client.hpp"

namespace postern::cli {

// Tells the owner where to sign in, takes a pasted redirect from standard input, and waits until
// the account is stored. Gives the sign-in's last status, or throws its problem.
json::object follow_sign_in(ControlClient& home, json::object status);

}  // namespace postern::cli
