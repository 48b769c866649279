// Adds and changes automations. The one command that can be set here is fixed below; what the
// visitor types reaches it only as the value of a variable.
#include "gateway/features/automation/ready.hpp"
#include "gateway/features/automation/variables.hpp"
#include "gateway/frontends/dashboard/admin/forms.hpp"
#include "policy/values/unicode.hpp"
#include "web/pages/admin/automations.hpp"

namespace postern::admin {
namespace {

constexpr std::size_t kLongestInstructions = 16'000;
constexpr Seconds kRunTime = std::chrono::minutes(10);

using variable::kInstructions;

web::AutomationChoices choices_for(const Visit& visit) {
  web::AutomationChoices choices{account_names(visit), folder_names(visit)};
  for (const auto& vendor : visit.services.list(visit.actor, Upstream::kModel)) {
    choices.vendors.push_back(vendor.name);
    for (const auto& model : visit.models.offered_by(vendor))
      choices.models.push_back(cat(vendor.name, ':', model));
  }
  return choices;
}

// The vendor and the model: as typed, or else as picked.
std::pair<std::string, std::string> model_in(const Visit& visit) {
  const auto picked = visit.field("offered");
  const auto colon = picked.find(':');
  auto chosen =
      typed(visit, "model").empty() && colon != npos
          ? std::pair(picked.substr(0, colon), picked.substr(colon + 1))
          : std::pair(visit.field("vendor"), required(visit, "model", "the model's name"));
  if (!contains(upstream_names(visit, Upstream::kModel), chosen.first))
    throw invalid("Choose a vendor.").at("vendor");
  return chosen;
}

std::string instructions_in(const Visit& visit) {
  auto text = typed(visit, "instructions");
  std::erase(text, '\r');
  if (text.size() <= kLongestInstructions && is_utf8(text) && !contains(text, '\0')) return text;
  throw invalid(cat("Write plain text, of at most ", kLongestInstructions, " bytes."))
      .at("instructions");
}

Strings accounts_in(const Visit& visit) {
  auto accounts = ticked_below(visit.form, "accounts.");
  if (accounts.empty()) throw invalid("Tick at least one account.");
  return accounts;
}

const ReadyAutomation* ready_asked(const Visit& visit) {
  return visit.field("ready").empty() ? nullptr : &ready_automation(visit.field("ready"));
}

web::Response draw_new(const Visit& visit, const web::FormState& state) {
  const auto* ready = ready_asked(visit);
  return web::new_automation_page(
      frame_for(visit), state, choices_for(visit),
      ready != nullptr
          ? std::optional(web::ReadyView{ready->name, ready->title, ready->description})
          : std::nullopt);
}

web::Response show_new_automation(const Visit& visit) {
  const auto* ready = ready_asked(visit);
  web::Form values{{"preset", "replies"}, {"folder", "INBOX"}};
  if (ready != nullptr)
    values = {{"name", ready->name}, {"unanswered", ready->unanswered}, {"at", ready->at}};
  std::erase_if(values, [](const auto& value) { return value.second.empty(); });
  for (const auto& name : account_names(visit)) values["accounts." + name] = "on";
  return draw_new(visit, {values});
}

SandboxOptions assistant_sandbox(const Visit& visit) {
  const auto* ready = ready_asked(visit);
  if (ready == nullptr) required(visit, "instructions", "what the assistant is to do");
  Strings command{"postern", "assistant"};
  if (ready != nullptr) command.insert(command.end(), {"--ready", ready->name});
  return {.command = command,
          .variables = {{kInstructions, instructions_in(visit)}},
          .limits = {.time = kRunTime}};
}

policy::Grant assistant_grant(const Visit& visit) {
  const auto [vendor, model] = model_in(visit);
  const auto* ready = ready_asked(visit);
  auto grant =
      ready != nullptr
          ? ready->grant
          : policy::preset(visit.field("preset") == "replies" ? "replies" : "draft-only").value();
  grant.expires.reset();
  grant.accounts = accounts_in(visit);
  if (grant.send) grant.send->to_known = false;
  grant.models.push_back({vendor, {model}});
  auto checked = policy::parse_grant_json(policy::to_json(grant));
  if (model.ends_with('*') || !checked) {
    throw invalid("Enter the whole name of one model, with no space or * in it.").at("model");
  }
  return std::move(checked).value();
}

web::Response add_automation(const Visit& visit) {
  require_proof(visit, "token");
  const auto again = [&](const auto& state) { return draw_new(visit, state); };
  return attempt(visit, again, [&] {
    NewAutomation wanted{.name = typed_name(visit), .sandbox = assistant_sandbox(visit)};
    wanted.grant = assistant_grant(visit);
    wanted.filter = {"", typed_list(visit, "folder"), typed_list(visit, "from"),
                     typed(visit, "subject")};
    if (const auto* ready = ready_asked(visit)) {
      wanted.bulk = ready->bulk;
      wanted.per_sender = ready->per_sender;
      wanted.per_day = ready->per_day;
      if (!ready->unanswered.empty())
        wanted.unanswered = required(visit, "unanswered", "a time such as 3 days");
      if (!ready->at.empty()) wanted.at = required(visit, "at", "a time such as Mon-Fri 07:30");
    }
    visit.automations.add(visit.actor, std::move(wanted));
    return done(visit, "agents/automations", "started");
  });
}

web::Form values_of(const AutomationInfo& info) {
  const auto& [account, folders, senders, subject] = info.automation.filter;
  const auto& trigger = info.automation.trigger;
  web::Form values;
  for (const auto& name : info.grant.accounts.value_or(Strings()))
    values["accounts." + name] = "on";
  if (is_assistant(info.sandbox)) {
    const auto& variables = info.sandbox.variables;
    values["instructions"] = variables.contains(kInstructions) ? variables.at(kInstructions) : "";
  }
  if (const auto& models = info.grant.models; !models.empty())
    values["offered"] = cat(models.front().name, ':', models.front().models.at(0));
  if (!trigger.schedule.empty()) {
    values["at"] = trigger.schedule;
    return values;
  }
  values.insert({{"subject", subject},
                 {"context", trigger.reads_people ? "people" : "thread"},
                 {"per_day", cat(info.automation.per_day)},
                 {"per_sender", cat(info.automation.per_sender)}});
  if (trigger.unanswered) values["unanswered"] = describe_duration(*trigger.unanswered);
  if (!trigger.unanswered)
    values.insert({{"folder", join(folders, ", ")}, {"from", join(senders, ", ")}});
  return values;
}

web::Response draw_change(const Visit& visit, const AutomationInfo& info,
                          const web::FormState& state) {
  return web::change_automation_page(frame_for(visit), info.automation.name, values_of(info), state,
                                     choices_for(visit));
}

web::Response show_change(const Visit& visit) {
  const auto info = visit.automations.find(visit.actor, asked(visit, "name"));
  auto values = values_of(info);
  if (const auto joining = asked(visit, "join"); !joining.empty())
    values["accounts." + joining] = "on";
  return draw_change(visit, info, {values});
}

// Only what its form shows, and the visitor has changed.
AutomationChanges changes_in(const Visit& visit, const web::Form& old) {
  const auto changed = [&](const char* field) {
    return old.contains(field) && old.at(field) != typed(visit, field);
  };
  const auto text = [&](const char* field) {
    return changed(field) ? std::optional(typed(visit, field)) : std::nullopt;
  };
  const auto needed = [&](const char* field, const char* what) {
    return changed(field) ? std::optional(required(visit, field, what)) : std::nullopt;
  };
  const auto list = [&](const char* field) {
    return changed(field) ? std::optional(typed_list(visit, field)) : std::nullopt;
  };
  AutomationChanges changes{.subject = text("subject"),
                            .folders = list("folder"),
                            .senders = list("from"),
                            .per_sender = needed("per_sender", "a number"),
                            .per_day = needed("per_day", "a number"),
                            .context = text("context"),
                            .unanswered = needed("unanswered", "a time such as 3 days"),
                            .at = needed("at", "a time such as Mon-Fri 07:30"),
                            .accounts = accounts_in(visit)};
  if (changed("instructions")) changes.instructions = instructions_in(visit);
  if (changed("offered") || !typed(visit, "model").empty()) {
    const auto [vendor, model] = model_in(visit);
    changes.model = cat(vendor, ':', model);
  }
  return changes;
}

web::Response change_automation(const Visit& visit) {
  require_proof(visit, "token");
  const auto info = visit.automations.find(visit.actor, asked(visit, "name"));
  const auto again = [&](const auto& state) { return draw_change(visit, info, state); };
  return attempt(visit, again, [&] {
    visit.automations.change(visit.actor, info.automation.name, changes_in(visit, values_of(info)));
    return done(visit, "agents/automations", "saved");
  });
}

}  // namespace

std::vector<Route> automation_form_routes() {
  return {{"agents/automations/new", show_new_automation, add_automation},
          {"agents/automation/change", show_change, change_automation}};
}

}  // namespace postern::admin
