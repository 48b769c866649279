// The part of CSS that says which declarations apply to an element.
#pragma once

#include <gumbo.h>

#include "policy/values/text.hpp"

namespace postern::mime {

// In lower case, without comments and escapes.
struct Declaration {
  std::string property;
  std::string value;
  bool important = false;
};

std::vector<Declaration> parse_style(std::string_view attribute);

// Null if the element does not have it.
const char* attribute(const GumboNode& element, const char* name);
bool has_type(const GumboNode& element, std::string_view type);

// Knows selectors made of types, classes, ids, attributes and a few pseudo-classes, with any
// combinator, and media queries as they hold on a wide, light screen. It passes over other rules.
class StyleSheet {
 public:
  void add(std::string_view css);
  // Those of the matching rules and the style attribute. A later one overrides an earlier one.
  std::vector<Declaration> declarations_for(const GumboNode& element) const;

  struct Condition {
    std::string attribute;
    // The character before "=" in an attribute selector, '=', 0 for presence, or ':' for
    // :first-child.
    char test = 0;
    std::string value;
    bool negated = false;
  };
  struct Compound {
    char combinator = ' ';  // How it stands to the compound before it.
    std::string type;
    std::vector<Condition> conditions;
  };

 private:
  struct Rule {
    std::vector<Compound> selector;
    int specificity = 0;
    std::size_t block = 0;
  };
  void add_rules(std::string_view css, int depth);

  std::vector<Rule> rules_;
  std::vector<std::vector<Declaration>> blocks_;
};

// Whether a media query list holds.
bool media_holds(std::string_view queries);

}  // namespace postern::mime
