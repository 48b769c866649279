// A feature that this file alone defines, and what the registry makes of its mistakes.
#include <gmock/gmock.h>
#include "tests/unit/support/rig.hpp"

namespace postern::test {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

class NoteKind : public ActionKind {
 public:
  NoteKind() : ActionKind("note", {.name = "Note", .done = "Noted"}) {}

  static policy::Decision decide() { return {policy::Verdict::hold, "note", "It is a note."}; }
  policy::Decision recheck(const Caller& /*caller*/, const Content& /*content*/) override {
    return decide();
  }
  Outcome run(const ApprovedStep& step) override {
    written.push_back(step.content().body);
    return {};
  }
  void draw(const Action& /*action*/, const Content& content, web::CardView& card) override {
    card.content = web::PlainCard{{content.body}};
  }

  Strings written;
};

class Notes : public Feature {
 public:
  // `spoil` makes a mistake in the declarations.
  explicit Notes(std::function<void(Declarations&)> spoil = [](Declarations&) {})
      : spoil_(std::move(spoil)) {}

  Declarations declare() override {
    const auto propose = [](Call& call) {
      const Content content{.body = text_at(call.args, "text"), .steps = {{"Write it"}}};
      return call.describe(call.propose(NoteKind::decide(), {.kind = "note", .content = content}));
    };
    const auto echo = [](const Arguments& args) {
      return json::object{{"text", args.text("text")}};
    };
    Declarations all{
        {{.name = "note", .effect = Effect::proposes, .args = {{"text"}}, .run = propose}},
        {&kind}};
    all.add({"note.echo", "text"}, echo);
    spoil_(all);
    return all;
  }

  NoteKind kind;

 private:
  std::function<void(Declarations&)> spoil_;
};

TEST(Registry, OneRegistrationGivesANewKindItsToolCardAndApproval) {
  Rig rig;
  const auto& notes = rig.gateway().registry.add<Notes>();
  const auto id =
      text_at(rig.call(rig.token("agent", ""), "note", {{"text", "Milk"}}).body, "action_id");
  const auto shown = rig.command("actions.show", {{"id", id}});
  EXPECT_EQ(strings_at(shown, "lines"), Strings{"Milk"});
  rig.gateway().dispatcher.run_due();
  EXPECT_EQ(notes.kind.written, Strings());

  const auto action = rig.gateway().outbox.approve(rig.proof(text_at(shown, "digest")), id, "");
  rig.gateway().dispatcher.run_due();
  EXPECT_EQ(notes.kind.written, Strings{"Milk"});
  EXPECT_EQ(rig.gateway().actions.item_of(action).labels.done, "Noted");
}

TEST(Registry, RefusesAForgottenKindAndANameThatIsTaken) {
  const std::function<void(Declarations&)> mistakes[] = {
      [](Declarations& all) { all.kinds.clear(); },
      [](Declarations& all) { all.kinds.push_back(all.kinds.front()); },
      [](Declarations& all) { all.tools.front().name = "whoami"; },
      [](Declarations& all) { all.commands.front().name = "pause"; }};
  for (const auto& mistake : mistakes)
    EXPECT_THROW(Rig().gateway().registry.add<Notes>(mistake), std::logic_error);
}

TEST(Registry, AnActionOfAnUndeclaredKindIsNeverStored) {
  Rig rig;
  rig.gateway().registry.add<Notes>([](Declarations& all) {
    all.kinds.clear();
    all.tools.front().effect = Effect::changes;
  });
  EXPECT_EQ(rig.call(rig.token("agent", ""), "note").status, 500);
  EXPECT_TRUE(rig.gateway().actions.list(rig.actor(), std::nullopt).empty());
}

TEST(Commands, NoMisspeltKeyReadsAsEmpty) {
  Rig rig;
  rig.gateway().registry.add<Notes>(
      [](Declarations& all) { all.add({"note.misread", "txet"}, all.commands.front().run); });
  EXPECT_EQ(text_at(rig.command("note.echo", {{"text", "a"}}), "text"), "a");
  EXPECT_THAT([&] { rig.command("note.echo", {{"txet", "a"}}); },
              ThrowsMessage<Error>(HasSubstr("takes no argument 'txet'")));
  EXPECT_THAT([&] { rig.command("note.echo", {{"text", 1}}); },
              ThrowsMessage<Error>(HasSubstr("must be of the type string")));
  EXPECT_THROW(rig.command("note.misread"), std::logic_error);
}

TEST(Commands, AreTheHomeOwnersUnlessTheySayOtherwise) {
  Rig rig;
  auto& registry = rig.gateway().registry;
  registry.add<Notes>();
  EXPECT_THAT([&] { registry.run(rig.actor(), "note.echo", {}); },
              ThrowsMessage<Error>(HasSubstr("Only whoever owns the home")));
  EXPECT_NO_THROW(registry.run(rig.actor(), "actions.list", {}));
}

TEST(Operations, RefuseARemoteUserWhatIsTheHomeOwners) {
  Rig rig;
  auto& gateway = rig.gateway();
  const std::function<void()> attempts[] = {
      [&] {
        gateway.accounts.add(rig.actor(), "a", {.address = "a@example.org", .maildir = rig.path()});
      },
      [&] {
        gateway.upstreams.add(rig.actor(), {{.name = "a"}, ServerProgram{{"/usr/bin/true"}}}, {});
      },
      [&] { gateway.users.set_password(rig.actor(), "another password"); },
      [&] { gateway.users.reset_passkeys(rig.actor()); },
      [&] { gateway.activity.entries(rig.actor(), {}, 0); }};
  for (const auto& attempt : attempts)
    EXPECT_THAT(attempt, ThrowsMessage<Error>(HasSubstr("Only whoever owns the home")));
  EXPECT_THAT([&] { gateway.users.add(rig.actor(), "eve", Rig::kPassword, true, {}); },
              ThrowsMessage<Error>(HasSubstr("Only an admin")));
}

TEST(Operations, NameTheFieldAtFaultAndWordItForAForm) {
  Rig rig;
  try {
    rig.gateway().automations.add(rig.actor(), {.name = "desk", .per_day = "many"});
    FAIL();
  } catch (const Error& error) {
    EXPECT_EQ(error.field(), "per_day");
    EXPECT_EQ(error.message(), "--per-day must be a whole number from 1 to 100000.");
    EXPECT_EQ(error.plain(), "It must be a whole number from 1 to 100000.");
  }
}

}  // namespace

}  // namespace postern::test
