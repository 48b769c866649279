// What agents have read, and which mail they wrote.
#pragma once

#include "gateway/core/identity/usage.hpp"

namespace postern::store {

// The oldest first. `root_id` is Caller::family_id().
void each_shown(sql::Connection& db, std::int64_t root_id,
                const std::function<void(const Shown&)>& visit);

void add_agent_mail(sql::Connection& db, std::int64_t user_id, std::string_view message_id);
bool is_agent_mail(sql::Connection& db, std::int64_t user_id, std::string_view message_id);

}  // namespace postern::store
