// The style sheets are a stranger's, who may spell a rule oddly so that only a browser obeys it.
#include "connectors/mime/reader/html/css.hpp"

#include <charconv>

namespace postern::mime {
namespace {

constexpr std::int64_t kScreenWidth = 1024;
using Compound = StyleSheet::Compound;
using Condition = StyleSheet::Condition;

bool is_name_character(char c) {
  return (c >= 'a' && c <= 'z') || (c >= '0' && c <= '9') || c == '-' || c == '_' ||
         static_cast<unsigned char>(c) >= 0x80;
}

// Takes an escape (CSS Syntax section 4.3.7) off the text. What it gives is never punctuation.
char take_escape(std::string_view& css) {
  css.remove_prefix(1);
  if (css.empty()) return '_';
  unsigned code = static_cast<unsigned char>(css[0]);
  const auto* end =
      std::from_chars(css.data(), css.data() + std::min<std::size_t>(css.size(), 6), code, 16).ptr;
  const auto digits = static_cast<std::size_t>(end - css.data());
  css.remove_prefix(std::max<std::size_t>(digits, 1));
  if (digits > 0 && css.starts_with(' ')) css.remove_prefix(1);
  const char c = code < 0x80 ? lower(std::string(1, static_cast<char>(code)))[0] : '_';
  return is_name_character(c) ? c : '_';
}

// Lower case, with spaces for comments and white space, and no punctuation inside strings.
std::string normalise(std::string_view source) {
  const auto lowered = lower(source);
  std::string_view css = lowered;
  std::string out;
  char quote = 0;
  while (!css.empty()) {
    char c = css[0];
    if (c == '\\') {
      out += take_escape(css);
      continue;
    }
    if (quote == 0 && c == '/' && css.starts_with("/*")) {
      const auto end = css.find("*/", 2);
      css.remove_prefix(end == npos ? css.size() : end + 2);
      out += ' ';
      continue;
    }
    if (c == quote || c == '\n') {
      quote = 0;
    } else if (quote == 0 && (c == '"' || c == '\'')) {
      quote = c;
    } else if (quote != 0 && contains(std::string_view("{}();"), c)) {
      c = '_';
    }
    out += c == '\n' || c == '\t' || c == '\r' || c == '\f' ? ' ' : c;
    css.remove_prefix(1);
  }
  return out;
}

// Takes the text up to the first of `stops` outside brackets, and leaves that character.
std::string_view take_until(std::string_view& css, std::string_view stops) {
  std::size_t depth = 0;
  std::size_t at = 0;
  for (; at < css.size() && (depth > 0 || !contains(stops, css[at])); ++at) {
    if (css[at] == '(' || css[at] == '{') ++depth;
    if ((css[at] == ')' || css[at] == '}') && depth > 0) --depth;
  }
  const auto taken = css.substr(0, at);
  css.remove_prefix(at);
  return taken;
}

void skip_one(std::string_view& css) { css.remove_prefix(css.empty() ? 0 : 1); }

std::vector<Declaration> parse_declarations(std::string_view css) {
  std::vector<Declaration> declarations;
  for (; !css.empty(); skip_one(css)) {
    const auto text = take_until(css, ";");
    const auto colon = text.find(':');
    if (colon == npos) continue;
    const auto value = text.substr(colon + 1);
    const auto mark = value.rfind('!');
    const bool important = mark != npos && trim(value.substr(mark + 1)) == "important";
    declarations.push_back({std::string(trim(text.substr(0, colon))),
                            std::string(trim(value.substr(0, important ? mark : npos))),
                            important});
  }
  return declarations;
}

std::string take_name(std::string_view& text) {
  const auto* end = std::ranges::find_if_not(text, is_name_character);
  std::string name(text.begin(), end);
  text.remove_prefix(name.size());
  return name;
}

// Takes what follows the "[" of an attribute selector.
Condition take_attribute_condition(std::string_view& text) {
  auto inner = trim(take_until(text, "]"));
  skip_one(text);
  Condition condition{take_name(inner)};
  inner = trim(inner);
  if (inner.empty()) return condition;
  condition.test = inner[0];
  condition.value = trim(inner.substr(inner.find('=') + 1));
  std::erase_if(condition.value, [](char c) { return c == '"' || c == '\''; });
  return condition;
}

bool take_prefix(std::string_view& text, std::string_view prefix) {
  const bool found = text.starts_with(prefix);
  if (found) text.remove_prefix(prefix.size());
  return found;
}

std::optional<Condition> take_condition(std::string_view& text) {
  const bool negated = take_prefix(text, ":not(");
  std::optional<Condition> condition;
  if (take_prefix(text, ".")) {
    condition = {"class", '~', take_name(text)};
  } else if (take_prefix(text, "#")) {
    condition = {"id", '=', take_name(text)};
  } else if (take_prefix(text, "[")) {
    condition = take_attribute_condition(text);
  } else if (take_prefix(text, ":link")) {
    condition = {"href"};
  } else if (take_prefix(text, ":first-child")) {
    condition = {"", ':'};
  }
  if (!condition || (negated && !take_prefix(text, ")"))) return std::nullopt;
  condition->negated = negated;
  return condition;
}

// Empty if it uses what is not known here.
std::vector<Compound> parse_selector(std::string_view text, int& specificity) {
  if (text.size() > 1000) return {};
  std::vector<Compound> selector(1);
  while (!text.empty()) {
    auto& compound = selector.back();
    const char c = text[0];
    if (is_name_character(c)) {
      compound.type = take_name(text);
      specificity += 1;
    } else if (contains(std::string_view(" >+~"), c)) {
      const auto gap = text.substr(0, text.find_first_not_of(" >+~"));
      selector.push_back({trim(gap).empty() ? ' ' : trim(gap)[0]});
      text.remove_prefix(gap.size());
    } else if (c == '*') {
      skip_one(text);
    } else if (auto condition = take_condition(text)) {
      compound.conditions.push_back(std::move(*condition));
      specificity += c == '#' ? 1 << 16 : 1 << 8;
    } else {
      return {};
    }
    if (selector.size() > 16) return {};
  }
  return selector;
}

bool has_word(std::string_view words, std::string_view word) {
  while (!words.empty()) {
    const auto end = std::min(words.find_first_of(" \t\n\f\r"), words.size());
    if (iequals(words.substr(0, end), word)) return true;
    words.remove_prefix(std::min(end + 1, words.size()));
  }
  return false;
}

bool meets(const GumboNode& element, const Condition& condition) {
  const char* value = attribute(element, condition.attribute.c_str());
  if (value == nullptr) return false;
  switch (condition.test) {
    case 0:
      return true;
    case '~':
      return has_word(value, condition.value);
    case '^':
      return istarts_with(value, condition.value);
    case '$':
      return lower(value).ends_with(condition.value);
    case '*':
      return lower(value).find(condition.value) != npos;
    default:
      return iequals(value, condition.value);
  }
}

// The parent, or for a sibling combinator the element before.
const GumboNode* neighbour(const GumboNode& node, char combinator) {
  if (node.parent->type != GUMBO_NODE_ELEMENT) return nullptr;
  if (combinator == ' ' || combinator == '>') return node.parent;
  for (auto i = node.index_within_parent; i-- > 0;) {
    const auto* sibling = static_cast<const GumboNode*>(node.parent->v.element.children.data[i]);
    if (sibling->type == GUMBO_NODE_ELEMENT) return sibling;
  }
  return nullptr;
}

// Whether the selector's compounds up to `last` match, ending at this element.
bool matches(const GumboNode& element, const std::vector<Compound>& selector, std::size_t last) {
  const auto& compound = selector[last];
  if (!compound.type.empty() && !has_type(element, compound.type)) return false;
  for (const auto& condition : compound.conditions) {
    const bool met =
        condition.test == ':' ? neighbour(element, '+') == nullptr : meets(element, condition);
    if (met == condition.negated) return false;
  }
  if (last == 0) return true;
  const char combinator = compound.combinator;
  for (const auto* other = neighbour(element, combinator); other != nullptr;
       other = neighbour(*other, combinator)) {
    if (matches(*other, selector, last - 1)) return true;
    if (combinator == '>' || combinator == '+') break;
  }
  return false;
}

bool feature_holds(std::string_view feature) {
  const auto colon = feature.find(':');
  const auto name = trim(feature.substr(0, colon));
  const auto value = trim(feature.substr(colon + 1));
  auto size = parse_integer(value.substr(0, value.find_first_not_of("0123456789"))).value_or(0);
  if (value.ends_with("em")) size = std::min(size, kScreenWidth) * 16;
  if (name == "min-width" || name == "min-device-width") return size <= kScreenWidth;
  if (name == "max-width" || name == "max-device-width") return size >= kScreenWidth;
  return name == "prefers-color-scheme" && value == "light";
}

bool query_holds(std::string_view query) {
  const auto pieces = split(query, '(');
  const bool negated = has_word(pieces[0], "not");
  bool holds =
      trim(pieces[0]).empty() || has_word(pieces[0], "screen") || has_word(pieces[0], "all");
  for (std::size_t i = 1; i < pieces.size(); ++i) {
    holds = holds && feature_holds(pieces[i].substr(0, pieces[i].find(')')));
  }
  return holds != negated;
}

}  // namespace

std::vector<Declaration> parse_style(std::string_view attribute) {
  return parse_declarations(normalise(attribute));
}

const char* attribute(const GumboNode& element, const char* name) {
  const auto* found = gumbo_get_attribute(&element.v.element.attributes, name);
  return found == nullptr ? nullptr : found->value;
}

bool has_type(const GumboNode& element, std::string_view type) {
  const auto tag = element.v.element.tag;
  if (tag != GUMBO_TAG_UNKNOWN) return type == gumbo_normalized_tagname(tag);
  auto written = element.v.element.original_tag;
  if (written.length < 2) return false;
  gumbo_tag_from_original_text(&written);
  return iequals({written.data, written.length}, type);
}

bool media_holds(std::string_view queries) {
  const auto text = lower(queries);
  const auto each = split(text, ',');
  return std::ranges::any_of(each, query_holds);
}

void StyleSheet::add(std::string_view css) {
  add_rules(normalise(css), 0);
  std::ranges::stable_sort(
      rules_, [](const Rule& a, const Rule& b) { return a.specificity < b.specificity; });
}

void StyleSheet::add_rules(std::string_view css, int depth) {
  for (; !(css = trim(css)).empty(); skip_one(css)) {
    // Outlook wraps its style sheets in the marks of an HTML comment.
    if (css.starts_with("<!--")) css = trim(css.substr(4));
    if (css.starts_with("-->")) css = trim(css.substr(3));
    const auto prelude = trim(take_until(css, css.starts_with('@') ? "{;" : "{"));
    if (!css.starts_with('{')) continue;
    skip_one(css);
    const auto block = take_until(css, "}");
    if (prelude.starts_with('@')) {
      const bool holds = prelude.starts_with("@media") ? media_holds(prelude.substr(6))
                                                       : prelude.starts_with("@layer");
      if (holds && depth < 8) add_rules(block, depth + 1);
      continue;
    }
    blocks_.push_back(parse_declarations(block));
    for (const auto text : split(prelude, ',')) {
      Rule rule{.block = blocks_.size() - 1};
      rule.selector = parse_selector(trim(text), rule.specificity);
      if (!rule.selector.empty() && !trim(text).empty()) rules_.push_back(std::move(rule));
    }
  }
}

std::vector<Declaration> StyleSheet::declarations_for(const GumboNode& element) const {
  std::vector<Declaration> all;
  for (const auto& rule : rules_) {
    if (!matches(element, rule.selector, rule.selector.size() - 1)) continue;
    all.insert(all.end(), blocks_[rule.block].begin(), blocks_[rule.block].end());
  }
  if (const char* style = attribute(element, "style")) {
    for (auto& each : parse_style(style)) all.push_back(std::move(each));
  }
  std::stable_partition(all.begin(), all.end(), [](auto& each) { return !each.important; });
  return all;
}

}  // namespace postern::mime
