// The spans are a stranger's, so a table costs no more than a multiple of its cells and rows.
#include "connectors/mime/reader/html/table.hpp"

#include <map>

namespace postern::mime {
namespace {

constexpr std::size_t kPlacesForEachCell = 16;
// In a table without headings, a longer cell of several lines is an article beside another.
constexpr std::size_t kLongestEntry = 300;

bool is_filled(const Cell& cell) { return !cell.text.empty(); }
std::ptrdiff_t count_filled(const Table::Row& row) { return std::ranges::count_if(row, is_filled); }

bool is_data(const Table& table) {
  if (table.presentation || table.rows.size() < 2) return false;
  int wide_rows = 0;
  bool plain = true;
  for (const auto& row : table.rows) {
    const bool wide = count_filled(row) >= 2;
    bool headings = wide;
    for (const auto& cell : row) {
      const bool article = wide && cell.text.size() > kLongestEntry && contains(cell.text, '\n');
      plain = plain && !cell.holds_table && !article;
      headings = headings && (!is_filled(cell) || (cell.heading && !cell.holds_table && !article));
    }
    if (headings) return true;
    if (wide) ++wide_rows;
  }
  return plain && wide_rows >= 2;
}

std::string joined_row(Strings cells, std::string_view separator) {
  while (!cells.empty() && cells.back().empty()) cells.pop_back();
  return std::string(trim(join(cells, separator)));
}

// A row of one-line cells stays on one line, and an empty cell keeps the next one in its column.
std::string loose_row(const Table::Row& row, bool presentation) {
  auto cells = mapped(row, &Cell::text);
  const bool stacked = std::ranges::any_of(cells, [](auto& c) { return contains(c, '\n'); });
  if (stacked || presentation || count_filled(row) < 2) std::erase(cells, "");
  return joined_row(std::move(cells), stacked ? "\n" : " | ");
}

std::string on_one_line(std::string_view text) {
  std::string out;
  for (const auto line : split(text, '\n')) {
    if (trim(line).empty()) continue;
    if (!out.empty()) out += contains(std::string_view(",;:."), out.back()) ? " " : "; ";
    for (const char c : trim(line)) {
      if (c == '|') out += '\\';
      out += c;
    }
  }
  return out;
}

// Places the cells as a browser does (HTML section 4.9.12.1), without a slot for each column.
class Grid {
 public:
  // Nothing if the table spans more places than its size warrants.
  std::optional<Strings> lines(const Table& table) {
    std::size_t most = 0;
    for (const auto& row : table.rows) most += (row.size() + 1) * kPlacesForEachCell;
    std::size_t places = 0;
    for (const auto& row : table.rows) {
      add_row(row);
      if ((places += rows_.back().size()) > most) return std::nullopt;
    }
    std::ranges::sort(columns_);
    columns_.erase(std::unique(columns_.begin(), columns_.end()), columns_.end());
    if (columns_.size() * rows_.size() > most) return std::nullopt;
    Strings out;
    for (std::size_t i = 0; i < rows_.size(); ++i) {
      if (count_filled(table.rows[i]) > 0) out.push_back(line(rows_[i]));
    }
    return out;
  }

 private:
  struct Place {
    const Cell* cell;
    std::size_t rows_above = 0;  // Those that the cell has spanned already.
  };
  using Places = std::map<std::size_t, Place>;  // By their first column.

  void add_row(const Table::Row& row) {
    Places places;
    if (!rows_.empty()) {
      for (const auto& [column, above] : rows_.back()) {
        if (above.rows_above + 1 < above.cell->rows) {
          places.emplace(column, Place{above.cell, above.rows_above + 1});
        }
      }
    }
    std::size_t column = 0;
    auto next = places.begin();
    for (const auto& cell : row) {
      for (; next != places.end() && next->first <= column; ++next) {
        column = std::max(column, next->first + next->second.cell->columns);
      }
      places.emplace_hint(next, column, Place{&cell});
      if (is_filled(cell)) columns_.push_back(column);
      column += cell.columns;
    }
    rows_.push_back(std::move(places));
  }

  std::string line(const Places& places) const {
    // A cell across the whole table is a title or a remark.
    const auto& [start, first] = *places.begin();
    if (places.size() == 1 && start + first.cell->columns > columns_.back()) {
      return first.cell->text;
    }
    Strings cells(columns_.size());
    for (const auto& [column, place] : places) {
      if (!is_filled(*place.cell)) continue;
      auto at =
          static_cast<std::size_t>(std::ranges::lower_bound(columns_, column) - columns_.begin());
      cells[at] = place.rows_above > 0 ? "(as above)" : on_one_line(place.cell->text);
      // Only up to a cell that overlaps this one.
      while (++at < cells.size() && columns_[at] < column + place.cell->columns &&
             !places.contains(columns_[at])) {
        cells[at] = place.rows_above > 0 ? "(as above)" : "(as left)";
      }
    }
    return joined_row(std::move(cells), " | ");
  }

  std::vector<Places> rows_;
  std::vector<std::size_t> columns_;  // Those in which some text starts. The others are spacing.
};

}  // namespace

std::string table_text(const Table& table, Notes& notes) {
  if (is_data(table)) {
    if (const auto lines = Grid().lines(table)) return join(*lines, "\n");
    notes.add("A table is too irregular to be laid out. Its cells may be in the wrong columns.");
  }
  auto lines = mapped(table.rows, [&](auto& row) { return loose_row(row, table.presentation); });
  std::erase(lines, "");
  return join(lines, "\n");
}

}  // namespace postern::mime
