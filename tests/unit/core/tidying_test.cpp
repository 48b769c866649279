// The steps that follow an action's effect, and cannot fail it.
#include <gtest/gtest.h>

#include "tests/unit/support/rig.hpp"

namespace postern::test {
namespace {

// Filing can never work, and marking works at its second try.
class Untidy : public Executor {
 public:
  policy::Decision recheck(const Caller& /*caller*/, const Content& /*content*/) override {
    return {};
  }

  Outcome run(const ApprovedStep& step) override {
    if (step.name() == "File") return {Outcome::failed, "There is no folder."};
    if (step.name() == "Mark" && ++marks_ == 1) return {Outcome::retry, "The server is busy."};
    return {};
  }

 private:
  int marks_ = 0;
};

TEST(Tidying, AStepThatFailedIsStillNamedOnceAnotherHasWorked) {
  Untidy kind;
  Rig rig;
  auto& gateway = rig.gateway();
  gateway.outbox.add_executor("untidy", kind);
  rig.token("agent", "[mail.read]");
  const auto token = store::token_by_name(*gateway.db.read(), rig.user().id, "agent").value().id;
  const Content content{.title = "A test", .steps = {{"Send"}, {"File", false}, {"Mark", false}}};
  const auto id = gateway.outbox
                      .order(rig.proof(digest_of("untidy", content)), token,
                             {.kind = "untidy", .content = content})
                      .id;
  const auto problem_after_a_try = [&] {
    rig.pass(std::chrono::hours(1));
    gateway.dispatcher.run_due();
    return gateway.outbox.find(rig.actor(), id).problem;
  };
  EXPECT_EQ(problem_after_a_try(), R"(It is done, but "File" failed: There is no folder. )"
                                   R"(It is done, but "Mark" failed: The server is busy.)");
  EXPECT_EQ(problem_after_a_try(), R"(It is done, but "File" failed.)");
}

}  // namespace
}  // namespace postern::test
