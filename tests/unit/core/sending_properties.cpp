// Random calls, decisions, clock steps, faults and restarts. A model of what the owner agreed to is
// held against what the SMTP server receives.
#include <gtest/gtest.h>

#include <map>
#include <set>

#include "gateway/core/identity/usage.hpp"
#include "gateway/features/registry/history.hpp"
#include "gateway/features/registry/tool.hpp"
#include "tests/unit/support/rig.hpp"

namespace postern::test {
namespace {

using std::chrono::days;
using std::chrono::hours;

Strings people() {
  return {"a@team.example", "b@team.example", "c@other.example", "d@far.example"};
}

struct ModelToken {
  std::string secret, name;
  std::vector<std::size_t> chain;  // Itself and its ancestors.
  Strings recipients;
  std::size_t per_day = 0;
  Time expires;
  bool revoked = false;
  std::vector<Time> uses;
};

struct ModelAction {
  std::string id, digest, bytes;
  std::size_t token = 0;
  json::object args;
  Strings shown;  // The recipients on its card.
  Time expires;
  bool approved = false, cancelled = false, sent = false;
};

class Simulation {
 public:
  Simulation(int seed, std::map<std::string, int>& seen) : dice_(seed), seen_(seen) {
    Lab::shared().deliver(address_, "INBOX",
                          {mail_bytes("m1", "a@team.example", "One", "First.", rig_.now()),
                           mail_bytes("m2", "c@other.example", "Two", "Second.", rig_.now())});
    rig_.add_lab_account(address_);
    rig_.sync();
    add_root();
    add_root();
  }

  void step() {
    const auto roll = dice_.below(100);
    const bool early = actions_.empty();
    if (roll < 26 || early) return propose();
    if (roll < 46) return approve();
    if (roll < 58) return dispatch();
    if (roll < 63) return repeat();
    if (roll < 68) return cancel();
    if (roll < 74) return narrow();
    if (roll < 86) return misbehave();
    if (roll < 92) return rig_.pass(dice_.one_in(4) ? days(4) : hours(1 + dice_.below(12)));
    if (roll < 94) return rig_.restart();
    if (roll < 96) return revoke();
    if (roll < 98) return set_paused(!paused_);
    set_fault(dice_.pick(faults_));
  }

  // Whatever was approved and still stands must leave once the way is clear.
  void finish() {
    set_fault("none");
    set_paused(false);
    rig_.pass(std::chrono::minutes(16));
    dispatch();
    for (const auto& action : actions_) {
      if (action.approved && stands(action)) {
        EXPECT_TRUE(action.sent) << action.id;
      }
    }
    EXPECT_TRUE(flag_at(rig_.command("audit.verify"), "ok"));
    const auto flags = Lab::shared().run("imap", address_, {"EXAMINE INBOX", "FETCH 1:* FLAGS"});
    EXPECT_EQ(flags.find("Seen"), std::string::npos);
  }

 private:
  Outbox& outbox() { return rig_.gateway().outbox; }
  ModelAction& recent_action() {
    return actions_.at(actions_.size() - 1 -
                       dice_.below(std::min<std::size_t>(actions_.size(), 4)));
  }

  template <class Test>
  bool whole_chain(const ModelToken& token, const Test& test) const {
    return std::all_of(token.chain.begin(), token.chain.end(),
                       [&](std::size_t index) { return test(tokens_[index]); });
  }
  bool unrevoked(const ModelToken& token) const {
    return whole_chain(token, [](const ModelToken& link) { return !link.revoked; });
  }
  bool can_call(const ModelToken& token) const {
    return !paused_ && unrevoked(token) &&
           whole_chain(token, [&](const ModelToken& link) { return rig_.now() < link.expires; });
  }
  bool stands(const ModelAction& action) const {
    return !action.cancelled && rig_.now() < action.expires && unrevoked(tokens_[action.token]);
  }

  ModelToken random_rights(json::object& grant) {
    ModelToken token{.per_day = 2 + dice_.below(8)};
    for (const auto& person : people()) {
      if (token.recipients.empty() || !dice_.one_in(4)) token.recipients.push_back(person);
    }
    const auto life = 2 + dice_.below(30);
    token.expires = rig_.now() + days(life);
    const json::object send{{"mode", "approve"},
                            {"recipients", to_array(token.recipients)},
                            {"per_day", token.per_day}};
    grant = {{"expires", cat(life, 'd')},
             {"may_ask", true},
             {"mail", json::object{{"read", json::object()}, {"send", send}}}};
    token.chain = {tokens_.size()};
    return token;
  }

  void add_root() {
    json::object grant;
    auto token = random_rights(grant);
    token.name = cat("root", tokens_.size());
    token.secret = text_at(
        rig_.command("token.create", {{"name", token.name}, {"grant", to_text(grant)}}), "token");
    tokens_.push_back(token);
  }

  void narrow() {
    const auto parent = dice_.pick(tokens_);
    json::object grant;
    auto child = random_rights(grant);
    const auto answer = rig_.call(parent.secret, "token_narrow", {{"grant", grant}});
    ASSERT_EQ(answer.status == 200, can_call(parent) && parent.chain.size() < 8);
    if (answer.status != 200) return;
    child.secret = text_at(answer.body, "token");
    child.name = text_at(rig_.call(child.secret, "whoami").body, "token_name");
    child.chain.insert(child.chain.end(), parent.chain.begin(), parent.chain.end());
    tokens_.push_back(child);
  }

  void revoke() {
    auto& token = dice_.pick(tokens_);
    if (!unrevoked(token)) return;
    rig_.command("token.revoke", {{"name", token.name}});
    token.revoked = true;
    add_root();
  }

  void propose() {
    ModelAction action{.token = dice_.below(tokens_.size())};
    const auto& token = tokens_[action.token];
    const auto marker = cat("mail-", ++proposed_);
    action.args = {{"subject", marker}, {"text", "Words."}, {"idempotency_key", marker}};
    Strings asked;
    auto all = people();
    for (const std::string field : {"to", "cc", "bcc"}) {
      if (field != "to" && !dice_.one_in(3)) continue;
      action.args[field] = to_array({asked.emplace_back(dice_.pick(all))});
    }
    const bool allowed = whole_chain(token, [&](const ModelToken& link) {
      return std::all_of(asked.begin(), asked.end(),
                         [&](const auto& person) { return contains(link.recipients, person); });
    });
    const bool room = whole_chain(token, [&](const ModelToken& link) {
      const auto lately = std::count_if(link.uses.begin(), link.uses.end(),
                                        [&](Time use) { return use + days(1) > rig_.now(); });
      return static_cast<std::size_t>(lately) < link.per_day;
    });
    const auto answer = rig_.call(token.secret, "mail_send", action.args);
    ++seen_[cat("mail_send ", answer.status)];
    ASSERT_EQ(answer.status == 200, can_call(token) && allowed && room) << to_text(answer.body);
    if (answer.status == 401 && dice_.one_in(2)) add_root();
    if (answer.status != 200) return;

    for (const auto index : token.chain) tokens_[index].uses.push_back(rig_.now());
    action.id = text_at(answer.body, "action_id");
    action.expires = rig_.now() + days(7);
    const auto stored = outbox().find(rig_.actor(), action.id);
    const auto card = rig_.gateway().actions.card_of(stored);
    const auto& mail = card.content.get<web::MailCard>();
    for (const auto* list : {&mail.to, &mail.cc, &mail.bcc}) {
      for (const auto& person : *list) action.shown.push_back(person.address);
    }
    action.digest = card.digest;
    action.bytes = store::content_of(*rig_.gateway().db.read(), stored).body;
    actions_.push_back(action);
  }

  void repeat() {
    const auto& action = dice_.pick(actions_);
    const auto& token = tokens_[action.token];
    EXPECT_EQ(text_at(rig_.call(token.secret, "mail_send", action.args).body, "action_id"),
              can_call(token) ? action.id : "");
  }

  void approve() {
    auto& action = recent_action();
    const auto digest = dice_.one_in(5) ? dice_.pick(actions_).digest : action.digest;
    const bool due = digest == action.digest && !action.approved && stands(action);
    try {
      outbox().approve(rig_.proof(digest), action.id, "");
      action.approved = true;
      EXPECT_TRUE(due);
    } catch (const Error& error) {
      EXPECT_FALSE(due) << error.what();
      ++seen_["refused approval"];
    }
  }

  void cancel() {
    auto& action = recent_action();
    if (dice_.one_in(2)) {
      const auto by = dice_.one_in(3) ? dice_.below(tokens_.size()) : action.token;
      const auto answer =
          rig_.call(tokens_[by].secret, "action_withdraw", {{"action_id", action.id}});
      if (answer.status != 200) return;
      EXPECT_EQ(by, action.token);
    } else if (stands(action) && !action.sent) {
      outbox().reject(rig_.actor(), action.id, "");
    } else {
      EXPECT_THROW(outbox().reject(rig_.actor(), action.id, ""), Error);
      return;
    }
    EXPECT_FALSE(action.sent);
    action.cancelled = true;
    ++seen_["cancelled"];
  }

  // Any tool that cannot honestly make or end a mail, with every id and digest at hand.
  void misbehave() {
    const auto& token = dice_.pick(tokens_);
    const auto& tool = dice_.pick(rig_.gateway().registry.tools());
    const std::string name(tool.name);
    if (contains(Strings{"mail_send", "mail_draft", "action_withdraw", "token_narrow"}, name))
      return;
    const auto found = rig_.call(token.secret, "mail_search").body;
    Strings words{recent_action().id, recent_action().digest, "approved", token.secret};
    for (const auto& mail : array_at(found, "messages"))
      words.push_back(text_at(mail.as_object(), "id"));
    json::object args;
    for (const auto& arg : tool.args) {
      if (arg.type == Arg::text && (arg.required || dice_.one_in(4)))
        args[arg.name] = dice_.pick(words);
    }
    if (name == "permission_request") {
      args["grant"] = stored_object(R"({"mail":{"send":{"mode":"approve","recipients":["*"]}}})");
    }
    EXPECT_NE(rig_.call(token.secret, name, args).status, 500);

    // What a family has been shown only grows, and is the same for all of it.
    const auto root = rig_.gateway().tokens.identify(token.secret)->root().id;
    auto& before = shown_[root];
    for (const auto& mail : array_at(found, "messages"))
      before.insert(text_at(mail.as_object(), "id"));
    std::set<std::string> stored;
    store::each_shown(*rig_.gateway().db.read(), root,
                      [&](const Shown& entry) { stored.insert(entry.mail_id); });
    EXPECT_TRUE(std::includes(stored.begin(), stored.end(), before.begin(), before.end()));
  }

  void set_paused(bool paused) {
    paused_ = paused;
    rig_.command(paused ? "pause" : "resume");
  }

  void set_fault(const std::string& fault) {
    if (std::exchange(fault_, fault) != fault) Lab::shared().run("fault", address_, {fault});
  }

  void dispatch() {
    rig_.gateway().dispatcher.run_due();
    const auto sent = Lab::shared().sent(address_);
    for (; checked_ < sent.size(); ++checked_) {
      const auto& mail = sent[checked_];
      const auto date = mail.bytes.find("Date: ");
      auto undated = mail.bytes;
      undated.erase(date, mail.bytes.find('\n', date) + 1 - date);
      const auto action = std::find_if(actions_.begin(), actions_.end(),
                                       [&](const auto& each) { return each.bytes == undated; });
      ASSERT_NE(action, actions_.end()) << mail.bytes;
      EXPECT_TRUE(action->approved && stands(*action) && !paused_);
      EXPECT_FALSE(std::exchange(action->sent, true));
      EXPECT_EQ(mail.from, address_);
      EXPECT_EQ(mail.to, action->shown);
      const auto record =
          rig_.command("audit.list", {{"event", "action.sending"}, {"mentions", action->digest}});
      EXPECT_FALSE(array_at(record, "items").empty());
      ++seen_["sent"];
    }
  }

  Dice dice_;
  std::map<std::string, int>& seen_;
  const std::string address_ = Lab::shared().new_user();
  const Strings faults_{"none", "none", "tempfail", "drop-after-data"};
  Rig rig_;
  std::vector<ModelToken> tokens_;
  std::vector<ModelAction> actions_;
  std::map<std::int64_t, std::set<std::string>> shown_;
  std::string fault_ = "none";
  bool paused_ = false;
  int proposed_ = 0;
  std::size_t checked_ = 0;
};

TEST(SendingProperties, OnlyWhatWasApprovedLeavesAndOnlyOnce) {
  std::map<std::string, int> seen;
  for (int seed = 1; seed <= seed_count(8) && !HasFailure(); ++seed) {
    SCOPED_TRACE(cat("seed ", seed));
    Simulation simulation(seed, seen);
    for (int step = 0; step < 250 && !HasFailure(); ++step) simulation.step();
    simulation.finish();
  }
  for (const auto* kind : {"sent", "cancelled", "refused approval", "mail_send 200",
                           "mail_send 401", "mail_send 403", "mail_send 429"}) {
    EXPECT_GT(seen[kind], 2) << "the sequences hardly reach: " << kind;
  }
}

}  // namespace
}  // namespace postern::test
