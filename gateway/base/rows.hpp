// What the stores share: reading rows into records, and lists kept in one column.
#pragma once

#include "gateway/base/sqlite.hpp"

namespace postern::store {

template <class Record>
std::optional<Record> first(sql::Rows rows, Record (*read)(const sql::Rows&)) {
  return rows.next() ? std::optional(read(rows)) : std::nullopt;
}

template <class Record>
std::vector<Record> all(sql::Rows rows, Record (*read)(const sql::Rows&)) {
  std::vector<Record> records;
  while (rows.next()) records.push_back(read(rows));
  return records;
}

inline std::string first_text(const sql::Rows& row) { return row.text(0); }
inline std::int64_t first_integer(const sql::Rows& row) { return row.integer(0); }

inline Strings unpack(std::string_view column, char separator = '\n') {
  if (column.empty()) return {};
  const auto parts = split(column, separator);
  return {parts.begin(), parts.end()};
}

}  // namespace postern::store
