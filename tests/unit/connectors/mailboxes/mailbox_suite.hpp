// What every mail connector must do. A file joins with INSTANTIATE_TEST_SUITE_P, for EveryMailbox
// or EverySender.
#pragma once

#include <gtest/gtest.h>

#include <functional>
#include <map>
#include <memory>
#include <ostream>

#include "connectors/mailbox.hpp"
#include "connectors/submit.hpp"
#include "tests/support/lab.hpp"

namespace postern::test::suite {

using Subjects = std::map<std::string, connectors::Flags>;

std::string mail(std::string_view subject, std::string_view body = "Hello.\r\n");
std::string subject_of(std::string_view bytes);
// Whether the call throws an Error with this code and these words.
testing::AssertionResult fails(const std::function<void()>& call, Code code,
                               std::string_view words = "");
std::string name_of(connectors::Mailbox& mailbox, Role role);

// Holds a folder's keys and flags, as the mirror does.
struct Copy {
  connectors::Mailbox* mailbox;
  std::string folder = "INBOX";
  connectors::FolderState state;
  std::map<std::string, connectors::Flags> held;

  connectors::Listing sync(std::optional<Time> since = std::nullopt);
  // By subject.
  std::map<std::string, connectors::Fetched> fetch(
      const connectors::FetchLimits& limits = {}) const;
  Subjects subjects() const;
  connectors::Location at(const std::string& subject) const;
};

// A new, empty account with a folder for each role, and its owner at another mail program. That
// program is a second connection, unless a backend has a better one.
class Backend {
 public:
  enum class Change { read, trash, destroy };

  virtual ~Backend() = default;
  virtual std::unique_ptr<connectors::Mailbox> open() = 0;
  // Into INBOX.
  virtual void deliver_at(const std::string& bytes, Time arrived) = 0;
  virtual void deliver(const std::string& bytes);
  virtual Subjects inspect(Role role);
  // Of a mail in INBOX.
  virtual void change(const std::string& subject, Change what);

 private:
  Copy look_at(Role role);
  std::unique_ptr<connectors::Mailbox> other_;
};

class ImapBackend : public Backend {
 public:
  // The login's user must be one of the lab's.
  explicit ImapBackend(connectors::Login login) : login_(std::move(login)) {}
  std::unique_ptr<connectors::Mailbox> open() override { return connectors::open_imap(login_); }
  void deliver_at(const std::string& bytes, Time arrived) override;

 private:
  connectors::Login login_;
};

// A new account that can send.
class Sender {
 public:
  enum class Fault { busy, refuses, loses_answer };

  virtual ~Sender() = default;
  virtual std::string address() const = 0;
  virtual connectors::Submitted submit(const connectors::Envelope& envelope,
                                       std::string_view message,
                                       const std::function<void()>& before_commit) = 0;
  // As the recipients get it.
  virtual std::vector<SentMail> sent() = 0;
  virtual void suffer(Fault fault) = 0;
};

template <class Made>
struct Maker {
  std::string name;
  std::function<std::unique_ptr<Made>()> make;

  // For testing::PrintToStringParamName.
  friend std::ostream& operator<<(std::ostream& out, const Maker& maker) {
    return out << maker.name;
  }
};

class EveryMailbox : public testing::TestWithParam<Maker<Backend>> {
 protected:
  // Delivers a mail for each subject, and gives INBOX in sync.
  Copy fill(const Strings& subjects);

  std::unique_ptr<Backend> backend = GetParam().make();
  std::unique_ptr<connectors::Mailbox> mailbox = backend->open();
};

class EverySender : public testing::TestWithParam<Maker<Sender>> {
 protected:
  // To Ana, with a copy to Bo and a hidden one to Cy.
  connectors::Submitted submit(const std::function<void()>& before_commit = {});

  std::unique_ptr<Sender> sender = GetParam().make();
  std::string message = cat("From: ", sender->address(),
                            "\r\nTo: \"Ruiz, Ana\" <ana@example.org>\r\nCc: bo@example.org\r\n"
                            "Subject: Plan\r\n\r\nOne.\r\n.\r\n..Two.\r\n");
};

}  // namespace postern::test::suite
