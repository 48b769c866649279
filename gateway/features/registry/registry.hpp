// The features, and all that they have declared.
#pragma once

#include "gateway/core/identity/tokens.hpp"
#include "gateway/core/outbox/dispatcher.hpp"
#include "gateway/features/registry/feature.hpp"

namespace postern {

class Registry : boost::noncopyable {
 public:
  // The dispatcher is used only once the gateway stands.
  Registry(Core& core, Tokens& tokens, Outbox& outbox, Dispatcher& dispatcher)
      : core_(core), tokens_(tokens), outbox_(outbox), dispatcher_(dispatcher) {}
  ~Registry();

  // Makes a feature and takes in its declarations. Throws std::logic_error for a name that is
  // declared twice, and for a feature that has a tool that proposes, but no kind of action.
  template <class Made, class... Handles>
  Made& add(Handles&&... handles) {
    return static_cast<Made&>(take(std::make_unique<Made>(std::forward<Handles>(handles)...)));
  }

  const std::vector<std::unique_ptr<Feature>>& features() const { return features_; }
  ActionKind& kind(const std::string& name) const {
    return dynamic_cast<ActionKind&>(outbox_.executor(name));
  }

  const std::vector<ActionKind*>& kinds() const { return kinds_; }
  // Of the action's current version. If none is stored yet, it is worked out now.
  Evidence evidence_of(const Action& action) const;
  // Told the id of each action that an agent's call has held.
  std::function<void(const std::string&)> on_hold = [](const std::string&) {};

  // In the order in which they are listed.
  const std::vector<Tool>& tools() const { return tools_; }
  std::vector<ToolRef> tools_of(const Caller& caller) const;
  ToolRef find_tool(const Caller& caller, std::string_view name) const;
  Error no_such_tool(const Caller& caller, std::string_view name) const;
  // Allows, or denies with what the token may do instead.
  policy::Decision may_use(const Caller& caller, const Tool& tool) const;

  // A command of a control socket. Throws Error.
  json::object run(const Actor& sender, std::string_view command, const json::object& args) const;

 private:
  friend class Call;

  Feature& take(std::unique_ptr<Feature> feature);

  Core& core_;
  Tokens& tokens_;
  Outbox& outbox_;
  Dispatcher& dispatcher_;
  std::vector<std::unique_ptr<Feature>> features_;
  // By an action's number, so that a card waits for the backlog and does not repeat its work.
  mutable std::array<std::mutex, 64> assessing_;
  std::vector<ActionKind*> kinds_;
  std::vector<Tool> tools_;
  std::map<std::string, ControlCommand, std::less<>> commands_;
};

}  // namespace postern
