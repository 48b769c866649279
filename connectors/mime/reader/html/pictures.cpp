// The sizes are a stranger's. In doubt a picture is no decoration, so that a search finds it.
#include "connectors/mime/reader/html/pictures.hpp"

namespace postern::mime {
namespace {

constexpr double kLargestIcon = 100;
constexpr double kLongestLogo = 400;
constexpr double kLargestLogoArea = 200 * 200;
// A skeleton keeps parts of this size, so it gives the same answer as the whole message.
constexpr std::size_t kHeaviestLogo = std::size_t{16} << 10;

// The same for an id and for its spelling in a URL.
std::string key_of(std::string_view id) { return lower(percent_encoded(id, "%")); }

// A screenshot may have few bytes, but it is a PNG, whose first chunk gives its sides.
Sides sides_of_png(std::string_view bytes) {
  if (!bytes.starts_with("\x89PNG") || bytes.size() < 24) return {};
  const auto side = [&](std::size_t at) {
    double value = 0;
    for (const unsigned char digit : bytes.substr(at, 4)) value = value * 256 + digit;
    return value;
  };
  return {side(16), side(20)};
}

double longest(const Sides& sides) {
  return std::max(sides.width.value_or(0), sides.height.value_or(0));
}

bool fits_logo(const Sides& sides) {
  return longest(sides) <= kLongestLogo &&
         sides.width.value_or(0) * sides.height.value_or(0) <= kLargestLogoArea;
}

}  // namespace

void Pictures::add(std::string_view source, const Sides& sides) {
  if (istarts_with(source, "cid:")) shown_.emplace(key_of(source.substr(4)), sides);
}

bool Pictures::is_decoration(const Part& part) const {
  const auto [first, last] = shown_.equal_range(key_of(part.content_id));
  if (first == last) return false;
  const auto bytes = part.bytes();
  const bool light = !part.omitted && bytes.size() <= kHeaviestLogo;
  return std::all_of(first, last, [&](const auto& each) {
    const Sides& sides = each.second;
    if (sides.width && sides.height) return fits_logo(sides);
    if (sides.width || sides.height) {
      return light ? fits_logo(sides) : longest(sides) <= kLargestIcon;
    }
    return light && fits_logo(sides_of_png(bytes));
  });
}

}  // namespace postern::mime
