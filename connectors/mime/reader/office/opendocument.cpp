// OpenDocument text, spreadsheets and presentations (ODF 1.3 part 3), from strangers. A count of
// repeats costs nothing until there is text to repeat.
#include <array>
#include <utility>

#include "connectors/mime/reader/office/formats.hpp"
#include "connectors/mime/reader/office/opendocument_styles.hpp"
#include "connectors/mime/wire/wire.hpp"

namespace postern::mime::office {
namespace {

std::size_t repeats(Node node, const char* attribute) {
  return std::max(node.attribute(attribute).as_uint(), 1U);
}

void require_room(std::size_t count, std::size_t bytes) {
  if (count * bytes > wire::kLongestText)
    throw beyond_limit(cat("it repeats text to more than ", wire::kLongestText >> 20, " MiB"));
}

bool is_folded(Node row_or_column) {
  return !is_any(value_of(row_or_column, "table:visibility"), {"", "visible"});
}

// Calls `use` with each row or each column, through their groups, and says if it is out of sight.
void each_line(Node parent, std::string_view name, bool folded,
               const std::function<void(Node, bool)>& use) {
  for (const auto child : parent.children()) {
    if (name_of(child) == name) {
      use(child, folded || is_folded(child));
    } else if (name_of(child).starts_with("table:table-") &&
               !is_any(name_of(child), {"table:table-row", "table:table-column"})) {
      each_line(child, name, folded || !child.attribute("table:display").as_bool(true), use);
    }
  }
}

class OpenReader {
 public:
  using Sink = std::function<void(std::string_view)>;

  OpenReader(Package& package, Transcript& out)
      : content_(package.required("content.xml")),
        styles_(package.part("styles.xml"), content_),
        out_(out) {}

  void read() {
    const auto body = content_.child("office:body");
    const Sink add = [&](std::string_view lines) { out_.add(lines); };
    blocks(body.child("office:text"), styles_.base(), add);
    for (const auto sheet : body.child("office:spreadsheet").children("table:table")) {
      out_.begin(cat("Sheet: ", value_of(sheet, "table:name")));
      table(sheet, styles_.base(), add);
    }
    int number = 0;
    for (const auto* kind : {"office:presentation", "office:drawing"}) {
      for (const auto page : body.child(kind).children("draw:page")) {
        out_.begin(cat("Slide ", ++number));
        const auto style = value_of(page, "draw:style-name");
        if (styles_.property("drawing-page", style, "presentation:visibility") == "hidden") {
          out_.notes.add(kHiddenSlides);
        } else {
          blocks(page, styles_.base(), add);
        }
      }
    }
  }

 private:
  struct Column {
    bool hidden = false;
    std::string_view cell_style;
  };

  Format styled(Format format, std::string_view family, std::string_view name) const {
    if (!name.empty()) styles_.apply(family, name, format);
    return format;
  }

  std::string text_in(Node parent, const Format& format) {
    std::string text;
    blocks(parent, format, [&](std::string_view lines) { text += lines; });
    return text;
  }

  void blocks(Node parent, const Format& format, const Sink& add) {
    for (const auto child : parent.children()) block(child, format, add);
  }

  void block(Node node, const Format& format, const Sink& add) {
    const auto name = name_of(node);
    if (name == "text:p" || name == "text:h") {
      std::string line;
      inline_content(node, styled(format, "paragraph", value_of(node, "text:style-name")), line);
      if (!descendant(node, "text:hidden-paragraph").attribute("text:is-hidden").as_bool())
        return add(as_line(line));
      out_.notes.add(kHiddenText);
    } else if (name == "text:list") {
      list(node, format, add);
    } else if (name == "table:table") {
      table(node, format, add);
    } else if (name == "text:tracked-changes") {
      if (descendant(node, "text:deletion")) out_.notes.add(kDeletedText);
    } else if (name == "text:section") {
      if (!is_any(value_of(node, "text:display"), {"", "true"})) return out_.notes.add(kHiddenText);
      blocks(node, styled(format, "section", value_of(node, "text:style-name")), add);
    } else if (name == "presentation:notes" || name == "office:annotation") {
      if (const auto text = text_in(node, {}); !text.empty())
        add(name == "office:annotation" ? cat("[comment: ", trim(text), "]\n") : "Notes: " + text);
    } else if (name.starts_with("draw:")) {
      shape(node, format, add);
    } else if (name.starts_with("text:") && name != "text:number" && !name.ends_with("-source")) {
      blocks(node, format, add);
    }
  }

  void shape(Node node, Format format, const Sink& add) {
    if (is_any(name_of(node), {"draw:image", "draw:object", "draw:object-ole"}))
      out_.notes.add(kNotRead);
    if (is_any(value_of(node, "draw:display"), {"none", "printer"}))
      return out_.notes.add(kHiddenText);
    format = styled(format, "presentation", value_of(node, "presentation:style-name"));
    blocks(node, styled(format, "graphic", value_of(node, "draw:style-name")), add);
  }

  void list(Node node, const Format& format, const Sink& add) {
    if (level_ == 0) {
      list_style_ = styles_.list_style(value_of(node, "text:style-name"));
      if (!node.attribute("text:continue-numbering").as_bool() &&
          !node.attribute("text:continue-list"))
        counts_[list_style_].fill(0);
    }
    if (level_ == kLevels) return blocks(node, format, add);
    ++level_;
    for (const auto item : node.children()) {
      if (!name_of(item).starts_with("text:list-")) continue;
      // An item that only holds a deeper list has no number.
      const auto first =
          item.find_child([](Node each) { return each.type() == pugi::node_element; });
      auto label = name_of(item) == "text:list-item" && name_of(first) != "text:list"
                       ? next_label(item)
                       : "";
      blocks(item, format, [&](std::string_view lines) {
        if (!lines.empty()) add(cat(std::exchange(label, {}), lines));
      });
    }
    --level_;
  }

  std::string next_label(Node item) {
    const auto rules = [&](int level) {
      return list_style_.find_child_by_attribute("text:level", cat(level).c_str());
    };
    const auto own = rules(level_);
    auto& counts = counts_[list_style_];
    auto& count = counts.at(level_ - 1);
    const int next = count == 0 ? own.attribute("text:start-value").as_int(1) : count + 1;
    count = std::clamp(item.attribute("text:start-value").as_int(next), 0, 1'000'000);
    std::fill(counts.begin() + level_, counts.end(), 0);
    if (value_of(own, "style:num-format").empty()) return "- ";
    Strings numerals;
    const int shown = std::clamp(own.attribute("text:display-levels").as_int(), 1, level_);
    for (int level = level_ - shown + 1; level <= level_; ++level)
      numerals.push_back(
          numeral(counts.at(level - 1), *rules(level).attribute("style:num-format").value()));
    std::string label;
    out_.append(label,
                cat(value_of(own, "style:num-prefix"), join(numerals, "."),
                    value_of(own, "style:num-suffix"), ' '),
                {});
    return label;
  }

  void inline_content(Node parent, const Format& format, std::string& line) {
    for (const auto node : parent.children()) {
      const auto name = name_of(node);
      if (node.type() != pugi::node_element) {
        // Section 6.1.2: white space in the XML is a space.
        std::string text = node.value();
        std::ranges::replace_if(text, [](char c) { return c == '\n' || c == '\t'; }, ' ');
        out_.append(line, text, format);
      } else if (name == "text:s") {
        require_room(repeats(node, "text:c"), 1);
        out_.append(line, std::string(repeats(node, "text:c"), ' '), format);
      } else if (name == "text:tab" || name == "text:line-break") {
        out_.append(line, name == "text:tab" ? "\t" : "\n", format);
      } else if (name == "text:hidden-text" && node.attribute("text:is-hidden").as_bool(true)) {
        out_.notes.add(kHiddenText);
      } else if (name == "text:note" || name == "office:annotation") {
        if (format.hidden) continue;
        const bool note = name == "text:note";
        const auto text = text_in(note ? node.child("text:note-body") : node, styles_.base());
        line += cat(note ? " [note: " : " [comment: ", trim(text), ']');
      } else if (name.starts_with("draw:")) {
        auto inside = styles_.base();
        inside.hidden = format.hidden;
        shape(node, inside, [&](std::string_view lines) {
          if (!lines.empty()) line += cat(line.ends_with('\n') ? "" : "\n", lines);
        });
      } else if (name.starts_with("text:") && name != "text:script") {
        const auto before = line.size();
        inline_content(node, styled(format, "text", value_of(node, "text:style-name")), line);
        if (name == "text:a" && line.size() > before)
          out_.append_target(line, value_of(node, "xlink:href"));
      }
    }
  }

  void table(Node node, Format format, const Sink& add) {
    const auto style = value_of(node, "table:style-name");
    if (styles_.property("table", style, "table:display") == "false")
      return out_.notes.add(kHiddenSheets);
    format = styled(format, "table", style);
    // A template or a condition can colour a cell that has no fill of its own.
    format.backdrop = format.backdrop || node.attribute("table:template-name") ||
                      node.child("calcext:conditional-formats");
    std::vector<Column> columns;
    each_line(node, "table:table-column", false, [&](Node column, bool folded) {
      const auto count = repeats(column, "table:number-columns-repeated");
      columns.resize(std::min(columns.size() + count, kMostColumns),
                     {folded, value_of(column, "table:default-cell-style-name")});
    });
    each_line(node, "table:table-row", false, [&](Node row, bool folded) {
      if (folded) {
        if (descendant(row, "text:p")) out_.notes.add(kHiddenRows);
        return;
      }
      const auto line = as_row(
          cells_of(row, columns, styled(format, "table-row", value_of(row, "table:style-name"))));
      const auto count = line.empty() ? 0 : repeats(row, "table:number-rows-repeated");
      require_room(count, line.size());
      for (std::size_t i = 0; i < count; ++i) add(line);
    });
    blocks(node.child("table:shapes"), format, add);
  }

  Strings cells_of(Node row, const std::vector<Column>& columns, const Format& format) {
    Strings cells;
    std::size_t next = 0, taken = 0;  // Of the columns, those passed and those that have a cell.
    const auto column = [&](std::size_t index) {
      return index < columns.size() ? columns[index] : Column();
    };
    for (const auto cell : row.children()) {
      if (!name_of(cell).ends_with("table-cell")) continue;
      const auto first = next;
      next += repeats(cell, "table:number-columns-repeated");
      auto style = value_of(cell, "table:style-name");
      if (style.empty()) style = value_of(row, "table:default-cell-style-name");
      if (style.empty()) style = column(first).cell_style;
      const auto text = cell_text(cell, styled(format, "table-cell", style));
      if (text.empty()) continue;
      if (next > kMostColumns)
        throw beyond_limit(cat("it has more than ", kMostColumns, " columns"));
      require_room(next - first, text.size());
      for (; taken < next; ++taken) {
        if (!column(taken).hidden) {
          cells.emplace_back();
          if (taken >= first) out_.append(cells.back(), text, {});
        } else if (taken >= first) {
          out_.notes.add(kHiddenColumns);
        }
      }
    }
    return cells;
  }

  std::string cell_text(Node cell, const Format& format) {
    auto text = text_in(cell, format);
    if (!text.empty() && name_of(cell) == "table:covered-table-cell") {
      out_.notes.add(kHiddenText);
      return "";
    }
    // What is shown of a date depends on the sender's locale.
    auto value = std::string(value_of(cell, "office:date-value").substr(0, 19));
    if (value.find_first_not_of("0123456789-:T") != npos) return text;
    if (value.size() > 10) value[10] = ' ';
    if (cell.child("text:p"))
      return value.empty() || text.empty() || cell.child("office:annotation") ? text : value;
    // Some libraries write the value alone.
    out_.append(text, value.empty() ? value_of(cell, "office:value") : value, format);
    return text;
  }

  static constexpr int kLevels = 10;
  const Node content_;
  const OpenStyles styles_;
  Transcript& out_;
  // Of the list being read.
  Node list_style_;
  int level_ = 0;
  std::map<Node, std::array<int, kLevels>> counts_;
};

}  // namespace

void read_opendocument(Package& package, Transcript& out) { OpenReader(package, out).read(); }

}  // namespace postern::mime::office
