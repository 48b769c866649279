// What a token can learn of a mailbox, and what it can do to one, over random mailboxes and calls.
#include <gtest/gtest.h>

#include "tests/unit/support/rig.hpp"

namespace postern::test {
namespace {

constexpr std::string_view kGrant = R"(
accounts = ["work"]
[mail.read]
folders = ["INBOX", "Archive"]
max_age = "30d"
exclude_addresses = ["*@bank.example"]
attachments = true
[mail.send]
mode = "approve"
recipients = ["thread"]
per_day = 1000
)";

Strings words() { return {"harbour", "invoice", "friday", "walrus", "code", "482913", "771204"}; }

// Two of these with one seed differ only outside the grant, and in a one-time code.
class World {
 public:
  World(int seed, int variant) {
    Dice same(seed);
    Dice own(seed * 1000 + variant);
    const auto work = rig_.path() + "/work";
    const auto other = rig_.path() + "/other";
    rig_.add_maildir_account("work", work);
    rig_.add_maildir_account("other", other);
    const auto code = cat("Your verification code is ", variant == 0 ? "482913" : "771204", ".");
    put(work, mail_bytes("code", "id@cloud.example", "Sign in", code, rig_.now()));
    for (int i = 0; i < 14; ++i) {
      put(same.one_in(3) ? work + "/.Archive" : work,
          random_mail(same, cat("in", i), cat("p", same.below(4), "@example.org"), 20));
    }
    for (std::size_t i = own.below(20); i-- > 0;) {
      const auto id = cat("out", i);
      switch (own.below(4)) {
        case 0:
          put(work + "/.Private", random_mail(own, id, "p1@example.org", 20));
          break;
        case 1:
          put(work, random_mail(own, id, "p2@pay.bank.example", 20));
          break;
        case 2:
          put(work, mail_bytes(id, "old@example.org", "walrus", "harbour",
                               rig_.now() - std::chrono::days(40)));
          break;
        default:
          put(other, random_mail(own, id, "p9@example.org", 20));
      }
    }
    rig_.sync();
    token_ = rig_.token("agent", kGrant);
  }

  // With what is random by design taken out.
  std::string answer(const std::string& tool, json::object args) {
    if (args.contains("cursor")) args["cursor"] = cursor_;
    auto [status, body] = rig_.call(token_, tool, args);
    cursor_ = text_at(body, "next_cursor");
    if (!cursor_.empty()) body["next_cursor"] = true;
    if (const auto id = optional_text(body, "action_id")) {
      body["action_id"] = text_at(rig_.command("actions.show", {{"id", *id}}), "text");
    }
    return cat(status, ' ', to_text(body));
  }

  // Of every mail, in scope or not.
  Strings ids() {
    Strings all{"none"};
    for (const auto& mail :
         rig_.gateway().mail.mailboxes.owner_view(rig_.user().id).search({.limit = 100}).messages) {
      all.insert(all.end(), {mail.id, mail.thread_id});
    }
    return all;
  }

 private:
  std::string random_mail(Dice& dice, const std::string& id, const std::string& from, int days) {
    const auto all = words();
    const auto& subject = all.at(dice.below(5));
    const auto& first = all.at(dice.below(4));
    const auto text = cat(first, ' ', all.at(dice.below(4)));
    const auto date =
        rig_.now() - std::chrono::minutes(dice.below(static_cast<std::size_t>(days) * 1440));
    const std::string parent = dice.one_in(2) ? "in" : "out";
    return mail_bytes(id, from, subject, text, date,
                      cat("References: <", parent, dice.below(20), "@example.org>\r\n"));
  }

  void put(const std::string& folder, const std::string& bytes) {
    for (const auto* part : {"/cur", "/new", "/tmp"}) make_folder(folder + part);
    write_file(cat(folder, "/cur/", ++files_, ":2,"), bytes);
  }

  Rig rig_;
  std::string token_, cursor_;
  int files_ = 0;
};

TEST(MailboxProperties, WorldsThatDifferOutsideTheGrantOrInACodeLookAlike) {
  for (int seed = 1; seed <= seed_count(4); ++seed) {
    World first(seed, 0);
    World second(seed, 1);
    Dice dice(seed);
    auto ids = first.ids();
    for (auto& id : second.ids()) ids.push_back(std::move(id));
    const auto all = words();
    const Strings folders{"INBOX", "Archive", "Private", "Nowhere"};
    int fruitful = 0;
    const auto compare = [&](const std::string& tool, const json::object& args) {
      const auto answer = first.answer(tool, args);
      EXPECT_EQ(answer, second.answer(tool, args))
          << "seed " << seed << ' ' << tool << to_text(args);
      fruitful += answer.find("\"subject\"") != std::string::npos ? 1 : 0;
      return answer.find("next_cursor") != std::string::npos;
    };
    compare("mail_folders", {});
    for (int round = 0; round < 40; ++round) {
      json::object search{{"limit", 1 + dice.below(6)}};
      if (!dice.one_in(3)) search["query"] = dice.pick(all);
      if (dice.one_in(4)) search["folder"] = dice.pick(folders);
      if (dice.one_in(4)) search["from"] = cat('p', dice.below(4));
      while (compare("mail_search", search)) search["cursor"] = "";
      compare("contacts_search",
              {{"query", dice.one_in(2) ? "p" : "bank"}, {"limit", 1 + dice.below(5)}});
      compare("mail_read", {{"id", dice.pick(ids)}});
      compare("mail_thread", {{"thread_id", dice.pick(ids)}});
      compare("mail_attachment", {{"id", dice.pick(ids)}, {"attachment_id", "1"}});
      compare("mail_send", {{"reply_to_id", dice.pick(ids)}, {"text", cat("Round ", round)}});
    }
    EXPECT_GT(fruitful, 30);
  }
}

// Each folder's messages and flags, as Dovecot has them.
Strings server_state(const std::string& address) {
  Strings state;
  const auto server = connectors::open_imap(Lab::shared().login("imap", address));
  for (const std::string folder : {"INBOX", "Archive", "Junk"}) {
    const auto listing = server->list(folder, {}, std::nullopt);
    Strings keys;
    for (const auto& entry : listing.entries) keys.push_back(entry.key);
    server->fetch(folder, listing.validity, keys, {}, [&](const connectors::Fetched& mail) {
      state.push_back(cat(folder, ' ', mail.flags, ' ', mail.bytes));
    });
  }
  std::sort(state.begin(), state.end());
  return state;
}

TEST(MailboxProperties, EachChangeIsUndoneToTheExactEarlierState) {
  for (int seed = 1; seed <= seed_count(2); ++seed) {
    SCOPED_TRACE(cat("seed ", seed));
    Dice dice(seed);
    Rig rig;
    const auto address = Lab::shared().new_user();
    Strings mails;
    for (int i = 0; i < 5; ++i)
      mails.push_back(mail_bytes(cat(i), "a@example.org", "S", "T", rig.now()));
    Lab::shared().deliver(address, "INBOX", mails);
    rig.add_lab_account(address);
    rig.sync();
    const Strings folders{"INBOX", "Archive", "Junk"};
    const auto list = R"(folders = ["INBOX", "Archive", "Junk"])";
    const auto token = rig.token("agent", cat("[mail.read]\n", list, "\n[mail.organize]\n", list));
    const auto found = rig.call(token, "mail_search").body;
    const Caller caller = *rig.gateway().tokens.identify(token);

    std::vector<std::pair<std::string, Strings>> history;
    for (int i = 0; i < 8; ++i) {
      OrganizeWish wish{.flagged = dice.one_in(2)};
      for (const auto& mail : array_at(found, "messages")) {
        if (wish.ids.empty() || dice.one_in(2)) wish.ids.push_back(text_at(mail.as_object(), "id"));
      }
      if (dice.one_in(2)) wish.unread = dice.one_in(2);
      if (dice.one_in(2)) wish.move_to = dice.pick(folders);
      const auto plan = rig.gateway().mail.organize.plan(caller, wish).at(0);
      const auto action =
          rig.gateway().outbox.propose(caller, {cat(i)}, plan.decision, plan.proposal);
      history.emplace_back(action.id, server_state(address));
      rig.gateway().dispatcher.run_due();
      EXPECT_EQ(server_state(address).size(), mails.size());
    }
    // The changes may end where they began, but not all be idle.
    EXPECT_TRUE(std::any_of(history.begin(), history.end(), [&](const auto& step) {
      return step.second != history.front().second;
    }));
    for (; !history.empty(); history.pop_back()) {
      if (dice.one_in(3)) rig.restart();
      // An undo that was taken back leaves room for another.
      rig.gateway().outbox.take_back(
          rig.actor(), rig.gateway().outbox.undo(rig.actor(), history.back().first).id);
      rig.gateway().outbox.undo(rig.actor(), history.back().first);
      rig.gateway().dispatcher.run_due();
      EXPECT_EQ(server_state(address), history.back().second);
    }
  }
}

}  // namespace
}  // namespace postern::test
