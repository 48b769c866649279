// What a run can reach: only what its audience has seen, however the rest of the mailbox looks.
#include <gtest/gtest.h>

#include <set>

#include "tests/unit/features/automation/desk.hpp"

namespace postern::test {
namespace {

using std::chrono::hours;

constexpr std::string_view kWide = R"(
memory = "read"
[mail.read]
folders = ["INBOX", "Sent", "Drafts", "Trash", "Private", "Lawsuit"]
exclude_addresses = ["*@bank.example"]
attachments = true
[mail.send]
mode = "approve"
recipients = ["*"]
attachments = true
[mail.organize]
folders = ["INBOX"]
)";
constexpr const char* kInThread = "References: <root@example.org>\r\n";

// Two of these with one seed differ only in mail that the run's audience has not seen.
class World {
 public:
  World(int seed, int variant, bool by_people) {
    Dice same(seed);
    Dice own(seed * 1000 + variant);
    const std::string everyone = "ada@example.org, bo@example.org";
    for (std::size_t i = 1 + same.below(3); i-- > 0;) {
      const bool sent = same.one_in(2);
      seen.push_back(cat("seen", i));
      desk.put({seen.back(), sent ? "me@example.com" : "cy@example.org",
                cat(kInThread, "Cc: ", everyone, "\r\n"), "harbour walrus", sent ? "Sent" : ""},
               hours(10 + i));
    }
    const auto hide = [&](Post post) {
      if (own.one_in(3) && variant == 0) return;
      hidden.push_back(post.id = cat("hidden", hidden.size(), 'v', variant));
      post.text = own.one_in(2) ? "walrus secret" : "harbour secret";
      desk.put(post, hours(1 + own.below(20)));
    };
    for (int round = 0; round <= variant; ++round) {
      hide({"", "ada@example.org", kInThread});
      hide({"", "ada@example.org", cat(kInThread, "Reply-To: bo@example.org\r\n")});
      hide({"", "me@example.com", kInThread, "", "Drafts", everyone});
      hide({"", "me@example.com", kInThread, "", "Trash", everyone});
      hide(
          {"", "me@example.com", cat(kInThread, "Bcc: lex@law.example\r\n"), "", "Sent", everyone});
      hide({"", "ada@example.org", by_people ? "Cc: dee@example.org\r\n" : "Cc: bo@example.org\r\n",
            "", variant == 0 ? "" : "Lawsuit"});
      hide({"", "me@example.com", "", "", "Drafts", everyone});
      hide({"", "me@example.com", "Bcc: lex@law.example\r\n", "", "Sent", everyone});
      hide({"", "me@example.com", "", "", "Sent",
            variant == 0 ? "ada@example.org" : "bo@example.org"});
    }
    if (variant == 1)
      desk.put({"root", "dee@example.org", "References: <older@example.org>\r\n"}, hours(30));
    if (by_people) {
      desk.put({seen.emplace_back("apart"), "me@example.com", "", "walrus tusks", "Sent", everyone},
               hours(40));
    }
    desk.command("memory.add", {{"text", "Be brief."}, {"for", "example.org"}});
    for (const auto* narrower : {"ada@example.org", "*@law.example"})
      desk.command("memory.add", {{"text", cat("walrus secret ", variant)}, {"for", narrower}});
    desk.automate(kWide, {{"context", by_people ? "people" : "thread"}});
    run = desk.receive({"new", "ada@example.org", cat(kInThread, "Cc: bo@example.org\r\n"),
                        "The secret of the harbour walrus?"});
    seen.emplace_back("new");
  }

  // With what is random by design taken out.
  std::string answer(const std::string& secret, const std::string& tool, const json::object& args) {
    auto [status, body] = desk.call(secret, tool, args);
    if (const auto id = optional_text(body, "action_id")) {
      desk.call(secret, "action_withdraw", {{"action_id", *id}});
    }
    for (const auto* key : {"action_id", "token_name", "next_cursor"}) body.erase(key);
    return cat(status, ' ', to_text(body));
  }

  std::string narrowed(std::string_view grant) {
    const json::object args{{"grant", parse_json(grant).value()}};
    return text_at(desk.call(run.secret, "token_narrow", args).body, "token");
  }

  Desk desk;
  Strings seen, hidden;
  automation::StartedRun run;
};

std::vector<std::pair<std::string, json::object>> calls_for(World& world, World& other) {
  const auto thread =
      text_at(world.desk.call(world.run.secret, "mail_read", {{"id", world.run.run.mail_id}}).body,
              "thread_id");
  std::vector<std::pair<std::string, json::object>> calls{
      {"whoami", {}},
      {"mail_folders", {}},
      {"mail_context", {}},
      {"mail_thread", {{"thread_id", thread}}},
      {"updates_wait", {{"cursor", "0.a0"}}},
      {"mail_send", {{"to", to_array({"ada@example.org"})}, {"text", "Hello."}}},
      {"mail_send", {{"to", to_array({"bo@example.org"})}, {"text", "Hello."}}},
      {"mail_send", {{"to", to_array({"cy@example.org"})}, {"text", "Hello."}}}};
  for (const auto* word : {"", "walrus", "secret", "lex", "dee", "ada"}) {
    calls.push_back({"mail_search", {{"query", word}}});
    calls.push_back({"mail_search", {{"query", cat(word, " OR harbours")}, {"order", "best"}}});
    calls.push_back({"mail_search", {{"query", cat('-', word, " OR in:Lawsuit")}}});
    calls.push_back({"mail_search", {{"from", word}, {"limit", 1}}});
    calls.push_back({"contacts_search", {{"query", word}}});
  }
  for (const auto* folder : {"INBOX", "Sent", "Drafts", "Lawsuit", "Lawsuits"}) {
    calls.push_back({"mail_search", {{"folder", folder}, {"unread", true}}});
  }
  for (auto* side : {&world, &other}) {
    for (const auto& post : side->hidden) {
      const auto id = side->desk.id_of(post);
      const auto to = to_array({"ada@example.org"});
      calls.push_back({"mail_read", {{"id", id}}});
      calls.push_back({"mail_context", {{"id", id}}});
      calls.push_back({"mail_attachment", {{"id", id}, {"attachment_id", "1"}}});
      calls.push_back({"mail_organize", {{"ids", to_array({id})}, {"flagged", true}}});
      calls.push_back({"mail_send", {{"to", to}, {"forward_id", id}}});
      calls.push_back({"mail_draft", {{"to", to}, {"reply_to_id", id}, {"text", "Hello."}}});
    }
  }
  return calls;
}

TEST(Confinement, MailThatTheAudienceHasNotSeenChangesNoAnswer) {
  for (int seed = 1; seed <= seed_count(2); ++seed) {
    World a(seed, 0, seed % 2 == 0), b(seed, 1, seed % 2 == 0);
    std::set<std::string> expected, found;
    for (const auto& post : b.seen) expected.insert(b.desk.id_of(post));
    const auto listed = b.desk.call(b.run.secret, "mail_search").body;
    for (const auto& mail : array_at(listed, "messages"))
      found.insert(text_at(mail.as_object(), "id"));
    EXPECT_EQ(found, expected) << "seed " << seed;

    const auto calls = calls_for(a, b);
    for (
        const std::string_view grant :
        {"",
         R"({"memory": "read", "mail": {"read": {}, "send": {"mode": "approve", "recipients": ["known"]}}})"}) {
      const auto in_a = grant.empty() ? a.run.secret : a.narrowed(grant);
      const auto in_b = grant.empty() ? b.run.secret : b.narrowed(grant);
      for (const auto& [tool, args] : calls) {
        const auto answer = a.answer(in_a, tool, args);
        ASSERT_EQ(answer, b.answer(in_b, tool, args)) << seed << tool << to_text(args);
        EXPECT_EQ(answer.find("bank.example"), std::string::npos) << answer;
        EXPECT_EQ(answer.find("walrus secret"), std::string::npos) << answer;
      }
    }
  }
}

TEST(Confinement, ARunWritesOneMailAndOnlyToItsAudience) {
  Desk desk;
  desk.automate(kWide);
  const auto run = desk.receive({"new", "ada@example.org"});
  for (const auto* field : {"to", "cc", "bcc"}) {
    EXPECT_EQ(desk.reply(run, {{field, to_array({"eve@example.net"})}}).status, 403) << field;
  }
  const auto first = desk.reply(run).body;
  EXPECT_EQ(text_at(first, "state"), "held");
  EXPECT_EQ(desk.reply(run).body, first);
  EXPECT_EQ(desk.reply(run, {{"text", "Another."}}).status, 429);
  desk.call(run.secret, "action_withdraw", {{"action_id", first.at("action_id")}});
  const auto second = text_at(desk.reply(run, {{"text", "Another."}}).body, "action_id");

  desk.end(run);
  EXPECT_EQ(desk.call(run.secret, "whoami").status, 401);
  EXPECT_EQ(desk.state_of(second), "held");
  EXPECT_EQ(array_at(desk.command("token.list"), "items").size(), 1U);
}

TEST(Confinement, TheAudienceIsCheckedAgainAtDispatch) {
  Desk desk;
  desk.automate(kWide);
  const auto run = desk.receive({"new", "ada@example.org"});
  MailPayload letter{.account = "work", .recipients = {"eve@example.net"}};
  const auto caller = desk.gateway().tokens.identify(run.secret);
  EXPECT_EQ(desk.gateway().mail.send.recheck(*caller, letter.content("", "")).rule, "run.audience");
}

TEST(Confinement, ARunIsJudgedByItsOwnReadsAndNarrowsWithinItsOwnLimit) {
  Desk desk;
  desk.automate();
  const std::string passage =
      "The harbour lease ends on the ninth of March and the landlord wants double the rent.";
  const auto first = desk.receive({"one", "ada@example.org", "", passage});
  desk.call(first.secret, "mail_read", {{"id", first.run.mail_id}});
  const json::object narrow{{"grant", json::object()}};
  for (int i = 0; i < 100; ++i)
    ASSERT_EQ(desk.call(first.secret, "token_narrow", narrow).status, 200);
  EXPECT_EQ(desk.call(first.secret, "token_narrow", narrow).status, 429);

  const auto second = desk.receive({"two", "bo@example.org"});
  EXPECT_EQ(desk.call(second.secret, "token_narrow", narrow).status, 200);
  const auto id = text_at(desk.reply(second, {{"text", passage}}).body, "action_id");
  const auto warnings = to_text(desk.command("actions.show", {{"id", id}}).at("warnings"));
  EXPECT_EQ(warnings.find("ada@"), std::string::npos) << warnings;
}

TEST(Triggers, SkipsAndCaps) {
  Desk desk;
  desk.put({"before", "ada@example.org"});
  desk.automate(kReplies, {{"per_sender", "2"}, {"per_day", "4"}});
  desk.put({"late", "ada@example.org"}, hours(1));
  desk.put({"elsewhere", "ada@example.org", "", "", "Private"});
  EXPECT_TRUE(desk.collect().empty());
  const std::pair<Post, const char*> cases[] = {
      {{"a", "Me <ME@example.com>"}, "your own"},
      {{"b", "ada@example.org", "Auto-Submitted: auto-replied\r\n"}, "automatic"},
      {{"c", "ada@example.org", "List-Id: <talk.example.org>\r\n"}, "list mail"},
      {{"d", "ada@example.org", "Return-Path: <>\r\n"}, "bounce"},
      {{"e", "No-Reply@example.org"}, "takes no replies"},
      {{"f", "talk-request@example.org"}, "takes no replies"},
      {{"g", "ada@example.org, bo@example.org"}, "one sender"},
      {{"h", "ada@example.org", "Auto-Submitted: no\r\n"}, ""},
      {{"h", "ada@example.org", "Received: again\r\n"}, "Another copy"},
      {{"i", "Ada+1@example.org"}, ""},
      {{"j", "ada+2@example.org"}, ""},
      {{"k", "noreply@form.example", "Reply-To: bo@example.org\r\n"}, ""},
      {{"l", "cy@example.org"}, ""},
      {{"m", "dee@example.org"}, ""}};
  for (const auto& [post, why] : cases) {
    desk.put(post);
    const auto run = desk.collect();
    EXPECT_EQ(text_at(run, "subject"), "About " + post.id);
    EXPECT_EQ(text_at(run, "state"), *why == 0 ? "waiting" : "skipped") << post.id;
    EXPECT_NE(text_at(run, "why").find(why), std::string::npos) << to_text(run);
  }
  const auto begin_all = [&] {
    Strings senders;
    while (!store::next_runs(*desk.gateway().db.read(), desk.now()).empty()) {
      if (const auto begun = desk.begin_next()) senders.push_back(begun->run.sender);
    }
    return senders;
  };
  EXPECT_EQ(begin_all(), (Strings{"ada@example.org", "Ada+1@example.org", "noreply@form.example",
                                  "cy@example.org"}));
  EXPECT_NE(text_at(desk.collect(), "why").find("put off"), npos);
  desk.pass(hours(23));
  EXPECT_EQ(begin_all(), Strings());
  desk.pass(hours(2));
  EXPECT_EQ(begin_all(), (Strings{"ada+2@example.org", "dee@example.org"}));
}

TEST(Triggers, ARestartRepeatsOnlyARunThatProposedNothing) {
  Desk desk;
  desk.automate();
  const auto answered = desk.receive({"one", "ada@example.org"});
  const auto silent = desk.receive({"two", "bo@example.org"});
  desk.reply(answered);
  desk.restart();
  automation::recover_runs(desk.gateway().automations.handles());
  desk.collect();
  EXPECT_EQ(desk.call(silent.secret, "whoami").status, 401);
  EXPECT_EQ(desk.begin_next().value().run.id, silent.run.id);
  EXPECT_FALSE(desk.begin_next());
}

}  // namespace
}  // namespace postern::test
