// What the listeners that speak JSON share.
#pragma once

#include "policy/values/json.hpp"
#include "web/http.hpp"

namespace postern::web {

// Empty if the request has none.
std::string bearer_token(const Request& request);
Response json_response(int status, const json::object& body);
Response json_response(const Error& error);

}  // namespace postern::web
