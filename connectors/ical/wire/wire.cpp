// Decoding runs beside the keys, on bytes from a worker that has read strangers' events.
#include "connectors/ical/wire/wire.hpp"

#include "connectors/mime/wire/streams.hpp"

namespace postern::ical::wire {
namespace {

using mime::wire::Reader;
using mime::wire::Writer;

// One file may hold a whole calendar.
constexpr std::int64_t kMostItems = 500'000;

// One list of each type's fields serves both directions.
void pass_moment(auto& stream, auto& moment) { stream.bounded(moment, kEarliest, kLatest); }

void pass_reminder(auto& stream, auto& reminder) {
  stream.maybe(reminder, [&](auto& minutes) { stream.bounded(minutes, 0, kLongestReminder); });
}

void pass_lines(auto& stream, auto& lines) {
  stream.list(lines, [&](auto& line) { stream.line(line); });
}

void pass_contact(auto& stream, auto& contact) {
  stream.line(contact.name);
  stream.line(contact.address);
}

void pass_guest(auto& stream, auto& guest) {
  pass_contact(stream, guest.person);
  stream.line(guest.answer);
  stream.flag(guest.unserved);
  stream.line(guest.role);
}

void pass_form(auto& stream, auto& form) {
  for (auto* line : {&form.zone, &form.privacy, &form.shown_as}) stream.line(*line);
  for (auto* moment : {&form.start, &form.end}) pass_moment(stream, *moment);
  for (auto* field : {&form.until, &form.replaces}) {
    stream.maybe(*field, [&](auto& moment) { pass_moment(stream, moment); });
  }
  for (auto* flag : {&form.onwards, &form.skips, &form.online}) stream.flag(*flag);
}

void pass_event(auto& stream, auto& event) {
  for (auto* line : {&event.uid, &event.title, &event.location, &event.rule, &event.link})
    stream.line(*line);
  for (auto* text : {&event.description, &event.comment}) stream.text(*text);
  pass_reminder(stream, event.reminder);
  stream.maybe(event.organizer, [&](auto& guest) { pass_guest(stream, guest); });
  stream.list(event.guests, [&](auto& guest) { pass_guest(stream, guest); });
  pass_lines(stream, event.alarm_addresses);
  for (auto* flag : {&event.mails_alarm, &event.recurring, &event.all_day, &event.cancelled,
                     &event.transparent}) {
    stream.flag(*flag);
  }
  stream.bounded(event.sequence, 0, INT32_MAX);
  pass_form(stream, event.form);
}

void pass_reading(auto& stream, auto& reading) {
  stream.line(reading.method);
  stream.list(reading.events, [&](auto& event) { pass_event(stream, event); }, kMostItems);
  stream.list(
      reading.occurrences,
      [&](auto& each) {
        stream.bounded(each.event, 0, std::ssize(reading.events) - 1);
        for (auto* moment : {&each.key, &each.start, &each.end}) pass_moment(stream, *moment);
      },
      kMostItems);
  stream.flag(reading.has_rule);
  stream.maybe(reading.cut, [&](auto& cut) { pass_moment(stream, cut); });
  pass_lines(stream, reading.problems);
}

void pass_edit(auto& stream, auto& edit) {
  stream.bounded(edit.verb, 0, static_cast<int>(Verb::respond));
  stream.bounded(edit.scope, 0, static_cast<int>(Scope::all));
  for (auto* text : {&edit.zone, &edit.uid, &edit.new_uid, &edit.answer}) stream.line(*text);
  for (auto* moment : {&edit.now, &edit.key}) pass_moment(stream, *moment);
  for (auto* field : {&edit.title, &edit.location, &edit.description, &edit.rule}) {
    stream.maybe(*field, [&](auto& text) { stream.text(text); });
  }
  for (auto* field : {&edit.start, &edit.end}) {
    stream.maybe(*field, [&](auto& when) {
      pass_moment(stream, when.moment);
      stream.flag(when.is_date);
    });
  }
  pass_contact(stream, edit.owner);
  stream.list(edit.add, [&](auto& contact) { pass_contact(stream, contact); });
  pass_lines(stream, edit.remove);
  pass_reminder(stream, edit.reminder);
  stream.text(edit.comment);
  for (auto* flag : {&edit.joins, &edit.from_mail}) stream.flag(*flag);
  for (auto* bytes : {&edit.message, &edit.rebased}) stream.bytes(*bytes);
}

void pass_question(auto& stream, auto& question) {
  stream.line(question.window.zone);
  pass_moment(stream, question.window.from);
  pass_moment(stream, question.window.to);
  stream.bounded(question.window.most, 0, INT64_MAX);
  stream.maybe(question.edit, [&](auto& edit) { pass_edit(stream, edit); });
}

void pass_edited(auto& stream, auto& edited) {
  stream.line(edited.refusal);
  stream.bytes(edited.bytes);
  stream.bytes(edited.second);
  stream.bounded(edited.scope, 0, static_cast<int>(Scope::all));
  pass_moment(stream, edited.key);
  stream.list(edited.notices, [&](auto& notice) {
    stream.line(notice.method);
    pass_lines(stream, notice.to);
    stream.flag(notice.of_second);
    stream.bytes(notice.bytes);
  });
}

template <class Value>
std::optional<Value> decode(std::string_view bytes, void (*pass)(Reader&, Value&)) {
  Reader reader(bytes);
  Value value;
  pass(reader, value);
  return reader.finished() ? std::optional(std::move(value)) : std::nullopt;
}

template <class Value>
std::string framed(const Value& value, void (*pass)(Writer&, const Value&)) {
  Writer writer;
  pass(writer, value);
  return writer.finish();
}

}  // namespace

std::string encode(const Question& question) {
  return framed<Question>(question, pass_question).substr(sizeof(std::uint64_t));
}
std::string encode(const Reading& reading) { return framed<Reading>(reading, pass_reading); }
std::string encode(const Edited& edited) { return framed<Edited>(edited, pass_edited); }

std::optional<Question> decode_question(std::string_view bytes) {
  return decode<Question>(bytes, pass_question);
}
std::optional<Reading> decode_reading(std::string_view bytes) {
  return decode<Reading>(bytes, pass_reading);
}
std::optional<Edited> decode_edited(std::string_view bytes) {
  return decode<Edited>(bytes, pass_edited);
}

}  // namespace postern::ical::wire
