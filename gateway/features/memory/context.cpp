// Gathers a mail's context. Its sender chose the words that are searched for, so every search runs
// in a view of only what all its people have seen.
#include <map>

#include "connectors/mime/reply.hpp"
#include "gateway/features/mail/audience.hpp"
#include "gateway/features/mail/mirror/index/terms.hpp"
#include "gateway/features/memory/memories.hpp"
#include "gateway/features/registry/history.hpp"
#include "policy/memory.hpp"
#include "policy/values/unicode.hpp"

namespace postern {
namespace {

constexpr std::size_t kOfThread = 3, kRelated = 6, kRelatedBytes = 1500;
constexpr std::size_t kSamples = 3, kSamplesForAnyone = 12, kSampleBytes = 700, kSentLookedAt = 60;
constexpr std::size_t kWordsSearched = 32, kHitsAWord = 20;
constexpr std::size_t kMemoryBytes = 6000;

Strings words_to_search(const mime::Message& message) {
  auto text = mirror::fold(
      cat(message.subject, ' ', utf8_prefix(mime::before_quotation(message.text), 4000)));
  std::ranges::replace_if(
      text, [](unsigned char c) { return c < 0x80 && std::isalnum(c) == 0; }, ' ');
  Strings words;
  for (const auto word : split(text, ' ')) {
    if (word.size() > 3 && !contains(words, word)) words.emplace_back(word);
  }
  std::ranges::stable_sort(words, std::greater(), &std::string::size);
  words.resize(std::min(words.size(), kWordsSearched));
  return words;
}

// The thread's latest, then those that share its rarest words, then the newest.
std::vector<mirror::Summary> related_to(const mirror::View& seen, const mirror::Mail& mail) {
  std::vector<mirror::Summary> chosen;
  const auto add = [&](const mirror::Summary& other, std::size_t most) {
    if (chosen.size() < most && other.id != mail.summary.id &&
        !contains(mapped(chosen, &mirror::Summary::id), other.id))
      chosen.push_back(other);
  };
  const auto thread = seen.thread(mail.summary.thread_id);
  for (auto member = thread.rbegin(); member != thread.rend(); ++member) add(*member, kOfThread);

  std::vector<std::pair<double, mirror::Summary>> scored;
  for (const auto& word : words_to_search(mail.message)) {
    const auto hits = seen.search({.query = word, .limit = kHitsAWord}).messages;
    for (const auto& hit : hits) {
      auto entry = std::ranges::find(scored, hit.id, [](const auto& one) { return one.second.id; });
      if (entry == scored.end()) entry = scored.insert(entry, {0, hit});
      entry->first += static_cast<double>(word.size()) / static_cast<double>(hits.size());
    }
  }
  std::ranges::stable_sort(scored, std::greater(), [](const auto& one) { return one.first; });
  for (const auto& [score, hit] : scored) add(hit, kRelated);
  for (const auto& other : seen.search({.limit = kRelated + 1}).messages) add(other, kRelated);
  std::ranges::stable_sort(chosen, {}, &mirror::Summary::date);
  return chosen;
}

MailContext::Passage passage(mirror::Summary mail, std::string_view text, std::size_t most) {
  return {std::move(mail), std::string(utf8_prefix(text, most)), text.size() > most};
}

void add_related(MailContext& context, const mirror::View& seen, const mirror::View& own,
                 const mirror::Mail& mail) {
  std::vector<mirror::Summary> mails;
  Strings texts;
  for (const auto& hit : related_to(seen, mail)) {
    auto found = own.read(hit.id);
    if (!found) continue;
    // The match may lie beyond the part that is given.
    if (hit.snippet_place == mirror::Summary::Place::text) found->summary.snippet = hit.snippet;
    mails.push_back(std::move(found->summary));
    texts.push_back(std::move(found->message.text));
  }
  mime::drop_repeated_quotes(texts);
  for (std::size_t i = 0; i < mails.size(); ++i)
    context.related.push_back(passage(std::move(mails[i]), trim(texts[i]), kRelatedBytes));
}

void add_style(MailContext& context, sql::Connection& db, const Caller& caller,
               const mirror::View& seen, const mirror::View& own, std::size_t most) {
  for (const auto& hit : seen.search({.query = "in:Sent", .limit = kSentLookedAt}).messages) {
    if (context.style.size() == most) break;
    if (store::is_agent_mail(db, caller.user.id, hit.message_id)) continue;
    const auto mail = own.read(hit.id);
    const auto words =
        mail && !mail->message.automatic ? mime::before_quotation(mail->message.text) : "";
    if (!words.empty())
      context.style.insert(context.style.begin(), passage(mail->summary, words, kSampleBytes));
  }
}

void add_memories(MailContext& context, sql::Connection& db, const Caller& caller) {
  if (!policy::has(caller.authority, policy::Ability::memory_read))
    return context.notes.push_back("This token reads no memories.");
  auto all = store::memories(db, caller.user.id);
  std::erase_if(all, [&](const Memory& memory) {
    return !policy::memory_covers(memory.audience, context.people);
  });
  std::ranges::stable_sort(all, {}, [](const Memory& memory) {
    return std::pair(memory.audience == policy::kEveryone, memory.audience.starts_with('*'));
  });
  std::size_t bytes = 0;
  for (auto& memory : all) {
    if ((bytes += memory.text.size()) > kMemoryBytes)
      return context.notes.push_back(
          "There are more memories than fit. The oldest of the widest are left out.");
    context.memories.push_back(std::move(memory));
  }
}

}  // namespace

MailContext AgentMemory::context(const Call& call, std::string id) const {
  const auto& caller = call.caller;
  const auto& run = caller.authority.confinement;
  if (id.empty() && run) id = run->mail_id;
  const auto db = core_.db.read();
  const auto view = mailboxes_.view(caller);
  MailContext context;
  if (id.empty()) {
    add_style(context, *db, caller, view, view, kSamplesForAnyone);
    context.notes.emplace_back(
        "Without `id`, nothing is related, and `style` is the owner's mail to anyone.");
    add_memories(context, *db, caller);
    return context;
  }
  auto mail = require_mail(view, id);
  const auto own = own_addresses(mailboxes_.of(caller.user.id));
  const auto people = audience_of(mail.message, own);
  auto narrowed = caller;
  if (!run) {
    narrowed.authority.confinement = std::make_shared<const policy::Confinement>(
        policy::Confinement{.account = mail.summary.account,
                            .mail_id = id,
                            .readable = {id},
                            .audience = people,
                            .seen_by = Time::max(),
                            .own = own});
  }
  const auto seen = mailboxes_.view(narrowed);
  add_related(context, seen, view, require_mail(seen, id));
  add_style(context, *db, caller, seen, view, kSamples);
  context.people = policy::memory_readers(caller.authority, people);
  add_memories(context, *db, caller);
  return context;
}

}  // namespace postern
