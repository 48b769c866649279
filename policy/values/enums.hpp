// Tables that pair each value of an enum with its name or its words, so that nothing depends on
// the order of the enum.
#pragma once

#include <optional>
#include <stdexcept>
#include <utility>

namespace postern {

template <class Enum, class Value, std::size_t kSize>
const Value& value_for(const std::pair<Enum, Value> (&table)[kSize], Enum wanted) {
  for (const auto& [key, value] : table) {
    if (key == wanted) return value;
  }
  throw std::logic_error("a table lacks one value of its enum");
}

template <class Enum, class Value, std::size_t kSize, class Wanted>
std::optional<Enum> enum_for(const std::pair<Enum, Value> (&table)[kSize], const Wanted& wanted) {
  for (const auto& [key, value] : table) {
    if (value == wanted) return key;
  }
  return std::nullopt;
}

}  // namespace postern
