// The users' accounts, each with its mirror.
#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <thread>

#include "gateway/core/egress/egress.hpp"
#include "gateway/features/mail/mirror/view.hpp"

namespace postern {

struct Mailbox {
  Account account;
  std::shared_ptr<mirror::Account> mirror;
  std::int64_t serial = 0;  // Another each time the account is opened.
};

// Does the work, and blames any Error on the field that names the server, unless the password is at
// fault.
template <class Work>
auto trying_server(std::string_view field, const Work& work) {
  try {
    return work();
  } catch (const Error& error) {
    throw error.at(error.field() == "password" ? "password" : field);
  }
}

class Mailboxes {
 public:
  // `id_key` makes the ids of mail.
  Mailboxes(Core& core, Credentials& credentials, const Egress& egress, std::string id_key);
  ~Mailboxes() { stop(); }

  using List = std::vector<std::shared_ptr<const Mailbox>>;
  List of(std::int64_t user_id);
  // Those that the caller's authority covers.
  List of(const Caller& caller);
  // Throws `not_found` if the account has been removed.
  std::shared_ptr<const Mailbox> by_id(std::int64_t user_id, std::int64_t account_id);
  std::shared_ptr<const Mailbox> by_name(std::int64_t user_id, std::string_view name);

  mirror::View view(const Caller& caller);
  mirror::View owner_view(std::int64_t user_id);
  // Whether the owner has written to the address from one of these. An agent's mail does not count.
  bool has_written_to(const List& boxes, const Address& address);

  // The id under which the server that receives the account's mail reports on senders, or nothing.
  std::string auth_server(std::int64_t user_id, std::string_view account);

  // Logs in to each of the account's mail servers. Throws Error.
  void try_out(const Account& account) const;
  // After an account was added, changed or removed. A removed one's mirror is erased.
  void reload(std::int64_t user_id, std::int64_t account_id);

  // Keeps every account's mirror current, from now on.
  void start();
  void stop();

  // Where the mirror of an account's calendars lies.
  std::string calendar_file(std::int64_t account_id) const;

  mime::Parser& parser() { return parser_; }

  // Told the user whose mail has changed, on the thread that changed it. Set it before any use.
  std::function<void(std::int64_t)> on_change = [](std::int64_t) {};

 private:
  std::shared_ptr<const Mailbox> open(Account account);
  List load(std::int64_t user_id);
  void publish(std::int64_t user_id, List boxes);
  std::optional<List> find(std::int64_t user_id);

  Core& core_;
  Credentials& credentials_;
  const Egress& egress_;
  const std::string id_key_;
  mime::Parser parser_;
  // Opening and stopping a mirror write to the state, so a transaction takes only the second.
  std::mutex changing_;
  std::mutex mutex_;
  std::map<std::int64_t, List> by_user_;
  std::int64_t opened_ = 0;
  bool running_ = false;
  std::jthread starter_;
};

// The accounts in the caller's grant that have been removed.
Strings lost_accounts(const Caller& caller, const Mailboxes::List& existing);
// For the owner: which of the accounts in the caller's grant have been removed. Empty if none.
std::string lost_accounts_words(sql::Connection& db, const Caller& caller);

// Calls `work` for each user's id, on a thread that ends when its object does. It pauses between
// them, so that hundreds of handshakes neither hold up the first calls nor later fall due at once.
std::jthread visit_each_user(Database& db, std::function<void(std::int64_t)> work);

}  // namespace postern
