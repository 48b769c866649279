// A mailbox and its mirror, for tests.
#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <string>

#include "gateway/features/mail/mirror/view.hpp"
#include "tests/support/lab.hpp"

namespace postern::mirror {

constexpr Seconds kDay{86400};
// Mail is dated back from here, and scopes are made at this time.
inline const Time kToday = from_unix(1'700'000'000);

struct MailPayload {
  std::string subject;
  std::string text = "Hello.";
  std::string from = "Ada Lund <ada@example.org>";
  std::string to = "me@example.com";
  std::string cc;
  Seconds age{0};
  std::string name;  // Of its Message-ID. Default: made from the subject.
  Strings references;
  std::string file;  // The text of an attachment.
  std::string file_name = "notes.txt";
  std::string headers;  // More lines, each with its end.

  std::string message_id() const;
  std::string bytes() const;
};

// `grants` are the bodies of [mail.read] tables, all held by one token.
policy::ReadScope scope_of(const Strings& grants);
Strings subjects(const std::vector<Summary>& messages);
Strings subjects(const Page& page);
// The code of the Error that the call throws, if it does.
std::optional<Code> failure_of(const std::function<void()>& call);
// Waits up to half a minute.
bool eventually(const std::function<bool()>& holds);

enum class Server { maildir, dovecot, plain_dovecot };

class Site {
 public:
  // `plain_dovecot` lacks CONDSTORE and MOVE.
  explicit Site(Server server = Server::maildir, const std::string& name = "work");

  // Change these before the first use of account(), or call close().
  AccountOptions options;
  std::atomic<Time> now = std::chrono::floor<Seconds>(std::chrono::system_clock::now());

  const std::shared_ptr<Account>& account();
  void close() { account_.reset(); }
  // Runs a whole pass, and gives its error.
  std::string try_sync();
  void sync();
  View view() { return {{account()}, policy::ReadScope::owner()}; }
  View view(const std::string& grant) { return {{account()}, scope_of({grant})}; }
  // As the owner sees it. Throws unless exactly one message has that subject.
  Summary find(const std::string& subject);

  // What another mail program would do.
  connectors::Mailbox& client() { return *client_; }
  void add(const MailPayload& letter, const std::string& folder = "INBOX",
           connectors::Flags flags = 0);
  connectors::Location locate(const MailPayload& letter, const std::string& folder = "INBOX");
  // Closes every connection, as a restart of the server does.
  void drop();
  // Gives INBOX a new UIDVALIDITY and new UIDs.
  void renumber();
  // The folder that holds the mail.
  std::string maildir() const;

 private:
  Server server_;
  test::TempFolder folder_;
  std::string user_;
  std::function<std::unique_ptr<connectors::Mailbox>()> open_;
  std::unique_ptr<connectors::Mailbox> client_;
  int files_ = 0;
  std::shared_ptr<Account> account_;
};

}  // namespace postern::mirror
