// When a standing approval fires, held against what lands in the Maildir's Sent folder.
#include <gtest/gtest.h>

#include <filesystem>
#include <map>

#include "policy/warnings.hpp"
#include "tests/unit/features/automation/desk.hpp"

namespace postern::test {
namespace {

using std::chrono::hours;
using std::chrono::minutes;

constexpr const char* kAda = "ada@harbour.test";

Strings sent_from(const Desk& desk) {
  Strings mails;
  for (const auto& file :
       std::filesystem::recursive_directory_iterator(desk.path() + "/work/.Sent")) {
    if (file.is_regular_file() && file.file_size() > 0)
      mails.push_back(test::read_file(file.path()));
  }
  return mails;
}

// Without the password, whose check is slow by design.
void stand(Desk& desk, Standing standing) {
  standing.automation_id = desk.automation().id;
  standing.recipients = {"*@harbour.test"};
  desk.gateway().db.write([&](Tx& tx) { store::insert_standing(tx.db, standing); });
}

TEST(Dmarc, OnlyTheOwnServersPassForTheVeryDomainCounts) {
  const std::pair<std::vector<std::string_view>, bool> cases[] = {
      {{"mx; spf=pass; dmarc=pass (p=REJECT dis=NONE) header.from=Harbour.test"}, true},
      {{"spf=pass; dmarc=pass action=none header.from=harbour.test;compauth=pass"}, false},
      {{"made-up.invalid; dmarc=pass header.from=harbour.test"}, false},
      {{"mx; spf=pass", "other; spf=pass", "mx; dmarc=pass header.from=harbour.test"}, false},
      {{"mx; dmarc=pass header.from=harbour.test", "other; dmarc=fail"}, false},
      {{}, false},
      {{"mx; dmarc=pass"}, false},
      {{"mx; dmarc=pass header.from=evil.test"}, false},
      {{"mx; dmarc=pass header.from=harbour.test.evil.test"}, false},
      {{"mx; dmarc=bestguesspass header.from=harbour.test"}, false},
      {{"mx; spf=pass", "mx 1; dmarc=pass header.from=harbour.test"}, true},
      {{"mx; spf=pass (; dmarc=pass header.from=harbour.test )"}, false},
      {{"mx; spf=pass (; dmarc=pass header.from=harbour.test "}, false},
      {{"mx; spf=pass smtp.mailfrom=\"; dmarc=pass header.from=harbour.test \""}, false},
      {{"mx; dmarc=pass header.from=harbour.test; dmarc=fail header.from=harbour.test"}, false}};
  for (const auto& [headers, passes] : cases) {
    EXPECT_EQ(policy::passed_dmarc(headers, "mx", "harbour.test"), passes)
        << (headers.empty() ? "" : headers.front());
  }
}

TEST(Dmarc, EachProviderHasItsOwnForm) {
  const std::string pass = "; dmarc=pass header.from=harbour.test";
  const auto microsoft = cat("spf=pass (sender IP is 192.0.2.1) smtp.mailfrom=harbour.test", pass,
                             ";compauth=pass reason=100");
  const struct {
    const char* provider;
    Strings headers;
    bool passes;
  } cases[] = {
      {"icloud", {"bimi.icloud.com; bimi=none", "dmarc.icloud.com" + pass}, true},
      {"icloud", {"evilicloud.com" + pass}, false},
      {"fastmail", {"mx4.messagingengine.com; arc=none", "mx4.messagingengine.com" + pass}, true},
      {"proton", {"mail.protonmail.ch; dkim=pass", "mail.protonmail.ch" + pass}, true},
      {"yahoo", {"atlas1.free.mail.bf1.yahoo.com" + pass}, true},
      {"gmail", {"mx.google.com" + pass}, true},
      {"gmail", {"mx.google.com; spf=none", "mx.google.com" + pass}, false},
      {"gmail", {microsoft}, false},
      {"microsoft365", {microsoft}, true},
      {"outlook", {"mx.microsoft.com 1" + pass}, true},
      {"microsoft365", {"spf=pass" + pass}, false},
      {"microsoft365", {"dkim=none header.d=none;dmarc=none", microsoft}, false}};
  const auto providers = connectors::built_in_providers();
  for (const auto& one : cases) {
    const std::vector<std::string_view> headers(one.headers.begin(), one.headers.end());
    const auto& server = connectors::provider_named(providers, one.provider)->auth_server;
    EXPECT_EQ(policy::passed_dmarc(headers, server, "harbour.test"), one.passes) << headers.back();
    EXPECT_FALSE(policy::passed_dmarc(headers, "", "harbour.test"));
  }
}

struct Flaw {
  const char* why;  // What the owner is told. Empty: the reply is released.
  std::string from = kAda;
  std::string headers;
  json::object args;
  bool dmarc = true;
  std::string to = "me@example.com";
};

std::vector<Flaw> flaws() {
  const auto list = [](const char* address) { return to_array({address}); };
  return {{""},
          {"", kAda, "Cc: bo@harbour.test\r\n", {{"reply_all", true}}},
          {.why = "DMARC", .dmarc = false},
          {"names the sender", "eve@evil.test"},
          {"names the sender",
           "eve@evil.test",
           "Cc: bo@harbour.test\r\n",
           {{"to", list("bo@harbour.test")}}},
          {"names the sender", kAda, "Cc: eve@evil.test\r\n", {{"reply_all", true}}},
          {"was not on all the mail", kAda, "Reply-To: cy@harbour.test\r\n"},
          {"a Bcc", kAda, "Cc: bo@harbour.test\r\n", {{"bcc", list("bo@harbour.test")}}},
          {"The link", kAda, "", {{"text", "See https://example.net/x"}}},
          {.why = "To or Cc", .to = "all@harbour.test"}};
}

TEST(Standing, SaysWhyAReplyIsHeld) {
  Desk desk;
  desk.automate(kReplies, {{"per_sender", "100"}});
  stand(desk, {.id = "s", .per_day = 100, .delay = minutes(5), .expires = desk.now() + hours(1)});
  int number = 0;
  for (const auto& flaw : flaws()) {
    const auto run =
        desk.receive({.id = cat('m', ++number),
                      .from = flaw.from,
                      .headers = cat(flaw.dmarc ? dmarc_pass(flaw.from) : "", flaw.headers),
                      .to = flaw.to});
    const auto id = text_at(desk.reply(run, flaw.args).body, "action_id");
    EXPECT_EQ(desk.state_of(id), "held");
    const auto told = desk.end(run);
    EXPECT_EQ(desk.state_of(id), *flaw.why == 0 ? "approved" : "held") << told;
    EXPECT_NE(told.find(flaw.why), std::string::npos) << told;
  }

  const auto failing = desk.receive({"failing", kAda, dmarc_pass(kAda)});
  const auto id = text_at(desk.reply(failing).body, "action_id");
  desk.end(failing, {1, "", "It exited with 1."});
  EXPECT_EQ(desk.state_of(id), "held");
}

TEST(Standing, ReleasesNothingAfterTheOwnersWordsNorToBulkMailNorForLater) {
  Desk desk;
  desk.automate(cat("may_tell = true\n", kReplies), {{"bulk", true}});
  stand(desk, {.id = "s", .per_day = 9, .delay = minutes(5), .expires = desk.now() + hours(1)});
  const auto expect_held = [&](const automation::StartedRun& run, const char* why,
                               const json::object& args = {}) {
    auto id = text_at(desk.reply(run, args).body, "action_id");
    const auto told = desk.end(run);
    EXPECT_NE(told.find(why), npos) << told;
    EXPECT_EQ(desk.state_of(id), "held") << why;
    return id;
  };
  const auto ask = [&](const automation::StartedRun& run) {
    auto id = text_at(desk.call(run.secret, "owner_ask", {{"text", "Well?"}}).body, "action_id");
    desk.command("actions.answer", {{"id", id}, {"text", "Yes."}});
    return id;
  };
  expect_held(desk.receive({"list", kAda, dmarc_pass(kAda) + "List-Id: <a.harbour.test>\r\n"}),
              "bulk", {{"text", "To the list."}});
  const auto later =
      expect_held(desk.receive({"later", kAda, dmarc_pass(kAda)}), "later",
                  {{"text", "Tomorrow."}, {"send_at", rfc3339(desk.now() + hours(9))}});
  desk.command("actions.redo", {{"id", later}, {"note", "Now."}});
  expect_held(desk.begin_next().value(), "a note or an answer", {{"text", "Today."}});

  const auto asker = desk.receive({"asked", kAda, dmarc_pass(kAda)});
  ask(asker);
  EXPECT_FALSE(desk.begin_next()) << "while the run that asked is under way";
  desk.end(asker);
  expect_held(desk.begin_next().value(), "a note or an answer", {{"text", "Certainly."}});

  const auto waiter = desk.receive({"waited", kAda, dmarc_pass(kAda)});
  desk.call(waiter.secret, "action_status", {{"action_id", ask(waiter)}});
  expect_held(waiter, "a note or an answer", {{"text", "Of course."}});
  EXPECT_FALSE(desk.begin_next()) << "since it has had its answer";

  desk.put({"forged", kAda});
  expect_held(
      desk.receive({"genuine", kAda, dmarc_pass(kAda) + "References: <forged@example.org>\r\n"}),
      "did not pass DMARC");
}

TEST(Standing, WhatARunReadBesideMailMustBeReleased) {
  Desk desk;
  desk.automate(cat(kReplies, "[[http]]\nservice = 'crm'\nmethods = ['GET']\npaths = ['/x']\n"));
  stand(desk, {.id = "a", .per_day = 9, .delay = minutes(5), .expires = desk.now() + hours(1)});
  for (const bool released : {false, true}) {
    const auto run = desk.receive({released ? "two" : "one", kAda, dmarc_pass(kAda)});
    desk.call(run.secret, "http_request", {{"service", "crm"}, {"method", "GET"}, {"path", "/x"}});
    const auto id = text_at(desk.reply(run).body, "action_id");
    const auto told = desk.end(run);
    EXPECT_EQ(desk.state_of(id), released ? "approved" : "held") << told;
    stand(desk,
          {released ? "c" : "b", 0, {}, {"services"}, 9, minutes(5), {}, desk.now() + hours(1)});
  }
}

TEST(Standing, OneThatIsOverAtDispatchSendsNothingUnlessTheOwnerApproves) {
  Desk desk;
  desk.automate();
  stand(desk, {.id = "s", .per_day = 9, .delay = minutes(5), .expires = desk.now() + hours(1)});
  Strings ids;
  for (const auto* name : {"one", "two"}) {
    const auto run = desk.receive({name, kAda, dmarc_pass(kAda)});
    ids.push_back(text_at(desk.reply(run, {{"text", name}}).body, "action_id"));
    desk.end(run);
  }
  auto& outbox = desk.gateway().outbox;
  outbox.approve(desk.proof(outbox.take_back(desk.actor(), ids[1]).digest), ids[1], "");
  desk.pass(hours(2));
  desk.gateway().dispatcher.run_due();
  EXPECT_EQ(desk.state_of(ids[0]), "failed");
  EXPECT_EQ(desk.state_of(ids[1]), "done");
  EXPECT_EQ(sent_from(desk).size(), 1U);
}

// Random mail, runs, decisions, clock steps and restarts, beside a model of what may leave when.
class Simulation {
 public:
  static constexpr std::size_t kProposalsADay = 12;
  static constexpr std::int64_t kReleasesADay = 2;
  static constexpr Seconds kDelay = minutes(10);

  Simulation(int seed, std::map<std::string, int>& seen) : dice_(seed), seen_(seen) {
    desk_.automate(cat(kReplies, "per_day = ", kProposalsADay), {{"per_sender", "100"}});
    renew();
  }

  void step() {
    const auto roll = dice_.below(100);
    if (roll < 45 || replies_.empty()) {
      answer();
    } else if (roll < 55) {
      stop(replies_.back());
    } else if (roll < 63) {
      desk_.restart();
      for (auto& reply : replies_) {
        if (reply.due) reply.due = desk_.now() + kDelay;
      }
    } else if (roll < 70) {
      renew();
    } else {
      desk_.pass(dice_.one_in(6) ? hours(13) : minutes(1 + dice_.below(12)));
    }
    if (dice_.one_in(2))
      automation::recall_lapsed(desk_.gateway().automations.handles(), desk_.user().id);
    if (dice_.one_in(4)) return;
    desk_.gateway().dispatcher.run_due();
    check();
  }

 private:
  struct Reply {
    std::string id, post;
    std::optional<Time> due;  // Set while it may leave.
    bool sent = false;
  };

  static std::size_t in_a_day(const std::vector<Time>& times, Time now) {
    return std::ranges::count_if(times, [&](Time time) { return now < time + hours(24); });
  }

  void renew() {
    if (standing_ > 0) desk_.command("standing.remove", {{"id", cat(standing_)}});
    for (auto& reply : replies_) reply.due.reset();
    releases_.clear();
    expires_ = desk_.now() + hours(20);
    stand(desk_, {cat(++standing_), 0, {}, {}, kReleasesADay, kDelay, {}, expires_});
  }

  void answer() {
    const auto all = flaws();
    const auto flaw = dice_.one_in(2) ? all.front() : dice_.pick(all);
    const auto post = cat('m', ++posts_);
    auto run = desk_.receive({.id = post,
                              .from = flaw.from,
                              .headers = cat(flaw.dmarc ? dmarc_pass(flaw.from) : "", flaw.headers),
                              .to = flaw.to});
    if (dice_.one_in(2)) {
      const auto wide = parse_json(R"({"expires": "never", "mail": {"read": {},
          "send": {"mode": "approve", "recipients": ["*"], "per_day": 999}}})");
      run.secret =
          text_at(desk_.call(run.secret, "token_narrow", {{"grant", *wide}}).body, "token");
    }
    const auto now = desk_.now();
    const auto answer = desk_.reply(run, flaw.args);
    const auto told = desk_.end(run);
    ASSERT_EQ(desk_.call(run.secret, "whoami").status, 401);
    ASSERT_EQ(answer.status, in_a_day(proposals_, now) < kProposalsADay ? 200 : 429);
    ++seen_[cat(answer.status)];
    if (answer.status != 200) return;
    proposals_.push_back(now);
    auto& reply = replies_.emplace_back(Reply{text_at(answer.body, "action_id"), post});
    if (*flaw.why == 0 && now + kDelay < expires_ && in_a_day(releases_, now) < kReleasesADay) {
      releases_.push_back(now);
      reply.due = now + kDelay;
    }
    ASSERT_EQ(desk_.state_of(reply.id), reply.due ? "approved" : "held") << told;
    if (told.find("its cap") != std::string::npos) ++seen_["capped"];
  }

  void stop(Reply& reply) {
    if (desk_.state_of(reply.id) != "approved") return;
    auto& outbox = desk_.gateway().outbox;
    dice_.one_in(2) ? outbox.take_back(desk_.actor(), reply.id)
                    : outbox.reject(desk_.actor(), reply.id, "");
    reply.due.reset();
    ++seen_["stopped"];
  }

  void check() {
    const auto sent = sent_from(desk_);
    const auto now = desk_.now();
    for (auto& reply : replies_) {
      if (reply.due && *reply.due <= now && now < expires_ && !reply.sent) {
        reply.sent = true;
        ++seen_["sent"];
      }
      const auto copies = std::ranges::count_if(sent, [&](const std::string& bytes) {
        return bytes.find(cat("Subject: Re: About ", reply.post, "\r")) != std::string::npos;
      });
      ASSERT_EQ(copies, reply.sent ? 1 : 0) << reply.post << ' ' << desk_.state_of(reply.id);
    }
    for (const auto& bytes : sent) ASSERT_NE(bytes.find(kAutomaticMark), bytes.npos);
  }

  Dice dice_;
  std::map<std::string, int>& seen_;
  Desk desk_;
  std::vector<Reply> replies_;
  std::vector<Time> proposals_, releases_;
  Time expires_;
  int standing_ = 0, posts_ = 0;
};

TEST(Standing, NothingIsReleasedUntilTheServerIsNamed) {
  Desk desk;
  desk.command("account.set", {{"name", "work"}, {"auth_server", ""}});
  desk.automate();
  stand(desk, {.id = "s", .per_day = 9, .delay = minutes(5), .expires = desk.now() + hours(1)});
  const auto run = desk.receive({"one", kAda, dmarc_pass(kAda)});
  const auto id = text_at(desk.reply(run).body, "action_id");
  EXPECT_NE(desk.end(run).find("--auth-server"), npos);
  EXPECT_EQ(desk.state_of(id), "held");
}

TEST(Standing, AReleasedReplyIsHeldAgainOnceSomeoneElseHasWritten) {
  const std::string answers = "References: <ask@example.org>\r\n";
  for (const Post& later :
       {Post{"more", kAda, answers},
        Post{.id = "mine", .from = "me@example.com", .headers = answers, .folder = "Sent"}}) {
    Desk desk;
    desk.automate();
    stand(desk, {.id = "s", .per_day = 9, .delay = minutes(5), .expires = desk.now() + hours(1)});
    const auto run = desk.receive({"ask", kAda, dmarc_pass(kAda)});
    const auto id = text_at(desk.reply(run).body, "action_id");
    desk.end(run);
    ASSERT_EQ(desk.state_of(id), "approved");
    desk.pass(minutes(6));
    desk.put(later);  // No sync has seen it.
    desk.gateway().dispatcher.run_due();
    EXPECT_EQ(desk.state_of(id), "held") << later.id;
    auto& outbox = desk.gateway().outbox;
    outbox.approve(desk.proof(outbox.find(desk.actor(), id).digest), id, "");
    desk.gateway().dispatcher.run_due();
    EXPECT_EQ(desk.state_of(id), "done");
  }
}

TEST(Triggers, AClockThatWasYearsAheadStallsNothingAndRepeatsNothing) {
  for (const bool restarts : {false, true}) {
    Desk desk;
    desk.automate();
    const auto step = [&](Seconds by) {
      desk.pass(by);
      if (restarts) desk.restart();
    };
    desk.put({"before"});
    desk.collect();
    step(std::chrono::years(3));
    desk.collect();
    desk.put({"ahead"});
    desk.collect();
    desk.pass(hours(1));
    desk.collect();
    step(-std::chrono::years(3));
    desk.put({"after"});
    EXPECT_EQ(text_at(desk.collect(), "subject"), "About after");
    EXPECT_EQ(array_at(desk.command("automation.runs"), "items").size(), 3U);
  }
}

TEST(Standing, OnlyWhatItCoversLeavesAndOnlyAfterItsDelay) {
  std::map<std::string, int> seen;
  for (int seed = 1; seed <= seed_count(4); ++seed) {
    Simulation simulation(seed, seen);
    for (int step = 0; step < 45; ++step) {
      ASSERT_NO_FATAL_FAILURE(simulation.step()) << "seed " << seed << ", step " << step;
    }
  }
  for (const auto* event : {"429", "capped", "stopped", "sent"}) EXPECT_GT(seen[event], 0) << event;
}

}  // namespace
}  // namespace postern::test
