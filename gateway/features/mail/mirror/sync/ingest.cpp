#include "gateway/features/mail/mirror/sync/ingest.hpp"

#include <utility>

#include "gateway/features/mail/mirror/sync/file_indexer.hpp"
#include "gateway/features/mail/mirror/sync/masking.hpp"
#include "policy/values/unicode.hpp"

namespace postern::mirror {
namespace {

using connectors::Extent;
using connectors::Fetched;

// Mail is parsed in small portions, which saves memory, and stored in larger batches, which saves
// time.
constexpr std::size_t kPortionBytes = std::size_t{1} << 19;
constexpr std::size_t kBatchBytes = std::size_t{5} << 19;
constexpr std::size_t kMostSenders = 1000;
// A Date that is further ahead of the arrival is not believed. It would keep a mail at the top of
// every list, and inside every max_age.
constexpr std::chrono::hours kClockError{24};

// Takes "Re:", "AW:", "Antw[2]:" and their like in any language off a folded subject.
std::string_view without_prefixes(std::string_view subject) {
  constexpr int kLongestPrefix = 5;
  for (;;) {
    subject = trim(subject);
    const auto colon = subject.find(':');
    auto word = trim(subject.substr(0, std::min(colon, subject.find('['))));
    if (colon == npos || colon > word.size() + 4 || word.empty() ||
        word.find_first_of("0123456789 ") != npos)
      return subject;
    for (int i = 0; i < kLongestPrefix && !word.empty(); ++i) take_character(word);
    if (!word.empty()) return subject;
    subject.remove_prefix(colon + 1);
  }
}

// What can tie a reply without references to the mail that it answers.
void add_kinship(MessageRow& row, const mime::Message& masked, const Names& names) {
  // [MS-OXOMSG] section 2.2.1.3: all the mail of a conversation shares the first 22 bytes.
  constexpr std::size_t kConversationDigits = 44;
  const std::string_view index = masked.thread_index;
  const auto subject = fold(trim(masked.subject));
  const auto topic = without_prefixes(subject);
  if (!topic.empty()) row.topic = names.node(topic);
  if (!index.empty()) row.conversation = names.node(index.substr(0, kConversationDigits));
  if (masked.references.empty() && (index.size() > kConversationDigits || topic != subject))
    row.traits |= kIsLooseReply;
}

Content content_of(const Replica& replica, const Fetched& fetched, const std::string& id,
                   mime::Message message, bool known, Terms& terms) {
  if (fetched.extent == Extent::header) {
    message.text.clear();
    message.attachments.clear();
    message.unreadable = cat("The message is larger than the limit of ",
                             replica.options.limits.most, " bytes (limits.message_bytes).");
  }
  const Time date = message.date.value_or(fetched.arrived);
  message.date = date;
  Content content{.order = date > fetched.arrived + kClockError ? fetched.arrived : date};
  MessageRow& row = content.row;
  row.id = id;
  row.received = fetched.arrived;
  row.own = replica.names.node(message.message_id.empty() ? id : message.message_id);
  row.top = message.references.empty() ? row.own : replica.names.node(message.references.front());
  row.depth = std::ssize(message.references);

  mime::Message masked = message;
  const auto found = mask(masked, known);
  if (found.security) row.traits |= kIsSecurity;
  if (!found.hidden.empty()) {
    row.traits |= kHasSecret;
    content.original = compress(encode(message, found.hidden));
  }
  if (message.automatic) row.traits |= kIsAutomatic;
  if (message.bulk) row.traits |= kIsBulk;
  if (!message.bounce.failures.empty()) row.traits |= kIsBounce;
  if (!std::ranges::all_of(message.attachments, &mime::Attachment::embedded))
    row.traits |= kHasAttachment;
  content.has_documents = std::ranges::any_of(message.attachments, may_have_text);
  // A local mailbox needs no second copy, except of documents: their indexing goes on beside the
  // sync, which has the connection.
  const bool is_worth_keeping =
      replica.options.is_local ? content.has_documents : !message.attachments.empty();
  if (is_worth_keeping && fetched.extent == Extent::whole &&
      fetched.size <= replica.options.limits.whole_up_to) {
    content.raw = compress(fetched.bytes, Packing::tight);
  }
  add_kinship(row, masked, replica.names);
  row.heading = heading_of(masked);
  terms = terms_of(masked, row.top, row.topic);
  content.masked = compress(encode(masked));
  return content;
}

// Waits until the stage has finished its last batch, and throws what that threw.
template <class... Call>
void start(std::future<void>& stage, Call&&... call) {
  if (stage.valid()) stage.get();
  stage = std::async(std::launch::async, std::forward<Call>(call)...);
}

}  // namespace

void Ingest::add(Fetched fetched) {
  bytes_ += fetched.bytes.size();
  portion_.push_back(std::move(fetched));
  if (bytes_ >= kPortionBytes) hand_on(false);
}

void Ingest::hand_on(bool ends_batch) {
  bytes_ = 0;
  if (portion_.empty() && !parsing_.valid()) return;
  start(parsing_, &Ingest::parse, this, std::exchange(portion_, {}), ends_batch);
}

bool Ingest::is_known(const mime::Message& message) {
  if (message.from.size() != 1) return false;
  const auto version = replica_.store.sent_version();
  if (std::exchange(sent_version_, version) != version || senders_.size() > kMostSenders)
    senders_.clear();
  const auto [sender, is_new] = senders_.try_emplace(message.from.front().address);
  if (is_new) {
    sender->second = replica_.store.read(
        [&](Reader& reader) { return is_from_known(reader, replica_.options, message); });
  }
  return sender->second;
}

void Ingest::parse(std::vector<Fetched> portion, bool ends_batch) {
  const auto first = parsed_.deliveries.size();
  for (const auto& fetched : portion) {
    parsed_.deliveries.push_back({fetched.key, replica_.names.message_id(fetched)});
    parsed_.bytes += fetched.bytes.size();
  }
  parsed_.terms.resize(parsed_.deliveries.size());

  std::vector<std::size_t> unknown;
  std::vector<mime::Source> sources;
  replica_.store.in_snapshot([&](Reader& reader) {
    for (std::size_t i = 0; i < portion.size(); ++i) {
      if (portion[i].extent == Extent::none ||
          reader.position_of(parsed_.deliveries[first + i].id) != kNowhere) {
        continue;
      }
      unknown.push_back(i);
      const bool skeleton = portion[i].extent == Extent::skeleton;
      sources.push_back(
          {portion[i].bytes, skeleton ? mime::Reading::skeleton : mime::Reading::clean});
    }
  });
  // Each message is made ready while the worker reads the next.
  replica_.parser.parse(sources, [&](std::size_t source, mime::Message message) {
    const auto i = unknown[source];
    Delivery& delivery = parsed_.deliveries[first + i];
    const bool known = is_known(message);
    delivery.content = content_of(replica_, portion[i], delivery.id, std::move(message), known,
                                  parsed_.terms[first + i]);
  });
  portion.clear();
  if (!parsed_.deliveries.empty() && (ends_batch || parsed_.bytes >= kBatchBytes))
    start(inverting_, &Ingest::invert, this, std::exchange(parsed_, {}));
}

void Ingest::invert(Parsed parsed) {
  Batch<Delivery> batch{std::move(parsed.deliveries), Inversion(std::exchange(parsed.terms, {}))};
  start(storing_, &Ingest::store, this, std::move(batch));
}

void Ingest::store(Batch<Delivery> batch) { replica_.store.deliver(folder_, batch); }

void Ingest::finish() {
  flush();
  for (auto* stage : {&parsing_, &inverting_, &storing_}) {
    if (stage->valid()) stage->get();
  }
}

}  // namespace postern::mirror
