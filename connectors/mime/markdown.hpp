// Makes the two parts of a mail from an agent's Markdown. Both come from one tree, so they have the
// same words. Raw HTML stays text, a picture becomes a link, and every link shows its target.
#pragma once

#include <string>
#include <string_view>

namespace postern::mime {

struct Formatted {
  std::string text, html;
};

// Throws Error for a text that is too long, or nested too deeply.
Formatted from_markdown(std::string_view markdown);

// HTML that shows a plain text as it is.
std::string html_of_text(std::string_view text);

}  // namespace postern::mime
