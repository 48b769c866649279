// The fields come from agents. mimetic assembles the parts, but it checks and encodes nothing and
// its generators repeat themselves, so it gets only finished values.
#include "connectors/mime/compose.hpp"

#include <mimetic/mimeentity.h>
#include <sys/random.h>

#include <array>
#include <memory>
#include <sstream>

#include "connectors/mime/encode.hpp"
#include "policy/values/unicode.hpp"

namespace postern::mime {
namespace {

using mimetic::Field;
using mimetic::MimeEntity;

std::string random_hex() {
  std::array<char, 16> bytes{};
  if (getentropy(bytes.data(), bytes.size()) != 0) {
    throw Error(Code::upstream, "The system gave no random bytes, so no mail can be composed.");
  }
  return hex({bytes.data(), bytes.size()});
}

// RFC 2045 section 5.1, without the marks to which RFC 2231 gives a meaning.
bool is_token(std::string_view text) {
  constexpr std::string_view kMarks = "()<>@,;:\\\"/[]?=*'%";
  return !text.empty() && text.size() <= 127 && std::ranges::all_of(text, [&](char c) {
    return c > ' ' && c <= '~' && !contains(kMarks, c);
  });
}

// The file's type, with a charset if it names one or needs one, and an invitation's method.
std::string content_type_of(const File& file) {
  const auto refusal = [&] {
    return invalid(cat("The content_type ", in_quotes(file.content_type), " of the attachment ",
                       in_quotes(file.filename), " is not usable. Write it like application/pdf."));
  };
  if (file.content_type.empty()) return "application/octet-stream";
  if (file.content_type.size() > 400 ||
      reveal_invisible(file.content_type, "") != file.content_type) {
    throw refusal();
  }
  const auto pieces = split(file.content_type, ';');
  auto type = lower(trim(pieces[0]));
  const auto halves = split(type, '/');
  if (halves.size() != 2 || !is_token(halves[0]) || !is_token(halves[1])) throw refusal();
  // RFC 2045 section 6.4 forbids base64 for these. Unencoded, they would add parts that the owner
  // has not seen, and servers could rewrite their bytes.
  if (halves[0] == "multipart" || halves[0] == "message") return "application/octet-stream";

  bool needs_charset = halves[0] == "text" && is_utf8(file.bytes);
  for (std::size_t i = 1; i < pieces.size(); ++i) {
    const auto pair = split(pieces[i], '=');
    const auto name = lower(trim(pair[0]));
    if (name != "charset" && name != "method") continue;
    auto value = trim(pair.back());
    if (value.size() > 2 && value.front() == '"' && value.back() == '"') {
      value = value.substr(1, value.size() - 2);
    }
    if (pair.size() != 2 || !is_token(value)) throw refusal();
    type += cat("; ", name, '=', value);
    needs_charset = needs_charset && name != "charset";
  }
  return needs_charset ? type + "; charset=utf-8" : type;
}

void fill(MimeEntity& part, const std::string& type, EncodedBody body) {
  part.header().emplace_back("Content-Type", type);
  part.header().emplace_back("Content-Transfer-Encoding", std::string(body.encoding));
  part.body().swap(body.bytes);
}

MimeEntity& add_part(MimeEntity& parent) {
  auto part = std::make_unique<MimeEntity>();
  parent.body().parts().push_back(part.get());
  return *part.release();  // The parent deletes its parts.
}

// mimetic would copy each file several times, so it gets a random mark in place of their bytes.
struct MarkedFiles {
  const std::string mark = random_hex();
  std::vector<std::string_view> files;

  EncodedBody add(std::string_view bytes) {
    files.push_back(bytes);
    return {"base64", mark};
  }

  std::string put_into(std::string_view message) const {
    auto size = message.size();
    for (const auto file : files) size += encoded_file_size(file);
    std::string out;
    out.reserve(size);
    for (const auto file : files) {
      const auto at = message.find(mark);
      append_encoded_file(out.append(message.substr(0, at)), file);
      message.remove_prefix(at + mark.size());
    }
    out += message;
    return out;
  }
};

void make_multipart(MimeEntity& part, std::string_view type, std::string_view parameters = "") {
  part.header().emplace_back("Content-Type",
                             cat("multipart/", type, "; boundary=", random_hex(), parameters));
}

bool is_shown_inline(const Outgoing& mail, const File& file) {
  return is_message_id(cat('<', file.content_id, '>')) &&
         mail.html.find("cid:" + file.content_id) != npos;
}

void add_files(MimeEntity& parent, const Outgoing& mail, bool shown, MarkedFiles& marked) {
  for (const auto& file : mail.files) {
    if (is_shown_inline(mail, file) != shown) continue;
    auto& part = add_part(parent);
    fill(part, content_type_of(file) + encode_file_parameter("name", file.filename),
         marked.add(file.bytes));
    part.header().emplace_back(
        "Content-Disposition",
        (shown ? "inline" : "attachment") + encode_file_parameter("filename", file.filename));
    if (shown) part.header().emplace_back("Content-ID", cat('<', file.content_id, '>'));
  }
}

void fill_text(MimeEntity& content, const Outgoing& mail, bool with_pictures, MarkedFiles& marked) {
  const bool alone = mail.calendar.empty() && mail.html.empty();
  fill(alone ? content : add_part(content), "text/plain; charset=utf-8", encode_text(mail.text));
  if (alone) return;
  make_multipart(content, "alternative");
  auto& other = add_part(content);
  if (!mail.calendar.empty()) {
    const auto type = cat("text/calendar; charset=utf-8; method=", mail.calendar_method);
    return fill(other, content_type_of({"", type}), marked.add(mail.calendar));
  }
  fill(with_pictures ? add_part(other) : other, "text/html; charset=utf-8", encode_text(mail.html));
  if (!with_pictures) return;
  make_multipart(other, "related", "; type=\"text/html\"");  // RFC 2387.
  add_files(other, mail, true, marked);
}

void fill_content(MimeEntity& content, const Outgoing& mail, MarkedFiles& marked) {
  if (!is_utf8(mail.text) || !is_utf8(mail.html))
    throw invalid("The text is not valid UTF-8. Send it as UTF-8.");
  const auto shown = std::ranges::count_if(
      mail.files, [&](const File& file) { return is_shown_inline(mail, file); });
  const bool attaches = shown < std::ssize(mail.files);
  fill_text(attaches ? add_part(content) : content, mail, shown > 0, marked);
  if (!attaches) return;
  make_multipart(content, "mixed");
  add_files(content, mail, false, marked);
}

// An entity would fold these fields itself, and turn a space of the subject into a tab.
void write_field(std::ostream& out, const std::string& name, const std::string& value) {
  if (!value.empty()) out << Field(name, value) << "\r\n";
}

}  // namespace

Result<Composed> compose(const Outgoing& mail) {
  try {
    auto id = cat('<', mail.id_prefix, random_hex(), '@', mail.from.address.domain(), '>');
    std::ostringstream out;
    write_field(out, "From", encode_people("From", {mail.from}));
    write_field(out, "To", encode_people("To", mail.to));
    write_field(out, "Cc", encode_people("Cc", mail.cc));
    write_field(out, "Subject", encode_unstructured("Subject", mail.subject));
    write_field(out, "Message-ID", id);
    write_field(out, "References", encode_message_ids("References", mail.references));
    if (!mail.references.empty()) write_field(out, "In-Reply-To", mail.references.back());
    write_field(out, "MIME-Version", "1.0");
    MimeEntity content;
    MarkedFiles marked;
    fill_content(content, mail, marked);
    out << content;
    auto bytes = marked.put_into(out.view());
    if (!bytes.ends_with("\r\n")) bytes += "\r\n";
    return Composed{std::move(id), std::move(bytes)};
  } catch (const Error& error) {
    return error;
  }
}

std::string stamp(std::string_view composed, Time date) { return own_copy(composed, date, {}, ""); }

std::string own_copy(std::string_view composed, Time date, const std::vector<Person>& bcc,
                     std::string_view agent) {
  std::ostringstream out;
  write_field(out, "Date", rfc5322(date));
  write_field(out, "Bcc", encode_people("Bcc", bcc));
  write_field(out, "X-Postern-Agent", encode_unstructured("X-Postern-Agent", agent));
  auto copy = std::move(out).str();
  copy += composed;
  return copy;
}

}  // namespace postern::mime
