#include "gateway/features/questions/questions.hpp"

namespace postern::tools {

std::vector<Tool> questions(const AgentMail& mail) {
  const Arg text{.name = "text", .required = true, .most = 8000};
  const Arg about{"about_id", Arg::text, "A message's id."};
  return {
      {.name = "owner_tell",
       .description = "Tell the owner something that needs no decision.",
       .needs = policy::Ability::tell,
       .effect = Effect::changes,
       .args = with_request_args({text, about, {"urgent", Arg::flag, "Rings their phone."}}),
       .run =
           [&](Call& call) {
             return call.describe(propose_words(call, mail, Questions::kMessage));
           }},
      {.name = "owner_ask",
       .description =
           "Ask the owner instead of guessing a fact. It is held, and not done until answered.",
       .needs = policy::Ability::tell,
       .effect = Effect::proposes,
       .args = with_request_args({text, about, {.name = "choices", .type = Arg::texts, .most = 6}}),
       .run =
           [&](Call& call) {
             return call.describe(propose_words(call, mail, Questions::kQuestion));
           }},
  };
}

}  // namespace postern::tools
