// Where Graph differs from other mailboxes, and how it fails.
#include <gmock/gmock.h>

#include <thread>

#include "connectors/graph/client.hpp"
#include "connectors/graph/mail.hpp"
#include "tests/unit/connectors/mailboxes/graph_account.hpp"

namespace postern::test::suite {
namespace {

using namespace connectors;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

constexpr const char* kWholeListing = "delta?$select";

class GraphMail : public testing::Test {
 protected:
  void fill(const Strings& subjects) {
    Strings mails;
    mails.reserve(subjects.size());
    for (const auto& subject : subjects) mails.push_back(mail(subject));
    account.in_outlook({{"deliver", to_array(mails)}});
  }
  void restart() {
    mailbox = account.open();
    inbox.mailbox = mailbox.get();
  }
  void sign_in_with(const std::string& scope) {
    account.login.bearer = Cloud::shared().bearer(account.address(), scope);
    restart();
  }
  Submitted send(std::string_view header = "To: ana@example.org\r\n",
                 const Strings& to = {"ana@example.org"}, std::string_view body = "Hello.\r\n") {
    Envelope envelope{Address::parse(from).value()};
    for (const auto& address : to) envelope.to.push_back(Address::parse(address).value());
    return account.submit(envelope, cat("From: ", from, "\r\n", header, "\r\n", body),
                          [this] { ++commits; });
  }

  GraphAccount account;
  std::unique_ptr<Mailbox> mailbox = account.open();
  Copy inbox{mailbox.get()};
  std::string from = account.address();
  int commits = 0;
};

TEST_F(GraphMail, NamesFoldersInAnyLanguageAndLeavesOutThoseThatShowOtherMail) {
  account.in_outlook({{"rename", "Posteingang"}});
  account.in_outlook({{"folder", "sentitems"}, {"rename", "Weg"}});
  account.in_outlook({{"folder", "archive"}, {"destroy", true}});
  account.in_outlook({{"folder", "inbox/Alles"}, {"searches", true}});
  for (const auto* path : {"Inbox", "inbox/Ein|Aus/2026"}) account.in_outlook({{"folder", path}});
  account.steer({{"page_size", 2}});
  EXPECT_THAT(
      mailbox->folders(),
      testing::UnorderedElementsAre(
          Folder{"INBOX", Role::inbox}, Folder{"Weg", Role::sent}, Folder{"Drafts", Role::drafts},
          Folder{"Junk Email", Role::junk}, Folder{"Deleted Items", Role::trash},
          Folder{"Inbox (2)"}, Folder{"INBOX/Ein∕Aus"}, Folder{"INBOX/Ein∕Aus/2026"}));
}

TEST_F(GraphMail, MovesNothingIntoAFolderThatHasSinceBeenRenamed) {
  account.in_outlook({{"folder", "Plans"}});
  fill({"a"});
  inbox.sync();
  account.in_outlook({{"folder", "Plans"}, {"rename", "Private"}});
  EXPECT_TRUE(fails([&] { mailbox->move(inbox.at("a"), "Plans"); }, Code::conflict, "Plans"));
}

TEST_F(GraphMail, ListsAFolderWholeOnlyOnce) {
  fill({"a", "b", "c"});
  inbox.sync();
  account.take_log();
  account.change("a", Backend::Change::read);
  inbox.sync();
  EXPECT_THAT(account.take_log(), ElementsAre(HasSubstr("$deltatoken"))) << "a part suffices";

  account.change("b", Backend::Change::destroy);
  {
    const auto second = account.open();
    inbox.mailbox = second.get();
    EXPECT_EQ(inbox.sync().entries.size(), 2);
    inbox.mailbox = mailbox.get();
    EXPECT_EQ(inbox.sync(from_unix(0)).entries.size(), 0) << "the start of history has moved";
  }
  restart();
  fill({"d"});
  account.in_outlook({{"change", "Subject: c"}, {"read", true}});
  inbox.sync(from_unix(0));
  EXPECT_EQ(inbox.subjects(), (Subjects{{"a", kSeen}, {"c", kSeen}, {"d", 0}}));
  EXPECT_THAT(account.take_log(), Not(Contains(HasSubstr(kWholeListing))));
}

TEST_F(GraphMail, StartsAgainAfterAnExpiredDeltaLink) {
  fill({"a", "b", "c"});
  inbox.sync();
  account.change("a", Backend::Change::destroy);
  account.steer({{"expire_deltas", true}});
  EXPECT_TRUE(mailbox->wait("INBOX", Seconds(600)));
  EXPECT_EQ(inbox.subjects().size(), 2);
  EXPECT_EQ(inbox.sync().entries.size(), 2);
  account.change("b", Backend::Change::destroy);
  restart();
  account.fault({{"kind", "refuse"},
                 {"match", "deltatoken"},
                 {"status", 400},
                 {"code", "syncStateNotFound"}});
  EXPECT_EQ(inbox.sync().entries.size(), 1);
}

TEST_F(GraphMail, ReadsPastEmptyPagesAndTakesNoBrokenListingForAWholeOne) {
  fill({"a", "b", "c"});
  account.steer({{"page_size", 2}});
  account.fault({{"kind", "empty-page"}, {"match", "delta"}, {"times", 3}});
  EXPECT_EQ(inbox.sync().entries.size(), 3);

  fill({"d", "e", "f"});
  const std::map<std::string, std::string> faults{
      {"empty", "empty"},         {"no-link", "broke off"},
      {"endless", "without end"}, {"foreign-link", "leads away"},
      {"unavailable", "503"},     {"hang-up", ""}};
  for (const auto& [kind, words] : faults) {
    for (const int page : {0, 1}) {
      account.fault({{"kind", kind}, {"match", "delta"}, {"skip", page}});
      EXPECT_TRUE(fails([&] { inbox.sync(); }, Code::upstream, words)) << kind << page;
    }
  }
  EXPECT_EQ(inbox.sync().entries.size(), 3);
  EXPECT_EQ(inbox.held.size(), 6);
  account.fault({{"kind", "no-link"}, {"match", "mailFolders\\?"}});
  EXPECT_TRUE(fails([&] { mailbox->folders(); }, Code::upstream, "lacks the inbox"));
}

TEST_F(GraphMail, TrustsNeitherTheOrderNorThePromptnessOfADelta) {
  Copy archive{mailbox.get(), "Archive"};
  archive.sync();
  inbox.sync();
  fill({"a"});
  account.in_outlook({{"repeats", true}});
  EXPECT_EQ(inbox.sync().entries.size(), 1);
  account.in_outlook({{"late", true}});
  mailbox->move(inbox.at("a"), "Archive");
  inbox.sync();
  archive.sync();
  EXPECT_EQ(std::pair(inbox.held.size(), archive.held.size()), std::pair(0UL, 1UL));
}

TEST_F(GraphMail, StillDoubtsALateDeltaAfterARequestHasFailed) {
  fill({"a"});
  inbox.sync();
  account.in_outlook({{"late", true}});
  mailbox->move(inbox.at("a"), "Archive");
  account.fault({{"kind", "unavailable"}, {"match", "delta"}});
  EXPECT_TRUE(fails([&] { inbox.sync(); }, Code::upstream, "503"));
  inbox.sync();
  EXPECT_EQ(inbox.held.size(), 0);
}

TEST_F(GraphMail, TakesADraftThatWasEditedOrSentForAnotherMessage) {
  Copy drafts{mailbox.get(), "Drafts"};
  mailbox->append("Drafts", mail("plan"), kDraft);
  drafts.sync();
  const auto first = drafts.at("plan");
  mailbox->set_flags(first, kFlagged, 0);
  EXPECT_FALSE(drafts.sync().complete) << "a flag is no edit";

  account.in_outlook(
      {{"folder", "drafts"}, {"change", "plan"}, {"replace", to_array({"Hello", "Hullo"})}});
  mailbox->remove(first);
  EXPECT_EQ(account.inspect(Role::drafts).size(), 1) << "the owner's words stay";
  restart();
  drafts.mailbox = mailbox.get();
  drafts.sync();
  EXPECT_EQ(drafts.held.size(), 1);
  const auto edited = drafts.fetch().at("plan");
  EXPECT_NE(edited.stable_id, first.key);

  account.in_outlook({{"folder", "drafts"}, {"change", "plan"}, {"send", true}});
  mailbox->remove(Location{"Drafts", first.validity, edited.key});
  Copy sent{mailbox.get(), "Sent Items"};
  sent.sync();
  EXPECT_NE(sent.fetch().at("plan").stable_id, edited.stable_id);
  EXPECT_TRUE(fails([&] { mailbox->append("Sent Items", mail("x"), kSeen); }, Code::invalid));
}

TEST_F(GraphMail, BlamesTheMessageThatIsNotHandedOver) {
  fill({"a"});
  inbox.sync();
  for (const auto* kind : {"refuse", "empty", "unavailable"}) {
    account.fault({{"kind", kind}, {"match", "value$"}});
    EXPECT_TRUE(fails([&] { inbox.fetch(); }, Code::upstream)) << kind;
  }
}

TEST_F(GraphMail, WaitsAsLongAsItIsTold) {
  account.fault({{"kind", "throttle"}, {"match", "sendMail"}, {"seconds", 1}});
  EXPECT_EQ(send().delivery, Delivery::sent);
  EXPECT_EQ(std::pair(commits, account.sent().size()), std::pair(1, 1UL));

  account.fault({{"kind", "throttle"}, {"seconds", 120}});
  EXPECT_TRUE(fails([&] { inbox.sync(); }, Code::upstream, "too many requests"));
  EXPECT_TRUE(fails([&] { account.open()->folders(); }, Code::upstream, "asked for a pause"));
  EXPECT_EQ(send().delivery, Delivery::retry);
  EXPECT_EQ(integer_at(account.steer(), "early"), 0);
}

TEST_F(GraphMail, MakesFourRequestsAtOnceAtMost) {
  constexpr int kClients = 8;
  account.fault({{"kind", "slow"}, {"seconds", 0.3}, {"times", kClients}});
  {
    std::vector<std::jthread> threads(kClients);
    for (auto& thread : threads) {
      thread = std::jthread([&] { graph::Client(account.login).get("/me", "answer"); });
    }
  }
  EXPECT_LE(integer_at(account.steer(), "peak"), 4);
  EXPECT_EQ(account.take_log(), Strings(kClients, "GET /me 200"));
}

TEST_F(GraphMail, RenewsARefusedTokenOnceAndThenAsksForASignIn) {
  account.fault({{"kind", "refuse"}, {"match", "sendMail"}, {"status", 401}});
  EXPECT_EQ(send().delivery, Delivery::sent);
  EXPECT_EQ(commits, 1);

  // The sign-in is revoked between the commit and the answer.
  account.login.bearer = [alive = account.login.bearer](std::string_view refused) {
    if (!refused.empty()) throw Error(Code::unauthorized, "Sign in again.");
    return alive(refused);
  };
  account.fault({{"kind", "refuse"}, {"match", "sendMail"}, {"status", 401}});
  const auto result = send();
  EXPECT_EQ(result.delivery, Delivery::retry);
  EXPECT_THAT(result.detail, HasSubstr("Sign in again."));
  EXPECT_EQ(account.sent().size(), 1);

  account.login.bearer = [&](std::string_view /*refused*/) {
    return Cloud::shared().token(from, "User.Read", -60);
  };
  EXPECT_TRUE(fails([&] { account.open()->folders(); }, Code::unauthorized, "Sign in again."));
}

TEST_F(GraphMail, ExplainsAMissingScope) {
  sign_in_with("User.Read");
  EXPECT_TRUE(fails([&] { inbox.sync(); }, Code::unauthorized, "allow all that is asked"));
  const auto result = send();
  EXPECT_EQ(result.delivery, Delivery::retry);
  EXPECT_THAT(result.detail, HasSubstr("allow all that is asked"));
}

TEST_F(GraphMail, TouchesNoMailboxButTheAccountsOwn) {
  GraphAccount stranger;
  account.login.bearer = stranger.login.bearer;
  restart();
  EXPECT_TRUE(fails([&] { inbox.sync(); }, Code::unauthorized, stranger.address()));
  EXPECT_EQ(send().delivery, Delivery::retry);
  EXPECT_THAT(stranger.take_log(), testing::Each(HasSubstr("GET /me?")));
}

TEST_F(GraphMail, SendsToNobodyWhomTheEnvelopeLacks) {
  for (const auto* header :
       {"To: ana@example.org, eve@example.org", "To: ana@example.org\r\nCC : eve@example.org",
        "To: ana@example.org,\r\n eve@example.org", "To: ana@example.org\r\nBcc: eve@example.org",
        "Resent-To: eve@example.org", "To: eve@example.org <ana@example.org>",
        "To: team: eve@example.org; <ana@example.org>", "To: \"Ana <ana@example.org>",
        "To: <eve@example.org> <ana@example.org>", "From: eve@example.org"}) {
    EXPECT_EQ(send(cat(header, "\r\n")).delivery, Delivery::refused) << header;
  }
  EXPECT_EQ(send("", {}).delivery, Delivery::refused);
  EXPECT_EQ(commits, 0);

  const auto* header = "To: \"a \\\" <eve@example.org>, (b)\"\r\n <ana@example.org>\r\n";
  const Strings to{"ana@example.org", "bo@example.org", "cy@example.org"};
  EXPECT_EQ(send(header, to).delivery, Delivery::sent);
  EXPECT_EQ(account.sent().at(0).to, to);
}

TEST_F(GraphMail, SendsTheLargestMailOfOneRequestThoughItsHeaderGrows) {
  constexpr std::size_t kLargest = 3'000'000;
  EXPECT_TRUE(!graph_size_refusal(kLargest + 1) && graph_size_refusal(40'000'000));
  EXPECT_EQ(send("", {"ana@example.org"}, std::string(kLargest, 'x')).delivery, Delivery::sent);
}

TEST_F(GraphMail, SortsWhatGoesWrongWithASend) {
  for (const auto* kind : {"fail-after", "unavailable", "hang-up", "empty"}) {
    account.fault({{"kind", kind}, {"match", "sendMail"}});
    EXPECT_EQ(send().delivery, Delivery::unknown) << kind;
  }
  account.fault({{"kind", "hang-up"}});
  EXPECT_EQ(send().delivery, Delivery::retry) << "before the commit";
  const auto large = send("", {"ana@example.org"}, std::string(3'200'000, 'x'));
  EXPECT_EQ(large.delivery, Delivery::refused);
  EXPECT_THAT(large.detail, HasSubstr("Attach less."));
  from = "other@example.com";
  EXPECT_THAT(send().detail, HasSubstr("Remove the alias"));
  EXPECT_EQ(account.sent().size(), 1);
}

}  // namespace
}  // namespace postern::test::suite
