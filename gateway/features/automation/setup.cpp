// Adding an automation, and changing one.
#include "gateway/features/automation/setup.hpp"

#include "gateway/base/fields.hpp"
#include "gateway/base/hours.hpp"
#include "gateway/core/credentials/upstreams.hpp"
#include "gateway/features/automation/automations.hpp"
#include "gateway/features/automation/ready.hpp"
#include "gateway/features/automation/variables.hpp"

namespace postern {
namespace {

constexpr std::int64_t kMostCount = 100'000;
constexpr Seconds kPatienceForSync{3};

// So that mail which came a moment ago is behind the cursor. Older mail is known by its time.
void catch_up(const Mailboxes::List& boxes) {
  const auto deadline = std::chrono::steady_clock::now() + kPatienceForSync;
  std::vector<std::uint64_t> wanted;
  for (const auto& box : boxes) wanted.push_back(box->mirror->request_pass());
  for (std::size_t i = 0; i < boxes.size(); ++i) {
    while (boxes[i]->mirror->status().passes < wanted[i] &&
           std::chrono::steady_clock::now() < deadline) {
      std::this_thread::sleep_for(std::chrono::milliseconds(5));
    }
  }
}

// Throws for an account or a folder that is missing or outside the grant.
void require_visible(const mirror::View& view, const MailFilter& filter) {
  for (const auto& folder : filter.folders) {
    try {
      view.search({.account = filter.account, .folder = folder, .limit = 1});
    } catch (const Error& missing) {
      throw invalid(missing.what())
          .with_hint(" --account and --folder must lie within the grant.")
          .at("folder");
    }
  }
}

Trigger checked_trigger(const NewAutomation& wanted) {
  if (!contains(Strings{"", "people", "thread"}, wanted.context))
    throw bad_field("context", "takes people or thread.");
  Trigger trigger{wanted.context != "thread", wanted.bulk};
  if (!wanted.unanswered.empty())
    trigger.unanswered =
        automation::span_in("unanswered", wanted.unanswered, {}, std::chrono::days(90));
  if (!wanted.at.empty()) trigger.schedule = canonical_schedule(wanted.at).value_of("at");
  if (!trigger.unanswered && trigger.schedule.empty()) return trigger;
  const auto& filter = wanted.filter;
  const char* field = trigger.unanswered ? "unanswered" : "at";
  if (trigger.unanswered && !trigger.schedule.empty())
    throw bad_field("at", "does not go with --unanswered. Add two automations.");
  if (trigger.bulk || !filter.folders.empty() || !filter.senders.empty())
    throw bad_field(field,
                    "starts runs without new mail, so leave out --bulk, --folder and --from.");
  if (!trigger.unanswered &&
      !(filter.account.empty() && filter.subject.empty() && wanted.context.empty()))
    throw bad_field(
        field,
        "starts runs that read by their grant, so leave out --account, --subject and --context.");
  return trigger;
}

bool starts_on_new_mail(const Trigger& trigger) {
  return !trigger.unanswered && trigger.schedule.empty();
}

// Takes the option and its value out of the assistant's command, and gives that value.
std::string take_option(Strings& command, std::string_view option) {
  const auto found = std::ranges::find(command, option);
  if (found == command.end() || found + 1 == command.end()) return {};
  auto value = *(found + 1);
  command.erase(found, found + 2);
  return value;
}

void set_instructions(const Actor& actor, const AutomationChanges& changes,
                      SandboxOptions& sandbox) {
  if (!changes.instructions && !changes.instructions_file) return;
  if (!is_assistant(sandbox))
    throw invalid("This automation runs a program of its own, which takes no instructions.")
        .at("instructions");
  const auto ready = take_option(sandbox.command, "--ready");
  const auto model = take_option(sandbox.command, "--model");
  std::erase(sandbox.read, take_option(sandbox.command, "--instructions"));
  sandbox.variables.erase(variable::kInstructions);
  sandbox.command = {"postern", "assistant"};
  for (const auto& [option, value] : {std::pair("--ready", ready),
                                      {"--model", model},
                                      {"--instructions", changes.instructions_file.value_or("")}}) {
    if (!value.empty()) sandbox.command.insert(sandbox.command.end(), {option, value});
  }
  if (changes.instructions_file) {
    actor.require_home();
    return sandbox.read.push_back(*changes.instructions_file);
  }
  if (changes.instructions->empty() && ready.empty())
    throw invalid("Enter what the assistant is to do.").at("instructions");
  sandbox.variables[variable::kInstructions] = *changes.instructions;
}

void set_model(const std::string& wanted, const Strings& vendors, NewAutomation& automation) {
  const auto vendor = wanted.substr(0, wanted.find(':'));
  const bool names_vendor = contains(vendors, vendor) && vendor != wanted;
  if (!names_vendor && vendors.size() != 1)
    throw bad_field("model",
                    cat("takes NAME:MODEL, where NAME is one of: ", join(vendors, ", "), "."));
  const auto model = names_vendor ? wanted.substr(vendor.size() + 1) : wanted;
  auto& tables = automation.grant.models;
  tables = {{names_vendor ? vendor : vendors.front(),
             {model},
             tables.empty() ? policy::ModelGrant().per_day : tables.front().per_day}};
  if (model.ends_with('*') || !policy::parse_grant_json(policy::to_json(automation.grant)))
    throw invalid("Enter the whole name of one model, with no space or * in it.").at("model");
  if (is_assistant(automation.sandbox)) take_option(automation.sandbox.command, "--model");
}

// The automation as it would be asked for anew, with the changes.
NewAutomation changed(const AutomationInfo& info, const AutomationChanges& changes) {
  const auto& old = info.automation;
  const auto& trigger = old.trigger;
  NewAutomation wanted{
      old.name,
      old.filter,
      info.grant,
      info.sandbox,
      changes.per_sender.value_or(cat(old.per_sender)),
      changes.per_day.value_or(cat(old.per_day)),
      changes.context.value_or(trigger.reads_people ? "" : "thread"),
      changes.bulk.value_or(trigger.bulk),
      changes.unanswered.value_or(trigger.unanswered ? describe_duration(*trigger.unanswered) : ""),
      changes.at.value_or(trigger.schedule)};
  auto& filter = wanted.filter;
  // Its folder was the default of its trigger.
  if (trigger.unanswered || !wanted.unanswered.empty() || !wanted.at.empty())
    filter.folders.clear();
  filter = {changes.account.value_or(filter.account), changes.folders.value_or(filter.folders),
            changes.senders.value_or(filter.senders), changes.subject.value_or(filter.subject)};
  std::erase(filter.senders, "");
  if (changes.accounts && changes.accounts->empty())
    throw invalid("Choose at least one account.").at("accounts");
  if (changes.accounts) wanted.grant.accounts = changes.accounts;
  return wanted;
}

}  // namespace

namespace automation {

std::int64_t count_in(std::string_view field, std::string_view text, std::int64_t usual) {
  const auto count = text.empty() ? usual : parse_integer(trim(text)).value_or(0);
  if (count >= 1 && count <= kMostCount) return count;
  throw bad_field(field, cat("must be a whole number from 1 to ", kMostCount, "."));
}

Seconds span_in(std::string_view field, std::string_view text, Seconds usual, Seconds longest) {
  const auto span = text.empty() ? usual : field_value(field, parse_duration(text));
  if (span <= longest) return span;
  throw bad_field(field, cat("can be ", describe_duration(longest), " at most."));
}

}  // namespace automation

void Automations::apply(const User& user, const NewAutomation& wanted,
                        Automation& automation) const {
  automation.per_sender = automation::count_in("per_sender", wanted.per_sender, 10);
  automation.per_day = automation::count_in("per_day", wanted.per_day, 50);
  automation.trigger = checked_trigger(wanted);
  if (!wanted.grant.read)
    throw invalid("The grant reads no mail, so none could start it. Add [mail.read].");
  auto& filter = automation.filter = wanted.filter;
  filter.senders = policy::AddressSet::parse(filter.senders).value_of("from").patterns();
  if (filter.folders.empty() && automation.trigger.schedule.empty())
    filter.folders = {automation.trigger.unanswered ? "Sent" : "INBOX"};
  const auto boxes = with_.mailboxes.of(user.id);
  if (boxes.empty())
    throw invalid("This user has no account yet.").with_hint(" See: postern account add --help");
  catch_up(boxes);
  const policy::Link link{{std::make_shared<const policy::Grant>(wanted.grant)}};
  const auto view = with_.mailboxes.view({.user = user, .authority = {{link}}});
  require_visible(view, filter);
  automation.cursor = view.arrivals("", 1).next_cursor;
}

AutomationInfo Automations::add(const Actor& actor, NewAutomation wanted) {
  const auto& user = actor.user();
  wanted.grant.may_ask = false;
  Automation made{.user_id = user.id, .name = wanted.name, .since = core_.now()};
  apply(user, wanted, made);
  core_.db.write([&](Tx& tx) {
    // Its secret is dropped: only its runs get tokens.
    made.id = with_.tokens.create(tx, user, made.name, wanted.grant).id;
    made.sealed_sandbox = automation::seal_sandbox(with_, made.id, wanted.sandbox);
    store::insert_automation(tx.db, made);
    core_.audit.append(tx, {user.name, made.name, "automation.added", "allow"});
    core_.notify_after(tx, user.id);
  });
  scheduler_.wake();
  return info_of(made);
}

AutomationInfo Automations::change(const Actor& actor, std::string_view name,
                                   const AutomationChanges& changes) {
  const auto& user = actor.user();
  const auto old = find(actor, name);
  auto wanted = changed(old, changes);
  if (changes.model)
    set_model(
        *changes.model,
        mapped(store::upstreams(*core_.db.read(), user.id, Upstream::kModel), &Upstream::name),
        wanted);
  set_instructions(actor, changes, wanted.sandbox);
  auto made = old.automation;
  apply(user, wanted, made);
  made.sealed_sandbox = automation::seal_sandbox(with_, made.id, wanted.sandbox);
  if (policy::to_json(wanted.grant) != policy::to_json(old.grant))
    blaming("accounts", [&] { with_.tokens.update(user, made.name, wanted.grant, false); });
  core_.db.write([&](Tx& tx) {
    const auto current = store::automation_by_id(tx.db, made.id);
    if (!current) throw Error(Code::not_found, "That automation has just been removed.");
    // While it goes on waiting for new mail, it misses none. Otherwise it starts from now.
    if (starts_on_new_mail(current->trigger) && starts_on_new_mail(made.trigger)) {
      std::tie(made.since, made.cursor, made.cursor_saved) =
          std::tie(current->since, current->cursor, current->cursor_saved);
    } else {
      made.since = made.cursor_saved = core_.now();
    }
    store::update_automation(tx.db, made);
    core_.audit.append(tx, {user.name, made.name, "automation.changed", "allow"});
    core_.notify_after(tx, user.id);
  });
  return info_of(made);
}

}  // namespace postern
