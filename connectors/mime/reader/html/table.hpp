// Lays the cells of a table out as lines of text.
#pragma once

#include "connectors/mime/reader/text/visible.hpp"

namespace postern::mime {

struct Cell {
  std::string text;
  bool heading = false;
  bool holds_table = false;
  std::size_t columns = 1, rows = 1;  // How many it spans.
};

struct Table {
  using Row = std::vector<Cell>;
  std::vector<Row> rows;
  bool presentation = false;  // Its author says that it is only layout.
};

// Each row of data is one line, with " | " between its columns and "; " for a line break in a cell.
// Where a cell spans, "(as above)" or "(as left)" stands in the further places. A table that only
// arranges a page gives its cells in their order.
std::string table_text(const Table& table, Notes& notes);

}  // namespace postern::mime
