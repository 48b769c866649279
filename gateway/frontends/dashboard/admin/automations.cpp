// The visitor's automations and standing approvals. The one command that can be set here is fixed
// below; what the visitor types reaches it only as the value of a variable.
#include "web/pages/admin/automations.hpp"

#include "gateway/features/automation/run.hpp"
#include "gateway/features/automation/store.hpp"
#include "gateway/features/runs/sandbox/launch.hpp"
#include "gateway/frontends/dashboard/admin/forms.hpp"
#include "gateway/frontends/dashboard/proof.hpp"
#include "policy/values/unicode.hpp"

namespace postern::admin {
namespace {

constexpr std::string_view kAutomations = "agents/automations";
constexpr std::string_view kStanding = "agents/standing";
constexpr std::int64_t kLatestRuns = 25;
constexpr std::size_t kLongestInstructions = 16'000;
constexpr Seconds kRunTime = std::chrono::minutes(10);

constexpr const char* kInstructions = "POSTERN_INSTRUCTIONS";
constexpr const char* kAssistant = R"(printf %s "$POSTERN_INSTRUCTIONS" > /tmp/instructions && )"
                                   "exec postern assistant --instructions /tmp/instructions";

web::Moment moment_at(const json::object& item, std::string_view key) {
  return to_unix(parse_time(text_at(item, key)).value());
}

web::RunView run_view(const json::object& item) {
  return {text_at(item, "run_id"),        text_at(item, "automation"),  text_at(item, "state"),
          flag_at(item, "trial"),         text_at(item, "sender"),      text_at(item, "subject"),
          moment_at(item, "created"),     text_at(item, "why"),         text_at(item, "output"),
          strings_at(item, "action_ids"), strings_at(item, "draft_ids")};
}

// With no name, those of all the visitor's automations.
std::vector<web::RunView> runs_of(const Visit& visit, std::string_view name) {
  std::vector<web::RunView> views;
  for (const auto& item :
       items(visit, "automation.runs", {{"name", name}, {"limit", kLatestRuns}})) {
    views.push_back(run_view(item));
  }
  return views;
}

web::AutomationView automation_view(const json::object& item) {
  auto opens = strings_at(item, "opens");
  std::erase(opens, cat("Has the value of ", kInstructions, "."));
  return {.name = text_at(item, "name"),
          .state = text_at(item, "state"),
          .account = text_at(item, "account"),
          .subject = text_at(item, "subject"),
          .folders = strings_at(item, "folders"),
          .senders = strings_at(item, "from"),
          .runs_today = integer_at(item, "runs_today").value_or(0),
          .per_day = integer_at(item, "per_day").value_or(0),
          .per_sender = integer_at(item, "per_sender").value_or(0),
          .opens = std::move(opens),
          .command = join(strings_at(item, "command"), " ")};
}

std::vector<web::AutomationView> automations_of(const Visit& visit) {
  std::vector<web::AutomationView> views;
  for (const auto& item : items(visit, "automation.list")) views.push_back(automation_view(item));
  return views;
}

web::Response show_all(const Visit& visit) {
  return web::automations_page(frame_for(visit), automations_of(visit), runs_of(visit, ""));
}

web::Response show_one(const Visit& visit) {
  auto view = automation_view(item_asked(visit, "automation.list", "name"));
  for (const auto& stored : store::automations(*visit.gateway.db.read(), visit.user.id)) {
    if (stored.name != view.name) continue;
    view.token_id = cat(stored.id);
    const auto sandbox = automation::sandbox_of(visit.gateway, stored);
    view.instructions = text_at(object_at(sandbox, "variables"), kInstructions);
  }
  view.runs = runs_of(visit, view.name);
  return web::automation_page(frame_for(visit), view);
}

web::Response show_run(const Visit& visit) {
  return web::run_page(frame_for(visit),
                       run_view(call(visit, "automation.run", {{"id", asked(visit, "id")}})));
}

web::Response draw_new(const Visit& visit, const web::FormState& state) {
  return web::new_automation_page(frame_for(visit), state, names_in(visit, "model.list"));
}

web::Response show_new(const Visit& visit) {
  return draw_new(visit, {.values = {{"preset", "replies"}, {"folder", "INBOX"}}});
}

json::object assistant_sandbox(const Visit& visit) {
  auto text = required(visit, "instructions", "what the assistant is to do");
  std::erase(text, '\r');
  if (text.size() > kLongestInstructions || !is_utf8(text) || contains(text, '\0')) {
    throw Mistake("instructions",
                  cat("Write plain text, of at most ", kLongestInstructions, " bytes."));
  }
  const SandboxOptions options{.command = {"sh", "-c", kAssistant},
                               .variables = {{kInstructions, text}},
                               .limits = {.time = kRunTime}};
  return options.to_json();
}

std::string assistant_grant(const Visit& visit) {
  const auto vendor = visit.field("vendor");
  if (!contains(names_in(visit, "model.list"), vendor)) throw Mistake("vendor", "Choose a vendor.");
  const auto model = required(visit, "model", "the model's name");
  auto grant =
      policy::preset(visit.field("preset") == "replies" ? "replies" : "draft-only").value();
  grant.expires.reset();
  grant.send->to_known = false;
  grant.models.push_back({vendor, {model}});
  auto text = policy::to_json(grant);
  if (model.ends_with('*') || !policy::parse_grant_json(text)) {
    throw Mistake("model", "Enter the whole name of one model, with no space or * in it.");
  }
  return text;
}

json::array addresses_in(const Visit& visit, std::string_view field) {
  const auto patterns = typed_list(visit, field);
  checking(field, [&] { policy::AddressSet::parse(patterns).value(); });
  return to_array(patterns);
}

web::Response add(const Visit& visit) {
  require_proof(visit, "token");
  return attempt(
      visit,
      [&] {
        call_blaming(visit, "automation.add",
                     {{"name", new_name(visit, "an automation")},
                      {"sandbox", assistant_sandbox(visit)},
                      {"grant", assistant_grant(visit)},
                      {"folder", to_array(typed_list(visit, "folder"))},
                      {"from", addresses_in(visit, "from")},
                      {"subject", typed(visit, "subject")}},
                     {{"--folder", "folder"}});
        return done(visit, kAutomations, "added");
      },
      [&](const web::FormState& state) { return draw_new(visit, state); });
}

// "agents/automation/pause" runs "automation.pause", and so on.
web::Response change(const Visit& visit) {
  const auto deed = visit.segment(2);
  call(visit, cat("automation.", deed), {{"name", asked(visit, "name")}});
  return done(visit, kAutomations, cat(deed, 'd'));
}

web::Response ask_to_remove(const Visit& visit) {
  const auto name = text_at(item_asked(visit, "automation.list", "name"), "name");
  return confirm(visit, kAutomations, cat("Remove the automation ", name, "?"),
                 "It starts no more runs, its standing approvals end, and what it has waiting is "
                 "withdrawn.",
                 "Remove");
}

web::Response show_standings(const Visit& visit) {
  std::vector<web::StandingView> views;
  for (const auto& item : items(visit, "standing.list")) {
    views.push_back({text_at(item, "id"), text_at(item, "automation"), text_at(item, "state"),
                     strings_at(item, "recipients"), strings_at(item, "release"),
                     integer_at(item, "per_day").value_or(0), text_at(item, "delay"),
                     moment_at(item, "expires")});
  }
  return web::standings_page(frame_for(visit), views);
}

web::Response show_new_standing(const Visit& visit) {
  const auto automations = automations_of(visit);
  web::Form values{{"per_day", "10"}, {"expires", "30 days"}, {"delay", "5 minutes"}};
  if (automations.size() == 1) values["automation"] = automations.front().name;
  return web::new_standing_page(frame_for(visit), {values}, automations);
}

web::Response add_standing(const Visit& visit) {
  require_proof(visit, "standing");
  return attempt(
      visit,
      [&] {
        if (typed(visit, "automation").empty())
          throw Mistake("automation", "Choose an automation.");
        json::object args{{"recipients", addresses_in(visit, "recipients")},
                          {"password", visit.field("password")}};
        for (const auto* key : {"automation", "per_day", "expires", "delay"}) {
          args[key] = typed(visit, key);
        }
        Strings released{"calendar", "services"};
        std::erase_if(released, [&](const auto& source) { return visit.field(source).empty(); });
        args["release"] = to_array(released);
        required(visit, "password", "your password");
        call_blaming(visit, "standing.add", std::move(args),
                     {{"password", "password"},
                      {"its recipients", "recipients"},
                      {"--per-day", "per_day"},
                      {"--expires", "expires"},
                      {"--delay", "delay"},
                      {"", "automation"}});
        return done(visit, kStanding, "added");
      },
      [&](const web::FormState& state) {
        return web::new_standing_page(frame_for(visit), state, automations_of(visit));
      });
}

web::Response ask_to_end_standing(const Visit& visit) {
  const auto name = text_at(item_asked(visit, "standing.list", "id"), "automation");
  return confirm(visit, kStanding, cat("Remove this standing approval of ", name, "?"),
                 "The replies that it covered will wait for you again.", "Remove");
}

web::Response end_standing(const Visit& visit) {
  call(visit, "standing.remove", {{"id", asked(visit, "id")}});
  return done(visit, kStanding, "removed");
}

}  // namespace

std::vector<Route> automation_routes() {
  return {{kAutomations, show_all},
          {"agents/automations/new", show_new, add},
          {"agents/automation", show_one},
          {"agents/automation/pause", nullptr, change},
          {"agents/automation/resume", nullptr, change},
          {"agents/automation/remove", ask_to_remove, change},
          {"agents/run", show_run},
          {kStanding, show_standings},
          {"agents/standing/new", show_new_standing, add_standing},
          {"agents/standing/remove", ask_to_end_standing, end_standing}};
}

}  // namespace postern::admin
