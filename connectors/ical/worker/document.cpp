// The bytes are a stranger's.
#include "connectors/ical/worker/document.hpp"

#include <libical/ical.h>

#include "connectors/mime/reader/text/visible.hpp"
#include "policy/values/unicode.hpp"

namespace postern::ical {
namespace {

constexpr std::size_t kMostDepth = 8;
constexpr std::size_t kFoldAt = 75;
constexpr std::size_t kLongestLine = 4000;

using Value = std::unique_ptr<icalvalue, decltype(&icalvalue_free)>;

std::size_t find_unquoted(std::string_view text, char wanted) {
  bool quoted = false;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (text[i] == '"') quoted = !quoted;
    if (text[i] == wanted && !quoted) return i;
  }
  return text.size();
}

// The name, then each parameter.
Strings pieces_of(std::string_view head) {
  Strings pieces;
  for (;;) {
    const auto end = find_unquoted(head, ';');
    pieces.emplace_back(head.substr(0, end));
    if (end == head.size()) return pieces;
    head.remove_prefix(end + 1);
  }
}

void fold(std::string& out, std::string_view line) {
  for (auto room = kFoldAt; line.size() > room; room = kFoldAt - 1) {
    const auto whole = utf8_prefix(line, room).size();
    const auto size = whole > 0 ? whole : room;
    out.append(line.substr(0, size)).append("\r\n ");
    line.remove_prefix(size);
  }
  out.append(line).append("\r\n");
}

}  // namespace

std::string upper(std::string_view text) {
  std::string out(text);
  for (char& c : out) c = c >= 'a' && c <= 'z' ? static_cast<char>(c - 'a' + 'A') : c;
  return out;
}

std::string visible(std::string_view text) {
  mime::Notes unused;
  return mime::visible_text(repair_utf8(text), unused);
}

std::string one_line(std::string_view text) {
  mime::Notes unused;
  return text.empty() ? "" : mime::visible_line(repair_utf8(text), kLongestLine, unused);
}

Line Line::parse(std::string_view text) {
  const auto colon = find_unquoted(text, ':');
  auto name = text.substr(0, std::min(colon, text.find(';')));
  // Some servers read "group.ATTENDEE" as an attendee, as they would in a vCard.
  name.remove_prefix(name.rfind('.') + 1);
  return {lower(trim(name)), std::string(text.substr(0, colon)),
          std::string(text.substr(std::min(colon + 1, text.size())))};
}

Line Line::make(std::string_view name, std::string_view value) {
  return {lower(name), upper(name), std::string(value)};
}

Line Line::of_text(std::string_view name, const std::string& text) {
  const Value value(icalvalue_new_text(text.c_str()), icalvalue_free);
  const std::unique_ptr<char, decltype(&icalmemory_free_buffer)> escaped(
      icalvalue_as_ical_string_r(value.get()), icalmemory_free_buffer);
  return make(name, escaped ? escaped.get() : "");
}

Line Line::of_person(std::string_view name, const Contact& person) {
  auto line = make(name, "mailto:" + person.address);
  auto shown = one_line(person.name);
  // Readers disagree on what these mean inside quotes.
  std::erase_if(shown, [](char c) { return contains(std::string_view("\"\\^"), c); });
  if (!shown.empty()) line.set_parameter("cn", cat('"', shown, '"'));
  return line;
}

std::string Line::parameter(std::string_view key) const {
  if (!contains(head, ';')) return "";
  for (const auto& piece : pieces_of(head)) {
    if (!istarts_with(piece, key) || piece.size() <= key.size() || piece[key.size()] != '=')
      continue;
    auto found = piece.substr(key.size() + 1);
    std::erase(found, '"');
    return found;
  }
  return "";
}

void Line::set_parameter(std::string_view key, std::string_view text) {
  auto pieces = pieces_of(head);
  std::erase_if(pieces, [&](const auto& piece) { return istarts_with(piece, cat(key, '=')); });
  if (!text.empty()) pieces.push_back(cat(upper(key), '=', text));
  head = join(pieces, ";");
}

std::string Line::text() const {
  const Value read(icalvalue_new_from_string(ICAL_TEXT_VALUE, value.c_str()), icalvalue_free);
  const char* unescaped = read ? icalvalue_get_text(read.get()) : nullptr;
  return repair_utf8(unescaped != nullptr ? unescaped : "");
}

std::string Line::address() const {
  constexpr std::string_view kScheme = "mailto:";
  std::string given(trim(value));
  if (istarts_with(given, kScheme)) {
    given.erase(0, kScheme.size());
  } else if (auto mail = parameter("email"); !mail.empty()) {
    given = std::move(mail);  // RFC 7986 section 6.2.
  }
  const auto parsed = Address::parse(given);
  return parsed ? parsed->str() : reveal_invisible(utf8_prefix(repair_utf8(given), 500), "");
}

Node Node::parse(std::string_view bytes) {
  if (bytes.starts_with("\xEF\xBB\xBF")) bytes.remove_prefix(3);
  auto unfolded = mime::unfold_calendar(bytes);
  // Another reader might end a line at one of these, and find a property that is not seen here.
  std::erase_if(unfolded, [](char c) { return c == '\r' || c == '\0'; });
  Node root{"vcalendar"};
  std::vector<Node*> open;
  bool any = false;
  for (const auto text : split(unfolded, '\n')) {
    if (trim(text).empty()) continue;
    auto line = Line::parse(text);
    const auto named = line.name == "begin" || line.name == "end" ? lower(trim(line.value)) : "";
    if (open.empty()) {
      if (line.name == "begin" && named == root.name) open.push_back(&root);
      any = any || !open.empty();
    } else if (line.name == "begin") {
      if (open.size() == kMostDepth) throw invalid("Its components are nested too deeply.");
      open.push_back(&open.back()->children.emplace_back(Node{named}));
    } else if (line.name == "end") {
      if (named != open.back()->name) throw invalid("Its BEGIN and END lines do not match.");
      open.pop_back();
    } else {
      open.back()->lines.push_back(std::move(line));
    }
  }
  if (!any) throw invalid("It is not iCalendar.");
  if (!open.empty()) throw invalid("It breaks off before its end.");
  return root;
}

std::string Node::bytes() const {
  auto out = cat("BEGIN:", upper(name), "\r\n");
  for (const auto& line : lines) fold(out, cat(line.head, ':', line.value));
  for (const auto& child : children) out += child.bytes();
  return out.append(cat("END:", upper(name), "\r\n"));
}

const Line* Node::find(std::string_view key) const {
  for (const auto& line : lines) {
    if (line.name == key) return &line;
  }
  return nullptr;
}

std::string Node::value(std::string_view key) const {
  const auto* line = find(key);
  return std::string(line != nullptr ? trim(line->value) : "");
}

std::string Node::text(std::string_view key) const {
  const auto* line = find(key);
  return line != nullptr ? line->text() : "";
}

void Node::remove(std::string_view key) {
  std::erase_if(lines, [&](const Line& line) { return line.name == key; });
}

void Node::set(Line line) {
  const auto* old = find(line.name);
  const auto place = old != nullptr ? old - lines.data() : std::ssize(lines);
  remove(line.name);
  lines.insert(lines.begin() + place, std::move(line));
}

}  // namespace postern::ical
