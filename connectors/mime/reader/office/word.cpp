// WordprocessingML (ECMA-376 part 1, section 17), from strangers. Only elements that Word is known
// to show are entered.
#include <set>

#include "connectors/mime/reader/office/formats.hpp"
#include "connectors/mime/reader/office/theme.hpp"
#include "connectors/mime/reader/office/word_lists.hpp"

namespace postern::mime::office {
namespace {

bool is_on(Node toggle) {
  return toggle && !is_any(value_of(toggle, "w:val"), {"0", "false", "off"});
}

bool is_wrapper(std::string_view name) {
  return is_any(name, {"w:sdt", "w:sdtContent", "w:customXml", "w:smartTag", "w:ins", "w:moveTo",
                       "w:fldSimple", "w:dir", "w:bdo", "w:ruby", "w:rubyBase"}) ||
         name.starts_with("m:");
}

// Calls `use` with each child, and with those inside the elements that only wrap others.
void each_content(Node parent, const std::function<void(Node)>& use) {
  for (const auto child : parent.children()) {
    const auto name = name_of(child);
    if (name == "mc:AlternateContent") {
      each_content(child.child("mc:Choice"), use);
    } else if (name != "m:t" && name != "m:r" && is_wrapper(name)) {
      each_content(child, use);
    } else {
      use(child);
    }
  }
}

void apply_shading(Node shading, Format& format) {
  const auto pattern = value_of(shading, "w:val");
  if (!is_any(pattern, {"", "clear", "nil"})) {
    format.backdrop = true;
  } else if (const auto colour = parse_rgb(value_of(shading, "w:fill"))) {
    format.fill(*colour);
  }
}

// Whether something is drawn that may lie behind other text.
bool has_floating(Node part) {
  return part.find_node(
      [](Node each) { return is_any(name_of(each), {"wp:anchor", "w:pict", "v:background"}); });
}

class WordReader {
 public:
  WordReader(Package& package, const std::string& path, Transcript& out)
      : package_(package),
        main_(path),
        part_(path),
        out_(out),
        theme_(package.related(path, "theme")),
        lists_(package.related(path, "numbering")) {}

  void read() {
    const auto document = package_.required(main_);
    const auto margins = margin_parts(document);
    auto format = read_styles();
    format.background =
        parse_rgb(value_of(document.child("w:background"), "w:color")).value_or(kWhite);
    format.backdrop = has_floating(document) || std::ranges::any_of(margins, [&](const auto& path) {
                        return has_floating(package_.part(path));
                      });
    each_content(document.child("w:body"), [&](Node each) { out_.add(block(each, format)); });
    read_notes("footnotes", "w:footnote", format);
    read_notes("endnotes", "w:endnote", format);
    read_notes("comments", "w:comment", format);
    out_.begin("Headers and footers:");
    std::set<std::string> seen;
    for (const auto& path : margins) {
      part_ = path;
      const auto [text, added] = seen.insert(blocks(package_.part(path), format));
      if (added) out_.add(*text);
    }
  }

 private:
  Strings margin_parts(Node document) {
    Strings paths;
    document.find_node([&](Node each) {
      if (is_any(name_of(each), {"w:headerReference", "w:footerReference"})) {
        auto path = package_.target(main_, value_of(each, "r:id"));
        if (!contains(paths, path)) paths.push_back(std::move(path));
      }
      return false;
    });
    return paths;
  }

  Format read_styles() {
    const auto root = package_.related(main_, "styles");
    for (const auto style : root.children("w:style")) {
      styles_[value_of(style, "w:styleId")] = style;
      if (style.attribute("w:default").as_bool()) defaults_[value_of(style, "w:type")] = style;
    }
    Format format;
    apply_run(root.first_element_by_path("w:docDefaults/w:rPrDefault/w:rPr"), format);
    return format;
  }

  // A style and those that it is based on, the most basic first.
  std::vector<Node> lineage(std::string_view id, std::string_view type) {
    constexpr std::size_t kLongestLineage = 100;
    std::vector<Node> styles;
    auto style = styles_[id] ? styles_[id] : defaults_[type];
    while (style && !contains(styles, style)) {
      if (styles.size() == kLongestLineage) throw beyond_limit("its styles are nested too deep");
      styles.insert(styles.begin(), style);
      style = styles_[word_value(style, "w:basedOn")];
    }
    return styles;
  }

  void apply_run(Node properties, Format& format) const {
    for (const auto each : properties.children()) {
      const auto name = name_of(each);
      const auto value = value_of(each, "w:val");
      if (name == "w:vanish") {
        format.hidden = is_on(each);
      } else if (name == "w:sz") {
        format.points = each.attribute("w:val").as_double() / (value.ends_with("pt") ? 1 : 2);
      } else if (name == "w:color") {
        const bool themed = is_any(value_of(each, "w:themeColor"), {"background1", "light1"}) &&
                            !each.attribute("w:themeShade");
        format.colour = themed ? theme_.named("lt1") : parse_rgb(value);
      } else if (name == "w:shd") {
        apply_shading(each, format);
      } else if (name == "w:highlight" && value != "none") {
        // The other highlights are strong colours, on which white and black both show.
        format.fill(value == "white" ? kWhite : value == "black" ? 0 : 0xFFFF00);
      } else if (name == "w:strike" || name == "w:dstrike") {
        if (is_on(each) || name == "w:strike") format.struck = is_on(each);
      } else if (name == "w:vertAlign") {
        format.raised = value == "superscript";
        format.lowered = value == "subscript";
      }
    }
  }

  void apply_styles(const std::vector<Node>& styles, Format& format) const {
    const bool hidden = format.hidden;
    for (const auto style : styles) {
      apply_shading(style.child("w:pPr").child("w:shd"), format);
      apply_run(style.child("w:rPr"), format);
    }
    // Section 17.7.3: only a run's own properties can switch off what another kind of style set.
    format.hidden = format.hidden || hidden;
  }

  std::string blocks(Node parent, const Format& format) {
    std::string text;
    each_content(parent, [&](Node each) { text += block(each, format); });
    return text;
  }

  std::string block(Node node, const Format& format) {
    if (name_of(node) == "w:p") return paragraph(node, format);
    if (name_of(node) == "w:tbl") return table(node, format);
    if (is_any(name_of(node), {"w:del", "w:moveFrom"})) out_.notes.add(kDeletedText);
    return "";
  }

  std::string table(Node node, Format format) {
    const auto properties = node.child("w:tblPr");
    const auto styles = lineage(word_value(properties, "w:tblStyle"), "table");
    apply_styles(styles, format);
    // A style shades rows and columns by rules of its own.
    for (const auto style : styles) format.backdrop = format.backdrop || descendant(style, "w:shd");
    apply_shading(properties.child("w:shd"), format);
    const auto columns = [](Node count) {
      return std::clamp(count.attribute("w:val").as_int(), 0, 63);
    };
    std::string text;
    each_content(node, [&](Node row) {
      if (name_of(row) != "w:tr") return;
      if (row.child("w:trPr").child("w:del")) return out_.notes.add(kDeletedText);
      if (is_on(row.child("w:trPr").child("w:hidden"))) return out_.notes.add(kHiddenRows);
      Strings cells(columns(row.child("w:trPr").child("w:gridBefore")));
      each_content(row, [&](Node cell) {
        if (name_of(cell) != "w:tc") return;
        auto own = format;
        apply_shading(cell.child("w:tcPr").child("w:shd"), own);
        // A cell that continues the one above shows nothing of its own.
        const auto merge = cell.child("w:tcPr").child("w:vMerge");
        const bool covered = merge && value_of(merge, "w:val") != "restart";
        own.hidden = own.hidden || covered;
        const auto content = blocks(cell, own);
        cells.push_back(covered ? "" : content);
        cells.resize(cells.size() - 1 +
                     std::max(1, columns(cell.child("w:tcPr").child("w:gridSpan"))));
      });
      text += as_row(cells);
    });
    return text;
  }

  std::string paragraph(Node node, Format format) {
    const auto properties = node.child("w:pPr");
    const auto styles = lineage(word_value(properties, "w:pStyle"), "paragraph");
    apply_styles(styles, format);
    apply_shading(properties.child("w:shd"), format);
    std::string line;
    inline_content(node, format, line);
    const auto mark = properties.child("w:rPr");
    if (trim(line).empty() && (mark.child("w:del") || is_on(mark.child("w:vanish")))) return "";

    std::string_view list;
    int level = 0;
    auto sources = mapped(styles, [](Node style) { return style.child("w:pPr"); });
    sources.push_back(properties);
    for (const auto source : sources) {
      const auto numbering = source.child("w:numPr");
      if (numbering.child("w:numId")) list = word_value(numbering, "w:numId");
      level = numbering.child("w:ilvl").attribute("w:val").as_int(level);
    }
    const auto label = lists_.next_label(list, level);
    std::string start;
    if (!trim(line).empty()) out_.append(start, label, {});
    return as_line(start + line);
  }

  void inline_content(Node parent, const Format& format, std::string& line) {
    each_content(parent, [&](Node each) {
      const auto name = name_of(each);
      if (name == "w:r" || name == "m:r") {
        run(each, format, line);
      } else if (name == "w:hyperlink") {
        const auto before = line.size();
        inline_content(each, format, line);
        if (line.size() > before)
          out_.append_target(line, package_.target(part_, value_of(each, "r:id")));
      } else if (name == "w:del" || name == "w:moveFrom") {
        out_.notes.add(kDeletedText);
      }
    });
  }

  void run(Node node, const Format& around, std::string& line) {
    auto format = around;
    const auto properties = node.child("w:rPr");
    apply_styles(lineage(word_value(properties, "w:rStyle"), "character"), format);
    apply_run(properties, format);
    each_content(node, [&](Node each) {
      const auto name = name_of(each);
      if (name == "w:t" || name == "m:t") {
        out_.append(line, each.child_value(), format);
      } else if (name == "w:tab" || name == "w:ptab") {
        out_.append(line, "\t", format);
      } else if (name == "w:br" || name == "w:cr") {
        out_.append(line, "\n", format);
      } else if (name == "w:noBreakHyphen") {
        out_.append(line, "-", format);
      } else if (name == "w:r") {
        run(each, around, line);
      } else if (name == "w:drawing" || name == "w:pict") {
        text_boxes(each, {.hidden = format.hidden, .backdrop = true}, line);
      } else if (name.ends_with("Reference") && !format.hidden) {
        const auto label = note_label(name.substr(0, name.rfind('R')), each);
        referenced_.insert(label);
        line += label;
      }
    });
  }

  void text_boxes(Node parent, Format format, std::string& line) {
    format.hidden = format.hidden || parent.child("wp:docPr").attribute("hidden").as_bool() ||
                    value_of(parent, "style").find("visibility:hidden") != npos;
    each_content(parent, [&](Node each) {
      if (name_of(each) != "w:txbxContent") return text_boxes(each, format, line);
      if (const auto text = blocks(each, format); !text.empty()) line += '\n' + text;
    });
  }

  // "[footnote 2]"
  static std::string note_label(std::string_view element, Node node) {
    return cat('[', element.substr(element.find(':') + 1), ' ', node.attribute("w:id").as_int(),
               ']');
  }

  // Word shows only those that the text refers to.
  void read_notes(std::string_view type, const char* element, const Format& format) {
    part_ = package_.target_of_type(main_, type);
    for (const auto note : package_.part(part_).children(element)) {
      const auto label = note_label(element, note);
      if (referenced_.erase(label) == 0) continue;
      const auto author = value_of(note, "w:author");
      out_.add(
          as_line(cat(label, ' ', author, author.empty() ? "" : ": ", trim(blocks(note, format)))));
    }
  }

  Package& package_;
  const std::string main_;
  std::string part_;  // The one being read.
  Transcript& out_;
  const Theme theme_;
  WordLists lists_;
  std::map<std::string_view, Node> styles_, defaults_;
  std::set<std::string> referenced_;
};

}  // namespace

void read_word(Package& package, const std::string& path, Transcript& out) {
  WordReader(package, path, out).read();
}

}  // namespace postern::mime::office
