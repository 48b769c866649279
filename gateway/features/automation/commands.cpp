// The commands about automations, their runs and their standing approvals.
#include "gateway/features/automation/automations.hpp"

namespace postern {
namespace {

json::object automation_json(const Actor& actor, const AutomationInfo& info) {
  const auto& automation = info.automation;
  const auto& filter = automation.filter;
  const auto& trigger = automation.trigger;
  return {{"name", automation.name},
          {"user", actor.user().name},
          {"state", info.state},
          {"problem", info.problem},
          {"account", filter.account},
          {"accounts", to_array(info.grant.accounts.value_or(Strings()))},
          {"folders", to_array(filter.folders)},
          {"from", to_array(filter.senders)},
          {"subject", filter.subject},
          {"context", !trigger.schedule.empty() ? "grant"
                      : trigger.reads_people    ? "people"
                                                : "thread"},
          {"bulk", trigger.bulk},
          {"unanswered", trigger.unanswered ? describe_duration(*trigger.unanswered) : ""},
          {"at", trigger.schedule},
          {"starts_on", what_starts_it(automation)},
          {"reads", what_it_reads(trigger)},
          {"sent", info.record.sent},
          {"sent_unedited", info.record.unedited},
          {"rejected", info.record.rejected},
          {"model_tokens", info.model_tokens},
          {"command", to_array(info.sandbox.command)},
          {"per_sender", automation.per_sender},
          {"per_day", automation.per_day},
          {"runs_today", info.runs_today},
          {"created", rfc3339(info.token.created)},
          {"expires", to_value(info.token.expires)},
          {"grant", stored_object(info.token.grant)},
          {"words", to_array(policy::describe(info.grant))},
          {"opens", to_array(what_it_opens(info.grant, info.sandbox))}};
}

json::object run_json(const Actor& actor, const RunInfo& info) {
  const auto& run = info.run;
  return {{"run_id", run.id},
          {"automation", info.automation},
          {"user", actor.user().name},
          {"state", run.state},
          {"trial", run.trial},
          {"task", run.task},
          {"due", to_value(run.due)},
          {"mail_id", run.mail_id},
          {"sender", run.sender},
          {"subject", info.subject},
          {"created", rfc3339(run.created)},
          {"started", to_value(run.started)},
          {"ended", to_value(run.ended)},
          {"exit_code", run.exit_code ? json::value(*run.exit_code) : json::value()},
          {"why", run.why},
          {"output", run.output},
          {"action_ids", to_array(info.action_ids)},
          {"draft_ids", to_array(info.draft_ids)}};
}

json::object standing_json(const Actor& actor, const StandingInfo& info) {
  const auto& standing = info.standing;
  return {{"id", standing.id},
          {"automation", info.automation},
          {"user", actor.user().name},
          {"state", info.state},
          {"recipients", to_array(standing.recipients)},
          {"release", to_array(standing.released)},
          {"per_day", standing.per_day},
          {"delay", describe_duration(standing.delay)},
          {"created", rfc3339(standing.created)},
          {"expires", rfc3339(standing.expires)}};
}

}  // namespace

Declarations Automations::declare() {
  Declarations all;
  all.add({"automation.add",
           "name account folder from subject grant sandbox per_sender per_day context bulk "
           "unanswered at"},
          [this](const Arguments& args) {
            const auto actor = args.actor();
            const MailFilter filter{args.text("account"), args.strings("folder"),
                                    args.strings("from"), args.text("subject")};
            return automation_json(
                actor,
                add(actor, {args.text("name"), filter, args.grant(),
                            SandboxOptions::from_json(args.object("sandbox")),
                            args.text("per_sender"), args.text("per_day"), args.text("context"),
                            args.flag("bulk"), args.text("unanswered"), args.text("at")}));
          });
  all.add({"automation.set",
           "name account subject folder from per_sender per_day context unanswered at bulk no_bulk "
           "accounts model instructions"},
          [this](const Arguments& args) {
            const auto list = [&](const char* key) {
              return args.has(key) ? std::optional(args.strings(key)) : std::nullopt;
            };
            const AutomationChanges changes{args.optional_text("account"),
                                            args.optional_text("subject"),
                                            list("folder"),
                                            list("from"),
                                            args.optional_text("per_sender"),
                                            args.optional_text("per_day"),
                                            args.optional_text("context"),
                                            args.optional_text("unanswered"),
                                            args.optional_text("at"),
                                            args.flag("bulk") || args.flag("no_bulk")
                                                ? std::optional(args.flag("bulk"))
                                                : std::nullopt,
                                            list("accounts"),
                                            args.optional_text("model"),
                                            std::nullopt,
                                            args.optional_text("instructions")};
            return automation_json(args.actor(), change(args.actor(), args.text("name"), changes));
          });
  all.add({"automation.list", ""}, [this](const Arguments& args) {
    return items_of(args.actors(), std::bind_front(&Automations::list, this), automation_json);
  });
  all.add({"automation.remove", "name"}, [this](const Arguments& args) -> json::object {
    return {{"name", args.text("name")}, {"actions", remove(args.actor(), args.text("name"))}};
  });
  all.add({"automation.pause", "name"}, [this](const Arguments& args) {
    return automation_json(args.actor(), set_paused(args.actor(), args.text("name"), true));
  });
  all.add({"automation.resume", "name"}, [this](const Arguments& args) {
    return automation_json(args.actor(), set_paused(args.actor(), args.text("name"), false));
  });
  all.add({"automation.runs", "name limit"}, [this](const Arguments& args) {
    const auto name = args.text("name");
    const auto latest = [&](const Actor& actor) { return runs(actor, name, args.text("limit")); };
    return items_of(name.empty() ? args.actors() : std::vector{args.actor()}, latest, run_json);
  });
  const auto on_run = [this](auto operation) {
    return [this, operation](const Arguments& args) {
      for (const auto& actor : args.actors()) {
        if (find_run(actor, args.text("id")))
          return run_json(actor, (this->*operation)(actor, args.text("id")));
      }
      throw Error(Code::not_found, cat("There is no run ", in_quotes(args.text("id")),
                                       ". `postern automation runs` shows them."));
    };
  };
  all.add({"automation.run", "id"}, on_run(&Automations::require_run));
  all.add({"automation.stop", "id"}, on_run(&Automations::stop_run));
  all.add({"automation.retry", "id"}, on_run(&Automations::retry_run));
  all.add({"automation.test", "name mail search"}, [this](const Arguments& args) {
    const auto actor = args.actor();
    return run_json(actor,
                    start_trial(actor, args.text("name"), args.text("mail"), args.text("search")));
  });
  all.add({"memory.study", "automation"}, [this](const Arguments& args) {
    return run_json(args.actor(), start_study(args.actor(), args.text("automation")));
  });
  all.add({"standing.add", "automation password recipients release per_day delay expires"},
          [this](const Arguments& args) {
            const auto actor = args.actor();
            const auto made = add_standing(
                actor, {args.text("automation"), args.text("password"), args.strings("recipients"),
                        args.strings("release"), args.text("per_day"), args.text("delay"),
                        args.text("expires")});
            const auto automation = find(actor, made.automation);
            auto result = standing_json(actor, made);
            result["opens"] = to_array(what_it_opens(automation.grant, automation.sandbox));
            return result;
          });
  all.add({"standing.list", ""}, [this](const Arguments& args) {
    return items_of(args.actors(), std::bind_front(&Automations::standings, this), standing_json);
  });
  all.add({"standing.remove", "id"}, [this](const Arguments& args) {
    for (const auto& actor : args.actors()) {
      if (const auto ended = remove_standing(actor, args.text("id")))
        return standing_json(actor, *ended);
    }
    throw Error(Code::not_found, cat("There is no standing approval ", in_quotes(args.text("id")),
                                     ". `postern standing list` shows them."));
  });
  return all;
}

}  // namespace postern
