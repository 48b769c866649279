// Turns the form for a new token into a grant. The grant's own parser checks it.
#pragma once

#include "gateway/frontends/dashboard/admin/forms.hpp"
#include "web/pages/admin/agents.hpp"

namespace postern::admin {

web::Grantable grantable(const Visit& visit);
// What the form holds at first.
web::Form grant_defaults(const web::Grantable& grantable);
// Throws Mistake.
policy::Grant grant_in(const Visit& visit, const web::Grantable& grantable);

}  // namespace postern::admin
