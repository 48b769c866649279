// The lines that a mail program writes above a quotation.
#pragma once

#include <span>
#include <string_view>

namespace postern::mime {

using Lines = std::span<const std::string_view>;

// The line without its quotation marks.
std::string_view unquoted(std::string_view line);

// How many lines at that end are an "On …, Ada wrote:". It may be wrapped once.
std::size_t attribution_ending(Lines lines);
std::size_t attribution_starting(Lines lines);

// Outlook's "From: …", "Sent: …", "To: …", "Subject: …", in any language.
struct Summary {
  std::size_t length = 0;  // With the divider above it. 0 if the lines do not start with one.
  bool certain = false;    // Otherwise it may be, or start with, a list that a person wrote.
};
Summary summary_at(Lines lines);

// Whether the line starts with dashes or underscores, and whether it has nothing else.
bool is_divider(std::string_view line);
bool is_rule(std::string_view line);

}  // namespace postern::mime
