// The IMAP and SMTP connectors at the double of Gmail.
#include "tests/support/gmail.hpp"

#include "connectors/submit.hpp"
#include "tests/unit/connectors/protocols/peers.hpp"

namespace postern::test {
namespace {

using namespace connectors;

class Gmail : public testing::Test {
 protected:
  // Each mail's subject and labels.
  Strings mails() const {
    Strings all;
    const auto state = user.steer();
    for (const auto& one : array_at(state, "mails")) {
      all.push_back(cat(text_at(one.as_object(), "subject"), ":",
                        join(strings_at(one.as_object(), "labels"), ",")));
    }
    return all;
  }
  void remove_all(const std::string& folder) const {
    Follower drafts{*mailbox, folder};
    for (const auto& entry : drafts.sync().entries) mailbox->remove(drafts.at(entry.key));
  }

  GmailUser user;
  std::unique_ptr<Mailbox> mailbox = open_imap(user.login());
};

TEST_F(Gmail, ListsLabelsButNoViews) {
  user.steer({{"prefix", "[Google Mail]"}});
  std::vector<Folder> expected{{"INBOX", Role::inbox},
                               {"[Google Mail]/Drafts", Role::drafts},
                               {"[Google Mail]/Sent Mail", Role::sent},
                               {"[Google Mail]/Spam", Role::junk},
                               {"[Google Mail]/Trash", Role::trash},
                               {"[Google Mail]/All Mail", Role::archive}};
  EXPECT_EQ(mailbox->folders(), expected);
  EXPECT_EQ(mailbox->unlabelled_folder(), expected.back().name);
  user.steer({{"hidden", to_array(Strings{"\\All"})}});
  expected.pop_back();
  EXPECT_EQ(mailbox->folders(), expected);
  EXPECT_EQ(mailbox->unlabelled_folder(), "");
}

TEST_F(Gmail, AKeyInAllMailIsGoneOnceItsMessageHasALabel) {
  user.deliver({mail("a")}, {});
  Follower archive{*mailbox, "[Gmail]/All Mail"};
  const auto where = archive.at(archive.sync().entries.at(0).key);
  user.relabel("a", {"Private"});
  EXPECT_TRUE(archive.fetch().empty());
  EXPECT_TRUE(fails([&] { mailbox->move(where, "INBOX"); }, Code::conflict, "no longer"));
  EXPECT_EQ(mails(), Strings{"a:Private"});
}

TEST_F(Gmail, RemovesADraftForGoodButNeverSentMail) {
  user.deliver({mail("binned")}, {"\\Trash"});
  user.deliver({mail("draft")}, {"\\Draft"});
  user.deliver({mail("merged")}, {"\\Draft", "\\Sent"});
  remove_all("[Gmail]/Drafts");
  EXPECT_EQ(mails(), (Strings{"binned:\\Trash", "merged:\\Sent"}));
  user.steer({{"hidden", to_array(Strings{"\\Trash"})}});
  user.deliver({mail("draft")}, {"\\Draft"});
  remove_all("[Gmail]/Drafts");
  EXPECT_EQ(mails().back(), "draft:\\Trash");
}

TEST_F(Gmail, AnswersTheChallengeAndOutlivesItsToken) {
  mailbox->folders();
  user.steer({{"expiries", 1}});
  mailbox->append("INBOX", mail("once"), 0);
  EXPECT_EQ(mails(), Strings{"once:\\Inbox"});
  for (const auto protocol : {Protocol::imap, Protocol::smtp}) {
    auto login = user.login(protocol);
    const auto log_in = [&] {
      protocol == Protocol::imap ? void(open_imap(login)->folders()) : check_smtp(login);
    };
    const auto expired = Cloud::shared().token(user.address, "https://mail.google.com/", -1);
    login.bearer = [&expired, good = login.bearer](std::string_view refused) {
      return refused == expired ? good({}) : expired;
    };
    EXPECT_NO_THROW(log_in());
    login.bearer = Cloud::shared().bearer(user.address, "https://www.googleapis.com/auth/calendar");
    EXPECT_TRUE(fails(log_in, Code::unauthorized, "lack the scope"));
  }
}

TEST_F(Gmail, ExplainsItsRefusals) {
  const auto with_password = [this](Protocol protocol) {
    auto login = user.login(protocol);
    login.bearer = nullptr;
    login.password = Lab::shared().login("imap", "").password;
    return login;
  };
  const auto list = [&] { open_imap(with_password(Protocol::imap))->folders(); };
  const auto check = [&] { check_smtp(with_password(Protocol::smtp)); };
  list();
  check();
  user.steer({{"other_connections", 15}});
  EXPECT_TRUE(fails(list, Code::upstream, "15 connections"));
  user.steer({{"other_connections", 0}, {"two_step", true}});
  EXPECT_TRUE(fails(list, Code::unauthorized, "apppasswords"));
  EXPECT_TRUE(fails(check, Code::unauthorized, "apppasswords"));
  user.steer({{"two_step", false}, {"daily_limit", 1}});
  EXPECT_TRUE(fails(list, Code::upstream, "locked the account"));
}

}  // namespace
}  // namespace postern::test
