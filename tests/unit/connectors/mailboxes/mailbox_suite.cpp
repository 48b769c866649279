#include "tests/unit/connectors/mailboxes/mailbox_suite.hpp"

#include <gmock/gmock.h>

#include <thread>

namespace postern::test::suite {

using namespace connectors;
using Change = Backend::Change;
using testing::ElementsAre;
using testing::HasSubstr;

namespace {

Time at_time(const char* text) { return parse_time(text).value(); }

}  // namespace

TEST_P(EveryMailbox, HasOneFolderForEachRoleAndMakesOthers) {
  const Strings names = {"Entwürfe & Ideen", "台北/日本語"};
  for (const auto& name : names) mailbox->create_folder({name});
  mailbox->create_folder({names[0]});
  const auto folders = mailbox->folders();
  EXPECT_TRUE(contains(folders, Folder{"INBOX", Role::inbox}));
  for (const auto role : {Role::sent, Role::drafts, Role::archive, Role::junk, Role::trash}) {
    EXPECT_EQ(std::ranges::count(folders, role, &Folder::role), 1) << role_name(role);
  }
  for (const auto& name : names) {
    EXPECT_EQ(std::ranges::count(folders, Folder{name}), 1) << name;
    EXPECT_TRUE(mailbox->list(name, {}, std::nullopt).entries.empty());
  }
  EXPECT_TRUE(fails([&] { mailbox->create_folder({"a//b"}); }, Code::invalid, "another name"));
  EXPECT_TRUE(fails([&] { mailbox->list("Nowhere", {}, std::nullopt); }, Code::conflict));
}

TEST_P(EveryMailbox, FetchesExactBytesWithinLimitsAndChangesNoFlag) {
  std::string text;
  for (int line = 0; line < 400; ++line)
    text += cat("Line ", line, " of a long mail, für dich.\r\n");
  const auto large = mail("large", text);
  backend->deliver(large);
  const auto inbox = fill({"small"});
  const auto whole = inbox.fetch();
  EXPECT_EQ(whole.at("large").bytes, large);
  EXPECT_EQ(whole.at("small").bytes, mail("small"));
  EXPECT_EQ(whole.at("small").size, mail("small").size());

  const auto cut = inbox.fetch({.whole_up_to = 1000, .most = 1000});
  EXPECT_EQ(cut.at("small").extent, Extent::whole);
  EXPECT_EQ(cut.at("large").extent, Extent::header);
  EXPECT_EQ(cut.at("large").size, large.size());
  EXPECT_EQ(cut.at("large").bytes, mail("large", ""));
  EXPECT_EQ(backend->inspect(Role::inbox), (Subjects{{"large", 0}, {"small", 0}}));
}

TEST_P(EveryMailbox, FollowsWhatAnotherProgramDoes) {
  auto inbox = fill({"a", "b", "c"});
  auto listing = inbox.sync();
  EXPECT_TRUE(!listing.complete && listing.entries.empty());

  backend->deliver(mail("d"));
  listing = inbox.sync();
  EXPECT_TRUE(!listing.complete && listing.entries.size() == 1);
  backend->change("b", Change::read);
  inbox.sync();
  EXPECT_EQ(inbox.subjects(), (Subjects{{"a", 0}, {"b", kSeen}, {"c", 0}, {"d", 0}}));

  // Two go and two come, so the count stays.
  backend->change("a", Change::destroy);
  backend->change("c", Change::trash);
  backend->deliver(mail("e"));
  backend->deliver(mail("f"));
  EXPECT_EQ(inbox.subjects(), (Subjects{{"b", kSeen}, {"d", 0}})) << "what is gone is skipped";
  inbox.sync();
  EXPECT_EQ(inbox.held.size(), 4);
  EXPECT_EQ(inbox.subjects(), (Subjects{{"b", kSeen}, {"d", 0}, {"e", 0}, {"f", 0}}));
}

TEST_P(EveryMailbox, LosesNothingToARestartOrToAListingThatWasNotApplied) {
  auto inbox = fill({"a", "b"});
  const auto restart = [&] {
    mailbox = backend->open();
    inbox.mailbox = mailbox.get();
  };
  restart();
  const auto listing = inbox.sync();
  EXPECT_TRUE(!listing.complete && listing.entries.empty());

  backend->change("a", Change::destroy);
  backend->deliver(mail("c"));
  restart();
  inbox.sync();
  EXPECT_EQ(inbox.held.size(), 2);
  backend->deliver(mail("d"));
  mailbox->list("INBOX", inbox.state, std::nullopt);
  inbox.sync();
  EXPECT_EQ(inbox.subjects(), (Subjects{{"b", 0}, {"c", 0}, {"d", 0}}));

  --inbox.state.count;
  EXPECT_TRUE(inbox.sync().complete) << "the caller has lost a key";
  inbox.state.cursor = "nonsense";
  EXPECT_TRUE(inbox.sync().complete);
  inbox.state.validity = "7";
  EXPECT_TRUE(inbox.sync().complete);
}

TEST_P(EveryMailbox, LeavesOutOlderMailAndListsTheOldestFirst) {
  backend->deliver_at(mail("old"), at_time("2020-01-01T10:00:00Z"));
  backend->deliver_at(mail("noon"), at_time("2024-03-10T12:00:00Z"));
  backend->deliver_at(mail("new"), at_time("2024-06-01T10:00:00Z"));
  Copy inbox{mailbox.get()};
  const auto listing = inbox.sync(at_time("2024-03-10T12:00:00Z"));
  ASSERT_EQ(listing.entries.size(), 2);
  EXPECT_EQ(listing.entries[0].key, inbox.at("noon").key);
  EXPECT_EQ(inbox.fetch().at("noon").arrived, at_time("2024-03-10T12:00:00Z"));
  backend->change("old", Change::read);
  inbox.sync(at_time("2024-03-10T12:00:00Z"));
  EXPECT_EQ(inbox.held.size(), 2);
  inbox.sync(at_time("2024-03-10T12:00:01Z"));
  EXPECT_EQ(inbox.subjects(), (Subjects{{"new", 0}}));
  inbox.sync();
  EXPECT_EQ(inbox.subjects(), (Subjects{{"old", kSeen}, {"noon", 0}, {"new", 0}}));
}

TEST_P(EveryMailbox, FlagsAndMovesOneMessageAndNoOther) {
  auto inbox = fill({"a", "b"});
  const auto where = inbox.at("a");
  const auto id = inbox.fetch().at("a").stable_id;
  mailbox->set_flags(where, kSeen | kFlagged, 0);
  mailbox->set_flags(where, 0, kSeen);
  EXPECT_EQ(backend->inspect(Role::inbox), (Subjects{{"a", kFlagged}, {"b", 0}}));
  Copy archive{mailbox.get(), name_of(*mailbox, Role::archive)};
  mailbox->move(where, archive.folder);
  EXPECT_EQ(backend->inspect(Role::inbox), (Subjects{{"b", 0}}));
  archive.sync();
  const auto moved = archive.fetch().at("a");
  EXPECT_EQ(std::tie(moved.bytes, moved.flags, moved.stable_id),
            std::tuple(mail("a"), kFlagged, id));

  mailbox->move(archive.at("a"), "INBOX");
  inbox.sync();
  EXPECT_EQ(inbox.held.size(), 2);
  EXPECT_EQ(inbox.subjects(), (Subjects{{"a", kFlagged}, {"b", 0}}));
}

TEST_P(EveryMailbox, LeavesAloneWhatIsNoLongerThere) {
  const auto inbox = fill({"a", "b"});
  const auto gone = inbox.at("a");
  auto stale = inbox.at("b");
  stale.validity = "7";
  backend->change("a", Change::trash);
  const auto archive = name_of(*mailbox, Role::archive);
  for (const auto& where : {gone, stale}) {
    EXPECT_TRUE(fails([&] { mailbox->set_flags(where, kSeen, 0); }, Code::conflict));
    EXPECT_TRUE(fails([&] { mailbox->move(where, archive); }, Code::conflict));
  }
  mailbox->remove(gone);
  EXPECT_TRUE(fails([&] { mailbox->remove(stale); }, Code::conflict));
  EXPECT_TRUE(fails([&] { mailbox->move(inbox.at("b"), "Nowhere"); }, Code::conflict));
  EXPECT_TRUE(fails([&] { mailbox->remove({"INBOX", gone.validity, "../1:*"}); }, Code::invalid));
  EXPECT_EQ(backend->inspect(Role::inbox), (Subjects{{"b", 0}}));
  EXPECT_EQ(backend->inspect(Role::trash), (Subjects{{"a", 0}}));
}

TEST_P(EveryMailbox, KeepsAndRemovesDrafts) {
  Copy drafts{mailbox.get(), name_of(*mailbox, Role::drafts)};
  drafts.sync();
  mailbox->append(drafts.folder, mail("first"), kDraft | kSeen);
  mailbox->append(drafts.folder, mail("second"), kDraft);
  drafts.sync();
  EXPECT_EQ(drafts.subjects(), (Subjects{{"first", kDraft | kSeen}, {"second", kDraft}}));
  EXPECT_TRUE(drafts.fetch().at("first").bytes.ends_with(mail("first")));
  mailbox->remove(drafts.at("first"));
  drafts.sync();
  EXPECT_EQ(drafts.held.size(), 1);
  EXPECT_EQ(backend->inspect(Role::drafts), (Subjects{{"second", kDraft}}));
}

TEST_P(EveryMailbox, WaitsForMailUntilWokenOrCancelled) {
  constexpr Seconds kLong{600};
  auto inbox = fill({});
  backend->deliver(mail("a"));
  EXPECT_TRUE(mailbox->wait("INBOX", kLong));
  inbox.sync();
  // True says only that the folder may have changed.
  const auto wait_on = [&] {
    for (int alarms = 0; mailbox->wait("INBOX", kLong); inbox.sync()) ASSERT_LT(++alarms, 3);
  };
  {
    const std::jthread waker([&] { mailbox->wake(); });
    wait_on();
  }
  const std::jthread canceller([&] { mailbox->cancel(); });
  EXPECT_TRUE(fails(wait_on, Code::upstream, "cancelled"));
  EXPECT_TRUE(fails([&] { mailbox->folders(); }, Code::upstream, "cancelled"));
}

TEST_P(EverySender, SendsTheBytesToTheEnvelopeAfterTheCommit) {
  int commits = 0;
  const auto result = submit([&] {
    ++commits;
    EXPECT_TRUE(sender->sent().empty());
  });
  EXPECT_EQ(result.delivery, Delivery::sent) << result.detail;
  EXPECT_EQ(commits, 1);
  const auto sent = sender->sent();
  ASSERT_EQ(sent.size(), 1);
  EXPECT_EQ(sent[0].from, sender->address());
  EXPECT_THAT(sent[0].to, ElementsAre("ana@example.org", "bo@example.org", "cy@example.org"));
  EXPECT_EQ(sent[0].bytes, message);
}

TEST_P(EverySender, SendsNothingIfTheCommitFailsOrALineIsBroken) {
  EXPECT_TRUE(fails([&] { submit([] { throw Error(Code::conflict, "Withdrawn."); }); },
                    Code::conflict, "Withdrawn."));
  message.insert(0, "X-Note: a\nBcc: eve@example.org\r\n");
  EXPECT_EQ(submit().delivery, Delivery::refused);
  EXPECT_TRUE(sender->sent().empty());
}

TEST_P(EverySender, TellsARefusalFromABusyServer) {
  sender->suffer(Sender::Fault::refuses);
  const auto refused = submit();
  EXPECT_EQ(refused.delivery, Delivery::refused);
  EXPECT_THAT(refused.detail, HasSubstr("Nothing was sent."));
  sender->suffer(Sender::Fault::busy);
  EXPECT_EQ(submit().delivery, Delivery::retry);
  EXPECT_TRUE(sender->sent().empty());
}

TEST_P(EverySender, NeverRepeatsAMailWhoseAnswerIsLost) {
  sender->suffer(Sender::Fault::loses_answer);
  const auto result = submit();
  EXPECT_EQ(result.delivery, Delivery::unknown);
  EXPECT_THAT(result.detail, HasSubstr("look in Sent"));
  EXPECT_EQ(sender->sent().size(), 1);
}

}  // namespace postern::test::suite
