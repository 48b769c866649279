// The commands about accounts and their mirrors.
#include "connectors/providers/discovery.hpp"
#include "gateway/core/credentials/sign_ins.hpp"
#include "gateway/core/egress/private_hosts.hpp"
#include "gateway/features/accounts/options.hpp"
#include "gateway/features/accounts/setup.hpp"
#include "gateway/features/accounts/sign_ins.hpp"
#include "gateway/features/calendar/calendars.hpp"
#include "gateway/features/calendar/mirror.hpp"
#include "gateway/features/registry/command.hpp"
#include "gateway/programs/postern/wiring/gateway.hpp"

namespace postern::control {
namespace {

json::object account_json(Gateway& gateway, const User& user, const Mailbox& box) {
  const auto& account = box.account;
  const auto status = box.mirror->status();
  const auto mirror = gateway.calendars->mirror_of(box);
  const auto calendars = mirror ? mirror->status() : calendar::SyncStatus{.complete = true};
  const auto sign_in = store::sign_in_of(*gateway.db.read(), account.id);
  const bool is_dead = sign_in && !sign_in->problem.empty();
  const auto problem = is_dead ? cat("Sign in again: `postern account sign-in ", account.name,
                                     "`. ", sign_in->problem)
                               : cat(status.error, ' ', calendars.error);
  return {{"name", account.name},
          {"user", user.name},
          {"address", account.address},
          {"aliases", to_array(account.aliases)},
          {"display_name", account.display_name},
          {"signature", account.signature},
          {"provider", account.provider},
          {"oauth", sign_in.has_value()},
          {"sign_in_again", is_dead},
          {"sign_in_problem", is_dead ? sign_in->problem : ""},
          {"graph", account.graph},
          {"imap", account.imap},
          {"maildir", account.maildir},
          {"smtp", account.smtp},
          {"caldav", account.caldav},
          {"ics", account.ics},
          {"calendars", to_array(calendars.names)},
          {"events", calendars.objects},
          {"history", account.history ? describe_duration(*account.history) : "all"},
          {"sent_copy", account.server_files_sent ? "server" : "postern"},
          {"messages", status.messages},
          {"synced", status.complete && calendars.complete},
          {"problem", trim(problem)}};
}

connectors::Found discover(const Settings& settings, const Address& address,
                           const json::object& args) {
  if (const auto id = optional_text(args, "provider")) {
    return {.provider = &require_provider(settings.providers, *id)};
  }
  const connectors::Discovery discovery{settings.providers, settings.autoconfig,
                                        settings.nameserver,
                                        flag_at(args, "remote") ? only_public(settings) : nullptr};
  if (auto found = discovery.find(address)) return std::move(*found);
  throw Error(
      Code::not_found,
      cat("No settings were found for ", address.domain(),
          ". Check the address, or ask its provider for the servers. Give them with --imap ",
          "and --smtp, or name a known provider with --provider."));
}

// The servers that `add` would use, and how to log in there. It sends no credential anywhere.
json::object find(Gateway& gateway, const json::object& args) {
  const auto address = Address::parse(text_at(args, "address"));
  if (!address) throw invalid(cat("--address: ", address.error().what()));
  const auto found = discover(gateway.settings, *address, args);
  Account account{.imap = found.imap, .smtp = found.smtp, .caldav = found.caldav};
  json::object result{{"source", found.source}, {"login", found.login}};
  if (const auto* provider = found.provider) {
    auto options = args;
    options["provider"] = provider->id;
    apply_options(gateway.settings.providers, account, options);
    result.insert({{"provider", provider->id},
                   {"title", provider->name},
                   {"password_help", provider->password_help}});
    if (const auto& oauth = provider->oauth) {
      result.insert({{"console_url", oauth->console_url},
                     {"needs_secret", oauth->needs_secret},
                     {"has_device_code", !oauth->device_url.empty()}});
    }
  }
  result.insert({{"graph", account.graph},
                 {"imap", account.imap},
                 {"smtp", account.smtp},
                 {"caldav", account.caldav}});
  return result;
}

json::object save(Gateway& gateway, const User& user, const Account& account,
                  const json::object& args) {
  const auto id = save_account(gateway, user, account, args);
  return account_json(gateway, user, *gateway.mailboxes.by_id(user.id, id));
}

Account chosen_account(Gateway& gateway, const User& user, const json::object& args) {
  return gateway.mailboxes.by_name(user.id, text_at(args, "name"))->account;
}

json::object add(Gateway& gateway, const json::object& args) {
  const auto user = chosen_user(*gateway.db.read(), args);
  return save(gateway, user, new_account(gateway, user, text_at(args, "name")), args);
}

json::object set(Gateway& gateway, const json::object& args) {
  const auto user = chosen_user(*gateway.db.read(), args);
  return save(gateway, user, chosen_account(gateway, user, args), args);
}

json::object remove(Gateway& gateway, const json::object& args) {
  const auto user = chosen_user(*gateway.db.read(), args);
  const auto account = chosen_account(gateway, user, args);
  remove_account(gateway, user, account);
  return {{"name", account.name}};
}

json::object status_json(const User& user, const SignInStatus& status) {
  constexpr std::array kStates{"waiting", "checking", "done", "failed"};
  return {{"id", status.id},
          {"name", status.account},
          {"user", user.name},
          {"title", status.provider},
          {"url", status.url},
          {"user_code", status.user_code},
          {"state", kStates.at(status.state)},
          {"problem", status.problem}};
}

// With an address it is for a new account.
json::object sign_in(Gateway& gateway, const json::object& args) {
  const auto user = chosen_user(*gateway.db.read(), args);
  const auto account = args.contains("address") ? new_account(gateway, user, text_at(args, "name"))
                                                : chosen_account(gateway, user, args);
  return status_json(user, gateway.sign_ins->begin(user, account, args));
}

json::object follow_sign_in(Gateway& gateway, const json::object& args) {
  const auto user = chosen_user(*gateway.db.read(), args);
  const auto id = text_at(args, "id");
  if (const auto url = optional_text(args, "redirect")) gateway.sign_ins->paste(user, id, *url);
  return status_json(user, gateway.sign_ins->status(user, id));
}

template <class Describe>
json::object each_account(Gateway& gateway, const json::object& args, const Describe& describe) {
  json::array items;
  for (const auto& user : chosen_users(*gateway.db.read(), args)) {
    for (const auto& box : gateway.mailboxes.of(user.id))
      items.emplace_back(describe(gateway, user, *box));
  }
  return {{"items", std::move(items)}};
}

json::object list(Gateway& gateway, const json::object& args) {
  return each_account(gateway, args, account_json);
}

// Says of each account whether the pass named in `waits` has ended, and begins one if none is.
json::object sync(Gateway& gateway, const json::object& args) {
  return each_account(gateway, args, [&](Gateway&, const User& user, const Mailbox& box) {
    // A changed account has a new mirror object, which counts its passes from the start.
    const auto key = cat(box.serial);
    auto wanted = integer_at(object_at(args, "waits"), key);
    const auto calendars = gateway.calendars->mirror_of(box);
    if (calendars && !wanted) calendars->request_pass();
    if (!wanted) wanted = static_cast<std::int64_t>(box.mirror->request_pass());
    const bool calendars_ended = !calendars || !calendars->status().awaited;
    const auto status = box.mirror->status();
    auto entry = account_json(gateway, user, box);
    entry["key"] = key;
    entry["wait"] = *wanted;
    entry["ended"] = static_cast<std::int64_t>(status.passes) >= *wanted && calendars_ended;
    entry["done"] = status.done;
    entry["total"] = status.total;
    return entry;
  });
}

}  // namespace

std::vector<Handler> account_commands() {
  return {{"account.find", find},
          {"account.sign_in", sign_in},
          {"account.follow_sign_in", follow_sign_in},
          {"account.add", add},
          {"account.set", set},
          {"account.remove", remove},
          {"account.list", list},
          {"sync", sync}};
}

}  // namespace postern::control
