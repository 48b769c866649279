#include "gateway/features/registry/command.hpp"

#include "gateway/core/outbox/actions.hpp"

namespace postern {

Arguments::Arguments(Database& db, const Actor& sender, const ControlCommand& command,
                     const json::object& given)
    : db_(db), sender_(sender), command_(command), given_(given) {
  for (const auto& member : given) {
    if (declares(member.key())) continue;
    throw invalid(cat("The command ", command.name, " takes no argument ", in_quotes(member.key()),
                      ". If Postern was upgraded, restart `postern serve`."));
  }
  if (!sender.owns_home() && has("user") && !iequals(text("user"), sender.user().name)) {
    throw Error(Code::denied, cat("You can act only for ", sender.user().name, " here."));
  }
}

bool Arguments::declares(std::string_view key) const {
  return key == "user" || (!key.empty() && contains(split(command_.keys, ' '), key));
}

const json::value* Arguments::find(std::string_view key) const {
  if (!declares(key)) throw std::logic_error(cat(command_.name, " does not declare ", key));
  return given_.if_contains(key);
}

bool Arguments::typed(std::string_view key, json::kind kind) const {
  const auto* value = find(key);
  if (value == nullptr || value->kind() == kind) return value != nullptr;
  throw invalid(cat("The argument ", in_quotes(key), " must be of the type ",
                    json::to_string(kind).data(), "."))
      .at(key);
}

std::optional<std::string> Arguments::optional_text(std::string_view key) const {
  return typed(key, json::kind::string) ? std::optional(text_at(given_, key)) : std::nullopt;
}

Strings Arguments::strings(std::string_view key) const {
  return typed(key, json::kind::array) ? strings_at(given_, key) : Strings();
}

const json::object& Arguments::object(std::string_view key) const {
  typed(key, json::kind::object);
  return object_at(given_, key);
}

Actor Arguments::actor() const {
  if (!sender_.owns_home()) return sender_;
  const auto db = db_.read();
  const auto name = optional_text("user");
  if (auto user = name ? store::user_by_name(*db, *name) : std::nullopt)
    return Actor::home_owner(std::move(user));
  const auto users = store::users(*db);
  if (users.empty()) {
    throw Error(Code::not_found, cat(name ? cat("There is no user ", in_quotes(*name), ". ") : "",
                                     "This home has no user yet. Add one: postern user add NAME"));
  }
  if (!name && users.size() == 1) return Actor::home_owner(users.front());
  const auto names = mapped(users, &User::name);
  if (!name) throw invalid(cat("Say with --user whom this is for: ", join(names, ", "), "."));
  throw Error(Code::not_found,
              cat("There is no user ", in_quotes(*name), ". ", suggestion(*name, names)));
}

std::vector<Actor> Arguments::actors() const {
  if (!sender_.owns_home() || has("user")) return {actor()};
  std::vector<Actor> all;
  for (auto& user : store::users(*db_.read())) all.push_back(Actor::home_owner(std::move(user)));
  return all;
}

Actor Arguments::owner_of_action() const {
  const auto id = text("id");
  const auto action = store::action_by_id(*db_.read(), id);
  for (const auto& one : action ? actors() : std::vector<Actor>()) {
    if (one.user().id == action->user_id) return one;
  }
  throw Error(Code::not_found,
              cat("There is no action ", in_quotes(id), ". `postern actions list` shows them."));
}

}  // namespace postern
