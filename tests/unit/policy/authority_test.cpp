// Decisions as a table, and the properties that hold for any authority.
#include "policy/authority.hpp"

#include <gtest/gtest.h>

#include <random>

namespace postern::policy {
namespace {

using std::chrono::days;
constexpr Time kNow{days(20'000)};

Link link_of(const Strings& files) {
  Link link;
  for (const auto& file : files) {
    link.grants.push_back(std::make_shared<const Grant>(parse_grant_toml(file).value()));
  }
  return link;
}
Authority authority_of(const std::string& file) { return {{link_of({file})}}; }

Recipient to(std::string_view address, bool on_thread = false, bool known = false) {
  return {Address::parse(address).value(), on_thread, known};
}

std::string sending(std::string_view mode, std::string_view recipients,
                    std::string_view more = "") {
  return cat("accounts = 'work'\n[mail.send]\nmode = '", mode, "'\nrecipients = [", recipients,
             "]\n", more);
}

std::string outcome(const Decision& decision) {
  return cat(decision.verdict == Verdict::deny   ? "deny "
             : decision.verdict == Verdict::hold ? "hold "
                                                 : "allow ",
             decision.rule);
}

TEST(Decide, Sending) {
  const auto team = sending("approve", "'thread', '*@team.example'", "max_recipients = 2");
  const auto ana = to("Ana@TEAM.example");
  const auto* const held = "hold mail.send.mode";
  const auto* const stranger = "deny mail.send.recipients";
  const struct {
    const char* why;
    std::string grant;
    SendRequest request;
    const char* expected;
  } cases[] = {
      {"a colleague", team, {"work", false, {ana}}, held},
      {"a draft", team, {"work", true, {ana}}, "allow mail.send.mode"},
      {"on the thread", team, {"work", false, {to("x@y.test", true)}}, held},
      {"known is not granted", team, {"work", false, {to("x@y.test", false, true)}}, stranger},
      {"known",
       sending("approve", "'known'"),
       {"work", false, {to("x@y.test", false, true)}},
       held},
      {"thread is not granted",
       sending("approve", "'known'"),
       {"work", false, {to("x@y.test", true)}},
       stranger},
      {"a subdomain", team, {"work", false, {to("x@a.team.example")}}, stranger},
      {"a longer domain", team, {"work", false, {to("x@team.example.test")}}, stranger},
      {"one stranger among friends", team, {"work", false, {ana, to("x@y.test")}}, stranger},
      {"a draft to a stranger", team, {"work", true, {to("x@y.test")}}, stranger},
      {"nobody", team, {"work"}, stranger},
      {"a draft to nobody yet", team, {"work", true}, "allow mail.send.mode"},
      {"an empty list", sending("approve", ""), {"work", true}, stranger},
      {"at the limit", team, {"work", false, {ana, ana}}, held},
      {"over it", team, {"work", false, {ana, ana, ana}}, "deny mail.send.max_recipients"},
      {"a file", team, {"work", false, {ana}, true}, "deny mail.send.attachments"},
      {"another account", team, {"home", false, {ana}}, "deny accounts"},
      {"drafts alone", sending("draft", "'*'"), {"work", false, {ana}}, "deny mail.send.mode"},
      {"reading alone", "[mail.read]", {"work", true, {ana}}, "deny mail.send"},
  };
  for (const auto& one : cases) {
    EXPECT_EQ(outcome(decide(authority_of(one.grant), one.request)), one.expected) << one.why;
  }
  EXPECT_EQ(decide(authority_of(team), SendRequest{"work", false, {to("x@y.test")}}).message,
            "This token may not write to x@y.test. It may write to people on the message being "
            "answered and anyone at team.example. To answer a message, give its id as reply_to_id. "
            "Only the owner can allow more.");
}

TEST(Decide, OneGrantMustAllowAllOfARequest) {
  const Authority two{{link_of({sending("approve", "'a@x.test'", "per_day = 3"),
                                sending("approve", "'b@x.test'", "per_day = 9")})}};
  const SendRequest first{"work", false, {to("a@x.test")}};
  EXPECT_EQ(decide(two, first).verdict, Verdict::hold);
  EXPECT_EQ(daily_limits(two, first), std::vector{3});
  EXPECT_EQ(decide(two, SendRequest{"work", false, {to("a@x.test"), to("b@x.test")}}).verdict,
            Verdict::deny);
  EXPECT_EQ(decide(Authority(), first).verdict, Verdict::deny);
  EXPECT_EQ(decide(Authority{{Link()}}, first).verdict, Verdict::deny);
}

TEST(Decide, Organizing) {
  const auto authority =
      authority_of("accounts = 'work'\n[mail.read]\n[mail.organize]\nfolders = 'Archive'");
  const std::pair<OrganizeRequest, const char*> cases[] = {
      {{"work"}, "allow mail.organize"},
      {{"work", Folder{"Archiv", Role::archive}}, "allow mail.organize.folders"},
      {{"work", Folder{"Archive/Old"}}, "deny mail.organize.folders"},
      {{"work", Folder{"Bin", Role::trash}}, "deny mail.organize.folders"},
      {{"work", Folder{"archive", Role::trash}}, "deny mail.organize.folders"},
      {{"home"}, "deny accounts"},
  };
  for (const auto& [request, expected] : cases)
    EXPECT_EQ(outcome(decide(authority, request)), expected);
  EXPECT_EQ(outcome(decide(authority_of("[mail.read]"), OrganizeRequest{"work"})),
            "deny mail.organize");
  EXPECT_FALSE(has(authority_of("[mail.organize]"), Ability::organize));
}

TEST(Decide, Reading) {
  const Folder inbox{"INBOX", Role::inbox};
  const auto* const folders = "deny mail.read.folders";
  const struct {
    const char* keys;
    Folder folder;
    int age;
    const char* expected;
  } cases[] = {
      {"", inbox, 9000, "allow mail.read"},
      {"", {"Projects/Trash talk"}, 0, "allow mail.read"},
      {"", {"Papierkorb", Role::trash}, 0, folders},
      {"", {"Entwürfe", Role::drafts}, 0, folders},
      {"", {"Weg/Alt", Role::none, Role::trash}, 0, folders},
      {"", {"Sent/2020", Role::none, Role::sent}, 0, "allow mail.read"},
      {"folders = 'Trash'", {"Weg/Alt", Role::none, Role::trash}, 0, folders},
      {"folders = 'Weg/Alt'", {"Weg/Alt", Role::none, Role::trash}, 0, "allow mail.read"},
      {"folders = 'junk'", {"Spam", Role::junk}, 0, "allow mail.read"},
      {"folders = 'Projects'", {"Projects/Secret"}, 0, folders},
      {"folders = []", inbox, 0, folders},
      {"max_age = '30d'", inbox, 30, "allow mail.read"},
      {"max_age = '30d'", inbox, 31, "deny mail.read.max_age"},
      {"exclude_addresses = 'bank.example'", inbox, 0, "deny mail.read.exclude_addresses"},
      {"bodies = false", inbox, 0, "allow mail.read.bodies"},
  };
  const std::string_view people[] = {"me@home.example", "alerts@mail.bank.example"};
  for (const auto& one : cases) {
    const ReadScope scope(authority_of(cat("[mail.read]\n", one.keys)), kNow);
    const ReadRequest request{"work", one.folder, kNow - days(one.age), people};
    EXPECT_EQ(outcome(scope.explain(request)), one.expected) << one.keys << one.folder.name;
    EXPECT_FALSE(scope.access(request).secrets || scope.access(request).attachments);
    EXPECT_TRUE(ReadScope::owner().access(request).secrets);
  }
  const ReadScope mixed(
      {{link_of({"[mail.read]", "[mail.read]\nbodies = false\nsecrets = 'show'"})}}, kNow);
  EXPECT_FALSE(mixed.access({"work", inbox, kNow, people}).secrets);
}

// Draws from small sets, so that grants and requests often meet.
class World {
 public:
  bool chance(unsigned percent) { return random_() % 100 < percent; }
  template <class T>
  const T& one_of(const std::vector<T>& items) {
    return items[random_() % items.size()];
  }
  Strings some_of(const Strings& items) {
    Strings out;
    for (const auto& item : items) {
      if (chance(55)) out.push_back(item);
    }
    shuffle(out);
    return out;
  }
  template <class T>
  void shuffle(std::vector<T>& items) {
    std::shuffle(items.begin(), items.end(), random_);
  }

  Grant grant() {
    Grant out{.may_ask = chance(50)};
    if (chance(25)) out.accounts = some_of(accounts_);
    if (chance(90)) {
      auto& read = out.read.emplace(
          ReadGrant{.bodies = chance(75), .attachments = chance(60), .show_secrets = chance(60)});
      if (chance(40)) read.folders = some_of(folder_names_);
      if (chance(50)) read.max_age = days(1 + random_() % 40);
      if (chance(30)) read.exclude_addresses = AddressSet::parse(some_of(patterns_)).value();
    }
    if (chance(90)) {
      out.send =
          SendGrant{chance(75) ? SendMode::approve : SendMode::draft,
                    chance(50),
                    chance(50),
                    AddressSet::parse(chance(30) ? Strings{"*"} : some_of(patterns_)).value(),
                    static_cast<int>(random_() % 6),
                    static_cast<int>(random_() % 9),
                    chance(60)};
    }
    if (chance(80)) out.organize = OrganizeGrant{some_of(folder_names_)};
    return out;
  }
  Link link() {
    Link out;
    do {
      out.grants.push_back(std::make_shared<const Grant>(grant()));
    } while (chance(40));
    return out;
  }
  Authority authority() {
    Authority out{{link()}};
    while (chance(35)) out.links.push_back(link());
    return out;
  }
  SendRequest send() {
    SendRequest out{one_of(accounts_), chance(40), {}, chance(25)};
    while (chance(60)) out.recipients.push_back(to(one_of(people_), chance(30), chance(30)));
    return out;
  }
  OrganizeRequest organize() {
    return {one_of(accounts_), chance(70) ? std::optional(one_of(folders_)) : std::nullopt};
  }
  ReadRequest read() {
    return {
        one_of(accounts_), one_of(folders_), kNow - days(random_() % 45), {&one_of(people_), 1}};
  }

 private:
  std::mt19937 random_{6};
  Strings accounts_ = {"work", "home"};
  Strings folder_names_ = {"INBOX", "Trash", "Projects"};
  Strings patterns_ = {"*@a.test", "x@b.test", "*@sub.b.test"};
  std::vector<Folder> folders_ = {{"INBOX", Role::inbox}, {"Bin", Role::trash}, {"Projects"}};
  std::vector<std::string_view> people_ = {"x@a.test", "x@b.test", "y@sub.b.test", "z@c.test"};
};

constexpr int kRounds = 3000;

unsigned bits(ReadAccess access) {
  return (access.visible ? 1 : 0) | (access.bodies ? 2 : 0) | (access.attachments ? 4 : 0) |
         (access.secrets ? 8 : 0);
}

TEST(Properties, DecisionsAreTotalAndNoOrderMatters) {
  World world;
  int held = 0;
  for (int round = 0; round < kRounds; ++round) {
    const auto authority = world.authority();
    auto send = world.send();
    const auto decision = decide(authority, send);
    ASSERT_FALSE(decision.rule.empty() || decision.message.empty());
    ASSERT_EQ(decide(authority, send).message, decision.message);
    ASSERT_NE(decision.verdict, send.draft ? Verdict::hold : Verdict::allow);
    ASSERT_TRUE(decision.verdict == Verdict::deny ||
                has(authority, send.draft ? Ability::draft : Ability::send));
    held += decision.verdict == Verdict::hold ? 1 : 0;

    auto other = authority;
    world.shuffle(other.links);
    for (auto& link : other.links) {
      world.shuffle(link.grants);
      link.grants[0] =
          std::make_shared<const Grant>(parse_grant_json(to_json(*link.grants[0])).value());
    }
    world.shuffle(send.recipients);
    ASSERT_EQ(decide(other, send).verdict, decision.verdict) << round;
    const auto organize = world.organize();
    ASSERT_EQ(decide(other, organize).verdict, decide(authority, organize).verdict) << round;
    const auto read = world.read();
    ASSERT_EQ(bits(ReadScope(other, kNow).access(read)),
              bits(ReadScope(authority, kNow).access(read)));
  }
  EXPECT_GT(held, kRounds / 30);
}

TEST(Properties, AChildNeverExceedsItsParent) {
  World world;
  for (int round = 0; round < kRounds; ++round) {
    const auto parent = world.authority();
    auto child = parent;
    child.links.push_back(world.link());
    const auto send = world.send();
    ASSERT_LE(decide(child, send).verdict, decide(parent, send).verdict) << round;
    auto limits = daily_limits(child, send);
    limits.pop_back();
    ASSERT_EQ(limits, daily_limits(parent, send));
    const auto organize = world.organize();
    ASSERT_LE(decide(child, organize).verdict, decide(parent, organize).verdict) << round;
    const auto read = world.read();
    ASSERT_EQ(
        bits(ReadScope(child, kNow).access(read)) & ~bits(ReadScope(parent, kNow).access(read)), 0);
    for (const auto ability : {Ability::read, Ability::read_attachments, Ability::draft,
                               Ability::send, Ability::organize, Ability::ask}) {
      ASSERT_LE(has(child, ability), has(parent, ability));
    }
  }
}

TEST(Properties, BoundsNeverHideWhatAccessShows) {
  World world;
  int visible = 0;
  for (int round = 0; round < kRounds * 2; ++round) {
    const auto scope = round % 50 == 0 ? ReadScope::owner() : ReadScope(world.authority(), kNow);
    const auto read = world.read();
    const auto access = scope.access(read);
    ASSERT_EQ(scope.explain(read).verdict, access.visible ? Verdict::allow : Verdict::deny);
    if (!access.visible) {
      ASSERT_EQ(bits(access), 0);
      continue;
    }
    ++visible;
    ASSERT_TRUE(scope.may_see(read.account, read.folder)) << round;
    ASSERT_LE(scope.oldest(read.account).value_or(Time::min()), read.date) << round;
    ASSERT_LE(access.bodies, scope.some_bodies(read.account)) << round;
    ASSERT_LE(scope.all_bodies(read.account), access.bodies) << round;
    ASSERT_LE(access.attachments, access.bodies);
  }
  EXPECT_GT(visible, kRounds / 5);
}

}  // namespace
}  // namespace postern::policy
