// The styles are a stranger's, who may hide words from the owner that are meant for the model. As
// in a browser, a value that is not understood leaves the one before it in force.
#include "connectors/mime/reader/html/visibility.hpp"

#include <array>
#include <cmath>
#include <utility>

namespace postern::mime {
namespace {

constexpr double kSmallestFont = 3;  // Pixels, like all lengths here.
constexpr double kFarAway = 900;
constexpr double kFaintest = 0.06;
constexpr double kLeastContrast = 16;  // In one channel, of 255.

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
    } else if (property == "text-decoration" || property == "text-decoration-line") {
      // A child cannot take its parent's line away.
      look_.struck = parent_.struck || contains(words_of(value), "line-through");
    } else if (property == "vertical-align") {
      if (value == "super") look_.baseline = Baseline::raised;
      if (value == "sub") look_.baseline = Baseline::lowered;
    } else if (property == "list-style" || property == "list-style-type") {
      for (const auto word : words_of(value)) set_list_style(word);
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
    look_.flat = std::min({sizes_[0], sizes_[1], sizes_[2], sizes_[3]}) <= 1;
    const auto stated = [](double size, double most) {
      return size == kFarAway ? std::nullopt : std::optional(std::min(size, most));
    };
    look_.width = stated(sizes_[0], sizes_[2]);
    look_.height = stated(sizes_[1], sizes_[3]);
    look_.gone = display_none_ || squeezed_ || pushed_away_ || (positioned_ && placed_away_) ||
                 (clips_ && look_.flat) || look_.opacity < kFaintest;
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

  void set_list_style(std::string_view name) {
    using enum ListStyle;
    auto& style = look_.list_style;
    if (is_one_of(name, {"disc", "circle", "square"})) style = bullet;
    if (name.starts_with("decimal")) style = decimal;
    if (name == "lower-alpha" || name == "lower-latin") style = lower_alpha;
    if (name == "upper-alpha" || name == "upper-latin") style = upper_alpha;
    if (name == "lower-roman") style = lower_roman;
    if (name == "upper-roman") style = upper_roman;
  }

  void set_colour(std::string_view value) {
    if (value == "inherit") look_.colour = parent_.colour;
    look_.colour = parse_colour(value).value_or(look_.colour);
  }

  void set_background(std::string_view value) {
    for (const auto word : words_of(value)) {
      if (const auto colour = parse_colour(word)) {
        background_ = colour;
      } else if (word == "currentcolor") {
        background_is_colour_ = true;
      } else if (word.starts_with("url(") || word.find("gradient(") != npos) {
        background_unknown_ = true;
      }
    }
  }

  void set_font_size(std::string_view value) {
    // A browser keeps such text legible, however often it is nested.
    if (value == "smaller" && parent_.font_size > 2 * kSmallestFont) {
      look_.font_size = parent_.font_size / 1.2;
    }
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
    if (const auto* size = std::ranges::find(kSizes, property); size != kSizes.end()) {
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
      for (const auto word : words_of(value)) {
        pushed_away_ = pushed_away_ || length(word, look_.font_size, 1000).value_or(0) <= -kFarAway;
      }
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
    const double least = *std::ranges::min_element(numbers);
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
  return parse_colour('#' + text) ? '#' + text : text;
}

// The type attribute of a list or an item, as CSS names it.
std::string_view list_style_of(std::string_view type) {
  if (type == "1") return "decimal";
  if (type == "a" || type == "A") return type == "a" ? "lower-alpha" : "upper-alpha";
  if (type == "i" || type == "I") return type == "i" ? "lower-roman" : "upper-roman";
  return type;
}

// What an element's name and attributes say. Any style overrides it.
void apply_markup(const GumboNode& element, Box& box) {
  const auto tag = element.v.element.tag;
  if (tag == GUMBO_TAG_PRE) box.apply("white-space", "pre");
  if (tag == GUMBO_TAG_S || tag == GUMBO_TAG_STRIKE || tag == GUMBO_TAG_DEL) {
    box.apply("text-decoration", "line-through");
  }
  if (tag == GUMBO_TAG_SUP) box.apply("vertical-align", "super");
  if (tag == GUMBO_TAG_SUB) box.apply("vertical-align", "sub");
  if (tag == GUMBO_TAG_SMALL) box.apply("font-size", "smaller");
  if (tag == GUMBO_TAG_OL) box.apply("list-style", "decimal");
  if (tag == GUMBO_TAG_UL) box.apply("list-style", "disc");
  // By its name, since only newer versions of Gumbo have a constant for it.
  if (has_type(element, "dialog") && attribute(element, "open") == nullptr) {
    box.apply("display", "none");
  }
  if (element.v.element.attributes.length == 0) return;
  if (tag == GUMBO_TAG_OL || tag == GUMBO_TAG_UL || tag == GUMBO_TAG_LI) {
    if (const char* type = attribute(element, "type")) box.apply("list-style", list_style_of(type));
  }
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

bool only_adorns(std::string_view style) {
  const auto declarations = parse_style(style);
  // Relative lengths are worst under the smallest font or under a huge one.
  for (const double font_size : {kSmallestFont, 1e6}) {
    const Look parent{.font_size = font_size};
    Box box(parent);
    for (const auto& each : declarations) {
      if (each.important || each.property.starts_with("background")) return false;
      box.apply(each.property, each.value);
    }
    const auto look = box.finish();
    if (!look.shows_text() || look.opacity < 1) return false;
    if (look.struck || look.baseline != Baseline::normal) return false;
  }
  return true;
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
