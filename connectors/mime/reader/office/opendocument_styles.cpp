#include "connectors/mime/reader/office/opendocument_styles.hpp"

namespace postern::mime::office {
namespace {

void apply_open_properties(Node properties, Format& format) {
  if (const auto fill = parse_rgb(value_of(properties, "fo:background-color"))) format.fill(*fill);
  if (name_of(properties) != "style:text-properties") return;
  if (const auto display = value_of(properties, "text:display"); !display.empty())
    format.hidden = display != "true";
  if (const auto colour = parse_rgb(value_of(properties, "fo:color"))) format.colour = colour;
  if (properties.attribute("style:use-window-font-color").as_bool()) format.colour.reset();
  if (const auto size = value_of(properties, "fo:font-size"); !size.empty()) {
    const double unit = size.ends_with('%')    ? format.points / 100
                        : size.ends_with("in") ? 72
                        : size.ends_with("cm") ? 28.35
                        : size.ends_with("mm") ? 2.835
                                               : 1;
    format.points = properties.attribute("fo:font-size").as_double() * unit;
  }
  if (const auto line = value_of(properties, "style:text-line-through-style"); !line.empty())
    format.struck = line != "none";
  if (const auto position = properties.attribute("style:text-position")) {
    const std::string_view word = position.value();
    format.raised = word.starts_with("super") || position.as_double() > 0;
    format.lowered = word.starts_with("sub") || position.as_double() < 0;
  }
}

// Whether it may put colour behind text that is not its own.
bool paints(Node node) {
  const auto name = name_of(node);
  if (name == "style:background-image") return node.attribute("xlink:href");
  if (name == "style:drawing-page-properties" || name == "style:page-layout-properties") {
    const auto fill = value_of(node, "draw:fill");
    const auto colour = value_of(node, fill == "solid" ? "draw:fill-color" : "fo:background-color");
    return !is_any(fill, {"", "none", "solid"}) || parse_rgb(colour).value_or(kWhite) != kWhite;
  }
  return is_any(name, {"draw:image", "draw:custom-shape", "draw:rect", "draw:ellipse", "draw:path",
                       "draw:polygon"});
}

}  // namespace

OpenStyles::OpenStyles(Node styles, Node content) {
  for (const auto group :
       {styles.child("office:styles"), content.child("office:automatic-styles")}) {
    for (const auto style : group.children()) {
      if (is_any(name_of(style), {"style:style", "style:default-style", "text:list-style"}))
        styles_[{value_of(style, "style:family"), value_of(style, "style:name")}] = style;
    }
  }
  base_.backdrop = styles.find_node(paints) || content.find_node(paints);
  apply("paragraph", "", base_);
}

Node OpenStyles::find(std::string_view family, std::string_view name) const {
  const auto found = styles_.find({family, name});
  return found == styles_.end() ? Node() : found->second;
}

std::vector<Node> OpenStyles::lineage(std::string_view family, std::string_view name) const {
  constexpr std::size_t kLongestLineage = 100;
  std::vector<Node> styles;
  for (auto style = find(family, name); style && !contains(styles, style);) {
    if (styles.size() == kLongestLineage) throw beyond_limit("its styles are nested too deep");
    styles.insert(styles.begin(), style);
    const auto parent = value_of(style, "style:parent-style-name");
    style = parent.empty() ? Node() : find(family, parent);
  }
  return styles;
}

void OpenStyles::apply(std::string_view family, std::string_view name, Format& format) const {
  for (const auto style : lineage(family, name)) {
    for (const auto properties : style.children()) apply_open_properties(properties, format);
  }
  if (property(family, name, "draw:fill") == "solid") {
    const auto colour = parse_rgb(property(family, name, "draw:fill-color"));
    if (colour) format.fill(*colour);
  }
}

std::string_view OpenStyles::property(std::string_view family, std::string_view name,
                                      const char* attribute) const {
  std::string_view value;
  for (const auto style : lineage(family, name)) {
    for (const auto properties : style.children()) {
      if (properties.attribute(attribute)) value = value_of(properties, attribute);
    }
  }
  return value;
}

}  // namespace postern::mime::office
