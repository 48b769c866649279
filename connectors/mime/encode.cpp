// The values come from agents. A line break in one would start a header of the agent's choice.
#include "connectors/mime/encode.hpp"

#include "policy/values/unicode.hpp"

namespace postern::mime {
namespace {

// RFC 5322 section 2.1.1, and RFC 2047 section 2 for the lines that hold encoded words.
constexpr std::size_t kLongestLine = 998;
constexpr std::size_t kLine = 76;
constexpr std::size_t kLongestSubject = 4000;
constexpr std::size_t kLongestName = 400;
constexpr std::size_t kLongestFilename = 1000;

bool is_printable(char c) { return c >= ' ' && c <= '~'; }
bool is_alphanumeric(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9');
}

// Whether every reader takes the text as it stands. "=?" could start an encoded word.
bool is_literal(std::string_view text) {
  return std::ranges::all_of(text, is_printable) && text.find("=?") == npos;
}

void check(std::string_view what, std::string_view text, std::size_t longest) {
  if (!is_utf8(text)) throw invalid(cat(what, " is not valid UTF-8. Send it as UTF-8."));
  if (text.size() > longest) {
    throw invalid(cat(what, " is longer than ", longest, " bytes. Shorten it."));
  }
  for (auto rest = text; !rest.empty();) {
    const char32_t c = take_character(rest);
    if (c < 0x20 || (c >= 0x7F && c <= 0x9F) || c == 0x2028 || c == 0x2029) {
      throw invalid(cat(what, " holds a line break or another control character: ", in_quotes(text),
                        ". Write it as one line of text."));
    }
  }
}

void append_escape(std::string& out, char mark, char byte) {
  constexpr std::string_view kDigits = "0123456789ABCDEF";
  const auto value = static_cast<unsigned char>(byte);
  out += mark;
  out += kDigits[value >> 4];
  out += kDigits[value & 15];
}

// Joins words with spaces, and starts a new line at a space where the line would grow too long.
class Folder {
 public:
  explicit Folder(std::string_view field) : column_(field.size() + 2) {}
  void add(std::string_view word) {
    if (!value_.empty()) {
      if (column_ + 1 + word.size() > kLine) {
        value_ += "\r\n";
        column_ = 0;
      }
      value_ += ' ';
      ++column_;
    }
    value_ += word;
    column_ += word.size();
  }
  const std::string& value() const { return value_; }

 private:
  std::string value_;
  std::size_t column_;
};

std::string encoded_word(std::string_view text) { return cat("=?utf-8?B?", base64(text), "?="); }

bool is_space(char32_t c) {
  return c == ' ' || c == 0xA0 || c == 0x1680 || (c >= 0x2000 && c <= 0x200A) || c == 0x202F ||
         c == 0x205F || c == 0x3000;
}

std::string collapse_spaces(std::string_view text) {
  std::string out;
  char32_t space = 0;
  while (!text.empty()) {
    const char32_t c = take_character(text);
    if (is_space(c)) {
      if (space == 0 && !out.empty()) space = c;
      continue;
    }
    if (space != 0) append_character(out, std::exchange(space, 0));
    append_character(out, c);
  }
  return out;
}

std::string encode_name(std::string_view name) {
  // One word, even past the 75 characters of RFC 2047 section 2. Readers take a long word, but
  // disagree on whether a space stands between two words of a name.
  if (!is_literal(name)) return encoded_word(name);
  if (std::ranges::all_of(name, [](char c) { return is_alphanumeric(c) || c == ' '; })) {
    return std::string(name);
  }
  std::string out = "\"";
  for (const char c : name) {
    if (c == '"' || c == '\\') out += '\\';
    out += c;
  }
  return out + '"';
}

// The lines of a text with any line ends. The last is what follows the last line end.
std::vector<std::string_view> lines_of(std::string_view text) {
  std::vector<std::string_view> lines;
  for (;;) {
    const auto end = text.find_first_of("\r\n");
    lines.push_back(text.substr(0, end));
    if (end == npos) return lines;
    text.remove_prefix(end + (text.substr(end, 2) == "\r\n" ? 2 : 1));
  }
}

// Servers may drop the spaces at the end of a line, and mbox files alter a leading "From ".
bool travels_unchanged(std::string_view line) {
  return line.size() < kLongestLine && !line.ends_with(' ') && !line.starts_with("From ") &&
         std::ranges::all_of(line, is_printable);
}

// RFC 2045 section 6.7. Leaves room for a soft break after the line.
void append_quoted_printable(std::string& out, std::string_view line) {
  std::size_t column = 0;
  for (std::size_t i = 0; i < line.size(); ++i) {
    if (column + 3 >= kLine) {
      out += "=\r\n";
      column = 0;
    }
    const char c = line[i];
    const bool escaped = !is_printable(c) || c == '=' || (c == ' ' && i + 1 == line.size()) ||
                         (column == 0 && line.substr(i).starts_with("From "));
    if (escaped) {
      append_escape(out, '=', c);
    } else {
      out += c;
    }
    column += escaped ? 3 : 1;
  }
}

}  // namespace

std::string encode_unstructured(std::string_view field, std::string_view text) {
  check(cat("The ", lower(field)), text, kLongestSubject);
  const auto words = split(text, ' ');
  const bool plain = is_literal(text) && std::ranges::all_of(words, [](auto word) {
                       return !word.empty() && word.size() < kLine;
                     });
  Folder folder(field);
  if (plain) {
    for (const auto word : words) folder.add(word);
    return folder.value();
  }
  // RFC 2047 section 5: each word holds whole characters.
  const auto room = (kLine - field.size() - 2 - encoded_word("").size()) / 4 * 3;
  while (!text.empty()) {
    const auto piece = utf8_prefix(text, room);
    folder.add(encoded_word(piece));
    text.remove_prefix(piece.size());
  }
  return folder.value();
}

std::string encode_people(std::string_view field, const std::vector<Person>& people) {
  Folder folder(field);
  for (const auto& person : people) {
    check(cat("A name in '", lower(field), "'"), person.name, kLongestName);
    const auto name = collapse_spaces(person.name);
    const auto* comma = &person == &people.back() ? "" : ",";
    if (name.empty()) {
      folder.add(cat(person.address.str(), comma));
    } else {
      folder.add(encode_name(name));
      folder.add(cat('<', person.address.str(), '>', comma));
    }
  }
  return folder.value();
}

bool is_message_id(std::string_view id) {
  return id.size() > 2 && id.size() <= 900 && id.front() == '<' &&
         id.find_first_of("<> ", 1) == id.size() - 1 && id.back() == '>' &&
         std::ranges::all_of(id, is_printable);
}

std::string encode_message_ids(std::string_view field, const Strings& ids) {
  Folder folder(field);
  for (const auto& id : ids) {
    if (!is_message_id(id)) {
      throw invalid(cat(in_quotes(id), " in '", lower(field),
                        "' is not a message id. Write it like <id@example.org>."));
    }
    folder.add(id);
  }
  return folder.value();
}

std::string encode_file_parameter(std::string_view name, std::string_view filename) {
  check("An attachment's filename", filename, kLongestFilename);
  const auto text = trim(filename);
  if (text.empty()) return {};
  if (is_literal(text) && text.find_first_of("\"\\;") == npos && text.size() <= 200) {
    return cat("; ", name, "=\"", text, '"');
  }
  // RFC 2231 section 4.1. Some readers decode each piece alone, so none ends inside a character.
  Strings pieces{"utf-8''"};
  for (const char c : text) {
    const bool continues = (static_cast<unsigned char>(c) & 0xC0) == 0x80;
    if (pieces.back().size() > 48 && !continues) pieces.emplace_back();
    if (is_alphanumeric(c) || c == '.' || c == '-' || c == '_') {
      pieces.back() += c;
    } else {
      append_escape(pieces.back(), '%', c);
    }
  }
  if (pieces.size() == 1) return cat("; ", name, "*=", pieces[0]);
  std::string out;
  for (std::size_t i = 0; i < pieces.size(); ++i) out += cat("; ", name, '*', i, "*=", pieces[i]);
  return out;
}

EncodedBody encode_text(std::string_view text) {
  auto lines = lines_of(text);
  const bool plain = lines.back().empty() && std::ranges::all_of(lines, travels_unchanged);
  const auto unfinished = lines.back();
  lines.pop_back();
  std::string out;
  for (const auto line : lines) {
    if (plain) {
      out += line;
    } else {
      append_quoted_printable(out, line);
    }
    out += "\r\n";
  }
  if (!unfinished.empty()) {
    // SMTP needs a last line end. A soft break supplies it without adding to the text.
    append_quoted_printable(out, unfinished);
    out += "=\r\n";
  }
  return {plain ? "7bit" : "quoted-printable", std::move(out)};
}

std::size_t encoded_file_size(std::string_view bytes) {
  const auto digits = (bytes.size() + 2) / 3 * 4;
  return digits + (digits + kLine - 1) / kLine * 2;
}

void append_encoded_file(std::string& out, std::string_view bytes) {
  constexpr auto kBytes = kLine / 4 * 3;
  for (std::size_t at = 0; at < bytes.size(); at += kBytes)
    out.append(base64(bytes.substr(at, kBytes))) += "\r\n";
}

}  // namespace postern::mime
