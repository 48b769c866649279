#include "connectors/mime/reader/office/theme.hpp"

namespace postern::mime::office {
namespace {

Node first_element(Node parent) {
  return parent.find_child([](Node each) { return each.type() == pugi::node_element; });
}

// A modifier of a colour, from 0 to 1.
double fraction(Node colour, const char* name, double otherwise) {
  const auto value = colour.child(name).attribute("val");
  if (!value) return otherwise;
  return value.as_double() / (std::string_view(value.value()).ends_with('%') ? 100 : 100'000);
}

std::optional<Rgb> literal_colour(Node colour) {
  const auto value = value_of(colour, "val");
  if (is_any(value, {"white", "window"})) return kWhite;
  if (is_any(value, {"black", "windowText"})) return 0;
  return parse_rgb(name_of(colour) == "a:sysClr" ? value_of(colour, "lastClr") : value);
}

double opacity_of(Node properties) {
  return fraction(first_element(properties.child("a:solidFill")), "a:alpha", 1);
}

}  // namespace

std::optional<Rgb> Theme::named(std::string_view name) const {
  if (const auto mapped = map_.attribute(std::string(name).c_str())) name = mapped.value();
  if (const auto colour = scheme_.child(cat("a:", name).c_str()))
    return literal_colour(first_element(colour));
  if (is_any(name, {"lt1", "bg1"})) return kWhite;
  return is_any(name, {"dk1", "tx1"}) ? std::optional<Rgb>(0) : std::nullopt;
}

std::optional<Rgb> Theme::colour_in(Node parent) const {
  const auto colour = first_element(parent);
  const auto base =
      name_of(colour) == "a:schemeClr" ? named(value_of(colour, "val")) : literal_colour(colour);
  if (!base) return std::nullopt;
  // Exact for greys, and near enough for the rest.
  const double tint = fraction(colour, "a:tint", 1);
  return adjusted(*base, fraction(colour, "a:lumMod", 1) * fraction(colour, "a:shade", 1) * tint,
                  fraction(colour, "a:lumOff", 0) + 1 - tint);
}

bool Theme::apply_fill(Node properties, Format& format) const {
  if (is_transparent(properties)) return true;
  const auto colour = colour_in(properties.child("a:solidFill"));
  if (colour && opacity_of(properties) >= 1) {
    format.fill(*colour);
    return true;
  }
  const bool named_one =
      properties.find_child([](Node each) { return name_of(each).ends_with("Fill"); });
  format.backdrop = format.backdrop || named_one;
  return named_one;
}

bool is_transparent(Node properties) {
  constexpr double kFaintest = 0.06;
  return properties.child("a:noFill") || opacity_of(properties) < kFaintest;
}

}  // namespace postern::mime::office
