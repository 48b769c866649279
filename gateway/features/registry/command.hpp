// What the command line can ask of a home, as functions from JSON to JSON. They run in whichever
// process holds the home's lock, for someone who owns the home.
#pragma once

#include <string_view>
#include <vector>

#include "gateway/core/identity/users.hpp"
#include "policy/values/json.hpp"

namespace postern {

struct Gateway;

namespace control {

// Throws Error.
json::object run(Gateway& gateway, std::string_view name, const json::object& args);

struct Handler {
  std::string_view name;
  json::object (*run)(Gateway&, const json::object& args);
};

std::vector<Handler> user_commands();
std::vector<Handler> account_commands();
std::vector<Handler> token_commands();
std::vector<Handler> action_commands();
std::vector<Handler> audit_commands();
std::vector<Handler> service_commands();
std::vector<Handler> run_commands();
std::vector<Handler> automation_commands();
std::vector<Handler> notice_commands();
std::vector<Handler> upkeep_commands();

// The user whom `user` names. Where there is only one, it may be left out.
User chosen_user(sql::Connection& db, const json::object& args);
// That user, or without a name everyone.
std::vector<User> chosen_users(sql::Connection& db, const json::object& args);
// The user whose action `id` names.
User owner_of(Gateway& gateway, const json::object& args);

}  // namespace control
}  // namespace postern
