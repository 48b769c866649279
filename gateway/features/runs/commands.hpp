// Starting a run, for the two sockets on which one can be asked for.
#pragma once

#include "gateway/base/files.hpp"
#include "gateway/core/identity/caller.hpp"
#include "policy/values/json.hpp"

namespace postern {

struct Gateway;

namespace control {

// Makes the run's token from `grant` and `options` of the arguments, narrowed from `parent` if
// there is one. It looks at none of the paths in them. For `lifeline`, see Runs::finish_with().
json::object start_run(Gateway& gateway, const User& user, const Caller* parent,
                       Descriptor lifeline, const json::object& args);

}  // namespace control
}  // namespace postern
