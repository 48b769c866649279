// Making an automation, and saying what it opens.
#pragma once

#include "gateway/core/identity/users.hpp"
#include "gateway/features/automation/store.hpp"
#include "policy/grant.hpp"
#include "policy/values/json.hpp"

namespace postern {

struct Gateway;

namespace automation {

// Takes its name, filter and caps from `wanted`. Throws Error.
Automation add(Gateway& gateway, const User& user, Automation wanted, policy::Grant grant,
               const json::object& sandbox);

// A sentence for each thing, beside its own conversation, that a run could give away or change.
Strings what_it_opens(const policy::Grant& grant, const json::object& sandbox);

}  // namespace automation
}  // namespace postern
