// A stranger may have steered the agent that proposes a memory, to plant an order or to have what
// one person said told to others.
#include "gateway/features/memory/memory_kind.hpp"

#include "gateway/base/crypto.hpp"
#include "gateway/features/mail/send_kind.hpp"
#include "gateway/features/registry/lines.hpp"
#include "policy/memory.hpp"
#include "policy/prose.hpp"
#include "policy/values/unicode.hpp"
#include "policy/wording.hpp"

namespace postern {
namespace {

constexpr std::size_t kLongestMemory = 600;
constexpr std::size_t kMostMemories = 500;

void add_memory_warnings(const Caller& author, const Memory& memory, web::CardView& card) {
  if (!policy::LinkFinder(memory.text).next().empty() || contains(memory.text, '@')) {
    card.warnings.push_back(
        {Severity::caution, "It holds a link or an address, which later replies may pass on."});
  }
  const auto& run = author.authority.confinement;
  if (run && run->audience == Strings{memory.audience}) return;
  card.warnings.push_back(
      {Severity::note,
       cat(run && !run->audience.empty()
               ? cat("It comes from a conversation with ", policy::listed(run->audience))
               : "It may come from any mail that the agent has read",
           ", and can be told to ", audience_words(memory.audience), ".")});
}

}  // namespace

Memory checked_memory(std::string_view text, std::string_view audience, Time now) {
  std::string line;
  for (const char c : trim(text)) {
    const bool blank = c == ' ' || c == '\n' || c == '\r' || c == '\t';
    if (!blank || !line.ends_with(' ')) line += blank ? ' ' : c;
  }
  if (line.empty() || line.size() > kLongestMemory)
    throw invalid(cat("A memory is a sentence or two, of at most ", kLongestMemory, " bytes."))
        .at("text");
  if (!is_utf8(line) || reveal_invisible(line, "") != line)
    throw invalid("A memory can hold only visible characters. Type it again.").at("text");
  return {crypto::random_id("k", 6), line, policy::memory_audience(audience).value_of("for"), now};
}

Memory remember(Core& core, Tx& tx, const User& user, const Memory& memory) {
  auto others = store::memories(tx.db, user.id);
  std::erase_if(others, [&](const Memory& other) { return other.id == memory.id; });
  for (const auto& other : others) {
    if (other.text != memory.text || other.audience != memory.audience) continue;
    store::delete_memory(tx.db, user.id, memory.id);
    return other;
  }
  if (others.size() >= kMostMemories)
    throw Error(Code::conflict, cat("You can have ", kMostMemories, " memories. Remove some."));
  store::save_memory(tx.db, user.id, memory);
  core.audit.append(
      tx, {user.name, "", "memory.saved", "allow", "owner", {memory.id}, {memory.audience}});
  core.notify_after(tx, user.id);
  return memory;
}

std::string audience_words(std::string_view audience) {
  return audience.starts_with("*@") ? cat("anyone at ", audience.substr(2)) : std::string(audience);
}

Memory MemoryKind::memory_in(const Content& content) {
  const auto payload = stored_object(content.payload);
  return {"", text_at(payload, "words"), text_at(payload, "for")};
}

Content MemoryKind::content_of(const Memory& memory) {
  return {.title = cat("For ", audience_words(memory.audience)),
          .payload = to_text(json::object{{"words", memory.text}, {"for", memory.audience}}),
          .steps = {{"Remember it"}}};
}

// The owner may have chosen another audience.
policy::Decision MemoryKind::recheck(const Caller& caller, const Content& /*content*/) {
  return policy::decide_memory(caller.authority, policy::kEveryone);
}

Outcome MemoryKind::run(const ApprovedStep& step) {
  const auto wanted = memory_in(step.content());
  core_.db.write([&](Tx& tx) {
    remember(core_, tx, store::user_by_id(tx.db, step.action().user_id).value(),
             checked_memory(wanted.text, wanted.audience, core_.now()));
  });
  return {};
}

void MemoryKind::draw(const Action& action, const Content& content, web::CardView& card) {
  const auto memory = memory_in(content);
  const auto author = load_caller(*core_.db.read(), action.token_id, action.created).value();
  const auto& run = author.authority.confinement;
  web::WordsCard words{
      .heading = cat("To remember, for ", audience_words(memory.audience)),
      .text = memory.text,
      .remark =
          "Agents are told this whenever they write to these people, and may repeat it to them.",
      .mail_heading = "The mail that led to it"};
  if (const auto mail =
          run ? mailboxes_.owner_view(action.user_id).read(run->mail_id) : std::nullopt)
    words.mail = received_view(*mail);
  card.content = std::move(words);
  card.item.line = {.heading = "Memory", .excerpt = excerpt_of(memory.text)};
  card.consequence = "Remember";
  card.editor = web::EditForm{{{"for", "For", memory.audience},
                               {"text", "Memory", memory.text, web::EditForm::Field::text}}};
  if (action.state == State::held) add_memory_warnings(author, memory, card);
}

Content MemoryKind::edited(const Action& /*action*/, const Content& /*content*/,
                           const TypedFields& form) {
  auto typed = form;
  return content_of(checked_memory(typed["text"], typed["for"], core_.now()));
}

}  // namespace postern
