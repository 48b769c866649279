#include "gateway/features/mail/mirror/store/record.hpp"

#include <zstd.h>

#include <memory>
#include <new>
#include <utility>

#include "gateway/features/mail/mirror/store/languages.hpp"
#include "gateway/features/mail/mirror/store/people.hpp"
#include "policy/values/unicode.hpp"

namespace postern::mirror {
namespace {

constexpr std::size_t kSnippetBytes = 160;
constexpr std::size_t kMostIndexedBytes = std::size_t{4} << 20;
constexpr char kNameEnd = '\x1f';
constexpr char kFileStart = '\x1e';
constexpr std::size_t kMostRecordBytes = std::size_t{1} << 30;

// One list of fields serves both directions.
template <class Codec, class Message, class Hidden>
void each_field(Codec& codec, Message& m, Hidden& hidden) {
  for (auto* people : {&m.from, &m.reply_to, &m.to, &m.cc, &m.bcc, &m.followup_to}) {
    codec.list(*people, [&](auto& person) {
      codec.field(person.name);
      codec.field(person.address);
    });
  }
  for (auto* text :
       {&m.subject, &m.message_id, &m.text, &m.unreadable, &m.hidden_text, &m.thread_index})
    codec.field(*text);
  for (auto* texts :
       {&m.references, &m.notes, &m.authentication_results, &m.delivered_to, &m.unsubscribe.uris,
        &m.unsubscribe.signers, &m.bounce.message_ids, &m.bounce.failures, &hidden}) {
    codec.list(*texts, [&](auto& text) { codec.field(text); });
  }
  codec.list(m.attachments, [&](auto& file) {
    for (auto* text : {&file.id, &file.filename, &file.content_type, &file.content_id})
      codec.field(*text);
    codec.field(file.size);
    codec.field(file.embedded);
  });
  codec.field(m.date);
  for (auto* flag : {&m.automatic, &m.bulk, &m.unsubscribe.one_click, &m.has_html})
    codec.field(*flag);
}

struct Encoder {
  Packer out;

  void field(std::uint64_t number) { out.put_varint(number); }
  void field(const std::string& text) { out.put_string(text); }
  void field(const std::optional<Time>& time) {
    field(time.has_value());
    if (time) field(static_cast<std::uint64_t>(to_unix(*time)));
  }
  template <class Item, class Each>
  void list(const std::vector<Item>& items, Each each) {
    field(items.size());
    for (const auto& item : items) each(item);
  }
};

struct Decoder {
  std::string_view in;

  std::uint64_t number() { return take_varint(in); }
  void field(std::uint64_t& value) { value = number(); }
  void field(bool& value) { value = number() != 0; }
  void field(std::string& text) { text = take_string(in); }
  void field(std::optional<Time>& time) {
    if (number() != 0) time = from_unix(static_cast<std::int64_t>(number()));
  }
  template <class Item, class Each>
  void list(std::vector<Item>& items, Each each) {
    const auto count = number();
    if (count > in.size()) throw Damaged();
    items.resize(count);
    for (auto& item : items) each(item);
  }
};

std::string first_words(std::string_view text, bool with_quotations) {
  std::string out;
  bool gap = false;
  bool quoted = false;
  char last = '\n';
  for (const char c : text) {
    if (last == '\n') quoted = c == '>' && !with_quotations;
    last = c;
    if (quoted || static_cast<unsigned char>(c) <= ' ') {
      gap = !out.empty();
      continue;
    }
    if (std::exchange(gap, false)) out += ' ';
    out += c;
    if (out.size() > kSnippetBytes) return cat(trim(utf8_prefix(out, kSnippetBytes)), "…");
  }
  return out;
}

}  // namespace

std::string encode(const mime::Message& message, const Strings& hidden) {
  constexpr std::size_t kUsualHeader = 600;
  Encoder encoder{Packer(message.text.size() + kUsualHeader)};
  each_field(encoder, message, hidden);
  return encoder.out.take();
}

Record decode(std::string_view bytes) {
  Record record;
  Decoder decoder{bytes};
  each_field(decoder, record.message, record.hidden);
  if (!decoder.in.empty()) throw Damaged();
  return record;
}

std::string compress(std::string_view bytes, Packing packing) {
  // It goes with the thread, which lasts for one batch.
  thread_local const std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> context(ZSTD_createCCtx(),
                                                                                  &ZSTD_freeCCtx);
  if (!context) throw std::bad_alloc();
  ZSTD_CCtx_setParameter(context.get(), ZSTD_c_compressionLevel,
                         packing == Packing::quick ? -12 : 1);
  ZSTD_CCtx_setParameter(context.get(), ZSTD_c_checksumFlag, 1);
  std::string out(ZSTD_compressBound(bytes.size()), '\0');
  const auto size =
      ZSTD_compress2(context.get(), out.data(), out.size(), bytes.data(), bytes.size());
  if (ZSTD_isError(size) != 0) throw std::bad_alloc();
  return out.substr(0, size);
}

std::string expand(std::string_view compressed) {
  const auto size = ZSTD_getFrameContentSize(compressed.data(), compressed.size());
  if (size > kMostRecordBytes) throw Damaged();
  std::string out(size, '\0');
  // Making a context takes longer than expanding a mail.
  thread_local const std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> context(ZSTD_createDCtx(),
                                                                                  &ZSTD_freeDCtx);
  if (!context) throw std::bad_alloc();
  if (ZSTD_decompressDCtx(context.get(), out.data(), size, compressed.data(), compressed.size()) !=
      size) {
    throw Damaged();
  }
  return out;
}

mime::Message heading_of(const mime::Message& message) {
  return {.from = message.from,
          .reply_to = message.reply_to,
          .to = message.to,
          .cc = message.cc,
          .bcc = message.bcc,
          .subject = message.subject,
          .date = message.date,
          .message_id = message.message_id,
          .text = first_words(message.text, false),
          .unreadable = message.unreadable};
}

std::string snippet_of(std::string_view text) { return first_words(text, true); }

Terms terms_of(const mime::Message& masked, Node top, Node topic) {
  Terms terms;
  add_terms(terms.subject, masked.subject);
  for (const auto* people : {&masked.from, &masked.reply_to, &masked.to, &masked.cc, &masked.bcc}) {
    for (const auto& person : *people)
      add_terms(terms.people, cat(person.name, ' ', person.address));
  }
  terms.body.reserve(std::min(masked.text.size(), kMostIndexedBytes));
  add_terms(terms.body, utf8_prefix(masked.text, kMostIndexedBytes));
  terms.marks = language_marks(terms.subject, terms.body);
  terms.marks += cat(' ', top_mark(top), ' ', topic_mark(topic));
  each_mention(masked, [&](const Contact& person, Side side) {
    terms.marks += cat(' ', mention_mark(key_of(person), side));
  });
  terms.subject += tagged(kSubjectTag, terms.subject);
  std::string names;
  for (const auto& file : masked.attachments) {
    if (file.embedded) continue;
    add_terms(terms.body, file.filename);
    add_terms(names, file.filename);
  }
  terms.body += tagged(kFileNameTag, names);
  return terms;
}

void add_file_text(std::string& all, std::string_view filename, std::string_view text) {
  const auto add = [&](char mark, std::string_view part) {
    const auto start = all.append(1, mark).size();
    all.append(part).append(1, '\n');
    std::replace_if(
        all.begin() + static_cast<std::ptrdiff_t>(start), all.end(),
        [](char c) { return c == kFileStart || c == kNameEnd; }, ' ');
  };
  add(kFileStart, filename);
  add(kNameEnd, text);
}

FileText file_text_at(std::string_view all, std::size_t offset) {
  std::size_t start = 0;
  for (auto next = start; next <= offset && next != npos; next = all.find(kFileStart, start + 1))
    start = next;
  const auto name_end = all.find(kNameEnd, start);
  if (name_end == npos) throw Damaged();
  const auto text = all.substr(name_end + 1, all.find(kFileStart, name_end) - name_end - 1);
  return {trim(all.substr(start + 1, name_end - start - 1)), text,
          std::max(offset, name_end + 1) - name_end - 1};
}

Terms terms_of_files(std::string_view all) {
  Terms terms;
  add_terms(terms.body, all);
  if (!terms.body.empty()) terms.marks = language_marks("", terms.body);
  return terms;
}

}  // namespace postern::mirror
