// The model route of the agent's listener.
#pragma once

#include "gateway/frontends/agent/runner.hpp"
#include "web/http.hpp"

namespace postern {

inline bool is_model_route(std::string_view path) { return path.starts_with("/model/"); }

// As web::Service's admit and handle. The relay returns once the whole answer has passed.
std::variant<std::size_t, web::Response> admit_to_model(Gateway& gateway, Runner& runner,
                                                        const web::Request& head);
void relay_to_model(Gateway& gateway, Runner& runner, const web::Request& request,
                    const web::Respond& respond);

}  // namespace postern
