// Recognises HTML that is only its plain alternative dressed up, as much personal mail is.
#pragma once

#include <string_view>

namespace postern::mime {

// True only if a person would see all of the HTML's text, it has no link or picture, and the plain
// text has the same characters apart from white space and the ">" of quotations. The plain text
// then serves: it has the author's own line breaks, and costs a fraction of building the tree.
// Without this, the benchmark's first sync is a tenth slower.
bool is_twin(std::string_view html, std::string_view plain);

}  // namespace postern::mime
