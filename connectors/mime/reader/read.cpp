// Makes plain values of a stranger's message.
#include "connectors/mime/reader/read.hpp"

#include "connectors/mime/reader/content.hpp"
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
    return name == "bcc" ? &message_.bcc : nullptr;
  }

  void read_field(std::string_view name, std::string_view value) {
    // A repeated field adds to the first, so a second From cannot stay out of sight.
    if (auto* people = people_of(name)) {
      for (auto& contact : parse_addresses(unfold(value), charset_)) {
        if (people->size() == kMostPeople) {
          throw Unreadable(cat("A field names more than ", kMostPeople, " people."));
        }
        people->push_back(
            {line(std::move(contact.name), kLongestName), shown_address(contact.address)});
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

std::string describe(const std::vector<Contact>& people) {
  Strings each;
  for (const auto& [name, address] : people) {
    each.push_back(name.empty() || address.empty() ? name + address
                                                   : cat(name, " <", address, '>'));
  }
  return join(each, ", ");
}

std::string describe(const Attachment& file) {
  return cat(file.filename, " (", file.content_type, ", ", file.size, " bytes)");
}

std::string text_of_mail(wire::RequestHead request, std::string_view bytes, Notes& notes) {
  request.task = Task::clean;
  const auto mail = read_message(request, bytes);
  for (const auto& note : mail.notes) notes.add(note);
  if (!mail.unreadable.empty()) notes.add("The attached message is unreadable. " + mail.unreadable);
  std::string out;
  const auto add = [&out](std::string_view name, std::string_view value) {
    if (!value.empty()) out += cat(name, ": ", value, '\n');
  };
  add("From", describe(mail.from));
  add("To", describe(mail.to));
  add("Cc", describe(mail.cc));
  add("Date", mail.date ? rfc3339(*mail.date) : "");
  add("Subject", mail.subject);
  for (const auto& file : mail.attachments) add("Attachment", describe(file));
  return cat(out, '\n', mail.text);
}

bool is_mail(std::string_view type) { return type == "message/rfc822" || type == "message/global"; }

// The type to read a file as. Senders label many files application/octet-stream.
std::string_view reading_type(const Attachment& file) {
  const std::string_view type = file.content_type;
  if (type == "application/ics") return "text/calendar";
  if (type == "application/xhtml+xml") return "text/html";
  const bool known = type.starts_with("text/") || type.starts_with("message/") ||
                     type.ends_with("json") || type.ends_with("/xml");
  return known ? type : type_by_name(file.filename);
}

// For winmail.dat and signed data: the message's text, and what the container holds.
std::string text_of_container(const Content& content, const Enclosure& container) {
  auto out = content.text;
  for (const auto& each : content.enclosures) {
    if (each.listed && each.about.id.starts_with(container.about.id + '.')) {
      out += cat("Attachment ", each.about.id, ": ", describe(each.about), '\n');
    }
  }
  return out;
}

std::optional<std::string> text_of_file(const wire::RequestHead& request, const Enclosure& file,
                                        std::string_view bytes, Notes& notes) {
  const auto type = reading_type(file.about);
  if (is_mail(type)) return text_of_mail(request, bytes, notes);
  const bool textual = type.starts_with("text/") || type.starts_with("message/") ||
                       type.ends_with("json") || type.ends_with("/xml");
  if (!textual || bytes.starts_with("%PDF-")) return std::nullopt;
  return text_of(bytes, type, file.part.content_type, notes);
}

void find_attachment(const wire::RequestHead& request, std::string_view bytes, std::string_view id,
                     wire::AttachmentAnswer& answer) {
  Message message;
  const auto header = bounded_header(bytes, message);
  if (!message.unreadable.empty()) throw Unreadable(message.unreadable);
  Notes about_message;
  const auto content = clean_content(header, allowance_of(request), false, about_message);
  for (const auto& file : content.enclosures) {
    if (file.about.id != id) continue;
    answer.found = true;
    answer.content = {file.about, file.bytes()};
    if (request.task != Task::attachment_with_text) return;
    Notes notes;
    auto& text = answer.content.text;
    text = file.listed
               ? text_of_file(request, file, answer.content.bytes, notes)
               : text_of_container(clean_content(header, allowance_of(request), true, notes), file);
    if (text) cut_long_text(*text, notes);
    answer.content.notes = notes.all();
    return;
  }
}

}  // namespace

Message read_message(const wire::RequestHead& request, std::string_view bytes) {
  Message message;
  Notes notes;
  Content content;
  const bool verbatim = request.task == Task::verbatim;
  const auto header = bounded_header(bytes, message);
  try {
    if (request.task != Task::header && message.unreadable.empty()) {
      content = verbatim ? verbatim_content(header, allowance_of(request))
                         : clean_content(header, allowance_of(request), true, notes);
    }
  } catch (const Unreadable& reason) {
    message.unreadable = reason.what();
    notes = {};
  }
  try {
    FieldReader(message, content.charset, verbatim, notes).read(header);
  } catch (const Unreadable& reason) {
    message.unreadable = reason.what();
    return message;
  }
  message.text = std::move(content.text);
  for (auto& file : content.enclosures) {
    if (file.listed) message.attachments.push_back(std::move(file.about));
  }
  message.notes = notes.all();
  return message;
}

wire::AttachmentAnswer read_attachment(const wire::RequestHead& request, std::string_view bytes,
                                       std::string_view id) {
  wire::AttachmentAnswer answer;
  try {
    find_attachment(request, bytes, id, answer);
  } catch (const Unreadable& reason) {
    answer.unreadable = reason.what();
  }
  return answer;
}

}  // namespace postern::mime
