// What a feature gives the rest of the gateway.
#pragma once

#include "gateway/core/credentials/accounts.hpp"
#include "gateway/features/registry/action_kind.hpp"
#include "gateway/features/registry/command.hpp"
#include "gateway/features/registry/tool.hpp"

namespace postern {

struct Declarations {
  std::vector<Tool> tools;
  std::vector<ActionKind*> kinds;
  std::vector<ControlCommand> commands;

  void add(ControlCommand command, decltype(ControlCommand::run) run) {
    command.run = std::move(run);
    commands.push_back(std::move(command));
  }
};

// Its constructor starts nothing, since every command that opens the home runs it.
class Feature : boost::noncopyable {
 public:
  Feature() = default;
  virtual ~Feature() = default;

  virtual Declarations declare() = 0;
  // `serve` calls these two, once each.
  virtual void start() {}
  virtual void stop() {}
  // Tools that are not declared, since they differ from user to user: those that the caller can
  // use, and the one for a name, if that name is of this feature's form.
  virtual std::vector<ToolRef> more_tools(const Caller& /*caller*/) { return {}; }
  virtual ToolRef find_tool(const Caller& /*caller*/, std::string_view /*name*/) { return nullptr; }

  // In the transaction that removes the account, before its actions are withdrawn.
  virtual void erase_account(Tx& /*tx*/, const Account& /*account*/) {}
  // In the same transaction, if its owner wants its History gone too.
  virtual void erase_history(Tx& /*tx*/, const Account& /*account*/) {}
  // For the record of a call that found nothing: if what it named is there, but outside the
  // caller's grant, the ids of that. The caller is never told.
  virtual std::optional<Strings> withheld(const Caller& /*caller*/, const json::object& /*named*/) {
    return std::nullopt;
  }
  // The user has been removed, with all their rows.
  virtual void forget_user(std::int64_t /*user_id*/) {}
};

}  // namespace postern
