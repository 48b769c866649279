// Numbers and strings as the mirror's file holds them. Reading throws Damaged for any other bytes.
#pragma once

#include <algorithm>
#include <bit>
#include <utility>

#include "gateway/base/sqlite.hpp"

namespace postern::mirror {

class Damaged : public sql::Failure {
 public:
  Damaged() : sql::Failure(sql::corruption("a record in the mirror is damaged")) {}
};

// Writes into room that it has made beforehand, which is quicker than appending each byte.
class Packer {
 public:
  explicit Packer(std::size_t expected = 0) : bytes_(expected, '\0') {}

  std::size_t size() const { return size_; }
  void put_varint(std::uint64_t number) { size_ += write(number, room(kLongestVarint)); }
  // With its length in front.
  void put_string(std::string_view text) {
    put_varint(text.size());
    size_ += text.copy(room(text.size()), text.size());
  }

  // What is put between these two is one string. The second takes the result of the first.
  std::size_t begin_string() {
    put_varint(0);
    return size_;
  }
  void end_string(std::size_t begin) {
    const std::size_t length = size_ - begin;
    if (length >= 0x80) {
      const std::size_t more = (std::bit_width(length) - 1) / 7;
      char* end = room(more);
      std::copy_backward(end - length, end, end + more);
      size_ += more;
    }
    write(length, &bytes_[begin - 1]);
  }

  // Gives the bytes, and starts anew.
  std::string take() {
    bytes_.resize(std::exchange(size_, 0));
    return std::exchange(bytes_, {});
  }

 private:
  static constexpr std::size_t kLongestVarint = 10;

  static std::size_t write(std::uint64_t number, char* into) {
    std::size_t size = 0;
    for (; number >= 0x80; number >>= 7) into[size++] = static_cast<char>(number | 0x80);
    into[size++] = static_cast<char>(number);
    return size;
  }
  char* room(std::size_t bytes) {
    if (bytes_.size() - size_ < bytes) bytes_.resize(size_ + size_ / 4 + bytes + 256);
    return bytes_.data() + size_;
  }

  std::string bytes_;
  std::size_t size_ = 0;
};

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

inline std::string_view take_string(std::string_view& in) {
  const auto size = take_varint(in);
  if (size > in.size()) throw Damaged();
  const auto text = in.substr(0, size);
  in.remove_prefix(size);
  return text;
}

}  // namespace postern::mirror
