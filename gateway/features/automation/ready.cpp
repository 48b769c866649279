#include "gateway/features/automation/ready.hpp"

#include "gateway/features/automation/variables.hpp"

namespace postern {
namespace {

policy::Grant grant_of(std::string_view toml) {
  return policy::parse_grant_toml(cat("expires = 'never'\n", toml)).value();
}

}  // namespace

const std::vector<ReadyAutomation>& ready_automations() {
  static const std::vector<ReadyAutomation> all{
      {"answer", "Answer my mail",
       "Writes replies for you to approve, asks when it lacks a fact, and tells you what is "
       "urgent.",
       grant_of(R"(may_tell = true
memory = "propose"
mail.read = {}
mail.send = {mode = "approve", recipients = ["thread"]}
calendar = {read = "busy", write = "approve", attendees = ["*"]})")},
      {.name = "triage",
       .title = "Tidy my inbox",
       .description = "Labels newsletters, receipts and notifications, and files them below Filed.",
       .grant = grant_of(R"(mail.read = {}
[mail.organize]
folders = ["Filed/*"]
labels = ["Newsletters", "Receipts", "Notifications"])"),
       .bulk = true,
       .per_sender = "50",
       .per_day = "200"},
      {.name = "follow-up",
       .title = "Follow up",
       .description = "Writes a reminder for you to approve when your question has had no answer "
                      "for three days.",
       .grant = grant_of(R"(memory = "propose"
mail.read = {}
mail.send = {mode = "approve", recipients = ["thread"]})"),
       .unanswered = "3d"},
      {.name = "digest",
       .title = "Morning digest",
       .description = "Tells you at 07:30 on weekdays what has come, what waits for your reply, "
                      "and what the day holds.",
       .grant = grant_of(R"(may_tell = true
mail.read = {max_age = "30d"}
calendar = {read = "details"})"),
       .at = "Mon-Fri 07:30"}};
  return all;
}

const ReadyAutomation& ready_automation(std::string_view name) {
  const auto& all = ready_automations();
  const auto found = std::ranges::find(all, lower(name), &ReadyAutomation::name);
  if (found != all.end()) return *found;
  throw invalid(cat(in_quotes(name), " is no ready automation. ",
                    suggestion(name, mapped(all, &ReadyAutomation::name))))
      .at("ready");
}

bool is_assistant(const Strings& command) {
  return command.size() >= 2 && command[1] == "assistant" &&
         (command[0] == "postern" || command[0].ends_with("/postern"));
}

bool is_assistant(const SandboxOptions& sandbox) {
  return is_assistant(sandbox.command) || sandbox.variables.contains(variable::kInstructions);
}

}  // namespace postern
