// What strangers put in mail, and what a worker that one of them took over could answer.
#include "connectors/mime/compose.hpp"
#include "connectors/mime/parser.hpp"
#include "connectors/mime/reader/containers.hpp"
#include "connectors/mime/reader/html/html.hpp"
#include "connectors/mime/reader/html/twin.hpp"
#include "connectors/mime/reader/read.hpp"
#include "connectors/mime/reader/syntax/part.hpp"
#include "connectors/mime/reader/text/charset.hpp"
#include "connectors/mime/reply.hpp"
#include "connectors/mime/wire/message.hpp"
#include "gateway/features/mail/mirror/index/terms.hpp"
#include "gateway/features/mail/mirror/store/names.hpp"
#include "policy/secrets/secrets.hpp"
#include "tests/fuzz/support/fuzz.hpp"

namespace postern::fuzz {
namespace {

using namespace mime;
using wire::Task;

wire::RequestHead asking(Task task) { return {task, ParseLimits().parts, ParseLimits().depth}; }

template <class Answer>
std::string encoded(const Answer& answer) {
  return wire::encode(answer).substr(sizeof(std::uint64_t));
}

void check_reply(const Message& original) {
  const auto owner = Address::parse("owner@example.org").value();
  const auto people = reply_recipients(original, {&owner, 1}, /*all=*/true);
  Outgoing reply{.from = {"", owner},
                 .to = {{"", owner}},
                 .subject = reply_subject(original.subject),
                 .text = quoted_reply(original, 3600) + quoted_forward(original, 0),
                 .references = reply_references(original)};
  if (people) reply.cc = people->to;
  const auto composed = compose(reply);
  if (!composed) fail("any mail can be answered, but: " + composed.error().message());
}

void message(std::string_view bytes) {
  mirror::header_block(bytes);
  const auto read = read_message(asking(Task::clean), bytes);
  require(wire::decode_message(encoded(read)).has_value(), "the gateway takes the worker's answer");
  check_reply(read);
  Strings ids{std::string(kHtmlBody)};
  for (const auto& file : read.attachments) {
    if (ids.size() < 4) ids.push_back(file.id);
  }
  for (const auto& id : ids) {
    const auto file = read_attachment(asking(Task::attachment_with_text), bytes, id);
    require(wire::decode_attachment(encoded(file)).has_value(), "and its answer about a file");
    require(file.found || id == kHtmlBody, "a listed attachment can be had");
  }
}

void skeleton(std::string_view bytes) {
  require(wire::decode_message(encoded(read_message(asking(Task::skeleton), bytes))).has_value(),
          "the gateway takes the worker's answer");
  read_message(asking(Task::verbatim), bytes);
}

// A card is drawn from the bytes that would be sent.
void written(std::string_view text) {
  const auto address = Address::parse("ana@example.org").value();
  const auto subject = take_field(text);
  const auto name = take_field(text);
  const auto filename = take_field(text);
  Outgoing mail{.from = {"", address}, .to = {{name, address}}, .subject = subject};
  mail.text = text;
  if (!filename.empty()) mail.files = {{filename, "application/octet-stream", "x"}};
  const auto composed = compose(mail);
  if (!accepted(composed)) return;
  const auto read = read_message(asking(Task::verbatim), composed->bytes);
  require(read.to.size() == 1 && read.to.front().address == address.str() && read.cc.empty() &&
              read.bcc.empty() && read.attachments.size() == mail.files.size(),
          "no field adds a recipient or a part");
  require(trim(read.subject) == trim(subject), "a subject reads back");
}

void field(std::string_view text) {
  const auto value = unfold(text);
  require(is_utf8(decode_words(value, "")), "a field is decoded to UTF-8");
  require(is_utf8(parameter(value, "filename")), "and so is a parameter");
  for (const auto& contact : parse_addresses(value, "iso-8859-1")) {
    require(is_utf8(contact.name), "and a name");
  }
  media_type(value, "text/plain");
  message_ids(value);
  if (const auto date = parse_date(value)) rfc3339(*date);
}

void charset(std::string_view text) {
  const auto label = take_field(text);
  const auto decoded = to_utf8(text, label);
  require(is_utf8(decoded), "any bytes give UTF-8");
  Notes notes;
  require(is_utf8(unflow(visible_text(decoded, notes), text.size() % 2 == 0)), "that stays UTF-8");
  const auto line = visible_line(decoded, 40, notes);
  require(is_line(line) && line.size() <= 40, "a line is short, and one");
}

void html(std::string_view text) {
  html_charset(text);
  const auto page = repair_utf8(take_field(text));
  is_twin(page, repair_utf8(text));
  try {
    Notes notes;
    require(is_utf8(html_to_text(page, notes)), "a page gives UTF-8");
  } catch (const Unreadable&) {
    // It is nested too deep.
  }
}

void style(std::string_view text) {
  html(cat("<style>", text, "</style><p id=a class=b style='", text, "'>Hi <b>there</b>"));
}

void container(std::string_view bytes) {
  signed_content(bytes);
  const auto winmail = unpack_winmail(bytes);
  require(!winmail || (is_utf8(winmail->text) && is_utf8(winmail->html)), "TNEF gives UTF-8");
}

void quotes(std::string_view text) {
  Strings texts;
  while (!text.empty()) texts.push_back(repair_utf8(take_field(text)));
  const auto before = texts;
  const auto shortened = drop_repeated_quotes(texts);
  for (std::size_t i = 0; i < texts.size(); ++i) {
    require(is_utf8(texts[i]) && (shortened.at(i) || texts[i] == before[i]), "each cut is told");
  }
}

void secrets(std::string_view text) {
  const auto body = repair_utf8(take_field(text));
  const auto subject = repair_utf8(text);
  const auto masked = policy::hide_secrets(subject, body);
  require(is_utf8(masked.subject) && is_utf8(masked.text), "masking cuts no character");
  require(!masked.hidden.empty() || (masked.subject == subject && masked.text == body),
          "a mail without secrets stays as it is");
  std::string terms;
  mirror::add_terms(terms, body);
  require(is_line(terms) && is_utf8(mirror::fold(body)), "the index holds UTF-8");
}

void message_answer(std::string_view bytes) {
  require_one_encoding(
      bytes, [](const Message& read) { return wire::encode(read); }, wire::decode_message);
}

void file_answer(std::string_view bytes) {
  require_one_encoding(
      bytes, [](const auto& file) { return wire::encode(file); }, wire::decode_attachment);
}

}  // namespace

std::vector<Parser> parsers() {
  load_charsets();
  load_mime();
  const Attachment file{"2", "a.txt", "text/plain", 1};
  return {
      {"message", message, "cases/mail/*.eml unit/connectors/mime/reading*"},
      {"skeleton", skeleton, "cases/mail/*.eml", "X-Postern-Omitted: 9\nContent-Type: a/b\n\n"},
      {"written", written, "unit/connectors/mime/writing*",
       fields({"Grüße", "Lund, Ana", "ü.txt", "Hi"})},
      {"field", field, "unit/connectors/mime/reading*"},
      {"charset", charset, "unit/connectors/mime/reading*",
       fields({"iso-2022-jp", "\x1b$B$3\x1b(B \n>a"})},
      {"html", html, "unit/connectors/mime/html*", fields({"<p>Hi &amp; bye<br></p>", "Hi & bye"})},
      {"style", style, "unit/connectors/mime/html*",
       "@media screen{p.b>b,#a{color:rgb(9,9,9)!important}}"},
      {"container", container,
       "cases/mail/tnef*.eml cases/mail/smime*.eml unit/connectors/mime/reading*"},
      {"quotes", quotes, "unit/connectors/mime/writing*",
       fields({"Shall we meet?\nAna", "Yes.\n\nOn Monday, Ana wrote:\n> Shall we meet?\n> Ana"})},
      {"secrets", secrets, "data/secrets/*.txt unit/policy/secrets*"},
      {"answer", message_answer, "",
       encoded(Message{.to = {{"Ana", "ana@example.org"}}, .date = Time(), .attachments = {file}})},
      {"file-answer", file_answer, "",
       encoded(wire::AttachmentAnswer{true, "", {file, "x", "x", {"A note."}}})},
  };
}

}  // namespace postern::fuzz
