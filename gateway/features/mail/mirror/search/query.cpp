#include "gateway/features/mail/mirror/search/query.hpp"

#include <array>
#include "gateway/base/zones.hpp"
#include "policy/values/unicode.hpp"

namespace postern::mirror {
namespace {

constexpr std::size_t kMostConditions = 48;
constexpr int kMostDepth = 8;
constexpr std::size_t kMostNotes = 8;
constexpr std::string_view kOperators =
    "from:, to:, cc:, subject:, in:, label:, filename:, has:attachment, is:unread, is:read, "
    "is:flagged, is:bulk, "
    "is:needs-reply, is:awaiting-reply, after:, before:, newer_than: and older_than:";

constexpr std::pair<Clause::Type, std::string_view> kMailStates[] = {
    {Clause::unread, "unread"},           {Clause::read, "read"},
    {Clause::flagged, "flagged"},         {Clause::bulk, "bulk"},
    {Clause::needs_reply, "needs-reply"}, {Clause::awaiting_reply, "awaiting-reply"}};

bool is_quote(char32_t c) { return c == '"' || (c >= U'“' && c <= U'‟') || c == U'«' || c == U'»'; }
bool is_space(char32_t c) { return c <= ' ' || c == 0xA0 || c == 0x3000; }
bool is_bracket(char32_t c) { return c == '(' || c == ')' || c == '{' || c == '}'; }

bool is_operator(std::string_view name) {
  constexpr std::array<std::string_view, 16> kNames = {
      "label", "from",  "to",    "cc",     "subject", "in",    "filename",   "has",
      "is",    "after", "since", "before", "newer",   "older", "newer_than", "older_than"};
  return contains(kNames, name);
}

Clause joined(Clause::Type type, std::vector<Clause> parts) {
  return parts.size() == 1 ? std::move(parts.front()) : Clause{type, std::move(parts)};
}

Clause negation(Clause clause) {
  if (clause.type == Clause::unread) return {Clause::read};
  if (clause.type == Clause::read) return {Clause::unread};
  return {Clause::negated, {std::move(clause)}};
}

// 2026/3/9, 2026-03-09, RFC 3339, or seconds since 1970.
std::optional<Time> time_in(std::string_view text, const Search& search) {
  if (const auto seconds = parse_integer(text); seconds && text.size() == 10)
    return from_unix(*seconds);
  std::string date(text);
  if (const auto parts = split(text, text.find('/') == npos ? '-' : '/'); parts.size() == 3) {
    const auto padded = [](std::string_view part) {
      return cat(part.size() == 1 ? "0" : "", part);
    };
    date = cat(parts[0], '-', padded(parts[1]), '-', padded(parts[2]));
  }
  const auto time = WallClock(search.time_zone).parse(date);
  return time ? std::optional(*time) : std::nullopt;
}

// 12h, 2d, 3w, 6m or 1y before now. As at Gmail, m is a month.
std::optional<Time> time_ago(std::string_view text, const Search& search) {
  using namespace std::chrono;
  const auto count = text.size() < 2 || text.size() > 5
                         ? std::nullopt
                         : parse_integer(text.substr(0, text.size() - 1));
  const auto unit = count && *count >= 0 ? std::string_view("hdwmy").find(text.back()) : npos;
  if (!count || unit == npos) return std::nullopt;
  constexpr std::array<Seconds, 5> kUnits = {hours(1), days(1), weeks(1), months(1), years(1)};
  return search.now - *count * kUnits.at(unit);
}

class QueryParser {
 public:
  explicit QueryParser(const Search& search) : search_(search), rest_(search.query) {}

  Query parse() {
    auto clause = group("", 0, Clause::all);
    const auto text = trim(search_.query);
    if (!clause && !text.empty() && text != "*") {
      note("The query has no letter or digit to search for, so nothing matches.");
      clause = Clause{Clause::any};
    }
    return {clause.value_or(Clause()), std::move(notes_)};
  }

  Clause person(Clause::Type side, std::string_view name) const {
    if (!iequals(trim(name), "me") || search_.own_addresses.empty())
      return {.type = side, .text = std::string(name)};
    return joined(Clause::any, mapped(search_.own_addresses, [&](const std::string& address) {
                    return Clause{.type = side, .text = cat('<', address, '>')};
                  }));
  }

 private:
  void note(std::string sentence) {
    if (notes_.size() < kMostNotes && !contains(notes_, sentence))
      notes_.push_back(std::move(sentence));
  }

  char32_t peek() const {
    auto rest = rest_;
    return rest.empty() ? ' ' : take_character(rest);
  }

  template <class Test>
  std::string_view take_until(Test ends) {
    const char* start = rest_.data();
    while (!rest_.empty() && !ends(peek())) take_character(rest_);
    return {start, rest_.data()};
  }

  // False at the end of the text.
  bool skip_space() {
    take_until(std::not_fn(is_space));
    return !rest_.empty();
  }

  // Takes a keyword if an operand follows it.
  bool take_keyword(std::string_view keyword) {
    skip_space();
    if (!rest_.starts_with(keyword)) return false;
    const auto after = rest_.substr(keyword.size());
    const auto operand = trim(after);
    if (operand.empty() || operand.front() == ')' || operand.front() == '}' ||
        std::string_view(" \t\n(\"").find(after.front()) == npos)
      return false;
    rest_ = after;
    return true;
  }

  // Up to the closing bracket. OR binds more tightly than standing side by side. `field` is the
  // operator before the bracket, as in from:(ada OR omar).
  std::optional<Clause> group(std::string_view field, int depth, Clause::Type type) {
    std::vector<Clause> parts;
    while (skip_space()) {
      if (peek() == ')' || peek() == '}') {
        rest_.remove_prefix(1);
        if (depth > 0) break;
        continue;
      }
      if (!parts.empty()) take_keyword("AND");
      std::vector<Clause> choices;
      do {
        if (auto clause = operand(field, depth)) choices.push_back(std::move(*clause));
      } while (take_keyword("OR") || take_keyword("|"));
      if (!choices.empty()) parts.push_back(joined(Clause::any, std::move(choices)));
    }
    return parts.empty() ? std::nullopt : std::optional(joined(type, std::move(parts)));
  }

  std::optional<Clause> operand(std::string_view field, int depth) {
    bool negative = take_keyword("NOT");
    skip_space();
    if (rest_.size() > 1 && rest_.front() == '-' &&
        !is_space(static_cast<unsigned char>(rest_[1]))) {
      rest_.remove_prefix(1);
      negative = !negative;
    }
    const auto name = lower(rest_.substr(0, std::min<std::size_t>(rest_.find(':'), 16)));
    if (field.empty() && is_operator(name) && rest_.size() > name.size() &&
        !trim(rest_.substr(name.size() + 1)).empty()) {
      rest_ = trim(rest_.substr(name.size() + 1));
      field = name;
    }
    auto clause = value(field, depth);
    return clause && negative ? negation(std::move(*clause)) : clause;
  }

  std::optional<Clause> value(std::string_view field, int depth) {
    const char32_t first = peek();
    if (first == '(' || first == '{') {
      rest_.remove_prefix(1);
      if (depth < kMostDepth)
        return group(field, depth + 1, first == '(' ? Clause::all : Clause::any);
      note(cat("Brackets more than ", kMostDepth, " deep were ignored."));
      return std::nullopt;
    }
    const bool quoted = is_quote(first);
    if (quoted) take_character(rest_);
    const auto text = take_until(
        [&](char32_t c) { return is_quote(c) || (!quoted && (is_space(c) || is_bracket(c))); });
    if (quoted && !rest_.empty()) take_character(rest_);
    if (trim(text).empty()) return std::nullopt;
    if (++conditions_ > kMostConditions) {
      note(cat("Only the query's first ", kMostConditions, " words and conditions were used."));
      return std::nullopt;
    }
    if (field.empty() && !quoted) remark_on(text);
    if (field.empty() || field == "subject" || field == "filename")
      return words(field, text, quoted);
    if (auto clause = condition(field, text)) return clause;
    const auto whole = cat(field, ':', text);
    const bool is_span = field.ends_with("_than");
    note(field == "is" || field == "has"
             ? unknown(whole)
             : cat(in_quotes(whole), " was searched as words. Write ", field,
                   is_span ? ":7d, with h, d, w, m for months, or y." : ":2026-03-31."));
    return words("", whole, false);
  }

  static std::string unknown(std::string_view text) {
    return cat(in_quotes(text), " is not understood, and was searched as words. The operators are ",
               kOperators, '.');
  }

  // Says so if a word looks like something that its writer meant as more.
  void remark_on(std::string_view word) {
    const auto colon =
        word.find_first_not_of("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_");
    if (colon != npos && colon > 0 && word[colon] == ':' && word.substr(colon + 1, 1) != "/" &&
        (colon + 1 < word.size() || !is_space(peek()))) {
      note(unknown(word));
    } else if (contains(std::array{"or", "OR", "AND", "NOT", "NEAR", "AROUND"}, word)) {
      note(cat(in_quotes(word),
               " was searched as a word. Write a OR b for either, and -a for without."));
    }
  }

  std::optional<Clause> words(std::string_view field, std::string_view text, bool quoted) {
    Clause clause{
        .type = Clause::words, .phrase = phrase_of(text), .exact = quoted || text.starts_with('+')};
    if (clause.phrase.terms.empty()) return std::nullopt;
    if (!field.empty()) clause.tag = field == "subject" ? kSubjectTag : kFileNameTag;
    if (!quoted && text.ends_with('*')) clause.phrase.open_ended = true;
    // In filename:*.pdf the star changes nothing.
    if (const auto star = text.find('*');
        star < text.size() - (quoted ? 0 : 1) && !text.starts_with("*.")) {
      note(cat("The * in ", in_quotes(text),
               " was ignored. It works only at the end of a word, outside quotes."));
    }
    return clause;
  }

  std::optional<Clause> condition(std::string_view field, std::string_view text) const {
    const auto word = lower(text);
    if (field == "from" || field == "to" || field == "cc") {
      // Part of a name or an address matches anyway.
      std::string name(text);
      std::ranges::replace(name, '*', ' ');
      return person(field == "from" ? Clause::from : field == "to" ? Clause::to : Clause::cc, name);
    }
    if (field == "in") {
      if (word == "anywhere" || word == "all") return Clause();
      return Clause{.type = Clause::folder, .text = word == "spam" ? "Junk" : std::string(text)};
    }
    if (field == "has")
      return word == "attachment" || word == "attachments"
                 ? std::optional(Clause{Clause::attachment})
                 : std::nullopt;
    if (field == "label") return Clause{.type = Clause::label, .text = std::string(text)};
    if (field == "is") {
      const auto state = enum_for(kMailStates, word == "starred" ? "flagged" : word);
      return state ? std::optional(Clause{.type = *state, .own_addresses = search_.own_addresses})
                   : std::nullopt;
    }
    const auto time = field.ends_with("_than") ? time_ago(word, search_) : time_in(text, search_);
    if (!time) return std::nullopt;
    return Clause{
        .type = field == "before" || field.starts_with("older") ? Clause::before : Clause::since,
        .time = *time};
  }

  const Search& search_;
  std::string_view rest_;
  std::size_t conditions_ = 0;
  Strings notes_;
};

}  // namespace

Query parse_query(const Search& search) {
  QueryParser parser(search);
  auto query = parser.parse();
  auto parts = query.clause.type == Clause::all ? std::move(query.clause.parts)
                                                : std::vector{std::move(query.clause)};
  if (!search.folder.empty()) parts.push_back({.type = Clause::folder, .text = search.folder});
  if (!trim(search.from).empty()) parts.push_back(parser.person(Clause::from, search.from));
  if (!trim(search.to).empty()) parts.push_back(parser.person(Clause::to, search.to));
  if (search.since) parts.push_back({.type = Clause::since, .time = *search.since});
  if (search.before) parts.push_back({.type = Clause::before, .time = *search.before});
  if (search.unread) parts.push_back({*search.unread ? Clause::unread : Clause::read});
  if (search.has_attachment)
    parts.push_back(*search.has_attachment ? Clause{Clause::attachment}
                                           : negation({Clause::attachment}));
  if (search.only_with_secrets) parts.push_back({Clause::secret});
  if (search.only_bounces) parts.push_back({Clause::bounce});
  return {{Clause::all, std::move(parts)}, std::move(query.notes)};
}

}  // namespace postern::mirror
