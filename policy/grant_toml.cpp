// Reads a grant file as its owner's editor saved it.
#include <toml++/toml.h>

#include "policy/grant_document.hpp"
#include "policy/values/unicode.hpp"

namespace postern::policy {
namespace {

using Kind = GrantNode::Kind;

// RFC 2781. Windows PowerShell's > and Notepad's "Unicode" write this.
std::string from_utf16(std::string_view bytes, bool big_endian) {
  const auto unit = [&](std::size_t at) -> char32_t {
    if (at + 1 >= bytes.size()) return kReplacementCharacter;
    const char32_t first = static_cast<unsigned char>(bytes[at]);
    const char32_t second = static_cast<unsigned char>(bytes[at + 1]);
    return big_endian ? first << 8 | second : second << 8 | first;
  };
  std::string out;
  for (std::size_t at = 0; at < bytes.size(); at += 2) {
    char32_t c = unit(at);
    if (c >> 10 == 0x36 && unit(at + 2) >> 10 == 0x37) {
      at += 2;
      c = 0x10000 + ((c & 0x3FF) << 10 | (unit(at) & 0x3FF));
    }
    append_character(out, c >> 11 == 0x1B ? kReplacementCharacter : c);
  }
  return out;
}

// UTF-8 with LF line ends and no byte order mark.
std::string normalized(std::string_view bytes) {
  const bool big_endian = bytes.starts_with("\xFE\xFF") || bytes.starts_with('\0');
  const bool little_endian = bytes.starts_with("\xFF\xFE") || bytes.find('\0') == 1;
  auto text = big_endian || little_endian ? from_utf16(bytes, big_endian) : std::string(bytes);
  if (text.starts_with("\uFEFF")) text.erase(0, 3);
  std::string out;
  char previous = 0;
  for (const char c : text) {
    if (c != '\n' || previous != '\r') out += c == '\r' ? '\n' : c;
    previous = c;
  }
  return out;
}

std::string_view advice_on(std::string_view line) {
  for (const std::string_view quote : {"“", "”", "„", "‘", "’", "«", "»"}) {
    if (line.find(quote) != npos) return "Replace the curly quotes with straight ones (\").";
  }
  if (line.find("\u00A0") != npos) return "Replace the no-break space with a plain one.";
  if (line.starts_with('{')) return "A grant file is TOML, with lines like expires = \"30d\".";
  if (line.starts_with('['))
    return "Start each table once, on a line of its own, like [mail.read].";
  if (line.find('=') == npos) {
    return "Write key = value, with commas between the items of a list and ] at its end.";
  }
  return "Write each key once, text in quotes (\"30d\"), a list in brackets with commas "
         "([\"a\", \"b\"]), and true or false in lower case.";
}

GrantNode convert(const toml::node& from, int depth) {
  GrantNode node{.line = std::max<std::size_t>(from.source().begin.line, 1)};
  if (depth > GrantNode::kMaxDepth) return node;
  if (const auto* text = from.as_string()) {
    node.kind = Kind::text;
    node.text = text->get();
  } else if (const auto* integer = from.as_integer()) {
    node.kind = Kind::integer;
    node.number = integer->get();
  } else if (const auto* boolean = from.as_boolean()) {
    node.kind = Kind::boolean;
    node.number = boolean->get() ? 1 : 0;
  } else if (const auto* list = from.as_array()) {
    node.kind = Kind::list;
    for (const auto& item : *list) node.children.push_back(convert(item, depth + 1));
  } else if (const auto* table = from.as_table()) {
    node.kind = Kind::table;
    for (const auto& [key, value] : *table) {
      auto child = convert(value, depth + 1);
      child.key = key.str();
      // In the file's order, so that its first unknown key is the one reported.
      const auto later = std::ranges::partition_point(
          node.children, [&](const GrantNode& other) { return other.line <= child.line; });
      node.children.insert(later, std::move(child));
    }
  }
  return node;
}

}  // namespace

Result<Grant> parse_grant_toml(std::string_view text) {
  const auto source = normalized(text);
  const auto lines = split(source, '\n');
  for (std::size_t i = 0; i < lines.size(); ++i) {
    if (!is_utf8(lines[i])) return error_at_line(i + 1, "This is not UTF-8. Save it as UTF-8.");
    // toml++ 3.3 recurses once for each part of a dotted key.
    if (std::ranges::count(lines[i], '.') > 10'000) {
      return error_at_line(i + 1, "This line is too long. Put each item on a line of its own.");
    }
  }
  try {
    return check_grant(convert(toml::parse(source), 0));
  } catch (const toml::parse_error& error) {
    const auto number = std::clamp<std::size_t>(error.source().begin.line, 1, lines.size());
    const auto line = trim(lines[number - 1]);
    return error_at_line(number, cat(in_quotes(line), " is not valid TOML. ", advice_on(line), " (",
                                     reveal_invisible(error.description(), ""), ")"));
  }
}

}  // namespace postern::policy
