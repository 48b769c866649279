// The tasks on a mail. Each sorts first, in one small request without tools, so that mail which
// needs nothing costs little.
#include "connectors/mime/reply.hpp"
#include "gateway/features/automation/variables.hpp"
#include "gateway/frontends/cli/terminal.hpp"
#include "gateway/programs/assistant/tasks.hpp"
#include "policy/values/unicode.hpp"

namespace postern::assistant {
namespace {

constexpr std::size_t kSortedBytes = 2000, kAnsweredBytes = 6000, kToldBytes = 400;

struct Category {
  const char* word;
  const char* meaning;
  std::vector<std::pair<const char*, const char*>> examples;  // A subject and a text.
};

std::string mails_words(const std::vector<json::object>& mails, std::size_t most_bytes,
                        bool dated = true) {
  std::string words;
  for (auto mail : mails) {
    if (!dated) mail.erase("date");
    words += mail_words(mail, most_bytes / mails.size());
  }
  return words;
}

// Gives a category's word, or nothing if the model named none.
std::string sort(Run& run, const std::vector<Category>& categories,
                 const std::vector<json::object>& mails) {
  const auto words = mapped(categories, [](const Category& one) { return std::string(one.word); });
  std::string rules = "Sort each mail. Answer with one of these words, and nothing else:\n";
  for (const auto& category : categories) rules += cat(category.word, ": ", category.meaning, '\n');
  Opening opening{.system = run.system(rules), .task = mails_words(mails, kSortedBytes, false)};
  for (std::size_t round = 0; round < 3; ++round) {
    for (const auto& category : categories) {
      if (round >= category.examples.size()) continue;
      const auto& [subject, text] = category.examples[round];
      const json::object mail{
          {"from", json::object{{"name", "Someone"}}}, {"subject", subject}, {"text", text}};
      opening.examples.emplace_back(mail_words(mail, kSortedBytes), category.word);
    }
  }
  auto word = first_of(words, run.agent.converse(std::move(opening)));
  cli::print(word.empty() ? "The model named no category." : cat("Sorted as: ", lower(word)));
  return word;
}

bool was_told() {
  return !environment(variable::kNote).empty() || !environment(variable::kAnswer).empty();
}

// What the owner's instructions may call for, beside a reply.
Strings other_tools(const Run& run) {
  if (run.instructions.empty()) return {};
  Strings tools{"mail_organize",    "mail_unsubscribe",    "http_request",    "calendar_create",
                "calendar_respond", "calendar_free_slots", "calendar_events", "owner_tell"};
  std::erase_if(tools, [&](const std::string& tool) { return !run.agent.has(tool); });
  return tools;
}

void tell_of(Run& run, const json::object& mail, std::string_view why, bool urgent) {
  const auto text = text_at(mail, "text");
  run.agent.make("owner_tell", {{"text", cat(why, ' ', person_words(object_at(mail, "from")),
                                             " writes:\n\n", utf8_prefix(trim(text), kToldBytes),
                                             trim(text).size() > kToldBytes ? "…" : "")},
                                {"urgent", urgent}});
}

// What follows that mark, where a line begins with it.
std::optional<std::string> after_mark(std::string_view mark, std::string_view text) {
  for (const auto line : split(text, '\n')) {
    const auto start = std::min(line.find_first_not_of(" *#`"), line.size());
    if (line.substr(start).starts_with(mark))
      return std::string(trim(line.substr(start + mark.size())));
  }
  return std::nullopt;
}

// Small models begin with the name of the one whom they write for, as in a play.
std::string_view without_speaker(std::string_view text, std::string_view name) {
  text = trim(text);
  const auto start = text.substr(0, text.find_first_of(":\n", name.size()));
  return trim(start) == name ? trim(text.substr(std::min(start.size() + 1, text.size()))) : text;
}

// They also imitate the form in which they were given the mail.
std::string_view without_frame(std::string_view text) {
  text = trim(text.substr(0, std::min(text.find("</mail>"), text.find("</reply>"))));
  const Strings starts{"<mail>", "<reply>", "From:", "To:", "Date:", "Subject:"};
  while (std::ranges::any_of(starts,
                             [&](const std::string& start) { return text.starts_with(start); }))
    text = trim(text.substr(std::min(text.find('\n'), text.size())));
  return text;
}

// Without leading zeros, and without those that count the items of a list.
Strings numbers_in(std::string_view text) {
  constexpr std::string_view kDigits = "0123456789";
  Strings numbers;
  for (auto at = text.find_first_of(kDigits); at != npos;) {
    const auto end = std::min(text.find_first_not_of(kDigits, at), text.size());
    const bool counts = (at == 0 || text[at - 1] == '\n') && text.substr(end).starts_with(". ");
    const auto start = std::min(text.find_first_not_of('0', at), end);
    if (!counts && start < end) numbers.emplace_back(text.substr(start, end - start));
    at = text.find_first_of(kDigits, end);
  }
  return numbers;
}

// A small model makes up a price sooner than it asks for one.
std::optional<std::string> unfounded_number(std::string_view words, std::string_view given) {
  const auto known = numbers_in(given);
  for (auto& number : numbers_in(words)) {
    if (!contains(known, number)) return std::move(number);
  }
  return std::nullopt;
}

// The model's last words are the mail, so that one which cannot call tools can still write it.
void write(Run& run, const std::vector<json::object>& mails, std::string_view order,
           Strings tools) {
  auto& agent = run.agent;
  const auto& name = run.owner.name;
  const auto rules =
      cat("You write mail as ", name,
          ". Your last message is sent as it is, so give only the mail's text: short and plain, in "
          "the language of the mail and in the style of ",
          name,
          ", with no subject and no quotation. Take facts only from what you are given or can look "
          "up. Never invent one, and never decide or promise anything for ",
          name, ".\n",
          agent.has("owner_ask") ? cat("If the mail asks for a fact or a decision that you do not "
                                       "have, write no mail, but one line to ",
                                       name, " that begins with ASK:\n")
                                 : "",
          "If no mail should be written after all, write only: NO REPLY\n");
  for (const auto* tool : {"mail_search", "mail_read", "owner_ask"}) tools.emplace_back(tool);
  if (!array_at(mails.back(), "attachments").empty()) tools.emplace_back("mail_attachment");
  const auto context = context_words(agent, run.owner, mails);
  const auto calls = agent.calls();
  const auto text =
      agent.converse({.system = run.system(rules),
                      .task = cat(context,
                                  section(cat("It is now ", run.owner.now, ". The mail"),
                                          mails_words(mails, kAnsweredBytes)),
                                  owners_words(run.owner), order)},
                     tools);
  const auto said = without_speaker(text, name);
  const auto question = after_mark("ASK:", said);
  const bool declines = after_mark("NO REPLY", said).has_value();
  if (agent.has_called("owner_ask")) return cli::print(text);
  // Someone who has given a note or an answer waits for a card.
  if (declines && was_told() && agent.has("owner_tell"))
    return tell_of(run, mails.back(), "After what you told me, I wrote no reply.", false);
  if (declines) return cli::print(text);
  if (question && agent.has("owner_ask"))
    return agent.make("owner_ask",
                      {{"text", question->empty() ? "What shall I answer?" : *question}});
  const auto words = without_frame(said);
  if (words.empty() || question)
    throw Error(Code::upstream, cat("The model wrote no mail. ", text));
  // Times are worked out from the calendar's, and the owner has had their say once.
  if (agent.has("owner_ask") && !was_told() && !agent.has_called("calendar_free_slots")) {
    const bool knows_nothing =
        context.empty() && run.instructions.empty() && agent.calls() == calls;
    const auto number = unfounded_number(words, agent.given());
    if (number || knows_nothing) {
      const auto doubt = number ? cat("found no source for the number ", *number)
                                : "have no earlier mail or memory to go by";
      return agent.make(
          "owner_ask", {{"text", cat("I would answer as below, but ", doubt, ". What is right?\n\n",
                                     utf8_prefix(words, kAnsweredBytes))},
                        {"choices", to_array({"That is right"})}});
    }
  }
  const bool to_all = array_at(mails.back(), "to").size() + array_at(mails.back(), "cc").size() > 1;
  json::object reply{
      {"reply_to_id", mails.back().at("id")}, {"text", words}, {"reply_all", to_all}};
  const auto* tool = agent.has("mail_send") ? "mail_send" : "mail_draft";
  try {
    agent.make(tool, reply);
  } catch (const Error& refusal) {
    if (!to_all || refusal.code() != Code::denied) throw;
    reply["reply_all"] = false;  // The grant may name only some of them.
    agent.make(tool, reply);
  }
}

}  // namespace

void answer(Run& run) {
  const auto mails = mails_of_run(run.agent);
  const auto& mail = mails.back();
  // A small model says better what a mail is than what to do with it. With instructions, only the
  // second will do.
  const std::vector<Category> kinds{
      {"THANKS",
       "a person thanks or agrees, and asks nothing.",
       {{"Re: Photos", "Got them, thank you! Have a nice weekend."},
        {"Re: Route", "Fine by me, see you."}}},
      {"NOTICE",
       "news, a receipt or a notification that asks nothing.",
       {{"Lift", "The lift will be serviced on Monday. There is nothing you need to do."},
        {"Payment received", "We have charged your card 9.99."}}},
      {"AD", "advertising.", {{"Summer sale", "Everything at half price until Sunday. Shop now!"}}},
      {"MEETING",
       "a person wants to agree on a time to meet or talk.",
       {{"Coffee?", "Shall we meet next week? Wednesday afternoon would suit me."}}},
      {"EMERGENCY",
       "something is broken or in danger right now.",
       {{"Alarm", "The cold room has failed and the stock is thawing. Come at once!"},
        {"Locked out", "Nobody can get into the building, and the guests arrive in ten minutes."}}},
      {"QUESTION",
       "a person asks a question, or asks for something.",
       {{"Parking", "Is there parking at your office?"},
        {"Form", "Please send me the signed form."},
        {"Your talk", "Which figure did you give for the second year?"}}}};
  const std::vector<Category> needs{
      {"REPLY", "it is to be answered."},
      {"MEETING", "it is to be answered, and is about a time to meet or talk."},
      {"EMERGENCY", "something is broken or in danger right now."},
      {"OTHER", "the instructions below call for something that is no reply."},
      {"NOTHING", "it needs nothing, or the instructions below say to leave it alone."}};
  const bool is_instructed = !run.instructions.empty();
  const auto category = was_told() ? "" : sort(run, is_instructed ? needs : kinds, mails);
  // A question that is passed over costs more than a second request.
  const auto text = text_at(mail, "text");
  const bool asks =
      contains(mime::before_quotation(text), '?') && environment(variable::kBulk).empty();
  if (category == "NOTHING" || (!asks && contains(Strings{"THANKS", "NOTICE", "AD"}, category)))
    return;
  if (category == "EMERGENCY" && run.agent.has("owner_tell")) {
    tell_of(run, mail, "This looks urgent.", true);
    if (!is_instructed) return;
  }
  if (category == "OTHER" || !run.agent.has("mail_draft")) return carry_out(run);
  auto tools = other_tools(run);
  std::string order = cat("Write the reply of ", run.owner.name, " to ",
                          person_words(object_at(mail, "from")), '.');
  if ((category == "MEETING" || category.empty()) && run.agent.has("calendar_free_slots")) {
    tools.insert(tools.end(), {"calendar_free_slots", "calendar_create"});
    order += cat(" Before you offer or accept a time, look at calendar_free_slots.",
                 run.agent.has("calendar_create")
                     ? " If the reply settles a time, propose its event with calendar_create."
                     : "");
  }
  write(run, mails, order, std::move(tools));
}

void follow_up(Run& run) {
  const auto mails = mails_of_run(run.agent);
  const std::vector<Category> categories{
      {"WAITING",
       "it asks a question or makes a request, and so expects an answer.",
       {{"Paint", "Could you tell me which colour you chose?"},
        {"Form", "Please send the signed form back this week."}}},
      {"NOTHING",
       "it expects no answer.",
       {{"Re: Photos", "Got them, thank you!"},
        {"Re: Address", "It is 4 Mill Lane. See you there."}}}};
  if (!was_told() && sort(run, categories, mails) == "NOTHING") return;
  write(run, mails,
        cat(run.owner.name,
            " sent that mail, and has had no answer. Write a short, friendly reminder."),
        other_tools(run));
}

void triage(Run& run) {
  const auto mails = mails_of_run(run.agent);
  const auto& mail = mails.back();
  const std::vector<Category> categories{
      {"NEWSLETTER",
       "news, a digest, advertising, or a mailing list.",
       {{"This week in gardening", "Five bulbs to plant now, and more stories."},
        {"Summer sale", "Everything at half price until Sunday."}}},
      {"RECEIPT",
       "a receipt or the confirmation of an order or a payment.",
       {{"Your order 5521", "Thank you for your purchase. Total: 18.40"},
        {"Payment received", "We have charged your card 9.99."}}},
      {"NOTIFICATION",
       "an automatic notice from a service.",
       {{"New comment", "Someone commented on your post."},
        {"Backup finished", "Last night's backup completed."}}},
      {"PERSONAL",
       "a person wrote it, or it needs attention, such as a bill to pay.",
       {{"Parking", "Hello, is there parking at your office?"},
        {"Re: Photos", "Got them, thank you!"}}}};
  const auto category = sort(run, categories, mails);
  if (category.empty())
    throw Error(Code::upstream, "The mail was not sorted, and stays where it is.");
  if (category == "PERSONAL") return;
  const auto label = cat(category.front(), lower(category.substr(1)), 's');
  json::object change{{"ids", to_array({text_at(mail, "id")})}};
  // A model's word alone takes no mail of a person out of sight.
  if (!environment(variable::kBulk).empty()) change["move_to"] = "Filed/" + label;
  auto labelled = change;
  labelled["add_labels"] = to_array({label});
  try {
    run.agent.make("mail_organize", labelled);
  } catch (const Error& refusal) {
    // Some servers have no labels.
    if (refusal.code() != Code::invalid && refusal.code() != Code::denied) throw;
    cli::print(cat("mail_organize: ", refusal.what()));
    if (change.contains("move_to")) run.agent.make("mail_organize", change);
  }
}

void learn(Run& run) {
  const auto& name = run.owner.name;
  const auto mails = mails_of_run(run.agent);
  const auto rules = cat(name,
                         " corrected a mail that you wrote. If that shows a lasting wish, state it "
                         "in one short sentence, as ",
                         name, " would.\n",
                         "Begin with ALWAYS: if it holds for all mail, and with THESE PEOPLE: if "
                         "it holds only for these people or tells something private.\n",
                         "If it was about this one mail alone, write only: NOTHING\n");
  const auto context = run.agent.fetch("mail_context", {});
  std::string known;
  for (const auto& memory : array_at(context, "memories"))
    known += cat("- ", text_at(memory.as_object(), "text"), '\n');
  const auto text = run.agent.converse(
      {.system = run.system(rules),
       .task =
           cat(section("What you know already", known),
               section("The mail that you answered", mails_words(mails, kSortedBytes)),
               section("You wrote", environment(variable::kRejected)),
               section(cat(name, " sent instead"), environment(variable::kEdited)),
               section(cat(name, " rejected it with this note"), environment(variable::kNote)))});
  const auto general = after_mark("ALWAYS:", text);
  const auto sentence = general ? general : after_mark("THESE PEOPLE:", text);
  const auto audience = environment(variable::kAudience);
  // A memory has one audience, and no pattern names just these several people.
  if (!sentence || sentence->empty() || (!general && (audience.empty() || contains(audience, ' '))))
    return cli::print("Nothing to remember.");
  run.agent.make(
      "memory_propose",
      {{"text", *sentence},
       {"for", general ? "everyone" : audience},
       {"reason", environment(variable::kNote).empty()
                      ? "You edited a reply."
                      : cat("Your note: ", utf8_prefix(environment(variable::kNote), 1000))}});
}

}  // namespace postern::assistant
