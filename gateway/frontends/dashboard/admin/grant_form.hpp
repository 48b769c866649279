// Turns the form for a new token into a grant. The grant's own parser checks it.
#pragma once

#include "gateway/frontends/dashboard/visit.hpp"
#include "web/pages/admin/agents.hpp"

namespace postern::admin {

web::Grantable grantable(const Visit& visit);
// What the form holds at first.
web::Form grant_defaults(const web::Grantable& grantable);
// Throws Error, with the field at fault.
policy::Grant grant_in(const Visit& visit, const web::Grantable& grantable);

}  // namespace postern::admin
