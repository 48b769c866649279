// cmark only parses. Its own HTML would hide the targets of links, and load pictures.
#include "connectors/mime/markdown.hpp"

#include <cmark.h>

#include <memory>

#include "policy/values/result.hpp"
#include "policy/values/text.hpp"

namespace postern::mime {
namespace {

constexpr std::size_t kLongestMarkdown = std::size_t{64} << 10;
constexpr int kDeepestMarkdown = 20;

std::string as_html(std::string_view text) {
  std::string out;
  for (const char c : text)
    out += c == '&'   ? "&amp;"
           : c == '<' ? "&lt;"
           : c == '>' ? "&gt;"
           : c == '"' ? "&quot;"
                      : cat(c);
  return out;
}

Formatted literally(std::string_view text) { return {std::string(text), as_html(text)}; }

std::string_view without_last_breaks(std::string_view text) {
  return text.substr(0, text.find_last_not_of('\n') + 1);
}

Formatted in_element(std::string_view name, const Formatted& inner,
                     std::string_view attributes = "") {
  return {inner.text, cat('<', name, attributes, '>', inner.html, "</", name, '>')};
}

std::string indented(std::string_view text, std::string_view first, std::string_view others) {
  Strings lines;
  for (const auto line : split(text, '\n'))
    lines.push_back(cat(lines.empty() ? first : others, line));
  return join(lines, "\n");
}

Formatted with_target(const Formatted& label, std::string_view url) {
  const bool is_mail = istarts_with(url, "mailto:");
  auto target = literally(is_mail ? url.substr(url.find(':') + 1) : url);
  if (is_mail || istarts_with(url, "https://") || istarts_with(url, "http://"))
    target = in_element("a", target, cat(" href=\"", as_html(url), '"'));
  if (label.text.empty() || label.text == target.text) return target;
  return url.empty() ? label
                     : Formatted{cat(label.text, " (", target.text, ')'),
                                 cat(label.html, " (", target.html, ')')};
}

Formatted format_node(cmark_node* node, int depth);

bool is_tight(cmark_node* list) { return cmark_node_get_list_tight(list) != 0; }

Formatted format_children(cmark_node* node, int depth, std::string_view gap) {
  Formatted all;
  auto number = cmark_node_get_list_start(node);
  for (auto* child = cmark_node_first_child(node); child != nullptr;
       child = cmark_node_next(child)) {
    auto one = format_node(child, depth + 1);
    if (cmark_node_get_type(child) == CMARK_NODE_ITEM) {
      const auto mark =
          cmark_node_get_list_type(node) == CMARK_ORDERED_LIST ? cat(number++, ". ") : "- ";
      one.text = indented(one.text, mark, std::string(mark.size(), ' '));
    }
    all.text += cat(child == cmark_node_first_child(node) ? "" : gap, one.text);
    all.html += cat(one.html, gap.empty() ? "" : "\n");
  }
  return all;
}

Formatted format_node(cmark_node* node, int depth) {
  if (depth > kDeepestMarkdown)
    throw invalid(
        cat("The Markdown is nested more than ", kDeepestMarkdown, " deep. Simplify it."));
  const auto inside = [&](std::string_view gap = "") { return format_children(node, depth, gap); };
  const auto literal = [&] { return without_last_breaks(cmark_node_get_literal(node)); };
  switch (cmark_node_get_type(node)) {
    case CMARK_NODE_DOCUMENT:
      return inside("\n\n");
    case CMARK_NODE_BLOCK_QUOTE: {
      const auto quotation = in_element("blockquote", inside("\n\n"));
      return {indented(quotation.text, "> ", "> "), quotation.html};
    }
    case CMARK_NODE_LIST: {
      const auto items = inside(is_tight(node) ? "\n" : "\n\n");
      if (cmark_node_get_list_type(node) != CMARK_ORDERED_LIST) return in_element("ul", items);
      return in_element("ol", items, cat(" start=\"", cmark_node_get_list_start(node), '"'));
    }
    case CMARK_NODE_ITEM:
      return in_element("li", inside(is_tight(cmark_node_parent(node)) ? "\n" : "\n\n"));
    case CMARK_NODE_PARAGRAPH:
      return is_tight(cmark_node_parent(cmark_node_parent(node))) ? inside()
                                                                  : in_element("p", inside());
    case CMARK_NODE_HEADING:
      return in_element(cat('h', cmark_node_get_heading_level(node)), inside());
    case CMARK_NODE_CODE_BLOCK:
      return in_element("pre", literally(literal()));
    case CMARK_NODE_HTML_BLOCK:
      return {std::string(literal()), html_of_text(literal())};
    case CMARK_NODE_THEMATIC_BREAK:
      return {"---", "<hr>"};
    case CMARK_NODE_SOFTBREAK:  // People who write mail mean their line breaks.
    case CMARK_NODE_LINEBREAK:
      return {"\n", "<br>\n"};
    case CMARK_NODE_CODE:
      return in_element("code", literally(literal()));
    case CMARK_NODE_EMPH:
      return in_element("em", inside());
    case CMARK_NODE_STRONG:
      return in_element("strong", inside());
    case CMARK_NODE_LINK:
    case CMARK_NODE_IMAGE:
      return with_target(inside(), cmark_node_get_url(node));
    default:
      return literally(literal());
  }
}

}  // namespace

Formatted from_markdown(std::string_view markdown) {
  if (markdown.size() > kLongestMarkdown) {
    throw Error(Code::too_large, cat("Markdown can have ", kLongestMarkdown >> 10,
                                     " KiB. Shorten it, or send it as plain text."));
  }
  const std::unique_ptr<cmark_node, decltype(&cmark_node_free)> tree(
      cmark_parse_document(markdown.data(), markdown.size(), CMARK_OPT_DEFAULT), &cmark_node_free);
  return format_node(tree.get(), 0);
}

std::string html_of_text(std::string_view text) {
  // Outlook ignores white-space, so the breaks are elements.
  const auto lines = mapped(split(without_last_breaks(text), '\n'), as_html);
  return cat("<div style=\"white-space:pre-wrap\">", join(lines, "<br>"), "</div>\n");
}

}  // namespace postern::mime
