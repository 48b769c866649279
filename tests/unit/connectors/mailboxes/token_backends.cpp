// The suite's backends that log in by XOAUTH2: the double of Gmail, and Dovecot.
#include "tests/support/gmail.hpp"
#include "tests/unit/connectors/mailboxes/mailbox_suite.hpp"

namespace postern::test::suite {
namespace {

class GmailBackend final : public Backend {
 public:
  std::unique_ptr<connectors::Mailbox> open() override {
    return connectors::open_imap(user_.login());
  }
  void deliver_at(const std::string& bytes, Time arrived) override {
    json::array mails;
    mails.emplace_back(json::object{{"raw", bytes}, {"arrived", to_unix(arrived)}});
    user_.steer({{"deliver", mails}});
  }

 private:
  GmailUser user_;
};

std::unique_ptr<Backend> dovecot_by_token() {
  auto login = Lab::shared().login("imap", Lab::shared().new_user());
  login.password.clear();
  login.bearer = Cloud::shared().bearer(login.user, "https://mail.google.com/");
  return std::make_unique<ImapBackend>(std::move(login));
}

}  // namespace

INSTANTIATE_TEST_SUITE_P(
    Token, EveryMailbox,
    testing::Values(Maker<Backend>{"gmail", [] { return std::make_unique<GmailBackend>(); }},
                    Maker<Backend>{"dovecot", dovecot_by_token}),
    testing::PrintToStringParamName());

}  // namespace postern::test::suite
