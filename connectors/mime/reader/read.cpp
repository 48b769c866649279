// Makes plain values of a stranger's message.
#include "connectors/mime/reader/read.hpp"

#include "connectors/mime/people.hpp"
#include "connectors/mime/reader/bounce.hpp"
#include "connectors/mime/reader/content.hpp"
#include "connectors/mime/reader/html/html.hpp"
#include "connectors/mime/reader/html/remote.hpp"
#include "connectors/mime/reader/lists.hpp"
#include "connectors/mime/wire/message.hpp"
#include "policy/values/unicode.hpp"

namespace postern::mime {
namespace {

using wire::Task;

// A reply to any message stays within what compose() takes.
constexpr std::size_t kLongestSubject = 2000;
constexpr std::size_t kLongestName = 300;
constexpr std::size_t kLongestValue = 8000;
constexpr std::size_t kMostPeople = 5000;
constexpr std::size_t kMostReferences = 200;
constexpr std::size_t kMostResults = 50;
constexpr std::string_view kMail = "message/rfc822";

Allowance allowance_of(const wire::RequestHead& request) {
  return {request.parts, request.depth, 0, request.task == Task::skeleton};
}

// Removing an invisible character could make one address look like another, so it is replaced by
// a character that no usable address has.
std::string shown_address(std::string_view written) {
  if (const auto address = Address::parse(written)) return address->str();
  std::string out;
  for (auto rest = utf8_prefix(written, kLongestName); !rest.empty();) {
    const char32_t c = take_character(rest);
    append_character(out, is_invisible(c) ? kReplacementCharacter : c);
  }
  if (written.size() > kLongestName) append_character(out, kReplacementCharacter);
  return out;
}

// RFC 3834 section 2.
bool marks_automatic(std::string_view name, std::string_view folded) {
  const auto value = trim(folded);
  if (name == "auto-submitted")
    return !iequals(trim(value.substr(0, value.find_first_of(";("))), "no");
  if (name == "precedence") {
    return iequals(value, "bulk") || iequals(value, "list") || iequals(value, "junk") ||
           iequals(value, "auto_reply");
  }
  return name.starts_with("list-") || name == "x-autoreply" || name == "x-autorespond" ||
         name == "x-failed-recipients" || (name == "return-path" && value == "<>") ||
         (name == "content-type" && istarts_with(value, "multipart/report"));
}

// [MS-OXOMSG] section 2.2.1.3. Of a very long one the start is kept, which names an ancestor.
std::string thread_index(std::string_view value) {
  constexpr std::size_t kRoot = 22;
  constexpr std::size_t kReply = 5;
  const auto bytes = from_base64(value).value_or("");
  if (bytes.size() < kRoot || (bytes.size() - kRoot) % kReply != 0) return {};
  return hex(bytes.substr(0, kRoot + kMostReferences * kReply));
}

class FieldReader {
 public:
  FieldReader(Message& message, std::string_view charset, bool verbatim, Notes& notes)
      : message_(message), charset_(charset), verbatim_(verbatim), notes_(notes) {}

  void read(const Header& header) {
    for (const auto& field : header.fields) read_field(lower(field.name), field.value);
    message_.subject =
        line(decode_words(header.find("Subject").value_or(""), charset_), kLongestSubject);
    message_.date = parse_date(header.find("Date").value_or(""));
    const auto ids = message_ids(header.find("Message-ID").value_or(""));
    if (!ids.empty()) message_.message_id = ids.front();
    read_references(header);
    message_.bulk = is_bulk(header);
    message_.unsubscribe = unsubscribe_of(header);
    message_.thread_index = thread_index(header.find("Thread-Index").value_or(""));
    for (const auto& sender : message_.from) {
      if (istarts_with(sender.address, "mailer-daemon")) message_.automatic = true;
    }
  }

 private:
  std::string line(std::string text, std::size_t longest) {
    return verbatim_ ? std::move(text) : visible_line(text, longest, notes_);
  }

  std::vector<Contact>* people_of(std::string_view name) {
    if (name == "from") return &message_.from;
    if (name == "reply-to") return &message_.reply_to;
    if (name == "to") return &message_.to;
    if (name == "cc") return &message_.cc;
    if (name == "mail-followup-to") return &message_.followup_to;
    return name == "bcc" ? &message_.bcc : nullptr;
  }

  void read_field(std::string_view name, std::string_view value) {
    // A repeated field adds to the first, so a second From cannot stay out of sight.
    if (auto* people = people_of(name)) {
      for (auto& contact : parse_addresses(unfold(value), charset_)) {
        if (people->size() == kMostPeople) {
          message_.unreadable = cat("A field names more than ", kMostPeople, " people.");
          return;
        }
        people->push_back(
            {line(std::move(contact.name), kLongestName), shown_address(contact.address)});
      }
    } else if (name == "delivered-to" || name == "x-original-to" || name == "envelope-to" ||
               name == "x-delivered-to") {
      for (const auto& contact : parse_addresses(unfold(value), charset_)) {
        if (message_.delivered_to.size() < kMostResults)
          message_.delivered_to.push_back(shown_address(contact.address));
      }
    } else if (name == "authentication-results") {
      if (message_.authentication_results.size() < kMostResults) {
        message_.authentication_results.push_back(authentication_result(value));
      }
    } else if (marks_automatic(name, value)) {
      message_.automatic = true;
    }
  }

  // Nothing is decoded or taken out, since that could turn a sender's words into a verdict.
  static std::string authentication_result(std::string_view value) {
    auto text = unfold(value);
    if (text.size() > kLongestValue) return {};
    for (char& c : text) c = c == '\t' ? ' ' : c >= ' ' && c <= '~' ? c : '?';
    return text;
  }

  void read_references(const Header& header) {
    auto& ids = message_.references;
    ids = message_ids(header.find("References").value_or(""));
    const auto parents = message_ids(header.find("In-Reply-To").value_or(""));
    if (!parents.empty() && !contains(ids, parents.front())) ids.push_back(parents.front());
    if (ids.size() > kMostReferences) ids.erase(ids.begin() + 1, ids.end() - (kMostReferences - 1));
  }

  Message& message_;
  std::string_view charset_;
  bool verbatim_;
  Notes& notes_;
};

// The header, or as much of it as may be read.
Header bounded_header(std::string_view bytes, Message& message) {
  auto header = split_header(bytes.substr(0, wire::kLongestHeader));
  if (bytes.size() > wire::kLongestHeader && header.body.empty()) {
    message.unreadable = cat("Its header is larger than ", wire::kLongestHeader >> 10, " KiB.");
  }
  header.body = bytes.substr(static_cast<std::size_t>(header.body.data() - bytes.data()));
  return header;
}

// `holder` is the id of the attachment that the message is, if it is one.
Message read_mail(const wire::RequestHead& request, std::string_view bytes,
                  const std::string& holder) {
  Message message;
  Notes notes;
  Content content;
  const bool verbatim = request.task == Task::verbatim;
  const auto header = bounded_header(bytes, message);
  try {
    if (request.task != Task::header && message.unreadable.empty()) {
      content = verbatim ? verbatim_content(header, allowance_of(request))
                         : clean_content(header, allowance_of(request), holder, true, notes);
      if (!verbatim) message.bounce = bounce_of(header, allowance_of(request));
      if (verbatim && content.has_html) {
        const auto html = html_body(header, allowance_of(request));
        html_to_text(html, notes);  // For what it hides.
        message.remote = remote_addresses(html);
      }
    }
  } catch (const Unreadable& reason) {
    message.unreadable = reason.what();
    notes = {};
  }
  FieldReader(message, content.charset, verbatim, notes).read(header);
  if (!message.unreadable.empty()) return message;
  message.text = std::move(content.text);
  message.has_html = content.has_html;
  for (auto& file : content.enclosures) {
    if (file.listed) message.attachments.push_back(std::move(file.about));
  }
  message.notes = notes.all();
  message.hidden_text = notes.hidden();
  return message;
}

std::string describe(const Attachment& file) {
  return cat("Attachment ", file.id, ": ", file.filename, " (", file.content_type, ", ", file.size,
             " bytes)\n");
}

std::string text_of_mail(const Message& mail, Notes& notes) {
  for (const auto& note : mail.notes) notes.add(note);
  if (!mail.unreadable.empty()) notes.add("The attached message is unreadable. " + mail.unreadable);
  std::string out;
  const auto add = [&out](std::string_view name, std::string_view value) {
    if (!value.empty()) out += cat(name, ": ", value, '\n');
  };
  add("From", describe_people(mail.from));
  add("To", describe_people(mail.to));
  add("Cc", describe_people(mail.cc));
  add("Date", mail.date ? rfc3339(*mail.date) : "");
  add("Subject", mail.subject);
  for (const auto& file : mail.attachments) out += describe(file);
  return cat(out, '\n', mail.text);
}

bool lies_inside(std::string_view id, const Attachment& holder) {
  return id.starts_with(holder.id + '.');
}

// For winmail.dat and signed data: the message's text, and what the container holds.
std::string text_of_container(const Content& content, const Attachment& container) {
  auto out = content.text;
  for (const auto& each : content.enclosures) {
    if (each.listed && lies_inside(each.about.id, container)) out += describe(each.about);
  }
  return out;
}

bool is_textual(std::string_view type) {
  return type.starts_with("text/") || type.starts_with("message/") || type.ends_with("json") ||
         type.ends_with("/xml");
}

// The type to read a file as. Senders label many files application/octet-stream.
std::string_view reading_type(const Attachment& file) {
  const std::string_view type = file.content_type;
  if (type == "application/ics") return "text/calendar";
  if (type == "application/xhtml+xml") return "text/html";
  if (type == "message/global") return kMail;
  return is_textual(type) ? type : type_by_name(file.filename);
}

std::optional<std::string> text_of_file(const wire::RequestHead& request, const Enclosure& file,
                                        std::string_view bytes, Notes& notes) {
  const auto type = reading_type(file.about);
  if (type == kMail) return text_of_mail(read_mail(request, bytes, file.about.id), notes);
  if (!is_textual(type) || bytes.starts_with("%PDF-")) return std::nullopt;
  return text_of(bytes, type, file.part, notes);
}

// An id that continues past an attached mail names an attachment of that mail.
wire::AttachmentAnswer find_attachment(const wire::RequestHead& request, std::string_view bytes,
                                       std::string_view id, const std::string& holder) {
  Message message;
  const auto header = bounded_header(bytes, message);
  if (!message.unreadable.empty()) throw Unreadable(message.unreadable);
  if (id == kHtmlBody) {
    auto html = html_body(header, allowance_of(request));
    return {.found = !html.empty(), .content = {.bytes = std::move(html)}};
  }
  const auto sort = [&](bool want_text, Notes& notes) {
    return clean_content(header, allowance_of(request), holder, want_text, notes);
  };
  Notes about_message;
  for (const auto& file : sort(false, about_message).enclosures) {
    if (lies_inside(id, file.about) && reading_type(file.about) == kMail && file.listed) {
      return find_attachment(request, file.bytes(), id, file.about.id);
    }
    if (file.about.id != id) continue;
    AttachmentContent content{file.about, file.bytes()};
    if (request.task == Task::attachment_with_text) {
      Notes notes;
      content.text = file.listed ? text_of_file(request, file, content.bytes, notes)
                                 : text_of_container(sort(true, notes), file.about);
      if (content.text) cut_long_text(*content.text, notes);
      content.notes = notes.all();
    }
    return {.found = true,
            .content = std::move(content),
            .is_calendar = reading_type(file.about) == "text/calendar"};
  }
  return {};
}

}  // namespace

Message read_message(const wire::RequestHead& request, std::string_view bytes) {
  return read_mail(request, bytes, "");
}

wire::AttachmentAnswer read_attachment(const wire::RequestHead& request, std::string_view bytes,
                                       std::string_view id) {
  try {
    return find_attachment(request, bytes, id, "");
  } catch (const Unreadable& reason) {
    return {.unreadable = reason.what()};
  }
}

}  // namespace postern::mime
