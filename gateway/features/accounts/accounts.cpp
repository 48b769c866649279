#include "gateway/features/accounts/accounts.hpp"

#include "connectors/net/url.hpp"
#include "gateway/base/fields.hpp"
#include "gateway/core/credentials/credentials.hpp"
#include "gateway/core/credentials/oauth_client.hpp"
#include "gateway/features/registry/history.hpp"

namespace postern {
namespace {

void require_new_name(sql::Connection& db, const Account& account) {
  for (const auto& other : store::accounts(db, account.user_id)) {
    if (!iequals(other.name, account.name)) continue;
    throw name_taken(cat("This user has an account named ", other.name, " already. ",
                         "Choose another name, or change it with `account set`."));
  }
}

std::string words_of_signature(mime::Parser& parser, std::string_view html) {
  const auto entity = cat("Content-Type: text/html; charset=utf-8\r\n\r\n", html);
  const auto read = parser.parse(mime::Source{entity});
  if (!read.unreadable.empty())
    throw invalid(cat("The HTML signature cannot be read. ", read.unreadable)).at("html_signature");
  return std::string(trim(read.text));
}

// Someone who does not own the home cannot reach into its networks, and cannot send a stored
// password to another server without knowing it.
void check_remote_changes(const Settings& settings, const Account& account,
                          const AccountChanges& changes) {
  const auto servers = changes.servers();
  for (const auto& server : servers) {
    blaming(server.first, [&] {
      const auto url = net::Url::parse(server.second, "https://dav.example.org").value();
      only_public(settings)(url.host, url.port_or_default(), net::after(Seconds(10)), nullptr);
    });
  }
  // Whoever chooses the certificate to trust can pose as the server.
  const bool redirects =
      !servers.empty() || changes.ca_pem || (changes.provider && !changes.by_oauth);
  if (changes.password || !redirects) return;
  throw invalid(account.id == 0 ? "Enter the account's password."
                                : "Enter the password again, since a server has changed.")
      .at("password");
}

}  // namespace

FoundServers Accounts::find_servers(const Actor& actor, AccountChanges wanted) const {
  const auto& providers = core_.settings.providers;
  const auto address = field_value("address", Address::parse(wanted.address.value_or("")));
  const auto found =
      wanted.provider
          ? connectors::Found{.provider = &require_provider(providers, *wanted.provider)}
          : blaming("address", [&] { return egress_.discover(actor, address); });
  if (!found) {
    throw Error(Code::not_found, cat("No settings were found for ", address.domain(),
                                     ". Check the address, or ask its provider for the servers."))
        .with_hint(" Give them with --imap and --smtp, or name a known provider with --provider.")
        .at("address");
  }
  Account planned{.imap = found->imap, .smtp = found->smtp, .caldav = found->caldav};
  if (found->provider != nullptr) {
    wanted.provider = found->provider->id;
    apply_changes(providers, actor, planned, wanted);
  }
  return {*found, std::move(planned)};
}

Account Accounts::fresh(const Actor& actor, const std::string& name) const {
  Account account{.user_id = actor.user().id, .name = name};
  require_plain_name("an account", name);
  require_new_name(*core_.db.read(), account);
  return account;
}

AccountInfo Accounts::add(const Actor& actor, const std::string& name,
                          const AccountChanges& wanted) {
  return save(actor, fresh(actor, name), wanted);
}

AccountInfo Accounts::change(const Actor& actor, std::string_view name,
                             const AccountChanges& changes) {
  return save(actor, mailboxes_.by_name(actor.user().id, name)->account, changes);
}

void Accounts::try_out(const Account& account, const AccountChanges& changes) const {
  if (account.sign_in) {
    require_own_servers(core_.settings.providers, account);
  } else if (account.api() == MailApi::graph) {
    throw invalid("Microsoft takes no password. Sign in with --client-id instead.");
  }
  const bool login =
      changes.address || changes.provider || changes.login || changes.ca_pem || changes.password;
  if (login || changes.imap || changes.maildir || changes.smtp || !changes.folders.empty())
    mailboxes_.try_out(account);
  if (login || changes.caldav || changes.ics || changes.default_calendar)
    calendars_.try_out(account);
}

AccountInfo Accounts::save(const Actor& actor, Account account, const AccountChanges& changes,
                           connectors::oauth::Session* signed_in) {
  const auto& user = actor.user();
  if (signed_in != nullptr) {
    Credentials::use_sign_in(account, *signed_in);
  } else if (changes.password) {
    if (changes.password->empty())
      throw invalid("The password is empty. Give the account's password.").at("password");
    credentials_.seal_password(account, *changes.password);
  }
  apply_changes(core_.settings.providers, actor, account, changes);
  if (changes.html_signature && !changes.signature && !account.html_signature.empty())
    account.signature = words_of_signature(mailboxes_.parser(), account.html_signature);
  if (!actor.owns_home()) check_remote_changes(core_.settings, account, changes);
  try_out(account, changes);
  const bool is_new = account.id == 0;
  const char* event = signed_in != nullptr ? "account.signed_in" : "account.changed";
  core_.db.write([&](Tx& tx) {
    if (is_new) {
      require_new_name(tx.db, account);
      account.id = store::insert_account(tx.db, account);
      store::retire_name(tx.db, account);
      tokens_.forget_after(tx, user.id);
    } else {
      store::update_account(tx.db, account);
    }
    if (signed_in != nullptr || changes.password)
      credentials_.replace_sign_in(tx, account, signed_in);
    core_.audit.append(tx, {user.name,
                            "",
                            is_new ? "account.added" : event,
                            "allow",
                            "",
                            {account.name},
                            {account.address}});
  });
  reload(account);
  if (!is_new) outbox_.try_again(user.id, account.id);
  return info_of(*mailboxes_.by_id(user.id, account.id));
}

Strings Accounts::dependents(const Actor& actor, std::string_view name) {
  const auto account = mailboxes_.by_name(actor.user().id, name)->account.name;
  const auto db = core_.db.read();
  Strings names;
  for (const auto& token : store::root_tokens(*db, actor.user().id)) {
    if (token.has_expired(core_.now())) continue;
    const auto caller = load_caller(*db, token.id, core_.now());
    if (caller && policy::covers_account(caller->authority, account)) names.push_back(token.name);
  }
  return names;
}

Account Accounts::remove(const Actor& actor, std::string_view name, bool erase_history) {
  const auto& user = actor.user();
  auto account = mailboxes_.by_name(user.id, name)->account;
  core_.db.write([&](Tx& tx) {
    for (const auto& feature : registry_.features()) feature->erase_account(tx, account);
    const auto is_its = [&](const Action& action) { return action.account_id == account.id; };
    outbox_.stop_waiting(tx, user.id, is_its, "Its account was removed.");
    store::delete_account(tx.db, account.id);
    store::forget_reads_of(tx.db, account);
    if (erase_history) {
      for (const auto& feature : registry_.features()) feature->erase_history(tx, account);
      store::erase_history(tx.db, account.id);
    }
    core_.audit.append(tx, {user.name,
                            "",
                            "account.removed",
                            "allow",
                            erase_history ? "erase-history" : "",
                            {account.name}});
  });
  core_.db.wipe_log();
  reload(account);
  return account;
}

void Accounts::reload(const Account& account) {
  calendars_.close(account.id);
  mailboxes_.reload(account.user_id, account.id);
}

AccountInfo Accounts::info_of(const Mailbox& box) {
  const auto calendars = calendars_.mirror_of(box);
  const auto stored = store::sign_in_of(*core_.db.read(), box.account.id);
  return {box.account, box.mirror->status(),
          calendars ? calendars->status() : calendar::SyncStatus{.complete = true},
          stored ? stored->problem : ""};
}

std::vector<AccountInfo> Accounts::list(const Actor& actor) {
  return mapped(mailboxes_.of(actor.user().id), [&](const auto& box) { return info_of(*box); });
}

std::vector<SyncProgress> Accounts::sync(const Actor& actor,
                                         const std::map<std::int64_t, std::uint64_t>& awaited) {
  std::vector<SyncProgress> all;
  for (const auto& box : mailboxes_.of(actor.user().id)) {
    // A changed account has a new serial, and counts its passes from the start.
    const bool begun = awaited.contains(box->serial);
    if (const auto calendars = calendars_.mirror_of(*box); calendars && !begun)
      calendars->request_pass();
    const auto pass = begun ? awaited.at(box->serial) : box->mirror->request_pass();
    auto info = info_of(*box);
    const bool ended = info.mail.passes >= pass && !info.calendars.awaited;
    all.push_back({std::move(info), box->serial, pass, ended});
  }
  return all;
}

SignInStatus Accounts::sign_in(const Actor& actor, const std::string& name,
                               const AccountChanges& changes, const SignInRequest& request) {
  const auto account =
      changes.address ? fresh(actor, name) : mailboxes_.by_name(actor.user().id, name)->account;
  const auto store = [this, actor, account](const AccountChanges& agreed,
                                            connectors::oauth::Session& session) {
    // It may have been changed or removed while the owner was away.
    save(actor, account.id == 0 ? account : mailboxes_.by_id(account.user_id, account.id)->account,
         agreed, &session);
  };
  return sign_ins_.begin(actor, account, changes, request, store);
}

SignInStatus Accounts::follow_sign_in(const Actor& actor, std::string_view id,
                                      const std::optional<std::string>& redirect) {
  if (redirect) sign_ins_.paste(actor.user(), id, *redirect);
  return sign_ins_.status(actor.user(), id);
}

}  // namespace postern
