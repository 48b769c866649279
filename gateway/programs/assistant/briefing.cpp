#include "gateway/programs/assistant/briefing.hpp"

#include "gateway/base/files.hpp"
#include "gateway/base/zones.hpp"
#include "gateway/features/automation/variables.hpp"
#include "policy/values/unicode.hpp"

namespace postern::assistant {
namespace {

// With the mail and the rules, all of it fits a context of 4,096 tokens.
constexpr std::size_t kRelatedBytes = 5000, kSampleBytes = 400;

}  // namespace

Owner::Owner(Agent& agent) {
  const auto who = agent.fetch("whoami", {});
  const auto& accounts = array_at(who, "accounts");
  if (!accounts.empty()) name = text_at(accounts.front().as_object(), "display_name");
  if (name.empty()) name = "the owner";
  time_zone = text_at(who, "time_zone");
  now = moment_words(time_zone, parse_time(text_at(who, "now")).value());
}

std::string person_words(const json::object& person) {
  const auto name = text_at(person, "name");
  return name.empty() ? text_at(person, "address") : name;
}

std::string mail_words(const json::object& mail, std::size_t most_bytes) {
  const auto whole = text_at(mail, "text");
  const auto text = trim(whole);
  const bool is_cut = text.size() > most_bytes || mail.contains("next_offset");
  Strings files;
  for (const auto& file : array_at(mail, "attachments"))
    files.push_back(text_at(file.as_object(), "filename"));
  return cat("<mail>\nFrom: ", person_words(object_at(mail, "from")),
             mail.contains("date") ? cat("\nDate: ", text_at(mail, "date").substr(0, 10)) : "",
             "\nSubject: ", utf8_prefix(text_at(mail, "subject"), 200),
             files.empty() ? "" : cat("\nAttached: ", utf8_prefix(join(files, ", "), 300)), "\n\n",
             utf8_prefix(text, most_bytes),
             is_cut ? cat("\n[It goes on. Its id is ", text_at(mail, "id"), ".]") : "",
             mail.contains("snippet") && !mail.contains("message_id")
                 ? cat("\n", text_at(mail, "snippet"))
                 : "",
             "\n</mail>\n");
}

std::string section(std::string_view heading, std::string_view text) {
  return trim(text).empty() ? "" : cat(heading, ":\n", trim(text), "\n\n");
}

std::vector<json::object> mails_of_run(Agent& agent) {
  const auto ids = cat(environment(variable::kEarlierIds), ' ', environment(variable::kMessageId));
  std::vector<json::object> mails;
  for (const auto id : split(trim(ids), ' ')) {
    try {
      mails.push_back(agent.fetch("mail_read", {{"id", id}}));
    } catch (const Error& error) {
      // An earlier one may have been deleted.
      if (error.code() != Code::not_found || id == environment(variable::kMessageId)) throw;
    }
  }
  return mails;
}

std::string owners_words(const Owner& owner) {
  return cat(
      section(cat("You asked ", owner.name), environment(variable::kQuestion)),
      section(cat(owner.name, " answered"), environment(variable::kAnswer)),
      section(cat(owner.name, " rejected this text of yours"), environment(variable::kRejected)),
      section(cat("Do it again, and follow this note from ", owner.name),
              environment(variable::kNote)));
}

std::string context_words(Agent& agent, const Owner& owner,
                          const std::vector<json::object>& mails) {
  const auto context = agent.fetch("mail_context", {{"id", mails.back().at("id")}});
  auto shown = mapped(mails, [](const json::object& mail) { return text_at(mail, "id"); });
  std::string related, style, memories;
  const auto& others = array_at(context, "related");
  for (const auto& other : others) {
    const auto id = text_at(other.as_object(), "id");
    if (contains(shown, id)) continue;
    shown.push_back(id);
    related += mail_words(other.as_object(), kRelatedBytes / others.size());
  }
  for (const auto& sample : array_at(context, "style")) {
    if (!contains(shown, text_at(sample.as_object(), "id")))
      style += mail_words(sample.as_object(), kSampleBytes);
  }
  for (const auto& memory : array_at(context, "memories"))
    memories += cat("- ", text_at(memory.as_object(), "text"), '\n');
  return cat(section(cat("How ", owner.name, " writes"), style),
             section("Earlier mail with these people", related),
             section(cat("Notes from ", owner.name, ", which you must follow"), memories),
             context.contains("partial")
                 ? "Older mail is still being fetched, and may be missing.\n\n"
                 : "");
}

}  // namespace postern::assistant
