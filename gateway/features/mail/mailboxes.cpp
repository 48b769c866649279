#include "gateway/features/mail/mailboxes.hpp"

#include "gateway/base/crypto.hpp"
#include "gateway/base/log.hpp"
#include "gateway/core/identity/usage.hpp"
#include "gateway/features/mail/arrival_store.hpp"
#include "gateway/features/registry/history.hpp"

namespace postern {
namespace {

// A name that another account has taken since is followed by " (removed)".
Strings lost_by(const Caller& caller, const Strings& existing) {
  auto names = caller.authority.links.front().grants.front()->accounts.value_or(Strings());
  std::erase_if(names, [&](const std::string& name) { return contains(existing, name); });
  for (auto& name : names) name = name.substr(0, name.find(' '));
  return names;
}

mirror::View view_of(const Mailboxes::List& boxes, policy::ReadScope scope, Strings lost = {}) {
  auto mirrors = mapped(boxes, [](const auto& box) { return box->mirror; });
  return {std::move(mirrors), std::move(scope), std::move(lost)};
}

}  // namespace

Mailboxes::Mailboxes(Core& core, Credentials& credentials, const Egress& egress, std::string id_key)
    : core_(core),
      credentials_(credentials),
      egress_(egress),
      id_key_(std::move(id_key)),
      parser_({.message_bytes = static_cast<std::size_t>(core.settings.message_bytes),
               .parts = static_cast<int>(core.settings.message_parts),
               .depth = static_cast<int>(core.settings.message_depth),
               .time = core.settings.parse_time}) {}

std::string Mailboxes::calendar_file(std::int64_t account_id) const {
  return core_.home.mirror_file(account_id) + ".calendars";
}

void Mailboxes::try_out(const Account& account) const {
  const auto folders =
      trying_server("imap", [&] { return egress_.open_mailbox(account)->folders(); });
  const auto names = mapped(folders, [](const auto& folder) { return folder.name; });
  for (const auto& [role, name] : account.folders) {
    if (contains(names, name)) continue;
    throw invalid(
        cat("The account has no folder ", in_quotes(name), ". ", suggestion(name, names)));
  }
  trying_server("smtp", [&] { egress_.try_sender(account); });
}

std::shared_ptr<const Mailbox> Mailboxes::open(Account account) {
  credentials_.open_sign_in(account);
  const auto& settings = core_.settings;
  auto mirror = std::make_shared<mirror::Account>(
      mirror::AccountOptions{
          .name = account.name,
          .user = store::user_by_id(*core_.db.read(), account.user_id).value_or(User()).name,
          .path = core_.home.mirror_file(account.id),
          .id_key = crypto::hmac(id_key_, {cat(account.id)}),
          .open = [this, account] { return egress_.open_mailbox(account); },
          .roles = account.folders,
          .history = account.history,
          .limits = {.whole_up_to = static_cast<std::size_t>(settings.whole_message_bytes),
                     .most = static_cast<std::size_t>(settings.message_bytes)},
          .is_local = account.api() == MailApi::maildir,
          .poll = settings.poll,
          .clock = core_.now,
          .changed =
              [this, user_id = account.user_id] {
                core_.signals.notify(user_id);
                on_change(user_id);
              },
          .ledger = ledger_keeper(core_, account.id),
          .is_agent_mail =
              [this, user_id = account.user_id](std::string_view message_id) {
                return store::is_agent_mail(*core_.db.read(), user_id, message_id);
              }},
      parser_);
  if (running_) mirror->start();
  return std::make_shared<const Mailbox>(Mailbox{std::move(account), std::move(mirror), ++opened_});
}

std::optional<Mailboxes::List> Mailboxes::find(std::int64_t user_id) {
  const std::lock_guard lock(mutex_);
  const auto found = by_user_.find(user_id);
  return found != by_user_.end() ? std::optional(found->second) : std::nullopt;
}

void Mailboxes::publish(std::int64_t user_id, List boxes) {
  const std::lock_guard lock(mutex_);
  by_user_[user_id].swap(boxes);
}

Mailboxes::List Mailboxes::load(std::int64_t user_id) {
  if (auto found = find(user_id)) return std::move(*found);
  make_folder(core_.home.mirror_folder());
  List boxes;
  const auto accounts = store::accounts(*core_.db.read(), user_id);
  for (const auto& account : accounts) boxes.push_back(open(account));
  publish(user_id, boxes);
  return boxes;
}

Mailboxes::List Mailboxes::of(std::int64_t user_id) {
  if (auto found = find(user_id)) return std::move(*found);
  const std::lock_guard lock(changing_);
  return load(user_id);
}

Mailboxes::List Mailboxes::of(const Caller& caller) {
  auto boxes = of(caller.user.id);
  std::erase_if(boxes, [&](const auto& box) {
    return !policy::covers_account(caller.authority, box->account.name);
  });
  return boxes;
}

std::shared_ptr<const Mailbox> Mailboxes::by_id(std::int64_t user_id, std::int64_t account_id) {
  for (const auto& box : of(user_id)) {
    if (box->account.id == account_id) return box;
  }
  throw Error(Code::not_found, "Its account has been removed.");
}

std::shared_ptr<const Mailbox> Mailboxes::by_name(std::int64_t user_id, std::string_view name) {
  for (const auto& box : of(user_id)) {
    if (iequals(box->account.name, name)) return box;
  }
  throw Error(Code::not_found, cat("This user has no account named ", in_quotes(name),
                                   ". `postern account list` shows them."));
}

mirror::View Mailboxes::view(const Caller& caller) {
  return view_of(of(caller), {caller.authority, core_.now()},
                 lost_accounts(caller, of(caller.user.id)));
}

mirror::View Mailboxes::owner_view(std::int64_t user_id) {
  return view_of(of(user_id), policy::ReadScope::owner());
}

bool Mailboxes::has_written_to(const List& boxes, const Address& address) {
  return std::ranges::any_of(boxes,
                             [&](const auto& box) { return box->mirror->has_written_to(address); });
}

std::string Mailboxes::auth_server(std::int64_t user_id, std::string_view name) {
  const auto& providers = core_.settings.providers;
  for (const auto& box : of(user_id)) {
    const auto& account = box->account;
    if (account.name != name) continue;
    if (!account.auth_server.empty()) return account.auth_server;
    const auto* provider = account.api() == MailApi::graph
                               ? connectors::provider_named(providers, account.provider)
                               : connectors::provider_serving(providers, account.imap);
    if (provider != nullptr) return provider->auth_server;
  }
  return {};
}

Strings lost_accounts(const Caller& caller, const Mailboxes::List& existing) {
  return lost_by(caller, mapped(existing, [](const auto& box) { return box->account.name; }));
}

std::string lost_accounts_words(sql::Connection& db, const Caller& caller) {
  const auto lost = lost_by(caller, mapped(store::accounts(db, caller.user.id), &Account::name));
  if (lost.empty()) return {};
  return cat("Its account ", join(lost, ", "),
             " has been removed. To give it another, name that in its grant.");
}

void Mailboxes::reload(std::int64_t user_id, std::int64_t account_id) {
  const auto is_it = [&](const auto& box) { return box->account.id == account_id; };
  const std::lock_guard lock(changing_);
  auto boxes = load(user_id);
  auto place = std::ranges::find_if(boxes, is_it);
  if (place != boxes.end()) {
    (*place)->mirror->stop();
    place = boxes.erase(place);
  }
  const auto accounts = store::accounts(*core_.db.read(), user_id);
  for (const auto& account : accounts) {
    if (account.id != account_id) continue;
    boxes.insert(place, open(account));
    return publish(user_id, std::move(boxes));
  }
  publish(user_id, std::move(boxes));
  credentials_.forget(account_id);
  mirror::Account::erase_files(core_.home.mirror_file(account_id));
  mirror::Account::erase_files(calendar_file(account_id));
}

void Mailboxes::start() {
  const std::lock_guard lock(changing_);
  running_ = true;
  starter_ = visit_each_user(core_.db, [this](std::int64_t user_id) {
    for (const auto& box : of(user_id)) box->mirror->start();
  });
}

void Mailboxes::stop() {
  starter_ = {};
  const std::lock_guard lock(changing_);
  running_ = false;
  credentials_.stop();
  for (const auto& [user_id, boxes] : by_user_) {
    for (const auto& box : boxes) box->mirror->stop();
  }
}

std::jthread visit_each_user(Database& db, std::function<void(std::int64_t)> work) {
  return std::jthread(
      [users = store::users(*db.read()), work = std::move(work)](const std::stop_token& stop) {
        for (const auto& user : users) {
          if (stop.stop_requested()) return;
          try {
            work(user.id);
          } catch (const std::exception& fault) {
            log_fault("accounts", fault, user.name);
          }
          std::this_thread::sleep_for(std::chrono::milliseconds(10));
        }
      });
}

}  // namespace postern
