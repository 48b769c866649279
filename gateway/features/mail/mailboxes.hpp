// The users' accounts, each with its mirror.
#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>

#include "gateway/core/core.hpp"
#include "gateway/core/credentials/accounts.hpp"
#include "gateway/core/credentials/credentials.hpp"
#include "gateway/core/identity/caller.hpp"
#include "gateway/features/mail/mirror/view.hpp"

namespace postern {

struct Mailbox {
  Account account;
  std::shared_ptr<mirror::Account> mirror;
  std::int64_t serial = 0;  // Another each time the account is opened.
};

class Mailboxes {
 public:
  explicit Mailboxes(Core& core);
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

  Credentials& credentials() { return credentials_; }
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

 private:
  std::unique_ptr<connectors::Mailbox> connect(const Account& account) const;
  std::shared_ptr<const Mailbox> open(Account account);
  List& loaded(std::int64_t user_id);

  Core& core_;
  Credentials credentials_{core_};
  mime::Parser parser_;
  std::mutex mutex_;
  std::map<std::int64_t, List> by_user_;
  std::int64_t opened_ = 0;
  bool running_ = false;
  std::jthread starter_;
};

}  // namespace postern
