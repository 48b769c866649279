// Actions and drafts as the owner sees them, in the dashboard and on the command line.
#pragma once

#include "gateway/programs/postern/wiring/gateway.hpp"
#include "web/views/views.hpp"

namespace postern {

web::ItemView item_of(sql::Connection& db, const Action& action);
web::ItemView item_of(sql::Connection& db, const Draft& draft);
web::CardView card_of(Gateway& gateway, const Action& action);
web::CardView card_of(Gateway& gateway, const Draft& draft);

}  // namespace postern
