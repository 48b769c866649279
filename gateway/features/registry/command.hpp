// A command of the control sockets. It reads JSON into the request of a typed operation, and writes
// the operation's result as JSON. The dashboard calls the same operations directly.
#pragma once

#include "gateway/core/identity/actor.hpp"
#include "gateway/core/state/database.hpp"
#include "policy/values/json.hpp"

namespace postern {

class Arguments;

enum class OpenTo { home_owner, users, tokens };  // Each includes those before it.

struct ControlCommand {
  std::string name;
  std::string_view keys;  // All that it takes beside `user`, with spaces between them.
  OpenTo open_to = OpenTo::home_owner;
  std::function<json::object(const Arguments&)> run;
};

// No misspelling can read as a missing argument: a key that the command does not declare is refused
// when it is sent, and throws std::logic_error when it is read. A value of another type is refused.
class Arguments {
 public:
  Arguments(Database& db, const Actor& sender, const ControlCommand& command,
            const json::object& given);

  // Who sent the command, for an operation on the home as a whole.
  const Actor& sender() const { return sender_; }
  // The sender, acting for the user whom `user` names. Where there is one user, it may be left out.
  Actor actor() const;
  // That one, or without a name one for each user.
  std::vector<Actor> actors() const;
  // The sender, acting for the user whose action `id` names.
  Actor owner_of_action() const;

  bool has(std::string_view key) const { return find(key) != nullptr; }
  std::optional<std::string> optional_text(std::string_view key) const;
  std::string text(std::string_view key) const { return optional_text(key).value_or(""); }
  Strings strings(std::string_view key) const;
  bool flag(std::string_view key) const {
    return typed(key, json::kind::bool_) && flag_at(given_, key);
  }
  std::int64_t integer(std::string_view key) const {
    return typed(key, json::kind::int64) ? given_.at(key).get_int64() : 0;
  }
  const json::object& object(std::string_view key) const;
  policy::Grant grant() const { return policy::parse_grant_json(text("grant")).value(); }

 private:
  bool declares(std::string_view key) const;
  const json::value* find(std::string_view key) const;
  // Whether it is given.
  bool typed(std::string_view key, json::kind kind) const;

  Database& db_;
  const Actor& sender_;
  const ControlCommand& command_;
  const json::object& given_;
};

// The result of a command that lists: `describe(actor, item)` for each of `list(actor)`.
template <class List, class Describe>
json::object items_of(const std::vector<Actor>& actors, const List& list,
                      const Describe& describe) {
  json::array items;
  for (const auto& actor : actors) {
    for (const auto& item : list(actor)) items.emplace_back(describe(actor, item));
  }
  return {{"items", std::move(items)}};
}

}  // namespace postern
