// SpreadsheetML (ECMA-376 part 1, section 18), from strangers. No formula is ever worked out.
#include <array>
#include <bitset>
#include <charconv>
#include <climits>
#include <cmath>

#include "connectors/mime/reader/office/formats.hpp"
#include "connectors/mime/reader/office/number_format.hpp"
#include "connectors/mime/reader/office/theme.hpp"
#include "policy/values/unicode.hpp"

namespace postern::mime::office {
namespace {

struct CellStyle {
  Format format;
  NumberFormat number;
};

std::vector<Node> listed(Node parent, const char* name) {
  const auto children = parent.children(name);
  return {children.begin(), children.end()};
}

template <class Item>
Item item_at(const std::vector<Item>& items, std::size_t index) {
  return index < items.size() ? items[index] : Item();
}

// The column of a reference such as "C7", from 0.
std::size_t column_of(std::string_view reference, std::size_t otherwise) {
  std::size_t number = 0;
  for (const char c : reference.substr(0, 4)) {
    if (c >= 'A' && c <= 'Z') number = number * 26 + static_cast<std::size_t>(c - 'A' + 1);
  }
  const auto column = number == 0 ? otherwise : number - 1;
  if (column >= kMostColumns) throw damaged();
  return column;
}

// Section 22.9.2.19: "_x000D_" stands for a character.
std::string unescaped(std::string_view text) {
  std::string out;
  for (auto at = text.find("_x"); at != npos && at + 7 <= text.size(); at = text.find("_x")) {
    std::uint16_t c = 0;
    const auto* end = text.data() + at + 6;
    const bool escape = *end == '_' && std::from_chars(end - 4, end, c, 16).ptr == end;
    out += text.substr(0, escape ? at : at + 2);
    if (escape) append_character(out, c >= 0xD800 && c < 0xE000 ? kReplacementCharacter : c);
    text.remove_prefix(at + (escape ? 7 : 2));
  }
  return out.append(text);
}

bool is_collapsed(Node row_or_column, const char* size, double least) {
  return row_or_column.attribute("hidden").as_bool() ||
         row_or_column.attribute(size).as_double(least) < least;
}

class ExcelReader {
 public:
  ExcelReader(Package& package, const std::string& path, Transcript& out)
      : package_(package),
        main_(path),
        out_(out),
        theme_(package.related(path, "theme")),
        strings_(listed(package.related(path, "sharedStrings"), "si")) {}

  void read() {
    const auto workbook = package_.required(main_);
    from_1904_ = workbook.child("workbookPr").attribute("date1904").as_bool();
    read_styles(package_.related(main_, "styles"));
    for (const auto sheet : workbook.child("sheets").children("sheet")) {
      if (!is_any(value_of(sheet, "state"), {"", "visible"})) {
        out_.notes.add(kHiddenSheets);
        continue;
      }
      out_.begin(cat("Sheet: ", value_of(sheet, "name")));
      read_sheet(package_.target(main_, value_of(sheet, "r:id")));
    }
  }

 private:
  std::optional<Rgb> colour_of(Node colour) const {
    constexpr std::array kThemed = {"lt1",     "dk1",     "lt2",     "dk2",     "accent1",
                                    "accent2", "accent3", "accent4", "accent5", "accent6"};
    auto base = parse_rgb(value_of(colour, "rgb"));
    if (const auto theme = colour.attribute("theme").as_uint(UINT_MAX); theme < kThemed.size())
      base = theme_.named(kThemed.at(theme));
    if (const auto index = colour.attribute("indexed").as_uint(UINT_MAX); index < palette_.size()) {
      base = parse_rgb(value_of(palette_[index], "rgb"));
    } else if (index < 10 && index % 8 < 2) {
      base = index % 8 == 0 ? 0 : kWhite;
    }
    if (!base) return std::nullopt;
    const double tint = colour.attribute("tint").as_double();
    return adjusted(*base, 1 - std::abs(tint), std::max(tint, 0.0));
  }

  void apply_font(Node font, Format& format) const {
    if (!font) return;
    format.points = font.child("sz").attribute("val").as_double(format.points);
    format.colour = colour_of(font.child("color"));
    format.struck = font.child("strike") && font.child("strike").attribute("val").as_bool(true);
    format.raised = value_of(font.child("vertAlign"), "val") == "superscript";
    format.lowered = value_of(font.child("vertAlign"), "val") == "subscript";
  }

  void read_styles(Node root) {
    palette_ = listed(root.child("colors").child("indexedColors"), "rgbColor");
    const auto fonts = listed(root.child("fonts"), "font");
    const auto fills = listed(root.child("fills"), "fill");
    std::map<int, NumberFormat> numbers;
    for (const auto each : root.child("numFmts").children("numFmt"))
      numbers[each.attribute("numFmtId").as_int()] = NumberFormat(value_of(each, "formatCode"));
    for (const auto each : root.child("cellXfs").children("xf")) {
      const int id = each.attribute("numFmtId").as_int();
      CellStyle style{.number = numbers.contains(id) ? numbers[id] : NumberFormat::built_in(id)};
      apply_font(item_at(fonts, each.attribute("fontId").as_uint()), style.format);
      const auto fill = item_at(fills, each.attribute("fillId").as_uint());
      const auto pattern = value_of(fill.child("patternFill"), "patternType");
      const auto colour = colour_of(fill.child("patternFill").child("fgColor"));
      if (pattern == "solid" && colour) {
        style.format.fill(*colour);
      } else {
        style.format.backdrop = !is_any(pattern, {"", "none"}) || fill.child("gradientFill");
      }
      styles_.push_back(std::move(style));
    }
  }

  void read_sheet(const std::string& path) {
    const auto sheet = package_.required(path);
    if (!package_.target_of_type(path, "comments").empty())
      out_.notes.add("Comments on cells are not part of the text.");
    // Each of these can colour a cell that has no fill of its own.
    backdrop_ = sheet.child("conditionalFormatting") || sheet.child("picture") ||
                sheet.child("tableParts").child("tablePart");
    std::bitset<kMostColumns> hidden;
    for (const auto columns : sheet.child("cols").children("col")) {
      if (!is_collapsed(columns, "width", 0.3)) continue;
      const auto last = std::min<std::size_t>(columns.attribute("max").as_uint(), kMostColumns);
      for (auto i = std::max(columns.attribute("min").as_uint(), 1U); i <= last; ++i)
        hidden.set(i - 1);
    }
    // Where each column stands once the hidden ones are gone.
    std::vector<std::size_t> places(kMostColumns);
    for (std::size_t i = 1; i < kMostColumns; ++i)
      places[i] = places[i - 1] + (hidden[i - 1] ? 0 : 1);

    for (const auto row : sheet.child("sheetData").children("row")) {
      const bool row_hidden = is_collapsed(row, "ht", 2);
      Strings cells;
      std::size_t next = 0;
      for (const auto cell : row.children("c")) {
        const auto column = column_of(value_of(cell, "r"), next);
        next = column + 1;
        if (!cell.first_child()) continue;
        if (row_hidden || hidden[column]) {
          out_.notes.add(row_hidden ? kHiddenRows : kHiddenColumns);
        } else if (auto text = cell_text(cell); !text.empty()) {
          cells.resize(std::max(cells.size(), places[column] + 1));
          cells[places[column]] = std::move(text);
        }
      }
      out_.add(as_row(cells));
    }
  }

  std::string cell_text(Node cell) {
    auto [format, number] = item_at(styles_, cell.attribute("s").as_uint());
    format.backdrop = format.backdrop || backdrop_;
    const auto type = value_of(cell, "t");
    const auto value = cell.child("v").text();
    const bool numeric = is_any(type, {"", "n"});
    format.hidden = numeric ? number.hides_numbers() : number.hides_text();
    std::string text;
    if (type == "inlineStr") {
      append_rich(text, cell.child("is"), format);
    } else if (type == "s") {
      append_rich(text, item_at(strings_, value.as_uint(UINT_MAX)), format);
    } else if (*value.get() != '\0') {
      out_.append(text,
                  numeric       ? number.text_of(value.as_double(), from_1904_)
                  : type == "b" ? (value.as_bool() ? "TRUE" : "FALSE")
                                : unescaped(value.get()),
                  format);
    } else if (cell.child("f") && type != "str") {
      out_.notes.add(
          "Some formulas were saved without a result, and are given as they are written.");
      out_.append(text, cat('=', cell.child_value("f")), format);
    }
    return text;
  }

  void append_rich(std::string& text, Node string, const Format& format) {
    out_.append(text, unescaped(string.child_value("t")), format);
    for (const auto run : string.children("r")) {
      auto own = format;
      apply_font(run.child("rPr"), own);
      out_.append(text, unescaped(run.child_value("t")), own);
    }
  }

  Package& package_;
  const std::string main_;
  Transcript& out_;
  const Theme theme_;
  const std::vector<Node> strings_;
  std::vector<Node> palette_;
  std::vector<CellStyle> styles_;
  bool from_1904_ = false;
  bool backdrop_ = false;  // On the sheet being read.
};

}  // namespace

void read_excel(Package& package, const std::string& path, Transcript& out) {
  ExcelReader(package, path, out).read();
}

}  // namespace postern::mime::office
