#include "gateway/base/sorted_text.hpp"

#include <array>
#include <boost/json/serialize.hpp>
#include <boost/json/serializer.hpp>

namespace postern {
namespace {

using TextSink = std::function<void(std::string_view)>;

void write_sorted(const json::value& value, const TextSink& put);

void write_members(const json::object& object, std::string_view without, const TextSink& put) {
  std::vector<std::string_view> keys;
  for (const auto& member : object) keys.emplace_back(member.key());
  if (!without.empty()) std::erase(keys, without);
  std::ranges::sort(keys);
  put("{");
  for (const auto key : keys) {
    put(cat(key == keys.front() ? "" : ",", json::serialize(json::string_view(key)), ':'));
    write_sorted(object.at(key), put);
  }
  put("}");
}

void write_sorted(const json::value& value, const TextSink& put) {
  if (const auto* object = value.if_object()) return write_members(*object, {}, put);
  if (const auto* array = value.if_array()) {
    put("[");
    for (const auto& item : *array) {
      if (&item != array->begin()) put(",");
      write_sorted(item, put);
    }
    return put("]");
  }
  json::serializer serializer;
  serializer.reset(&value);
  std::array<char, 4096> piece;
  while (!serializer.done()) put(serializer.read(piece.data(), piece.size()));
}

}  // namespace

std::string sorted_text(const json::object& object, std::string_view without) {
  std::size_t size = 0;
  write_members(object, without, [&size](std::string_view piece) { size += piece.size(); });
  std::string text;
  text.reserve(size);
  write_members(object, without, [&text](std::string_view piece) { text += piece; });
  return text;
}

}  // namespace postern
