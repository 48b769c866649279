// Decoding runs beside the keys, on bytes from a worker that has read strangers' mail.
#include "connectors/mime/wire/wire.hpp"

#include <cstring>

#include "policy/values/unicode.hpp"

namespace postern::mime::wire {
namespace {

constexpr std::uint64_t kLongestList = 10'000;
constexpr std::uint64_t kLongestLine = 16'384;
// The last second of the year 9999.
constexpr std::uint64_t kLatestDate = 253'402'300'799;

class Writer {
 public:
  void number(std::uint64_t value) {
    out_.append(reinterpret_cast<const char*>(&value), sizeof value);
  }
  void flag(bool value) { number(value ? 1 : 0); }
  void bytes(std::string_view value) {
    number(value.size());
    out_ += value;
  }
  void text(std::string_view value) { bytes(value); }
  void line(std::string_view value) { bytes(value); }
  void date(Time value) { number(static_cast<std::uint64_t>(to_unix(value))); }
  template <class Items, class Each>
  void list(const Items& items, Each each) {
    number(items.size());
    for (const auto& item : items) each(item);
  }
  template <class Value, class Each>
  void maybe(const std::optional<Value>& value, Each each) {
    flag(value.has_value());
    if (value) each(*value);
  }

  std::string finish() {
    const std::uint64_t length = out_.size() - sizeof length;
    std::memcpy(out_.data(), &length, sizeof length);
    return std::move(out_);
  }

 private:
  std::string out_ = std::string(sizeof(std::uint64_t), '\0');
};

// After a fault it reads zeros and empty strings.
class Reader {
 public:
  explicit Reader(std::string_view bytes) : rest_(bytes) {}

  void number(std::uint64_t& value) { value = take_number(INT64_MAX); }
  void flag(bool& value) { value = take_number(1) == 1; }
  void bytes(std::string& value) { value = take(take_number(rest_.size())); }
  void text(std::string& value) {
    bytes(value);
    good_ = good_ && is_utf8(value);
  }
  void line(std::string& value) {
    text(value);
    good_ = good_ && value.size() <= kLongestLine &&
            std::none_of(value.begin(), value.end(), [](unsigned char c) { return c < ' '; });
  }
  void date(Time& value) { value = from_unix(static_cast<std::int64_t>(take_number(kLatestDate))); }
  template <class Items, class Each>
  void list(Items& items, Each each) {
    for (auto left = take_number(kLongestList); left > 0 && good_; --left)
      each(items.emplace_back());
  }
  template <class Value, class Each>
  void maybe(std::optional<Value>& value, Each each) {
    if (take_number(1) == 1) each(value.emplace());
  }

  bool finished() const { return good_ && rest_.empty(); }

 private:
  std::string_view take(std::size_t size) {
    good_ = good_ && size <= rest_.size();
    const auto taken = rest_.substr(0, good_ ? size : 0);
    rest_.remove_prefix(taken.size());
    return taken;
  }
  std::uint64_t take_number(std::uint64_t most) {
    std::uint64_t value = 0;
    const auto taken = take(sizeof value);
    if (good_) std::memcpy(&value, taken.data(), sizeof value);
    good_ = good_ && value <= most;
    return good_ ? value : 0;
  }

  std::string_view rest_;
  bool good_ = true;
};

// One list of each type's fields serves both directions.
template <class Stream, class Value>
void pass_attachment(Stream& stream, Value& attachment) {
  stream.line(attachment.id);
  stream.line(attachment.filename);
  stream.line(attachment.content_type);
  stream.number(attachment.size);
}

template <class Stream, class Value>
void pass_message(Stream& stream, Value& message) {
  for (auto* people : {&message.from, &message.reply_to, &message.to, &message.cc, &message.bcc}) {
    stream.list(*people, [&](auto& contact) {
      stream.line(contact.name);
      stream.line(contact.address);
    });
  }
  for (auto* line : {&message.subject, &message.message_id, &message.unreadable})
    stream.line(*line);
  for (auto* lines : {&message.references, &message.notes, &message.authentication_results}) {
    stream.list(*lines, [&](auto& line) { stream.line(line); });
  }
  stream.maybe(message.date, [&](auto& date) { stream.date(date); });
  stream.text(message.text);
  stream.list(message.attachments, [&](auto& each) { pass_attachment(stream, each); });
  stream.flag(message.automatic);
}

template <class Stream, class Value>
void pass_answer(Stream& stream, Value& answer) {
  stream.flag(answer.found);
  stream.line(answer.unreadable);
  pass_attachment(stream, answer.content.about);
  stream.list(answer.content.notes, [&](auto& note) { stream.line(note); });
  stream.maybe(answer.content.text, [&](auto& text) { stream.text(text); });
  stream.bytes(answer.content.bytes);
}

}  // namespace

std::string encode(const Message& message) {
  Writer writer;
  pass_message(writer, message);
  return writer.finish();
}

std::string encode(const AttachmentAnswer& answer) {
  Writer writer;
  pass_answer(writer, answer);
  return writer.finish();
}

std::optional<Message> decode_message(std::string_view bytes) {
  Reader reader(bytes);
  Message message;
  pass_message(reader, message);
  if (!reader.finished()) return std::nullopt;
  return message;
}

std::optional<AttachmentAnswer> decode_attachment(std::string_view bytes) {
  Reader reader(bytes);
  AttachmentAnswer answer;
  pass_answer(reader, answer);
  if (!reader.finished()) return std::nullopt;
  return answer;
}

}  // namespace postern::mime::wire
