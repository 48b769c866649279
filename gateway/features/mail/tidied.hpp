// What agents have done to a mailbox without a card, a day at a time. A day is named by its start.
#pragma once

#include "gateway/core/identity/users.hpp"
#include "gateway/core/outbox/actions.hpp"

namespace postern {

// The latest first.
std::vector<Action> tidied_on(sql::Connection& db, const User& user, Time day);

// "agents tidied 12 mails, with 2 unread from people". Empty if they tidied none.
std::string tidied_in_words(sql::Connection& db, const User& user, Time day);

}  // namespace postern
