#include "gateway/features/mail/mirror/sync/ingest.hpp"

#include <utility>

#include "gateway/features/mail/mirror/sync/file_indexer.hpp"
#include "gateway/features/mail/mirror/sync/masking.hpp"
#include "policy/values/unicode.hpp"

namespace postern::mirror {
namespace {

using connectors::Extent;
using connectors::Fetched;

constexpr std::size_t kBatchBytes = std::size_t{5} << 19;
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
                   mime::Message message, bool known) {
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
  if (!message.attachments.empty() && fetched.extent == Extent::whole &&
      fetched.size <= replica.options.limits.whole_up_to) {
    content.raw = compress(fetched.bytes, Packing::tight);
  }
  add_kinship(row, masked, replica.names);
  row.heading = heading_of(masked);
  content.terms = terms_of(masked);
  content.masked = compress(encode(masked));
  return content;
}

}  // namespace

void Ingest::add(Fetched fetched) {
  bytes_ += fetched.bytes.size();
  batch_.push_back(std::move(fetched));
  if (bytes_ >= kBatchBytes) flush();
}

std::vector<Delivery> Ingest::prepare(std::vector<Fetched> batch) const {
  auto deliveries = mapped(batch, [&](const auto& fetched) {
    return Delivery{fetched.key, replica_.names.message_id(fetched)};
  });

  std::vector<std::size_t> unknown;
  std::vector<mime::Source> sources;
  replica_.store.in_snapshot([&](Reader& reader) {
    for (std::size_t i = 0; i < batch.size(); ++i) {
      if (batch[i].extent == Extent::none || reader.position_of(deliveries[i].id) != kNowhere) {
        continue;
      }
      unknown.push_back(i);
      const bool skeleton = batch[i].extent == Extent::skeleton;
      sources.push_back(
          {batch[i].bytes, skeleton ? mime::Reading::skeleton : mime::Reading::clean});
    }
  });
  if (sources.empty()) return deliveries;
  auto messages = replica_.parser.parse(sources);
  std::vector<bool> known;
  replica_.store.in_snapshot([&](Reader& reader) {
    for (const auto& message : messages)
      known.push_back(is_from_known(reader, replica_.options, message));
  });
  for (std::size_t n = 0; n < unknown.size(); ++n) {
    Delivery& delivery = deliveries[unknown[n]];
    const Fetched fetched = std::move(batch[unknown[n]]);
    delivery.content =
        content_of(replica_, fetched, delivery.id, std::move(messages.at(n)), known[n]);
  }
  return deliveries;
}

void Ingest::store(std::vector<Delivery> deliveries) {
  if (storing_.valid()) storing_.get();
  storing_ = std::async(std::launch::async, [this, given = std::move(deliveries)]() mutable {
    auto stored = std::move(given);  // Freed as soon as it is written.
    replica_.store.write([&](Writer& writer) { writer.deliver(folder_, stored); });
  });
}

void Ingest::flush() {
  if (batch_.empty()) return;
  if (preparing_.valid()) preparing_.get();
  bytes_ = 0;
  preparing_ = std::async(std::launch::async, [this, batch = std::exchange(batch_, {})]() mutable {
    store(prepare(std::move(batch)));
  });
}

void Ingest::finish() {
  flush();
  if (preparing_.valid()) preparing_.get();
  if (storing_.valid()) storing_.get();
}

}  // namespace postern::mirror
