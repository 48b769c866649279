// The HTML is a stranger's. gumbo builds the tree that a browser would, and nothing is fetched.
#include "connectors/mime/reader/html/html.hpp"

#include <memory_resource>
#include <span>
#include <utility>

#include "connectors/mime/reader/html/page.hpp"
#include "connectors/mime/reader/html/table.hpp"
#include "connectors/mime/reader/html/visibility.hpp"
#include "connectors/mime/reader/syntax/part.hpp"

namespace postern::mime {
namespace {

constexpr int kDeepest = 1000;
constexpr std::size_t kLongestAlternative = 100;
constexpr int kWordsInALabel = 6;
constexpr double kSmaller = 0.85;
constexpr std::string_view kHidden = "Text that a person would not see was left out.";

using Node = GumboNode;
using Tags = std::initializer_list<GumboTag>;

bool is_element(const Node& node) { return node.type == GUMBO_NODE_ELEMENT; }
bool is(const Node& node, Tags tags) {
  return is_element(node) && contains(tags, node.v.element.tag);
}

std::span<Node* const> children(const Node& node) {
  const auto& list =
      node.type == GUMBO_NODE_DOCUMENT ? node.v.document.children : node.v.element.children;
  return {reinterpret_cast<Node* const*>(list.data), list.length};
}

std::string_view value_of(const Node& element, const char* name) {
  const char* value = attribute(element, name);
  return value == nullptr ? "" : trim(value);
}

// Elements whose content is for programs, and never text.
bool is_machinery(const Node& node) {
  return is(node, {GUMBO_TAG_HEAD, GUMBO_TAG_STYLE, GUMBO_TAG_SCRIPT, GUMBO_TAG_TITLE});
}

// Elements whose text a mail program does not show.
bool is_unseen(const Node& node) {
  return node.type == GUMBO_NODE_TEMPLATE ||
         is(node, {GUMBO_TAG_IFRAME, GUMBO_TAG_NOEMBED, GUMBO_TAG_NOFRAMES, GUMBO_TAG_DATALIST,
                   GUMBO_TAG_SVG, GUMBO_TAG_VIDEO, GUMBO_TAG_AUDIO, GUMBO_TAG_CANVAS, GUMBO_TAG_RP,
                   GUMBO_TAG_ANNOTATION_XML});
}

// How many line breaks stand around the element.
int breaks_around(const Node& node, const Look& look) {
  if (is(node, {GUMBO_TAG_P, GUMBO_TAG_H1, GUMBO_TAG_H2, GUMBO_TAG_H3, GUMBO_TAG_H4, GUMBO_TAG_H5,
                GUMBO_TAG_H6, GUMBO_TAG_PRE, GUMBO_TAG_HR})) {
    // Outlook makes each line a paragraph without margins.
    return value_of(node, "class").starts_with("Mso") ? 1 : 2;
  }
  const bool block =
      is(node, {GUMBO_TAG_DIV,     GUMBO_TAG_BLOCKQUOTE, GUMBO_TAG_UL,      GUMBO_TAG_OL,
                GUMBO_TAG_LI,      GUMBO_TAG_DL,         GUMBO_TAG_DT,      GUMBO_TAG_DD,
                GUMBO_TAG_TABLE,   GUMBO_TAG_TR,         GUMBO_TAG_CAPTION, GUMBO_TAG_CENTER,
                GUMBO_TAG_SECTION, GUMBO_TAG_ARTICLE,    GUMBO_TAG_HEADER,  GUMBO_TAG_FOOTER,
                GUMBO_TAG_MAIN,    GUMBO_TAG_NAV,        GUMBO_TAG_ASIDE,   GUMBO_TAG_ADDRESS,
                GUMBO_TAG_FIGURE,  GUMBO_TAG_FIGCAPTION, GUMBO_TAG_FORM,    GUMBO_TAG_FIELDSET,
                GUMBO_TAG_DETAILS, GUMBO_TAG_SUMMARY,    GUMBO_TAG_OPTION});
  return look.block.value_or(block) ? 1 : 0;
}

// Where the link leads, as one word. Empty if it leads nowhere outside the message.
std::string link_target(std::string_view href, std::string_view base) {
  std::string target;
  for (const char c : href) {
    // A browser drops these (URL Standard section 4.4).
    if (c == '\t' || c == '\n' || c == '\r') continue;
    const bool breaks_word = static_cast<unsigned char>(c) <= ' ' || c == '<' || c == '>';
    target += breaks_word ? '%' + hex({&c, 1}) : std::string(1, c);
  }
  for (const auto* nowhere : {"#", "javascript:", "data:", "cid:", "about:"}) {
    if (istarts_with(target, nowhere)) return {};
  }
  if (target.starts_with("//")) return "https:" + target;
  const auto host = base.find("://");
  const auto mark = target.find_first_of(":/?");
  if (target.empty() || host == npos || (mark != npos && target[mark] == ':')) return target;
  const auto root = std::min(base.find('/', host + 3), base.size());
  if (target.starts_with('/')) return cat(base.substr(0, root), target);
  return cat(base.substr(0, std::max(root, base.rfind('/'))), '/', target);
}

// Whether the link's text already says all that its target does.
bool names_target(std::string_view text, std::string_view target) {
  if (target.ends_with('/') && !text.ends_with('/')) target.remove_suffix(1);
  return text == target || (istarts_with(target, "mailto:") && text == target.substr(7));
}

std::optional<std::int64_t> number_of(const Node& element, const char* name) {
  return parse_integer(value_of(element, name).substr(0, 9));
}

// The number of a list's next item, and what is added for each further one.
struct Counter {
  std::int64_t next = 1, step = 1;
};

Counter counter_of(const Node& list) {
  if (!is(list, {GUMBO_TAG_OL})) return {};
  if (attribute(list, "reversed") == nullptr) return {number_of(list, "start").value_or(1)};
  const auto items =
      std::ranges::count_if(children(list), [](auto* child) { return is(*child, {GUMBO_TAG_LI}); });
  return {number_of(list, "start").value_or(items), -1};
}

// A span ends with its group of rows, and 0 reaches that far (HTML section 4.9.11).
std::size_t rows_spanned(const Node& cell) {
  const auto rows = number_of(cell, "rowspan").value_or(1);
  return rows == 0 ? SIZE_MAX : static_cast<std::size_t>(std::max<std::int64_t>(rows, 1));
}

class Renderer {
 public:
  Renderer(Notes& notes, Pictures* pictures) : notes_(notes), pictures_(pictures) {}

  std::string render(const Node& document) {
    survey(document, 0);
    Page page;
    render_children(document, {}, page);
    return page.text();
  }

 private:
  // Finds what applies to the whole document, and makes sure that later recursion is safe.
  void survey(const Node& node, int depth) {
    if (depth > kDeepest)
      throw Unreadable(cat("Its HTML is nested more than ", kDeepest, " deep."));
    for (const auto* child : children(node)) {
      if (child->type == GUMBO_NODE_COMMENT) {
        // Conditional comments hold layout for Outlook, and are in most newsletters.
        const auto text = trim(child->v.text.text);
        if (!text.empty() && !text.starts_with('[') && !text.starts_with("<![")) {
          notes_.add("HTML comments were left out.");
          // A few words only label a part of the layout.
          if (std::ranges::count(text, ' ') >= kWordsInALabel)
            notes_.add_hidden(visible_text(text, notes_));
        }
      } else if (is(*child, {GUMBO_TAG_STYLE})) {
        add_styles(*child);
      } else if (is(*child, {GUMBO_TAG_BASE})) {
        if (base_.empty()) base_ = link_target(value_of(*child, "href"), "");
      } else if (is_element(*child) || child->type == GUMBO_NODE_TEMPLATE) {
        survey(*child, depth + 1);
      }
    }
  }

  void add_styles(const Node& style) {
    if (!media_holds(value_of(style, "media"))) return;
    for (const auto* text : children(style)) {
      if (text->type == GUMBO_NODE_TEXT) sheet_.add(text->v.text.text);
    }
  }

  void render_children(const Node& parent, const Look& look, Page& page) {
    auto counter = counter_of(parent);
    for (const auto* child : children(parent)) {
      if (child->type == GUMBO_NODE_COMMENT || is_machinery(*child)) continue;
      if (!is_element(*child) && child->type != GUMBO_NODE_TEMPLATE) {
        render_text(child->v.text.text, look, page);
        continue;
      }
      auto inner = look.gone ? look : look_of(*child, look, sheet_);
      inner.gone = inner.gone || is_unseen(*child);
      if (inner.gone) {
        render_children(*child, inner, page);  // Only to learn whether it hides any text.
      } else {
        render_element(*child, inner, page, counter);
      }
    }
  }

  void render_text(std::string_view source, const Look& look, Page& page) {
    auto text = visible_text(source, notes_);
    if (look.shows_text()) {
      // Shops set the cents of a price in a smaller font, and raise them in many ways.
      const bool cents = look.font_size < std::exchange(font_size_, look.font_size) * kSmaller &&
                         look.baseline == Baseline::normal && page.in_number() &&
                         text.find_first_of("0123456789") == 0;
      const auto baseline = cents ? Baseline::raised : look.baseline;
      if (baseline != Baseline::normal) text = shifted(text, baseline);
      page.strike(look.struck);
      look.keeps_spaces ? page.write_exactly(text) : page.write(text);
      page.strike(false);
      return;
    }
    Page unseen;
    unseen.write(text);
    if (!unseen.text().empty()) {
      notes_.add(kHidden);
      notes_.add_hidden(unseen.text());
    } else if (!look.gone) {
      page.write(text);
    }
  }

  // `counter` is that of the list around the element.
  void render_element(const Node& node, const Look& look, Page& page, Counter& counter) {
    const int breaks = breaks_around(node, look);
    page.end_line(breaks);
    const auto before = page.text().size();
    if (is(node, {GUMBO_TAG_BR})) {
      page.break_line();
    } else if (is(node, {GUMBO_TAG_IMG})) {
      render_image(node, look, page);
    } else if (is(node, {GUMBO_TAG_A})) {
      render_link(node, look, page);
    } else if (is(node, {GUMBO_TAG_TABLE})) {
      render_table(node, look, page);
    } else if (table_ != nullptr && is(node, {GUMBO_TAG_THEAD, GUMBO_TAG_TBODY, GUMBO_TAG_TFOOT})) {
      add_rows(node, look, page);
    } else if (table_ != nullptr && is(node, {GUMBO_TAG_TR})) {
      add_row(node, look);
    } else if (is(node, {GUMBO_TAG_LI})) {
      const auto number = number_of(node, "value").value_or(counter.next);
      counter.next = number + counter.step;
      const bool counted = is(*node.parent, {GUMBO_TAG_OL, GUMBO_TAG_UL});
      const auto marker = list_marker(counted ? look.list_style : ListStyle::bullet, number);
      render_indented(node, look, page, std::string(marker.size(), ' '), marker);
    } else if (is(node, {GUMBO_TAG_BLOCKQUOTE})) {
      render_indented(node, look, page, "> ", "");
    } else {
      render_children(node, look, page);
    }
    // An empty paragraph is how Outlook writes an empty line.
    page.end_line(is(node, {GUMBO_TAG_P}) && page.text().size() == before ? 2 : breaks);
  }

  void render_indented(const Node& node, const Look& look, Page& page, std::string_view margin,
                       std::string_view marker) {
    const auto previous = page.indent(margin, marker);
    render_children(node, look, page);
    page.outdent(previous);
  }

  // A mail program shows the alternative text while it holds pictures back.
  void render_image(const Node& image, const Look& look, Page& page) {
    const auto pixels = [&](const char* side) -> std::optional<double> {
      const auto value = value_of(image, side);
      return parse_integer(value.substr(0, value.find("px")));
    };
    const auto tiny = [&](const char* side) { return pixels(side).value_or(99) < 4; };
    if (pictures_ != nullptr) {
      pictures_->add(value_of(image, "src"), {look.width ? look.width : pixels("width"),
                                              look.height ? look.height : pixels("height")});
    }
    const auto text = visible_line(value_of(image, "alt"), kLongestAlternative, notes_);
    const bool seen = look.visible && !look.flat && !tiny("width") && !tiny("height");
    if (seen) ++images_;
    if (text.empty()) return;
    if (seen && look.shows_text()) {
      page.write(cat("[image: ", text, ']'));
    } else {
      notes_.add(kHidden);
      notes_.add_hidden(text);
    }
  }

  void render_link(const Node& link, const Look& look, Page& page) {
    const auto before = page.text().size();
    const auto images = images_;
    render_children(link, look, page);
    const auto target = link_target(visible_text(value_of(link, "href"), notes_), base_);
    if (target.empty()) return;
    if (page.text().size() == before) {
      if (images_ == images) return;
      page.write("[image]");
    }
    auto text = trim(std::string_view(page.text()).substr(before));
    text.remove_prefix(std::min(text.find_first_not_of("> -"), text.size()));
    if (!names_target(text, target)) page.attach(cat('<', target, '>'));
  }

  void render_table(const Node& node, const Look& look, Page& page) {
    ++tables_;
    Table table{.presentation = value_of(node, "role") == "presentation"};
    auto* outer = std::exchange(table_, &table);
    render_children(node, look, page);
    table_ = outer;
    page.end_line();
    page.write_exactly(table_text(table, notes_));
    page.end_line();
  }

  void add_rows(const Node& group, const Look& look, Page& page) {
    auto& rows = table_->rows;
    const auto first = rows.size();
    render_children(group, look, page);
    for (auto i = first; i < rows.size(); ++i) {
      for (auto& cell : rows[i]) cell.rows = std::min(cell.rows, rows.size() - i);
    }
  }

  void add_row(const Node& node, const Look& look) {
    auto* table = std::exchange(table_, nullptr);
    auto& row = table->rows.emplace_back();
    for (const auto* cell : children(node)) {
      if (!is(*cell, {GUMBO_TAG_TD, GUMBO_TAG_TH})) continue;
      const auto inner = look_of(*cell, look, sheet_);
      const auto tables = tables_;
      Page content;
      render_children(*cell, inner, content);
      if (inner.gone) continue;
      const auto columns = std::max<std::int64_t>(number_of(*cell, "colspan").value_or(1), 1);
      row.push_back({.text = content.text(),
                     .heading = is(*cell, {GUMBO_TAG_TH}),
                     .holds_table = tables_ > tables,
                     .columns = static_cast<std::size_t>(columns),
                     .rows = rows_spanned(*cell)});
    }
    table_ = table;
  }

  Notes& notes_;
  Pictures* pictures_;
  StyleSheet sheet_;
  std::string base_;
  std::size_t images_ = 0, tables_ = 0;
  Table* table_ = nullptr;  // The one whose rows are being read, outside its cells.
  double font_size_ = 0;    // Of the last text.
};

}  // namespace

std::string html_to_text(std::string_view html, Notes& notes, Pictures* pictures) {
  // The tree is freed in one piece. That is quicker, and needs no recursion.
  std::pmr::monotonic_buffer_resource arena(std::size_t{64} << 10);
  auto options = kGumboDefaultOptions;
  options.userdata = &arena;
  options.allocator = [](void* resource, std::size_t size) {
    return static_cast<std::pmr::monotonic_buffer_resource*>(resource)->allocate(
        std::max<std::size_t>(size, 1), 8);
  };
  options.deallocator = [](void*, void*) {};
  options.max_errors = 0;
  const auto* output = gumbo_parse_with_options(&options, html.data(), html.size());
  return Renderer(notes, pictures).render(*output->document);
}

std::string html_charset(std::string_view bytes) {
  const auto start = lower(bytes.substr(0, 4096));
  const auto at = start.find("charset=", start.find("<meta"));
  if (at == npos) return {};
  const auto first = std::min(start.find_first_not_of("\"' ", at + 8), start.size());
  const auto label = start.substr(first, start.find_first_of("\"' ;/>", first) - first);
  // Whatever could be read this far is not UTF-16.
  return label.starts_with("utf-16") || label == "unicode" ? "" : label;
}

}  // namespace postern::mime
