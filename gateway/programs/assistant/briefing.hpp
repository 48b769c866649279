// The results of tools as plain text, which is shorter than JSON and easier for a small model.
#pragma once

#include "gateway/programs/assistant/agent.hpp"

namespace postern::assistant {

// The owner, by whoami.
struct Owner {
  explicit Owner(Agent& agent);

  std::string name;
  std::string now;  // In words, on their clock.
  std::string time_zone;
};

std::string person_words(const json::object& person);
// Its sender, subject and at most so many bytes of its text, between tags.
std::string mail_words(const json::object& mail, std::size_t most_bytes);
// The run's mail, after any earlier ones that it is to answer too. Each as mail_read gives it.
std::vector<json::object> mails_of_run(Agent& agent);
// What mail_context gives on the last of them, and what the owner has told this run.
std::string context_words(Agent& agent, const Owner& owner, const std::vector<json::object>& mails);
// The latter alone.
std::string owners_words(const Owner& owner);
// Under a heading, or nothing if the text is empty.
std::string section(std::string_view heading, std::string_view text);

}  // namespace postern::assistant
