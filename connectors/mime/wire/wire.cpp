// Decoding runs beside the keys, on bytes from a worker that has read strangers' mail.
#include "connectors/mime/wire/wire.hpp"

#include "connectors/mime/wire/streams.hpp"

namespace postern::mime::wire {
namespace {

// One list of each type's fields serves both directions.
template <class Stream, class Value>
void pass_attachment(Stream& stream, Value& attachment) {
  stream.line(attachment.id);
  stream.line(attachment.filename);
  stream.line(attachment.content_type);
  stream.number(attachment.size);
  stream.flag(attachment.embedded);
  stream.line(attachment.content_id);
}

template <class Stream, class Value>
void pass_message(Stream& stream, Value& message) {
  for (auto* people : {&message.from, &message.reply_to, &message.to, &message.cc, &message.bcc,
                       &message.followup_to}) {
    stream.list(*people, [&](auto& contact) {
      stream.line(contact.name);
      stream.line(contact.address);
    });
  }
  for (auto* line :
       {&message.subject, &message.message_id, &message.unreadable, &message.thread_index}) {
    stream.line(*line);
  }
  for (auto* lines :
       {&message.references, &message.notes, &message.authentication_results, &message.delivered_to,
        &message.unsubscribe.uris, &message.unsubscribe.signers, &message.bounce.message_ids,
        &message.bounce.failures, &message.remote}) {
    stream.list(*lines, [&](auto& line) { stream.line(line); });
  }
  stream.maybe(message.date, [&](auto& date) { stream.date(date); });
  stream.text(message.text);
  stream.text(message.hidden_text);
  stream.list(message.attachments, [&](auto& each) { pass_attachment(stream, each); });
  for (auto* flag :
       {&message.automatic, &message.bulk, &message.unsubscribe.one_click, &message.has_html})
    stream.flag(*flag);
}

template <class Stream, class Value>
void pass_answer(Stream& stream, Value& answer) {
  stream.flag(answer.found);
  stream.flag(answer.is_calendar);
  stream.line(answer.unreadable);
  pass_attachment(stream, answer.content.about);
  stream.list(answer.content.notes, [&](auto& note) { stream.line(note); });
  stream.maybe(answer.content.text, [&](auto& text) { stream.text(text); });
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
  writer.bytes(answer.content.bytes);
  return writer.finish();
}

std::optional<Message> decode_message(std::string_view bytes) {
  Reader reader(bytes);
  Message message;
  pass_message(reader, message);
  if (!reader.finished()) return std::nullopt;
  return message;
}

std::optional<AttachmentAnswer> decode_attachment(std::string bytes) {
  Reader reader(bytes);
  AttachmentAnswer answer;
  pass_answer(reader, answer);
  const auto size = reader.view().size();
  if (!reader.finished()) return std::nullopt;
  // The file comes last, so it can stay where it is.
  answer.content.bytes = std::move(bytes.erase(0, bytes.size() - size));
  return answer;
}

}  // namespace postern::mime::wire
