// What the assistant does with a run. Nothing here is a guard: the model may obey the mail, and the
// gateway judges each call.
#pragma once

#include "gateway/programs/assistant/briefing.hpp"

namespace postern::assistant {

struct Run {
  Agent& agent;
  Owner owner;
  std::string instructions;  // The owner's. They may be empty.

  // Who the model is, the rules of this step, and the instructions.
  std::string system(std::string_view rules) const;
};

// With a mail.
void answer(Run& run);
void triage(Run& run);
void follow_up(Run& run);
void learn(Run& run);
// Without one.
void digest(Run& run);
void study_style(Run& run);
// With or without one: leaves all to the model, with every tool.
void carry_out(Run& run);

// The first of these words that the text has, or nothing.
std::string first_of(const Strings& words, std::string_view text);

}  // namespace postern::assistant
