// Parses what an IMAP server sends (RFC 3501 section 9). Much of that is written by whoever sends
// mail to the owner, so every size and depth has a bound.
#include "connectors/imap/response.hpp"

#include <array>
#include <utility>

namespace postern::connectors::imap {
namespace {

constexpr int kMaxDepth = 64;
constexpr std::size_t kMaxValues = 50'000;
constexpr std::size_t kMaxLiterals = 10'000;
constexpr auto kNone = std::string_view::npos;

constexpr std::array<std::pair<Flag, std::string_view>, 5> kFlagNames = {{{kSeen, "\\Seen"},
                                                                          {kFlagged, "\\Flagged"},
                                                                          {kAnswered, "\\Answered"},
                                                                          {kDraft, "\\Draft"},
                                                                          {kDeleted, "\\Deleted"}}};
constexpr std::array<std::string_view, 12> kMonths = {"Jan", "Feb", "Mar", "Apr", "May", "Jun",
                                                      "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"};

std::string_view take_until(std::string_view& text, char separator) {
  const auto word = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(word.size() + 1, text.size()));
  return word;
}

std::optional<std::int64_t> parse_number(std::string_view text) {
  return text.starts_with('-') ? std::nullopt : parse_integer(text);
}

// These end in free text, in which {5} announces nothing.
bool ends_in_text(const Response& response) {
  const auto& name = response.name;
  return response.tag != "*" || name == "ok" || name == "no" || name == "bad" || name == "bye" ||
         name == "preauth";
}

class ValueParser {
 public:
  ValueParser(std::string_view text, Strings& literals) : text_(text), literals_(literals) {}

  Value list(int depth) {
    if (depth > kMaxDepth) throw Malformed("lists nested too deeply");
    Value out{Value::Kind::list};
    out.items.reserve(6);
    for (;;) {
      while (text_.starts_with(' ')) text_.remove_prefix(1);
      if (text_.empty() && depth == 0) return out;
      if (text_.empty() || (text_.front() == ')' && depth == 0)) {
        throw Malformed("brackets that do not match");
      }
      if (skip(')')) return out;
      if (++values_ > kMaxValues) throw Malformed("too many values");
      out.items.push_back(skip('(') ? list(depth + 1) : scalar());
    }
  }

 private:
  bool skip(char c) {
    if (!text_.starts_with(c)) return false;
    text_.remove_prefix(1);
    return true;
  }

  Value scalar() {
    if (skip('"')) return {Value::Kind::string, quoted()};
    if (skip('{')) {
      // The reader has left the line break after the size, and there is none elsewhere.
      const auto size = take_until(text_, '}');
      if (!parse_number(size) || !skip('\n') || next_literal_ == literals_.size()) {
        throw Malformed("a misplaced literal");
      }
      return {Value::Kind::string, std::move(literals_[next_literal_++])};
    }
    std::size_t size = 0;
    while (size < text_.size() && text_[size] != ' ' && text_[size] != '(' && text_[size] != ')') {
      if (text_[size++] == '\n') throw Malformed("a misplaced literal");
    }
    const auto atom = text_.substr(0, size);
    text_.remove_prefix(size);
    // NIL keeps its text, since a folder may be called that.
    return {iequals(atom, "NIL") ? Value::Kind::nil : Value::Kind::atom, std::string(atom)};
  }

  std::string quoted() {
    std::string out;
    while (!skip('"')) {
      skip('\\');
      if (text_.empty() || text_.front() == '\n') throw Malformed("a string without an end");
      out += text_.front();
      text_.remove_prefix(1);
    }
    return out;
  }

  std::string_view text_;
  Strings& literals_;
  std::size_t next_literal_ = 0;
  std::size_t values_ = 0;
};

}  // namespace

Malformed::Malformed(std::string_view what)
    : Error(Code::upstream, cat("The IMAP server sent ", what,
                                ". Try again; if it goes on, tell the server's operator.")) {}

const Value& Value::at(std::size_t index) const {
  static const Value nil;
  return index < items.size() ? items[index] : nil;
}

const Value* Value::find(std::string_view name) const {
  for (std::size_t i = 0; i + 1 < items.size(); i += 2) {
    const std::string_view key = items[i].text;
    if (iequals(key.substr(0, key.find('<')), name)) return &items[i + 1];
  }
  return nullptr;
}

Value* Value::find(std::string_view name) {
  return const_cast<Value*>(std::as_const(*this).find(name));
}

std::optional<std::int64_t> Value::number() const { return parse_number(text); }

bool Value::has(std::string_view name) const {
  return std::ranges::any_of(items, [name](const Value& item) { return iequals(item.text, name); });
}

std::optional<std::string_view> Response::code(std::string_view wanted) const {
  if (!ends_in_text(*this) || !rest.starts_with('[')) return std::nullopt;
  auto inside = std::string_view(rest).substr(1, rest.find(']') - 1);
  if (!iequals(take_until(inside, ' '), wanted)) return std::nullopt;
  return inside;
}

Value Response::take_values() { return ValueParser(rest, literals).list(0); }

std::optional<Response> ResponseReader::feed(std::string_view& input) {
  auto& text = response_.rest;
  while (!input.empty()) {
    if (literal_left_ > 0) {
      const auto piece = input.substr(0, literal_left_);
      response_.literals.back() += piece;
      literal_left_ -= piece.size();
      input.remove_prefix(piece.size());
      continue;
    }
    const bool ends_line = input.find('\n') != kNone;
    text += take_until(input, '\n');
    if (text.size() > kMaxText) throw Malformed("a line that is too long");
    if (!ends_line) break;
    if (text.ends_with('\r')) text.pop_back();
    if (response_.literals.empty()) read_head();
    if (!start_literal()) {
      line_start_ = literal_bytes_ = 0;
      return std::exchange(response_, {});
    }
  }
  return std::nullopt;
}

void ResponseReader::read_head() {
  std::string_view text = response_.rest;
  response_.tag = take_until(text, ' ');
  if (response_.tag != "+") {
    auto word = take_until(text, ' ');
    if (response_.tag == "*") response_.number = parse_number(word);
    if (response_.number) word = take_until(text, ' ');
    response_.name = lower(word);
  }
  response_.rest.erase(0, response_.rest.size() - text.size());
}

bool ResponseReader::start_literal() {
  const auto line = std::string_view(response_.rest).substr(line_start_);
  if (ends_in_text(response_) || !line.ends_with('}')) return false;
  const auto open = line.rfind('{');
  if (open == kNone) return false;
  const auto digits = line.substr(open + 1, line.size() - open - 2);
  if (digits.empty() || digits.find_first_not_of("0123456789") != kNone) return false;
  const auto size = static_cast<std::size_t>(parse_number(digits).value_or(-1));
  if (size > allowance_ - literal_bytes_ || response_.literals.size() == kMaxLiterals) {
    throw Malformed("more than was asked for");
  }
  literal_left_ = size;
  literal_bytes_ += size;
  response_.literals.emplace_back().reserve(size);
  response_.rest += '\n';
  line_start_ = response_.rest.size();
  return true;
}

Flags read_flags(const Value& list) {
  Flags flags = 0;
  for (const auto& [flag, name] : kFlagNames) {
    if (list.has(name)) flags |= flag;
  }
  return flags;
}

bool is_label(std::string_view keyword) {
  constexpr std::array<std::string_view, 7> kReserved = {
      "junk", "nonjunk", "notjunk", "junkrecorded", "forwarded", "redirected", "nil"};
  const auto is_atom = [](char c) {
    return c > ' ' && c <= '~' && !contains(std::string_view("(){%*\"\\]"), c);
  };
  return !keyword.empty() && keyword.size() <= 255 && !keyword.starts_with('$') &&
         std::ranges::all_of(keyword, is_atom) && !contains(kReserved, lower(keyword));
}

Labels read_labels(const Value& list) {
  Strings names;
  for (const auto& item : list.items) {
    if (is_label(item.text)) names.push_back(item.text);
  }
  return labels_of(std::move(names));
}

std::string write_flags(Flags flags) {
  Strings names;
  for (const auto& [flag, name] : kFlagNames) {
    if ((flags & flag) != 0) names.emplace_back(name);
  }
  return cat("(", join(names, " "), ")");
}

std::optional<Time> read_date_time(std::string_view text) {
  namespace chrono = std::chrono;
  text = trim(text);
  bool good = true;
  const auto field = [&](char separator, int most) {
    const auto number = parse_number(take_until(text, separator)).value_or(most + 1);
    good = good && number <= most;
    return good ? static_cast<int>(number) : 0;
  };
  const int day = field('-', 31);
  const auto month_name = take_until(text, '-');
  unsigned month = 1;
  while (month <= kMonths.size() && !iequals(kMonths.at(month - 1), month_name)) ++month;
  const chrono::year_month_day date{chrono::year(field(' ', 9999)), chrono::month(month),
                                    chrono::day(day)};
  int seconds = field(':', 23) * 3600;
  seconds += field(':', 59) * 60;
  seconds += field(' ', 60);
  if (!text.starts_with('+') && !text.starts_with('-')) return std::nullopt;
  const int sign = text.front() == '-' ? -1 : 1;
  text.remove_prefix(1);
  const int zone = field(' ', 9999);
  if (!good || !date.ok()) return std::nullopt;
  return chrono::sys_days(date) + Seconds(seconds - sign * (zone / 100 * 3600 + zone % 100 * 60));
}

std::string write_date(Time time) {
  const std::chrono::year_month_day date(std::chrono::floor<std::chrono::days>(time));
  return cat(static_cast<unsigned>(date.day()), "-",
             kMonths.at(static_cast<unsigned>(date.month()) - 1), "-",
             static_cast<int>(date.year()));
}

std::string write_uids(const std::vector<std::int64_t>& uids) {
  Strings ranges;
  for (std::size_t first = 0, last = 0; first < uids.size(); first = ++last) {
    while (last + 1 < uids.size() && uids[last + 1] == uids[last] + 1) ++last;
    ranges.push_back(first == last ? cat(uids[first]) : cat(uids[first], ":", uids[last]));
  }
  return join(ranges, ",");
}

}  // namespace postern::connectors::imap
