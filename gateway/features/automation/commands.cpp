// The commands about automations, their runs and their standing approvals.
#include "gateway/features/automation/automations.hpp"

#include "gateway/base/crypto.hpp"
#include "gateway/core/identity/usage.hpp"
#include "gateway/features/automation/run.hpp"
#include "gateway/features/automation/setup.hpp"
#include "gateway/features/automation/standing.hpp"
#include "gateway/features/automation/triggers.hpp"
#include "gateway/features/registry/command.hpp"
#include "gateway/programs/postern/wiring/gateway.hpp"

namespace postern::control {
namespace {

using std::chrono::days;

constexpr std::int64_t kMostCount = 100'000;
constexpr Seconds kLongestStanding = days(366);
constexpr Seconds kLongestDelay = days(1);

// A number, or its digits as a form or a command line gives them.
std::int64_t count_at(const json::object& args, std::string_view key, std::int64_t usual) {
  const auto text = text_at(args, key);
  const auto count =
      text.empty() ? integer_at(args, key).value_or(usual) : parse_integer(trim(text)).value_or(0);
  if (count >= 1 && count <= kMostCount) return count;
  std::string option(key);
  std::ranges::replace(option, '_', '-');
  throw invalid(cat("--", option, " must be a whole number from 1 to ", kMostCount, "."));
}

Seconds span_at(const json::object& args, std::string_view key, Seconds usual, Seconds longest) {
  const auto text = text_at(args, key);
  if (text.empty()) return usual;
  const auto span = parse_duration(text);
  if (!span) throw invalid(cat("--", key, ": ", span.error().what()));
  if (*span <= longest) return *span;
  throw invalid(cat("--", key, " can be ", describe_duration(longest), " at most."));
}

Automation named(Gateway& gateway, const User& user, std::string_view name) {
  Strings names;
  for (auto& automation : store::automations(*gateway.db.read(), user.id)) {
    if (iequals(automation.name, name)) return std::move(automation);
    names.push_back(automation.name);
  }
  throw Error(Code::not_found,
              cat(user.name, " has no automation named ", in_quotes(name), ". ",
                  names.empty() ? "`postern automation add` makes one." : suggestion(name, names)));
}

json::object automation_json(Gateway& gateway, const User& user, const Automation& automation) {
  const auto db = gateway.db.read();
  const auto now = gateway.now();
  const auto token = store::token_by_id(*db, automation.id).value();
  const auto grant = policy::parse_grant_json(token.grant).value();
  const auto sandbox = automation::sandbox_of(gateway, automation);
  const auto& filter = automation.filter;
  return {{"name", automation.name},
          {"user", user.name},
          {"state", token.expires.value_or(Time::max()) <= now ? "expired"
                    : automation.paused                        ? "paused"
                                                               : "active"},
          {"account", filter.account},
          {"folders", to_array(filter.folders)},
          {"from", to_array(filter.senders)},
          {"subject", filter.subject},
          {"command", array_at(sandbox, "command")},
          {"per_sender", automation.per_sender},
          {"per_day", automation.per_day},
          {"runs_today", store::runs_since(*db, automation.id, "", now - days(1))},
          {"created", rfc3339(token.created)},
          {"expires", to_value(token.expires)},
          {"grant", stored_object(token.grant)},
          {"words", to_array(policy::describe(grant))},
          {"opens", to_array(automation::what_it_opens(grant, sandbox))}};
}

json::object add(Gateway& gateway, const json::object& args) {
  const auto user = chosen_user(*gateway.db.read(), args);
  const Automation wanted{.name = text_at(args, "name"),
                          .filter = {text_at(args, "account"), strings_at(args, "folder"),
                                     strings_at(args, "from"), text_at(args, "subject")},
                          .per_sender = count_at(args, "per_sender", 10),
                          .per_day = count_at(args, "per_day", 50)};
  const auto made = automation::add(gateway, user, wanted,
                                    policy::parse_grant_json(text_at(args, "grant")).value(),
                                    object_at(args, "sandbox"));
  gateway.automations->wake();
  return automation_json(gateway, user, made);
}

json::object list(Gateway& gateway, const json::object& args) {
  json::array items;
  for (const auto& user : chosen_users(*gateway.db.read(), args)) {
    for (const auto& automation : store::automations(*gateway.db.read(), user.id)) {
      items.emplace_back(automation_json(gateway, user, automation));
    }
  }
  return {{"items", std::move(items)}};
}

// Revoking its token is what removes it.
json::object remove(Gateway& gateway, const json::object& args) {
  const auto user = chosen_user(*gateway.db.read(), args);
  const auto name = named(gateway, user, text_at(args, "name")).name;
  auto result = run(gateway, "token.revoke", {{"user", user.name}, {"name", name}});
  result["name"] = name;
  return result;
}

json::object set_paused(Gateway& gateway, const json::object& args, bool paused) {
  const auto user = chosen_user(*gateway.db.read(), args);
  auto automation = named(gateway, user, text_at(args, "name"));
  if (automation.paused != paused) {
    // What came during a pause starts nothing, even if the mirror finds it only now.
    if (!paused) automation.since = gateway.now();
    automation.paused = paused;
    gateway.db.write([&](Tx& tx) {
      store::pause_automation(tx.db, automation.id, paused, automation.since);
      gateway.audit.append(tx, {user.name, automation.name,
                                paused ? "automation.paused" : "automation.resumed", "allow"});
      gateway.notify_after(tx, user.id);
    });
    automation::recall_lapsed(gateway, user.id);
  }
  return automation_json(gateway, user, automation);
}

json::object pause(Gateway& gateway, const json::object& args) {
  return set_paused(gateway, args, true);
}

json::object resume(Gateway& gateway, const json::object& args) {
  return set_paused(gateway, args, false);
}

json::object run_json(Gateway& gateway, const User& user, const AutomationRun& one) {
  const auto mail = gateway.mailboxes.owner_view(user.id).read(one.mail_id);
  const auto db = gateway.db.read();
  return {{"run_id", one.id},
          {"automation", store::token_by_id(*db, one.automation_id).value().name},
          {"user", user.name},
          {"state", one.state},
          {"trial", one.trial},
          {"mail_id", one.mail_id},
          {"sender", one.sender},
          {"subject", mail ? mail->summary.subject : ""},
          {"created", rfc3339(one.created)},
          {"started", to_value(one.started)},
          {"ended", to_value(one.ended)},
          {"exit_code", one.exit_code ? json::value(*one.exit_code) : json::value()},
          {"why", one.why},
          {"output", one.output},
          {"action_ids", to_array(store::actions_of_run(*db, one.token_id.value_or(0)))},
          {"draft_ids", to_array(store::drafts_of_run(*db, one.token_id.value_or(0)))}};
}

// The latest first: of the automation `name`, or of all.
json::object runs(Gateway& gateway, const json::object& args) {
  const auto name = text_at(args, "name");
  const auto users = name.empty() ? chosen_users(*gateway.db.read(), args)
                                  : std::vector{chosen_user(*gateway.db.read(), args)};
  json::array items;
  for (const auto& user : users) {
    const auto id = name.empty() ? 0 : named(gateway, user, name).id;
    const auto found =
        store::automation_runs(*gateway.db.read(), user.id, id, count_at(args, "limit", 50));
    for (const auto& one : found) items.emplace_back(run_json(gateway, user, one));
  }
  return {{"items", std::move(items)}};
}

json::object show_run(Gateway& gateway, const json::object& args) {
  const auto id = text_at(args, "id");
  const auto found = store::automation_run(*gateway.db.read(), id);
  const auto automation =
      store::automation_by_id(*gateway.db.read(), found ? found->automation_id : 0);
  for (const auto& user : chosen_users(*gateway.db.read(), args)) {
    if (found && automation && automation->user_id == user.id)
      return run_json(gateway, user, *found);
  }
  throw Error(Code::not_found,
              cat("There is no run ", in_quotes(id), ". `postern automation runs` shows them."));
}

json::object test(Gateway& gateway, const json::object& args) {
  const auto user = chosen_user(*gateway.db.read(), args);
  const auto automation = named(gateway, user, text_at(args, "name"));
  if (!gateway.automations->is_serving()) {
    throw Error(Code::conflict, "A run needs the gateway. Start `postern serve`, and try again.");
  }
  return run_json(gateway, user,
                  automation::request_trial(gateway, automation, text_at(args, "mail"),
                                            text_at(args, "search")));
}

json::object standing_json(Gateway& gateway, const User& user, const Automation& automation,
                           const Standing& standing) {
  return {{"id", standing.id},
          {"automation", automation.name},
          {"user", user.name},
          {"state", standing.expires <= gateway.now() ? "expired"
                    : automation.paused               ? "paused"
                                                      : "active"},
          {"recipients", to_array(standing.recipients)},
          {"release", to_array(standing.released)},
          {"per_day", standing.per_day},
          {"delay", describe_duration(standing.delay)},
          {"created", rfc3339(standing.created)},
          {"expires", rfc3339(standing.expires)}};
}

Standing standing_in(const json::object& args, Time now) {
  const auto recipients = policy::AddressSet::parse(strings_at(args, "recipients")).value();
  if (recipients.empty() || recipients.everyone()) {
    throw invalid("A standing approval names its recipients: addresses, or *@a-domain.example.");
  }
  Standing standing{.id = crypto::random_id("s", 6),
                    .recipients = recipients.patterns(),
                    .released = strings_at(args, "release"),
                    .per_day = count_at(args, "per_day", 10),
                    .delay = span_at(args, "delay", std::chrono::minutes(5), kLongestDelay),
                    .created = now,
                    .expires = now + span_at(args, "expires", days(30), kLongestStanding)};
  for (const auto& source : standing.released) {
    if (source == Shown::kCalendar || source == Shown::kServices) continue;
    throw invalid(cat("--release takes calendar or services, not ", in_quotes(source), "."));
  }
  if (standing.expires <= now + standing.delay) {
    throw invalid("It would expire before its delay is over. Give a later --expires.");
  }
  return standing;
}

json::object add_standing(Gateway& gateway, const json::object& args) {
  const auto user = gateway.logins.check_password(chosen_user(*gateway.db.read(), args).name,
                                                  text_at(args, "password"), "standing");
  const auto automation = named(gateway, user, text_at(args, "automation"));
  const auto caller = load_caller(*gateway.db.read(), automation.id, gateway.now()).value();
  if (!policy::has(caller.authority, policy::Ability::send)) {
    throw invalid(cat("The grant of ", automation.name, " sends no mail, so there is nothing to ",
                      "approve. It needs mode = \"approve\" in [mail.send]."));
  }
  auto standing = standing_in(args, gateway.now());
  standing.automation_id = automation.id;
  gateway.db.write([&](Tx& tx) {
    store::insert_standing(tx.db, standing);
    gateway.audit.append(tx, {user.name, automation.name, "standing.added", "allow", "owner",
                              Strings{standing.id}, standing.recipients});
  });
  auto result = standing_json(gateway, user, automation, standing);
  result["opens"] = automation_json(gateway, user, automation).at("opens");
  return result;
}

json::object list_standing(Gateway& gateway, const json::object& args) {
  json::array items;
  const auto db = gateway.db.read();
  for (const auto& user : chosen_users(*db, args)) {
    for (const auto& automation : store::automations(*db, user.id)) {
      for (const auto& standing : store::standings(*db, automation.id)) {
        items.emplace_back(standing_json(gateway, user, automation, standing));
      }
    }
  }
  return {{"items", std::move(items)}};
}

json::object remove_standing(Gateway& gateway, const json::object& args) {
  const auto id = text_at(args, "id");
  const auto listed = list_standing(gateway, args);
  for (const auto& item : array_at(listed, "items")) {
    const auto& standing = item.as_object();
    if (text_at(standing, "id") != id) continue;
    const auto user = chosen_user(*gateway.db.read(), standing);
    gateway.db.write([&](Tx& tx) {
      store::delete_standing(tx.db, id);
      gateway.audit.append(tx, {user.name, text_at(standing, "automation"), "standing.removed",
                                "allow", "owner", Strings{id}});
    });
    automation::recall_lapsed(gateway, user.id);
    return standing;
  }
  throw Error(Code::not_found, cat("There is no standing approval ", in_quotes(id),
                                   ". `postern standing list` shows them."));
}

}  // namespace

std::vector<Handler> automation_commands() {
  return {{"automation.add", add},
          {"automation.list", list},
          {"automation.remove", remove},
          {"automation.pause", pause},
          {"automation.resume", resume},
          {"automation.runs", runs},
          {"automation.run", show_run},
          {"automation.test", test},
          {"standing.add", add_standing},
          {"standing.list", list_standing},
          {"standing.remove", remove_standing}};
}

}  // namespace postern::control
