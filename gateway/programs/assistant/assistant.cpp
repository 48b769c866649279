#include "gateway/programs/assistant/assistant.hpp"

#include "gateway/features/automation/ready.hpp"
#include "gateway/features/automation/variables.hpp"
#include "gateway/frontends/cli/sandbox_options.hpp"
#include "gateway/programs/assistant/tasks.hpp"

namespace postern::assistant {
namespace {

void assist(cli::Context& context) {
  const auto file = optional_text(context.args, "instructions");
  const auto instructions =
      file ? cli::read_instructions(*file) : environment(variable::kInstructions);
  const auto ready =
      context.args.contains("ready") ? ready_automation(text_at(context.args, "ready")).name : "";
  if (instructions.empty() && ready.empty())
    throw cli::Usage("Give --instructions FILE or --ready NAME.");
  Agent agent(text_at(context.args, "model"));
  Run run{agent, Owner(agent), instructions};
  const auto task = environment(variable::kTask);
  if (task == AutomationRun::kLesson) return learn(run);
  if (task == AutomationRun::kStudy) return study_style(run);
  if (environment(variable::kMessageId).empty())
    return ready == "digest" ? digest(run) : carry_out(run);
  if (task == AutomationRun::kFollowUp)
    return agent.has("mail_draft") ? follow_up(run) : carry_out(run);
  ready == "triage" ? triage(run) : answer(run);
}

}  // namespace

std::vector<cli::Command> commands() {
  return {
      {"assistant",
       "The agent that comes with Postern; runs inside the sandbox",
       {{"--instructions", "FILE", "What it is to do, in plain words"},
        {"--ready", "NAME", "Or a task that needs none: answer, triage, follow-up or digest"},
        {"--model", "MODEL", "The vendor's name for the model; default $POSTERN_MODEL"}},
       assist,
       "`postern automation add NAME --ready answer --model NAME:MODEL` starts it for each\n"
       "new mail. It never opens the home, and takes from the environment:\n"
       "  POSTERN_URL, POSTERN_TOKEN   the gateway\n"
       "  POSTERN_MESSAGE_ID           the mail to deal with, if any\n"
       "  ANTHROPIC_BASE_URL and ANTHROPIC_API_KEY, or else OPENAI_BASE_URL and OPENAI_API_KEY"},
  };
}

}  // namespace postern::assistant
