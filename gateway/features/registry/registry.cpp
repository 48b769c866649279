#include "gateway/features/registry/registry.hpp"

namespace postern {
namespace {

Strings names_of(const std::vector<ToolRef>& tools) {
  Strings names;
  for (const auto& tool : tools) names.emplace_back(tool->name);
  return names;
}

void require_new(bool is_new, std::string_view name) {
  if (!is_new) throw std::logic_error(cat(name, " is declared twice"));
}

}  // namespace

Registry::~Registry() {
  while (!features_.empty()) features_.pop_back();  // A later one may use an earlier one.
}

Feature& Registry::take(std::unique_ptr<Feature> feature) {
  auto& taken = *features_.emplace_back(std::move(feature));
  auto declared = taken.declare();
  for (auto* kind : declared.kinds)
    require_new(outbox_.add_executor(kind->name, *kind), kind->name);
  kinds_.insert(kinds_.end(), declared.kinds.begin(), declared.kinds.end());
  for (auto& tool : declared.tools) {
    require_new(std::ranges::find(tools_, tool.name, &Tool::name) == tools_.end(), tool.name);
    if (tool.effect == Effect::proposes && declared.kinds.empty()) {
      throw std::logic_error(
          cat(tool.name, " proposes, but its feature declares no kind of action"));
    }
    tools_.push_back(std::move(tool));
  }
  for (const auto& command : declared.commands)
    require_new(commands_.emplace(command.name, command).second, command.name);
  return taken;
}

Evidence Registry::evidence_of(const Action& action) const {
  const std::lock_guard alone(
      assessing_.at(static_cast<std::size_t>(action.number) % assessing_.size()));
  auto stored = store::evidence_of(*core_.db.read(), action.id);
  if (stored && stored->digest == action.digest && !stored->evidence.provisional)
    return std::move(stored->evidence);
  auto found = kind(action.kind).assess(action, store::content_of(*core_.db.read(), action));
  return core_.db.write(
      [&](Tx& tx) {
        // It may have been edited or erased meanwhile.
        const auto current = store::action_by_id(tx.db, action.id);
        if (!current || current->digest != action.digest) return found;
        return store::add_evidence(tx.db, action.id, action.digest, found);
      },
      Survives::crash);
}

ToolRef Registry::find_tool(const Caller& caller, std::string_view name) const {
  for (const auto& tool : tools_) {
    if (tool.name == name) return {ToolRef(), &tool};
  }
  for (const auto& feature : features_) {
    if (auto tool = feature->find_tool(caller, name)) return tool;
  }
  return nullptr;
}

Error Registry::no_such_tool(const Caller& caller, std::string_view name) const {
  return {Code::not_found, cat("There is no tool ", in_quotes(name), ". ",
                               suggestion(name, names_of(tools_of(caller))))};
}

std::vector<ToolRef> Registry::tools_of(const Caller& caller) const {
  std::vector<ToolRef> usable;
  for (const auto& tool : tools_) {
    if (policy::has(caller.authority, tool.needs)) usable.emplace_back(ToolRef(), &tool);
  }
  for (const auto& feature : features_)
    std::ranges::move(feature->more_tools(caller), std::back_inserter(usable));
  return usable;
}

policy::Decision Registry::may_use(const Caller& caller, const Tool& tool) const {
  const std::string rule(policy::grant_key(tool.needs));
  const auto has = [&](policy::Ability ability) { return policy::has(caller.authority, ability); };
  if (has(tool.needs))
    return {policy::Verdict::allow, rule, cat("The grant includes ", tool.name, ".")};
  auto message = cat("This token's grant does not include ", tool.name, ". ");
  if (tool.needs == policy::Ability::send && has(policy::Ability::draft)) {
    message += "Call mail_draft with the same arguments: the owner can send the draft.";
  } else {
    message += cat("It may use: ", join(names_of(tools_of(caller)), ", "), ".");
  }
  if (has(policy::Ability::ask)) message += " permission_request asks the owner for more.";
  return {policy::Verdict::deny, rule, std::move(message)};
}

json::object Registry::run(const Actor& sender, std::string_view command,
                           const json::object& args) const {
  const auto found = commands_.find(command);
  const auto open_to = found == commands_.end() ? OpenTo::home_owner : found->second.open_to;
  if (!sender.owns_home() && open_to == OpenTo::home_owner) {
    throw Error(Code::denied, cat("Only whoever owns the home can give the command ",
                                  in_quotes(command), ". Use the dashboard."));
  }
  if (sender.token() != nullptr && open_to != OpenTo::tokens) {
    throw Error(Code::denied, "A token can only start a run. This needs your password.");
  }
  if (found == commands_.end()) {
    throw Error(Code::not_found,
                cat("The running gateway does not know the command ", in_quotes(command),
                    ". Restart `postern serve` to upgrade it."));
  }
  return found->second.run(Arguments(core_.db, sender, found->second, args));
}

}  // namespace postern
