// The values come from a stranger's styles.
#include "connectors/mime/reader/html/values.hpp"

#include <array>
#include <charconv>
#include <cmath>
#include <utility>

#include "policy/values/text.hpp"

namespace postern::mime {
namespace {

using Number = std::optional<double>;

// CSS Color 4, section 6.
constexpr std::string_view kColourNames =
    " aliceblue:f0f8ff antiquewhite:faebd7 aqua:00ffff aquamarine:7fffd4 azure:f0ffff"
    " beige:f5f5dc bisque:ffe4c4 black:000000 blanchedalmond:ffebcd blue:0000ff blueviolet:8a2be2"
    " brown:a52a2a burlywood:deb887 cadetblue:5f9ea0 chartreuse:7fff00 chocolate:d2691e"
    " coral:ff7f50 cornflowerblue:6495ed cornsilk:fff8dc crimson:dc143c cyan:00ffff"
    " darkblue:00008b darkcyan:008b8b darkgoldenrod:b8860b darkgray:a9a9a9 darkgreen:006400"
    " darkgrey:a9a9a9 darkkhaki:bdb76b darkmagenta:8b008b darkolivegreen:556b2f darkorange:ff8c00"
    " darkorchid:9932cc darkred:8b0000 darksalmon:e9967a darkseagreen:8fbc8f darkslateblue:483d8b"
    " darkslategray:2f4f4f darkslategrey:2f4f4f darkturquoise:00ced1 darkviolet:9400d3"
    " deeppink:ff1493 deepskyblue:00bfff dimgray:696969 dimgrey:696969 dodgerblue:1e90ff"
    " firebrick:b22222 floralwhite:fffaf0 forestgreen:228b22 fuchsia:ff00ff gainsboro:dcdcdc"
    " ghostwhite:f8f8ff gold:ffd700 goldenrod:daa520 gray:808080 green:008000 greenyellow:adff2f"
    " grey:808080 honeydew:f0fff0 hotpink:ff69b4 indianred:cd5c5c indigo:4b0082 ivory:fffff0"
    " khaki:f0e68c lavender:e6e6fa lavenderblush:fff0f5 lawngreen:7cfc00 lemonchiffon:fffacd"
    " lightblue:add8e6 lightcoral:f08080 lightcyan:e0ffff lightgoldenrodyellow:fafad2"
    " lightgray:d3d3d3 lightgreen:90ee90 lightgrey:d3d3d3 lightpink:ffb6c1 lightsalmon:ffa07a"
    " lightseagreen:20b2aa lightskyblue:87cefa lightslategray:778899 lightslategrey:778899"
    " lightsteelblue:b0c4de lightyellow:ffffe0 lime:00ff00 limegreen:32cd32 linen:faf0e6"
    " magenta:ff00ff maroon:800000 mediumaquamarine:66cdaa mediumblue:0000cd mediumorchid:ba55d3"
    " mediumpurple:9370db mediumseagreen:3cb371 mediumslateblue:7b68ee mediumspringgreen:00fa9a"
    " mediumturquoise:48d1cc mediumvioletred:c71585 midnightblue:191970 mintcream:f5fffa"
    " mistyrose:ffe4e1 moccasin:ffe4b5 navajowhite:ffdead navy:000080 oldlace:fdf5e6 olive:808000"
    " olivedrab:6b8e23 orange:ffa500 orangered:ff4500 orchid:da70d6 palegoldenrod:eee8aa"
    " palegreen:98fb98 paleturquoise:afeeee palevioletred:db7093 papayawhip:ffefd5"
    " peachpuff:ffdab9 peru:cd853f pink:ffc0cb plum:dda0dd powderblue:b0e0e6 purple:800080"
    " rebeccapurple:663399 red:ff0000 rosybrown:bc8f8f royalblue:4169e1 saddlebrown:8b4513"
    " salmon:fa8072 sandybrown:f4a460 seagreen:2e8b57 seashell:fff5ee sienna:a0522d silver:c0c0c0"
    " skyblue:87ceeb slateblue:6a5acd slategray:708090 slategrey:708090 snow:fffafa"
    " springgreen:00ff7f steelblue:4682b4 tan:d2b48c teal:008080 thistle:d8bfd8 tomato:ff6347"
    " turquoise:40e0d0 violet:ee82ee wheat:f5deb3 white:ffffff whitesmoke:f5f5f5 yellow:ffff00"
    " yellowgreen:9acd32 window:ffffff canvas:ffffff windowtext:000000 canvastext:000000";

// Takes a number off the front of the text.
Number take_number(std::string_view& text) {
  if (text.starts_with('+')) text.remove_prefix(1);
  double value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc{} || !std::isfinite(value)) return std::nullopt;
  text.remove_prefix(static_cast<std::size_t>(end - text.data()));
  return value;
}

std::optional<Colour> hex_colour(std::string_view digits) {
  const std::size_t width = digits.size() == 3 || digits.size() == 4 ? 1 : 2;
  if (digits.size() != 3 * width && digits.size() != 4 * width) return std::nullopt;
  std::array<double, 4> channels = {0, 0, 0, 255};
  for (std::size_t i = 0; i < digits.size() / width; ++i) {
    unsigned value = 0;
    const auto* start = digits.data() + i * width;
    if (std::from_chars(start, start + width, value, 16).ptr != start + width) return std::nullopt;
    channels.at(i) = width == 1 ? value * 17 : value;
  }
  return Colour{channels[0], channels[1], channels[2], channels[3] / 255};
}

// CSS Color 4, section 7.1.
Colour from_hsl(double hue, double saturation, double lightness) {
  const auto channel = [&](double offset) {
    const double k = std::fmod(offset + std::fmod(hue, 360) / 30 + 12, 12);
    const double reach = saturation * std::min(lightness, 1 - lightness);
    return 255 * (lightness - reach * std::clamp(std::min(k - 3, 9 - k), -1.0, 1.0));
  };
  return {channel(0), channel(8), channel(4)};
}

std::optional<Colour> named_colour(std::string_view name) {
  if (name == "transparent") return Colour{0, 0, 0, 0};
  const auto at = kColourNames.find(cat(' ', name, ':'));
  if (at == npos) return std::nullopt;
  return hex_colour(kColourNames.substr(at + name.size() + 2, 6));
}

}  // namespace

Number length(std::string_view text, double font_size, double whole) {
  if (text.starts_with("calc(") && text.ends_with(')'))
    text = trim(text.substr(5, text.size() - 6));
  const auto number = take_number(text);
  if (!number) return std::nullopt;
  const std::array<std::pair<std::string_view, double>, 14> units = {{{"", 1},
                                                                      {"px", 1},
                                                                      {"pt", 4.0 / 3},
                                                                      {"pc", 16},
                                                                      {"in", 96},
                                                                      {"cm", 37.8},
                                                                      {"mm", 3.78},
                                                                      {"em", font_size},
                                                                      {"ex", font_size / 2},
                                                                      {"ch", font_size / 2},
                                                                      {"rem", 16},
                                                                      {"%", whole / 100},
                                                                      {"vw", 10},
                                                                      {"vh", 8}}};
  for (const auto& [unit, size] : units) {
    if (unit == text) return *number * size;
  }
  return std::nullopt;
}

std::vector<double> arguments(std::string_view text, double whole) {
  std::vector<double> numbers;
  text = text.substr(0, text.find(')'));
  text.remove_prefix(text.find('(') + 1);
  while (!text.empty()) {
    if (const auto number = take_number(text)) {
      const double scale = numbers.size() == 3 ? 1 : whole;  // The fourth is a colour's alpha.
      numbers.push_back(text.starts_with('%') ? *number * scale / 100 : *number);
    } else if (!text.empty()) {
      text.remove_prefix(1);
    }
  }
  return numbers;
}

std::optional<Colour> parse_colour(std::string_view text) {
  if (text.starts_with('#')) return hex_colour(text.substr(1));
  const bool hsl = text.starts_with("hsl");
  if (!hsl && !text.starts_with("rgb")) return named_colour(text);
  const auto numbers = arguments(text, hsl ? 100 : 255);
  if (numbers.size() < 3) return std::nullopt;
  const auto part = [&](std::size_t i, double most) { return std::clamp(numbers[i], 0.0, most); };
  auto colour = hsl ? from_hsl(numbers[0], part(1, 100) / 100, part(2, 100) / 100)
                    : Colour{part(0, 255), part(1, 255), part(2, 255)};
  if (numbers.size() > 3) colour.alpha = part(3, 1);
  return colour;
}

Colour blend(const Colour& top, const Colour& below) {
  const auto mix = [&](double a, double b) { return a * top.alpha + b * (1 - top.alpha); };
  return {mix(top.red, below.red), mix(top.green, below.green), mix(top.blue, below.blue)};
}

}  // namespace postern::mime
