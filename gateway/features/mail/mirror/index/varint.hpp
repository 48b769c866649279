// Numbers and strings as the mirror's file holds them. Reading throws Damaged for any other bytes.
#pragma once

#include <bit>

#include "gateway/base/sqlite.hpp"

namespace postern::mirror {

class Damaged : public sql::Failure {
 public:
  Damaged() : sql::Failure(sql::corruption("a record in the mirror is damaged")) {}
};

inline std::size_t varint_size(std::uint64_t number) {
  return (std::bit_width(number | 1) + 6) / 7;
}

inline void put_varint(std::string& out, std::uint64_t number) {
  for (; number >= 0x80; number >>= 7) out += static_cast<char>(number | 0x80);
  out += static_cast<char>(number);
}

inline std::uint64_t take_varint(std::string_view& in) {
  std::uint64_t value = 0;
  for (int shift = 0; shift < 64 && !in.empty(); shift += 7) {
    const auto byte = static_cast<unsigned char>(in.front());
    in.remove_prefix(1);
    value |= std::uint64_t{byte & 0x7FU} << shift;
    if (byte < 0x80) return value;
  }
  throw Damaged();
}

// With its length in front.
inline void put_string(std::string& out, std::string_view text) {
  put_varint(out, text.size());
  out += text;
}

inline std::string_view take_string(std::string_view& in) {
  const auto size = take_varint(in);
  if (size > in.size()) throw Damaged();
  const auto text = in.substr(0, size);
  in.remove_prefix(size);
  return text;
}

}  // namespace postern::mirror
