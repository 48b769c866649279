// Which agents a user has, what they have read, and which mail they wrote.
#pragma once

#include "gateway/core/identity/token_store.hpp"
#include "gateway/core/identity/usage.hpp"

namespace postern::store {

// Those that the user made, and has not revoked.
std::vector<Token> root_tokens(sql::Connection& db, std::int64_t user_id);

// The oldest first. `root_id` is Caller::family_id().
void each_shown(sql::Connection& db, std::int64_t root_id,
                const std::function<void(const Shown&)>& visit);

void add_agent_mail(sql::Connection& db, std::int64_t user_id, std::string_view message_id);
bool is_agent_mail(sql::Connection& db, std::int64_t user_id, std::string_view message_id);

}  // namespace postern::store
