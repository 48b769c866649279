#include "gateway/features/registry/command.hpp"

#include "gateway/programs/postern/wiring/gateway.hpp"

namespace postern::control {

json::object run(Gateway& gateway, std::string_view name, const json::object& args) {
  for (const auto group :
       {user_commands, account_commands, token_commands, action_commands, audit_commands,
        service_commands, run_commands, automation_commands, notice_commands, upkeep_commands}) {
    for (const auto& handler : group()) {
      if (handler.name == name) return handler.run(gateway, args);
    }
  }
  throw Error(Code::not_found, cat("The running gateway does not know the command ",
                                   in_quotes(name), ". Restart `postern serve` to upgrade it."));
}

User chosen_user(sql::Connection& db, const json::object& args) {
  const auto name = optional_text(args, "user");
  if (auto user = name ? store::user_by_name(db, *name) : std::nullopt) return std::move(*user);
  auto users = store::users(db);
  if (users.empty()) {
    throw Error(Code::not_found, cat(name ? cat("There is no user ", in_quotes(*name), ". ") : "",
                                     "This home has no user yet. Add one: postern user add NAME"));
  }
  if (!name && users.size() == 1) return std::move(users.front());
  Strings names;
  for (const auto& user : users) names.push_back(user.name);
  if (!name) throw invalid(cat("Say with --user whom this is for: ", join(names, ", "), "."));
  throw Error(Code::not_found,
              cat("There is no user ", in_quotes(*name), ". ", suggestion(*name, names)));
}

std::vector<User> chosen_users(sql::Connection& db, const json::object& args) {
  return args.contains("user") ? std::vector{chosen_user(db, args)} : store::users(db);
}

User owner_of(Gateway& gateway, const json::object& args) {
  const auto db = gateway.db.read();
  const auto id = text_at(args, "id");
  const auto action = store::action_by_id(*db, id);
  if (!action || (args.contains("user") && chosen_user(*db, args).id != action->user_id)) {
    throw Error(Code::not_found,
                cat("There is no action ", in_quotes(id), ". `postern actions list` shows them."));
  }
  return store::user_by_id(*db, action->user_id).value();
}

}  // namespace postern::control
