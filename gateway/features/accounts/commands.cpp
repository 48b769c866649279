// The commands about accounts and their mirrors.
#include "gateway/features/accounts/accounts.hpp"

namespace postern {
namespace {

constexpr std::string_view kKeys =
    "name address display_name signature alias provider via no_calendar imap maildir smtp login "
    "ca_pem password sent_copy history folder caldav ics default_calendar client_id client_secret "
    "tenant device_code calendar auth_server html_signature";

AccountChanges changes_in(const Arguments& args) {
  const auto text = [&](std::string_view key) { return args.optional_text(key); };
  return {.address = text("address"),
          .display_name = text("display_name"),
          .signature = text("signature"),
          .html_signature = text("html_signature"),
          .aliases = args.has("alias") ? std::optional(args.strings("alias")) : std::nullopt,
          .provider = text("provider"),
          .via = text("via"),
          .no_calendar = args.flag("no_calendar"),
          .by_oauth = args.has("client_id"),
          .imap = text("imap"),
          .maildir = text("maildir"),
          .smtp = text("smtp"),
          .login = text("login"),
          .ca_pem = text("ca_pem"),
          .password = text("password"),
          .sent_copy = text("sent_copy"),
          .history = text("history"),
          .auth_server = text("auth_server"),
          .folders = args.strings("folder"),
          .caldav = text("caldav"),
          .ics = text("ics"),
          .default_calendar = text("default_calendar")};
}

json::object account_json(const Actor& actor, const AccountInfo& info) {
  const auto& account = info.account;
  const bool is_dead = !info.sign_in_problem.empty();
  const auto problem = is_dead ? cat("Sign in again: `postern account sign-in ", account.name,
                                     "`. ", trim(info.sign_in_problem))
                               : info.sync_problem();
  return {{"name", account.name},
          {"user", actor.user().name},
          {"address", account.address},
          {"aliases", to_array(account.aliases)},
          {"display_name", account.display_name},
          {"signature", account.signature},
          {"html_signature", account.html_signature},
          {"provider", account.provider},
          {"oauth", static_cast<bool>(account.sign_in)},
          {"sign_in_again", is_dead},
          {"sign_in_problem", info.sign_in_problem},
          {"graph", account.graph},
          {"imap", account.imap},
          {"maildir", account.maildir},
          {"smtp", account.smtp},
          {"caldav", account.caldav},
          {"ics", account.ics},
          {"calendars", to_array(info.calendars.names)},
          {"events", info.calendars.objects},
          {"history", account.history ? describe_duration(*account.history) : "all"},
          {"auth_server", account.auth_server},
          {"sent_copy", account.server_files_sent ? "server" : "postern"},
          {"messages", info.mail.messages},
          {"synced", info.synced()},
          {"problem", problem}};
}

json::object servers_json(const FoundServers& servers) {
  const auto& [found, planned] = servers;
  json::object result{{"source", found.source}, {"login", found.login}, {"graph", planned.graph},
                      {"imap", planned.imap},   {"smtp", planned.smtp}, {"caldav", planned.caldav}};
  const auto* provider = found.provider;
  if (provider == nullptr) return result;
  result.insert({{"provider", provider->id},
                 {"title", provider->name},
                 {"password_help", provider->password_help}});
  if (const auto& oauth = provider->oauth)
    result.insert({{"console_url", oauth->console_url}, {"needs_secret", oauth->needs_secret}});
  return result;
}

json::object status_json(const Actor& actor, const SignInStatus& status) {
  constexpr std::pair<SignInStatus::State, const char*> kStates[] = {
      {SignInStatus::waiting, "waiting"},
      {SignInStatus::checking, "checking"},
      {SignInStatus::done, "done"},
      {SignInStatus::failed, "failed"}};
  return {{"id", status.id},
          {"name", status.account},
          {"user", actor.user().name},
          {"title", status.provider},
          {"url", status.url},
          {"user_code", status.user_code},
          {"state", value_for(kStates, status.state)},
          {"problem", status.problem}};
}

json::object progress_json(const Actor& actor, const SyncProgress& progress) {
  auto entry = account_json(actor, progress.info);
  entry.insert({{"key", cat(progress.serial)},
                {"wait", progress.pass},
                {"ended", progress.ended},
                {"done", progress.info.mail.done},
                {"total", progress.info.mail.total}});
  return entry;
}

}  // namespace

Declarations Accounts::declare() {
  Declarations all{{}, {&erased_}};
  all.add({"account.find", kKeys}, [this](const Arguments& args) {
    return servers_json(find_servers(args.sender(), changes_in(args)));
  });
  all.add({"account.add", kKeys}, [this](const Arguments& args) {
    return account_json(args.actor(), add(args.actor(), args.text("name"), changes_in(args)));
  });
  all.add({"account.set", kKeys}, [this](const Arguments& args) {
    return account_json(args.actor(), change(args.actor(), args.text("name"), changes_in(args)));
  });
  all.add({"account.remove", "name erase_history"}, [this](const Arguments& args) {
    const auto users = dependents(args.actor(), args.text("name"));
    return json::object{
        {"name", remove(args.actor(), args.text("name"), args.flag("erase_history")).name},
        {"dependents", to_array(users)}};
  });
  all.add({"account.list", ""}, [this](const Arguments& args) {
    return items_of(args.actors(), std::bind_front(&Accounts::list, this), account_json);
  });
  all.add({"account.sign_in", kKeys}, [this](const Arguments& args) {
    const SignInRequest request{
        {args.text("client_id"), args.text("client_secret"), args.text("tenant")},
        args.flag("device_code"),
        args.flag("calendar")};
    return status_json(args.actor(),
                       sign_in(args.actor(), args.text("name"), changes_in(args), request));
  });
  all.add({"account.follow_sign_in", "id redirect"}, [this](const Arguments& args) {
    return status_json(args.actor(), follow_sign_in(args.actor(), args.text("id"),
                                                    args.optional_text("redirect")));
  });
  all.add({"sync", "waits"}, [this](const Arguments& args) {
    std::map<std::int64_t, std::uint64_t> awaited;
    for (const auto& wait : args.object("waits"))
      awaited[parse_integer(wait.key()).value()] = wait.value().to_number<std::uint64_t>();
    return items_of(
        args.actors(), [&](const Actor& actor) { return sync(actor, awaited); }, progress_json);
  });
  return all;
}

}  // namespace postern
