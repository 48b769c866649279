// The pages and forms that need no session, and begin one. Anyone who can connect fills them in.
#pragma once

#include "gateway/frontends/dashboard/visit.hpp"

namespace postern {

constexpr std::string_view kSessionCookie = "postern_session";
constexpr std::string_view kSessionPath = "/s/";

// Nothing for a path that is not its own.
std::optional<web::Response> entrance_route(const Handles& with, const web::Request& request);
// The login, for one whose session is over.
web::Response session_ended(const Handles& with);
web::Response log_out(const Visit& visit);

// The field `password` of a form that sets one, and repeats it in `again`. Throws Error.
std::string new_password(web::Form form);

}  // namespace postern
