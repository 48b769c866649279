// The visitor's automations, their runs and their standing approvals.
#include "web/pages/admin/automations.hpp"
#include "gateway/features/automation/ready.hpp"
#include "gateway/features/automation/variables.hpp"
#include "gateway/frontends/dashboard/admin/forms.hpp"
#include "web/pages/pages.hpp"

namespace postern::admin {
namespace {

constexpr std::string_view kAutomations = "agents/automations";
constexpr std::string_view kStanding = "agents/standing";
constexpr std::string_view kLatestRuns = "25";

using variable::kInstructions;

web::RunView run_view(const RunInfo& info) {
  const auto& run = info.run;
  return {run.id,
          info.automation,
          run.state,
          run.trial,
          run.sender,
          info.subject,
          to_unix(run.created),
          run.why,
          run.output,
          info.action_ids,
          info.draft_ids,
          run.task,
          run.due ? std::optional(to_unix(*run.due)) : std::nullopt};
}

// With no name, those of all the visitor's automations.
std::vector<web::RunView> runs_of(const Visit& visit, std::string_view name) {
  return mapped(visit.automations.runs(visit.actor, name, kLatestRuns), run_view);
}

web::AutomationView automation_view(AutomationInfo info) {
  const auto& automation = info.automation;
  const bool from_here =
      info.sandbox.variables.size() == 1 && info.sandbox.variables.contains(kInstructions);
  const auto instructions = from_here ? info.sandbox.variables.extract(kInstructions).mapped() : "";
  return {.name = automation.name,
          .state = info.state == "active" && !info.problem.empty() ? "orphaned" : info.state,
          .starts_on = what_starts_it(automation),
          .reads = what_it_reads(automation.trigger),
          .accounts = info.grant.accounts.value_or(Strings()),
          .scheduled = !automation.trigger.schedule.empty(),
          .runs_today = info.runs_today,
          .per_day = automation.per_day,
          .per_sender = automation.per_sender,
          .opens = what_it_opens(info.grant, info.sandbox),
          .sent = info.record.sent,
          .unedited = info.record.unedited,
          .rejected = info.record.rejected,
          .model_tokens = info.model_tokens,
          .token_id = cat(automation.id),
          .command = from_here ? "" : join(info.sandbox.command, " "),
          .instructions = instructions};
}

std::vector<web::AutomationView> automations_of(const Visit& visit) {
  std::vector<web::AutomationView> views;
  for (auto& info : visit.automations.list(visit.actor))
    views.push_back(automation_view(std::move(info)));
  return views;
}

web::Response show_automations(const Visit& visit) {
  const auto automations = automations_of(visit);
  std::vector<web::ReadyView> unused;
  for (const auto& ready : ready_automations()) {
    if (!contains(mapped(automations, &web::AutomationView::name), ready.name))
      unused.push_back({ready.name, ready.title, ready.description});
  }
  return web::automations_page(frame_for(visit), automations, runs_of(visit, ""), unused);
}

web::Response show_automation(const Visit& visit) {
  auto view = one_named(automations_of(visit), asked(visit, "name"), &web::AutomationView::name);
  view.runs = runs_of(visit, view.name);
  return web::automation_page(frame_for(visit), view);
}

web::Response show_run(const Visit& visit) {
  const auto run = visit.automations.find_run(visit.actor, asked(visit, "id"));
  if (!run) throw Error(Code::not_found, "You have no such run.");
  return web::run_page(frame_for(visit), run_view(*run));
}

web::Response to_run(const Visit& visit, const RunInfo& info, std::string_view outcome = "") {
  return web::redirect(
      cat(visit.base, "/agents/run?id=", info.run.id, outcome.empty() ? "" : "&done=", outcome));
}

web::Response stop_run(const Visit& visit) {
  return to_run(visit, visit.automations.stop_run(visit.actor, asked(visit, "id")), "stopped");
}

web::Response retry_run(const Visit& visit) {
  return to_run(visit, visit.automations.retry_run(visit.actor, asked(visit, "id")));
}

web::Response run_progress(const Visit& visit) {
  const auto info = visit.automations.find_run(visit.actor, asked(visit, "id"));
  return web::plain_text(
      !info || info->run.ended || info->run.due ? "" : "0\n0\nThis page changes when it ends.");
}

web::Response show_trial(const Visit& visit) {
  const auto name = visit.automations.find(visit.actor, asked(visit, "name")).automation.name;
  web::TrialView view{name, {{{"q", typed(visit, "q")}}}};
  const auto again = [&](const auto& state) {
    return web::trial_page(frame_for(visit), {name, state});
  };
  return attempt(visit, again, [&] {
    for (const auto& mail :
         visit.automations.trial_candidates(visit.actor, name, typed(visit, "q")))
      view.mails.emplace_back(
          mail.id, web::MailLine{person_view(mail.from), mail.subject, to_unix(mail.date)});
    return web::trial_page(frame_for(visit), view);
  });
}

web::Response start_trial(const Visit& visit) {
  return to_run(visit, visit.automations.start_trial(visit.actor, asked(visit, "name"),
                                                     asked(visit, "mail"), ""));
}

template <bool kPaused>
web::Response set_paused(const Visit& visit) {
  visit.automations.set_paused(visit.actor, asked(visit, "name"), kPaused);
  return done(visit, kAutomations, kPaused ? "paused" : "resumed");
}

web::Response remove_automation(const Visit& visit) {
  visit.automations.remove(visit.actor, asked(visit, "name"));
  return done(visit, kAutomations, "removed");
}

web::Response ask_to_remove_automation(const Visit& visit) {
  const auto name =
      one_named(automations_of(visit), asked(visit, "name"), &web::AutomationView::name).name;
  return confirm(visit, kAutomations, cat("Remove the automation ", name, "?"),
                 "It starts no more runs, its standing approvals end, and what it has waiting is "
                 "withdrawn.",
                 "Remove");
}

std::vector<web::StandingView> standings_of(const Visit& visit) {
  std::vector<web::StandingView> views;
  for (const auto& [standing, automation, state] : visit.automations.standings(visit.actor)) {
    views.push_back({standing.id, automation, state, standing.recipients, standing.released,
                     standing.per_day, describe_duration(standing.delay),
                     to_unix(standing.expires)});
  }
  return views;
}

web::Response show_standings(const Visit& visit) {
  return web::standings_page(frame_for(visit), standings_of(visit));
}

web::Response show_new_standing(const Visit& visit) {
  const auto automations = automations_of(visit);
  web::Form values{{"per_day", "10"}, {"expires", "30 days"}, {"delay", "5 minutes"}};
  if (automations.size() == 1) values["automation"] = automations.front().name;
  return web::new_standing_page(frame_for(visit), {values}, automations);
}

web::Response add_standing(const Visit& visit) {
  require_proof(visit, "standing");
  const auto again = [&](const auto& state) {
    return web::new_standing_page(frame_for(visit), state, automations_of(visit));
  };
  return attempt(visit, again, [&] {
    if (typed(visit, "automation").empty()) throw invalid("Choose an automation.").at("automation");
    const auto recipients = typed_list(visit, "recipients");
    policy::AddressSet::parse(recipients).value_of("recipients");
    Strings released{"calendar", "services"};
    std::erase_if(released, [&](const auto& source) { return visit.field(source).empty(); });
    required(visit, "password", "your password");
    visit.automations.add_standing(
        visit.actor, {typed(visit, "automation"), visit.field("password"), recipients, released,
                      typed(visit, "per_day"), typed(visit, "delay"), typed(visit, "expires")});
    return done(visit, kStanding, "added");
  });
}

web::Response ask_to_end_standing(const Visit& visit) {
  const auto name =
      one_named(standings_of(visit), asked(visit, "id"), &web::StandingView::id).automation;
  return confirm(visit, kStanding, cat("Remove this standing approval of ", name, "?"),
                 "The replies that it covered will wait for you again.", "Remove");
}

web::Response end_standing(const Visit& visit) {
  if (!visit.automations.remove_standing(visit.actor, asked(visit, "id"))) {
    throw Error(Code::not_found, "You have no such standing approval.");
  }
  return done(visit, kStanding, "removed");
}

}  // namespace

std::vector<Route> automation_routes() {
  return {{kAutomations, show_automations},

          {"agents/automation", show_automation},
          {"agents/automation/pause", nullptr, set_paused<true>},
          {"agents/automation/resume", nullptr, set_paused<false>},
          {"agents/automation/remove", ask_to_remove_automation, remove_automation},
          {"agents/automation/try", show_trial, start_trial},
          {"agents/run", show_run},
          {"agents/run/progress", run_progress},
          {"agents/run/stop", nullptr, stop_run},
          {"agents/run/retry", nullptr, retry_run},
          {kStanding, show_standings},
          {"agents/standing/new", show_new_standing, add_standing},
          {"agents/standing/remove", ask_to_end_standing, end_standing}};
}

}  // namespace postern::admin
