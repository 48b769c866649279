// The suite's helpers, and its backends on Dovecot, a Maildir and SMTP.
#include <utime.h>

#include <algorithm>
#include <filesystem>

#include "connectors/providers/provider.hpp"
#include "tests/unit/connectors/mailboxes/mailbox_suite.hpp"

namespace postern::test::suite {

using namespace connectors;

std::string mail(std::string_view subject, std::string_view body) {
  return cat("From: ada@example.org\r\nSubject: ", subject, "\r\nMessage-ID: <", subject,
             "@example.org>\r\n\r\n", body);
}

std::string subject_of(std::string_view bytes) {
  bytes.remove_prefix(bytes.find("Subject: ") + 9);
  return std::string(bytes.substr(0, bytes.find('\r')));
}

testing::AssertionResult fails(const std::function<void()>& call, Code code,
                               std::string_view words) {
  try {
    call();
  } catch (const Error& error) {
    if (error.code() == code && error.message().find(words) != std::string::npos) {
      return testing::AssertionSuccess();
    }
    return testing::AssertionFailure() << static_cast<int>(error.code()) << ": " << error.what();
  }
  return testing::AssertionFailure() << "nothing was thrown";
}

std::string name_of(Mailbox& mailbox, Role role) {
  for (const auto& folder : mailbox.folders()) {
    if (folder.role == role) return folder.name;
  }
  throw std::runtime_error(cat("There is no folder for ", role_name(role)));
}

Listing Copy::sync(std::optional<Time> since) {
  auto listing = mailbox->list(folder, state, since);
  if (listing.complete) held.clear();
  if (listing.is_gone) std::erase_if(held, [&](auto& one) { return listing.is_gone(one.first); });
  for (const auto& entry : listing.entries) held[entry.key] = entry.flags;
  state = {listing.validity, listing.cursor, held.size()};
  return listing;
}

std::map<std::string, Fetched> Copy::fetch(const FetchLimits& limits) const {
  Strings keys;
  keys.reserve(held.size());
  for (const auto& entry : held) keys.push_back(entry.first);
  std::map<std::string, Fetched> found;
  mailbox->fetch(folder, state.validity, keys, limits, [&](Fetched fetched) {
    auto& slot = found[subject_of(fetched.bytes)];
    slot = std::move(fetched);
  });
  return found;
}

Subjects Copy::subjects() const {
  Subjects all;
  for (const auto& [subject, fetched] : fetch()) all[subject] = held.at(fetched.key);
  return all;
}

Location Copy::at(const std::string& subject) const {
  return {folder, state.validity, fetch().at(subject).key};
}

Copy Backend::look_at(Role role) {
  if (!other_) other_ = open();
  Copy copy{other_.get(), name_of(*other_, role)};
  copy.sync();
  return copy;
}

void Backend::deliver(const std::string& bytes) {
  if (!other_) other_ = open();
  other_->append("INBOX", bytes, 0);
}

Subjects Backend::inspect(Role role) { return look_at(role).subjects(); }

void Backend::change(const std::string& subject, Change what) {
  const auto where = look_at(Role::inbox).at(subject);
  if (what == Change::read) other_->set_flags(where, kSeen, 0);
  if (what == Change::trash) other_->move(where, name_of(*other_, Role::trash));
  if (what == Change::destroy) other_->remove(where);
}

void ImapBackend::deliver_at(const std::string& bytes, Time arrived) {
  auto date = rfc5322(arrived).substr(5);  // "10 Mar 2026 09:23:00 +0000"
  for (int spaces = 0; spaces < 2; ++spaces) date[date.find(' ')] = '-';
  Lab::shared().run("imap", login_.user,
                    {cat("APPEND INBOX \"", date, "\" {", bytes.size(), "+}\r\n", bytes)});
}

Copy EveryMailbox::fill(const Strings& subjects) {
  for (const auto& subject : subjects) backend->deliver(mail(subject));
  Copy inbox{mailbox.get()};
  EXPECT_TRUE(inbox.sync().complete);
  return inbox;
}

Submitted EverySender::submit(const std::function<void()>& before_commit) {
  Envelope envelope{Address::parse(sender->address()).value()};
  for (const auto* to : {"ana@example.org", "bo@example.org", "cy@example.org"}) {
    envelope.to.push_back(Address::parse(to).value());
  }
  return sender->submit(envelope, message, before_commit);
}

namespace {

// Dovecot without what the provider lacks, and the connector with the provider's quirks.
Maker<Backend> dovecot_as(const std::string& provider, const Strings& without) {
  return {provider, [=] {
            auto login = Lab::shared().login("imap", Lab::shared().new_user(without));
            const auto all = built_in_providers();
            const auto known = std::ranges::find(all, provider, &Provider::id);
            if (known != all.end()) login.quirks = known->mail;
            return std::make_unique<ImapBackend>(std::move(login));
          }};
}

class MaildirBackend final : public Backend {
 public:
  MaildirBackend() {
    for (const auto* folder : {"", ".Sent", ".Drafts", ".Archive", ".Junk", ".Trash"}) {
      for (const auto* part : {"/cur", "/new", "/tmp"}) {
        std::filesystem::create_directories(cat(root_.path(), '/', folder, part));
      }
    }
  }
  std::unique_ptr<Mailbox> open() override { return open_maildir(root_.path()); }
  void deliver_at(const std::string& bytes, Time arrived) override {
    const auto path = cat(root_.path(), "/new/", subject_of(bytes));
    write_file(path, bytes);
    const utimbuf times{to_unix(arrived), to_unix(arrived)};
    utime(path.c_str(), &times);
  }

 private:
  TempFolder root_;
};

class SmtpSender final : public Sender {
 public:
  std::string address() const override { return user_; }
  Submitted submit(const Envelope& envelope, std::string_view message,
                   const std::function<void()>& before_commit) override {
    return submit_smtp(lab_.login("smtp_starttls", user_), envelope, message, before_commit);
  }
  std::vector<SentMail> sent() override { return lab_.sent(user_); }
  void suffer(Fault fault) override {
    lab_.run("fault", user_,
             {fault == Fault::busy      ? "tempfail"
              : fault == Fault::refuses ? "reject-data"
                                        : "drop-after-data"});
  }

 private:
  Lab& lab_ = Lab::shared();
  std::string user_ = lab_.new_user();
};

}  // namespace

INSTANTIATE_TEST_SUITE_P(
    Lab, EveryMailbox,
    testing::Values(dovecot_as("dovecot", {}), dovecot_as("icloud", {"MOVE", "SPECIAL-USE"}),
                    dovecot_as("yahoo", {"CONDSTORE", "IDLE", "ESEARCH"}),
                    dovecot_as("microsoft365", {"CONDSTORE", "SPECIAL-USE", "ESEARCH"}),
                    dovecot_as("proton", {"CONDSTORE", "ESEARCH", "LITERAL+"}),
                    Maker<Backend>{"maildir", [] { return std::make_unique<MaildirBackend>(); }}),
    testing::PrintToStringParamName());

INSTANTIATE_TEST_SUITE_P(Lab, EverySender,
                         testing::Values(Maker<Sender>{
                             "smtp", [] { return std::make_unique<SmtpSender>(); }}),
                         testing::PrintToStringParamName());

}  // namespace postern::test::suite
