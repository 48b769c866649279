// Both texts are a stranger's. This is no HTML parser: whatever it does not know makes it say no.
#include "connectors/mime/reader/html/twin.hpp"

#include <array>
#include <utility>

#include "connectors/mime/reader/html/visibility.hpp"

namespace postern::mime {
namespace {

constexpr auto kElements =
    std::to_array<std::string_view>({"p", "div", "br", "span", "b", "i", "u", "strong", "em",
                                     "blockquote", "html", "head", "body", "meta"});
constexpr auto kAttributes = std::to_array<std::string_view>(
    {"style", "class", "dir", "lang", "type", "charset", "content", "http-equiv"});
constexpr std::array<std::pair<std::string_view, std::string_view>, 6> kReferences = {
    {{"&lt;", "<"},
     {"&gt;", ">"},
     {"&amp;", "&"},
     {"&quot;", "\""},
     {"&#39;", "'"},
     {"&nbsp;", ""}}};

bool is_space(char c) { return c == ' ' || c == '\n' || c == '\r' || c == '\t'; }

class Comparison {
 public:
  Comparison(std::string_view html, std::string_view plain) : html_(html), plain_(plain) {}

  bool agrees() {
    while (!html_.empty()) {
      const char c = html_.front();
      if (!(c == '<' ? take_tag() : c == '&' ? take_reference() : take_text())) return false;
    }
    return plain_.find_first_not_of(" \n\r\t>") == npos;
  }

 private:
  // Takes the same characters off the plain text.
  bool match(std::string_view text) {
    // Most paragraphs agree byte for byte.
    if (const auto words = trim(text), rest = trim(plain_); rest.starts_with(words)) {
      plain_ = rest.substr(words.size());
      return true;
    }
    for (const char c : text) {
      if (is_space(c)) continue;
      while (!plain_.empty() && plain_.front() != c &&
             (is_space(plain_.front()) || plain_.front() == '>')) {
        plain_.remove_prefix(1);
      }
      if (!plain_.starts_with(c)) return false;
      plain_.remove_prefix(1);
    }
    return true;
  }

  bool take_text() {
    // In pieces, or each reference would start another search to the end.
    auto text = html_.substr(0, 2048);
    text = text.substr(0, text.find('<'));
    text = text.substr(0, text.find('&'));
    html_.remove_prefix(text.size());
    // Smaller digits may be the cents of a price.
    const auto is_digit = [](char c) { return c >= '0' && c <= '9'; };
    if (std::exchange(resized_, false) && in_number_ && is_digit(text.front())) return false;
    in_number_ = is_digit(text.back());
    return match(text);
  }

  bool take_reference() {
    for (const auto& [written, meant] : kReferences) {
      if (!html_.starts_with(written)) continue;
      html_.remove_prefix(written.size());
      return match(meant);
    }
    return false;
  }

  // Only <name>, </name> and <name key="value" …>.
  bool take_tag() {
    html_.remove_prefix(html_.starts_with("</") ? 2 : 1);
    const auto name = html_.substr(0, html_.find_first_of(" />"));
    html_.remove_prefix(name.size());
    if (!contains(kElements, name)) return false;
    resized_ = resized_ || name == "span";
    for (;;) {
      html_ = trim(html_);
      if (html_.starts_with("/>")) html_.remove_prefix(1);
      if (html_.starts_with('>')) break;
      if (!take_attribute()) return false;
    }
    html_.remove_prefix(1);
    return true;
  }

  bool take_attribute() {
    const auto open = html_.find("=\"");
    const auto close = open == npos ? npos : html_.find('"', open + 2);
    if (close == npos) return false;
    const auto name = html_.substr(0, open);
    const auto value = html_.substr(open + 2, close - open - 2);
    html_.remove_prefix(close + 1);
    if (!contains(kAttributes, name) || contains(value, '&')) return false;
    return name != "style" || value == std::exchange(last_style_, value) || only_adorns(value);
  }

  std::string_view html_, plain_, last_style_;
  bool resized_ = false, in_number_ = false;
};

}  // namespace

bool is_twin(std::string_view html, std::string_view plain) {
  return Comparison(html, plain).agrees();
}

}  // namespace postern::mime
