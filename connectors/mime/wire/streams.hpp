// Values as bytes, and back. The Reader runs beside the keys, on bytes from a worker that has read
// what strangers wrote.
#pragma once

#include <cstring>

#include "connectors/mime/wire/bytes.hpp"
#include "policy/values/text.hpp"
#include "policy/values/time.hpp"
#include "policy/values/unicode.hpp"

namespace postern::mime::wire {

constexpr std::uint64_t kLongestList = 10'000;
constexpr std::uint64_t kLongestLine = 16'384;
// The last second of the year 9999.
constexpr std::uint64_t kLatestDate = 253'402'300'799;

class Writer {
 public:
  void number(std::uint64_t value) {
    out_.append(reinterpret_cast<const char*>(&value), sizeof value);
  }
  void flag(bool value) { number(value ? 1 : 0); }
  void bytes(std::string_view value) {
    number(value.size());
    out_ += value;
  }
  void text(std::string_view value) { bytes(value); }
  void line(std::string_view value) { bytes(value); }
  // A number or an enumerator, which the reader holds to those bounds.
  template <class Value>
  void bounded(Value value, std::int64_t /*least*/, std::int64_t /*most*/) {
    number(static_cast<std::uint64_t>(value));
  }
  void date(Time value) { number(static_cast<std::uint64_t>(to_unix(value))); }
  template <class Items, class Each>
  void list(const Items& items, Each each, std::uint64_t /*most*/ = kLongestList) {
    number(items.size());
    for (const auto& item : items) each(item);
  }
  template <class Value, class Each>
  void maybe(const std::optional<Value>& value, Each each) {
    flag(value.has_value());
    if (value) each(*value);
  }

  std::string finish() {
    const std::uint64_t length = out_.size() - sizeof length;
    std::memcpy(out_.data(), &length, sizeof length);
    return std::move(out_);
  }

 private:
  std::string out_ = std::string(sizeof(std::uint64_t), '\0');
};

// After a fault it reads zeros and empty strings.
class Reader : ByteReader {
 public:
  using ByteReader::ByteReader;

  void number(std::uint64_t& value) { value = take_number(INT64_MAX); }
  void flag(bool& value) { value = take_number(1) == 1; }
  std::string_view view() { return take(take_number(rest().size())); }
  void bytes(std::string& value) { value = view(); }
  void text(std::string& value) {
    bytes(value);
    require(is_utf8(value));
  }
  void line(std::string& value) {
    text(value);
    require(value.size() <= kLongestLine &&
            std::ranges::none_of(value, [](unsigned char c) { return c < ' '; }));
  }
  template <class Value>
  void bounded(Value& value, std::int64_t least, std::int64_t most) {
    const auto taken = static_cast<std::int64_t>(take_number(UINT64_MAX));
    require(least <= taken && taken <= most);
    value = static_cast<Value>(good() ? taken : 0);
  }
  void date(Time& value) { value = from_unix(static_cast<std::int64_t>(take_number(kLatestDate))); }
  template <class Items, class Each>
  void list(Items& items, Each each, std::uint64_t most = kLongestList) {
    for (auto left = take_number(most); left > 0 && good(); --left) each(items.emplace_back());
  }
  template <class Value, class Each>
  void maybe(std::optional<Value>& value, Each each) {
    if (take_number(1) == 1) each(value.emplace());
  }

  bool finished() const { return good() && rest().empty(); }

 private:
  std::uint64_t take_number(std::uint64_t most) {
    std::uint64_t value = 0;
    const auto taken = take(sizeof value);
    if (good()) std::memcpy(&value, taken.data(), sizeof value);
    require(value <= most);
    return good() ? value : 0;
  }
};

}  // namespace postern::mime::wire
