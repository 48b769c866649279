// The styles are a stranger's, who may hide words from the owner that are meant for the model. As
// in a browser, a value that is not understood leaves the one before it in force.
#include "connectors/mime/reader/html/look.hpp"

#include <array>
#include <charconv>
#include <cmath>
#include <utility>

namespace postern::mime {
namespace {

constexpr auto npos = std::string_view::npos;
constexpr double kSmallestFont = 3;  // Pixels, like all lengths here.
constexpr double kFarAway = 900;
constexpr double kFaintest = 0.06;
constexpr double kLeastContrast = 16;  // In one channel, of 255.

using Number = std::optional<double>;

// Takes a number off the front of the text.
Number take_number(std::string_view& text) {
  if (text.starts_with('+')) text.remove_prefix(1);
  double value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc{} || !std::isfinite(value)) return std::nullopt;
  text.remove_prefix(static_cast<std::size_t>(end - text.data()));
  return value;
}

// `whole` is what 100% stands for.
Number length(std::string_view text, double font_size, double whole) {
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

// The numbers between the brackets of a function. `whole` is what 100% stands for.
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
  // The basic names, and those close to white. Each is followed by its six digits.
  constexpr std::string_view kNames =
      " black:000000 white:ffffff silver:c0c0c0 gray:808080 grey:808080 red:ff0000 maroon:800000"
      " yellow:ffff00 olive:808000 lime:00ff00 green:008000 aqua:00ffff cyan:00ffff teal:008080"
      " blue:0000ff navy:000080 fuchsia:ff00ff magenta:ff00ff purple:800080 orange:ffa500"
      " snow:fffafa ivory:fffff0 azure:f0ffff ghostwhite:f8f8ff whitesmoke:f5f5f5 mintcream:f5fffa"
      " floralwhite:fffaf0 aliceblue:f0f8ff honeydew:f0fff0 seashell:fff5ee lavenderblush:fff0f5"
      " window:ffffff canvas:ffffff windowtext:000000 canvastext:000000";
  if (name == "transparent") return Colour{0, 0, 0, 0};
  const auto at = kNames.find(cat(' ', name, ':'));
  if (at == npos) return std::nullopt;
  return hex_colour(kNames.substr(at + name.size() + 2, 6));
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

// The words of a value. A function with its arguments is one word.
std::vector<std::string_view> words_of(std::string_view value) {
  std::vector<std::string_view> words;
  while (!(value = trim(value)).empty()) {
    auto end = value.find_first_of(" (");
    if (end != npos && value[end] == '(') end = value.find(' ', value.find(')'));
    words.push_back(value.substr(0, end));
    value.remove_prefix(words.back().size());
  }
  return words;
}

bool is_one_of(std::string_view word, std::initializer_list<std::string_view> words) {
  return contains(words, word);
}

// Gathers the declarations for one element, weakest first.
class Box {
 public:
  explicit Box(const Look& parent) : parent_(parent), look_(parent) { look_.block.reset(); }

  void apply(std::string_view property, std::string_view value) {
    if (property == "display") {
      set_display(value);
    } else if (property == "visibility") {
      if (is_one_of(value, {"visible", "hidden", "collapse"})) look_.visible = value == "visible";
    } else if (property == "opacity") {
      opacity_ = length(value, 1, 1).value_or(opacity_);
    } else if (property == "color" || property == "-webkit-text-fill-color") {
      set_colour(value);
    } else if (is_one_of(property, {"background", "background-color", "background-image"})) {
      set_background(value);
    } else if (property == "font-size" || property == "font") {
      set_font_size(value);
    } else if (property == "white-space") {
      look_.keeps_spaces = value.starts_with("pre");
    } else {
      apply_geometry(property, value);
    }
  }

  Look finish() {
    look_.opacity *= std::clamp(opacity_, 0.0, 1.0);
    if (background_is_colour_) background_ = look_.colour;
    if (background_ && (parent_.background || background_->alpha == 1)) {
      look_.background = blend(*background_, parent_.background.value_or(Colour{}));
    }
    if (background_unknown_) look_.background.reset();
    const bool flat = std::min({sizes_[0], sizes_[1], sizes_[2], sizes_[3]}) <= 1;
    look_.gone = display_none_ || squeezed_ || pushed_away_ || (positioned_ && placed_away_) ||
                 (clips_ && flat) || look_.opacity < kFaintest;
    return look_;
  }

 private:
  void set_display(std::string_view value) {
    const bool block =
        is_one_of(value, {"block", "flex", "grid", "list-item", "table", "flow-root"});
    if (!block && !is_one_of(value, {"none", "inline", "inline-block", "inline-flex",
                                     "inline-table", "contents", "table-row", "table-cell",
                                     "table-row-group", "initial", "inherit", "unset"})) {
      return;
    }
    display_none_ = value == "none";
    if (block || value == "inline") look_.block = block;
  }

  void set_colour(std::string_view value) {
    if (value == "inherit") look_.colour = parent_.colour;
    // The colour names that are not known here are all easily seen on white.
    const bool other_name = is_other_colour_name(value);
    look_.colour = parse_colour(value).value_or(other_name ? Colour{97, 113, 151} : look_.colour);
  }

  static bool is_other_colour_name(std::string_view word) {
    constexpr std::string_view kStems =
        "red green blue gray grey brown pink violet orange gold yellow purple cyan salmon coral "
        "crimson indigo tomato turquoise khaki orchid chocolate firebrick sienna beige tan plum";
    const auto stems = split(kStems, ' ');
    return std::any_of(stems.begin(), stems.end(), [&](auto stem) { return word.ends_with(stem); });
  }

  void set_background(std::string_view value) {
    for (const auto word : words_of(value)) {
      if (const auto colour = parse_colour(word)) {
        background_ = colour;
      } else if (word == "currentcolor") {
        background_is_colour_ = true;
      } else if (contains(word, '(') || is_other_colour_name(word)) {
        background_unknown_ = true;
      }
    }
  }

  void set_font_size(std::string_view value) {
    for (const auto word : words_of(value)) {
      const auto size = word.substr(0, word.find('/'));
      const auto pixels = length(size, parent_.font_size, parent_.font_size);
      const bool weight = parse_integer(word).value_or(0) >= 100;
      if (pixels && *pixels >= 0 && !weight) {
        look_.font_size = *pixels;
        return;
      }
      if (size.ends_with("small") || size.ends_with("large") ||
          is_one_of(size, {"medium", "initial"})) {
        look_.font_size = 16;
      }
    }
  }

  void apply_geometry(std::string_view property, std::string_view value) {
    constexpr std::array<std::string_view, 4> kSizes = {"width", "height", "max-width",
                                                        "max-height"};
    const auto pixels = [&] { return length(value, look_.font_size, 1000); };
    if (const auto* size = std::find(kSizes.begin(), kSizes.end(), property);
        size != kSizes.end()) {
      auto& held = sizes_.at(static_cast<std::size_t>(size - kSizes.begin()));
      held = is_one_of(value, {"auto", "none", "inherit", "initial", "unset"})
                 ? kFarAway
                 : pixels().value_or(held);
    } else if (is_one_of(property, {"overflow", "overflow-x", "overflow-y"})) {
      clips_ = value != "visible";
    } else if (property == "position") {
      positioned_ = value != "static";
    } else if (is_one_of(property, {"left", "top", "right", "bottom"})) {
      const double offset = pixels().value_or(0);
      placed_away_ = placed_away_ || offset <= -kFarAway || offset >= 4 * kFarAway;
    } else if (is_one_of(property, {"text-indent", "margin-left", "margin-top", "margin"})) {
      pushed_away_ = pushed_away_ || pixels().value_or(0) <= -kFarAway;
    } else if (is_one_of(property, {"clip", "clip-path", "transform", "scale", "filter",
                                    "content-visibility"})) {
      for (const auto word : words_of(value)) squeezed_ = squeezed_ || leaves_nothing(word);
    }
  }

  static bool leaves_nothing(std::string_view effect) {
    if (effect == "hidden" || effect == "0") return true;
    const auto numbers = arguments(effect, 1);
    if (numbers.empty()) return false;
    if (effect.starts_with("rect(")) {
      return numbers.size() == 4 && (numbers[2] - numbers[0] <= 1 || numbers[1] - numbers[3] <= 1);
    }
    if (effect.starts_with("inset(")) return contains(effect, '%') && numbers[0] >= 0.5;
    const double least = *std::min_element(numbers.begin(), numbers.end());
    if (effect.starts_with("translate")) return least <= -kFarAway;
    const bool shrinks = effect.starts_with("scale") || effect.starts_with("circle(") ||
                         effect.starts_with("opacity(");
    return shrinks && std::abs(effect.starts_with("scale") ? least : numbers[0]) < kFaintest;
  }

  const Look& parent_;
  Look look_;
  double opacity_ = 1;
  std::optional<Colour> background_;
  std::array<double, 4> sizes_ = {kFarAway, kFarAway, kFarAway, kFarAway};
  bool background_unknown_ = false, background_is_colour_ = false;
  bool display_none_ = false, clips_ = false, squeezed_ = false;
  bool positioned_ = false, placed_away_ = false, pushed_away_ = false;
};

// HTML's own attributes take a colour's digits without the "#".
std::string legacy_colour(std::string_view value) {
  const auto text = lower(trim(value));
  return text.size() == 6 && hex_colour(text) ? '#' + text : text;
}

// What an element's name and attributes say. Any style overrides it.
void apply_markup(const GumboNode& element, Box& box) {
  const auto tag = element.v.element.tag;
  if (tag == GUMBO_TAG_PRE) box.apply("white-space", "pre");
  if (element.v.element.attributes.length == 0) return;
  if (attribute(element, "hidden") != nullptr) box.apply("display", "none");
  if (tag == GUMBO_TAG_A && attribute(element, "href") != nullptr) box.apply("color", "#0000ee");
  if (tag == GUMBO_TAG_FONT && attribute(element, "size") != nullptr)
    box.apply("font-size", "medium");
  if (tag == GUMBO_TAG_FONT || tag == GUMBO_TAG_BODY) {
    const char* colour = attribute(element, tag == GUMBO_TAG_FONT ? "color" : "text");
    if (colour != nullptr) box.apply("color", legacy_colour(colour));
  }
  if (tag == GUMBO_TAG_BODY || tag == GUMBO_TAG_TABLE || tag == GUMBO_TAG_TBODY ||
      tag == GUMBO_TAG_THEAD || tag == GUMBO_TAG_TR || tag == GUMBO_TAG_TD || tag == GUMBO_TAG_TH) {
    if (const char* colour = attribute(element, "bgcolor"))
      box.apply("background", legacy_colour(colour));
    const char* picture = attribute(element, "background");
    if (picture != nullptr && *picture != '\0') box.apply("background", "url()");
  }
}

}  // namespace

bool Look::shows_text() const {
  if (gone || !visible || font_size < kSmallestFont || colour.alpha * opacity < kFaintest) {
    return false;
  }
  if (!background) return true;
  const auto seen = blend(colour, *background);
  return std::max({std::abs(seen.red - background->red), std::abs(seen.green - background->green),
                   std::abs(seen.blue - background->blue)}) >= kLeastContrast;
}

Look look_of(const GumboNode& element, const Look& parent, const StyleSheet& sheet) {
  Box box(parent);
  apply_markup(element, box);
  for (const auto& each : sheet.declarations_for(element)) box.apply(each.property, each.value);
  auto look = box.finish();
  look.gone = look.gone || parent.gone;
  return look;
}

}  // namespace postern::mime
