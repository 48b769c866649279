// Lengths and colours in CSS. Each function takes lower case.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

namespace postern::mime {

struct Colour {
  double red = 0, green = 0, blue = 0;  // 0 to 255.
  double alpha = 1;
};

// In pixels. `whole` is what 100% stands for.
std::optional<double> length(std::string_view text, double font_size, double whole);
// The numbers between the brackets of a function.
std::vector<double> arguments(std::string_view text, double whole);

std::optional<Colour> parse_colour(std::string_view text);
// What is seen of `top` above an opaque colour.
Colour blend(const Colour& top, const Colour& below);

}  // namespace postern::mime
