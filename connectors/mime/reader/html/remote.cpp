// The HTML may be a stranger's, on its way out in a forward.
#include "connectors/mime/reader/html/remote.hpp"

#include <gumbo.h>

#include <memory>
#include <set>
#include <span>

#include "connectors/mime/reader/syntax/part.hpp"

namespace postern::mime {
namespace {

constexpr std::size_t kMostRemote = 2000;

void add_remote(std::set<std::string>& found, std::string text) {
  // A browser takes a backslash for a slash.
  std::ranges::replace(text, '\\', '/');
  std::ranges::replace_if(
      text,
      [](unsigned char c) { return c <= ' ' || c > '~' || contains(std::string_view("\"'()"), c); },
      ' ');
  for (const auto word : split(text, ' ')) {
    if (word.starts_with("//") || istarts_with(word, "http:") || istarts_with(word, "https:"))
      found.emplace(word);
  }
  if (found.size() > kMostRemote)
    throw Unreadable(cat("Its HTML loads more than ", kMostRemote, " addresses."));
}

}  // namespace

Strings remote_addresses(std::string_view html) {
  auto options = kGumboDefaultOptions;
  options.max_errors = 0;
  const auto destroy = [&options](GumboOutput* output) { gumbo_destroy_output(&options, output); };
  const std::unique_ptr<GumboOutput, decltype(destroy)> output(
      gumbo_parse_with_options(&options, html.data(), html.size()), destroy);
  std::set<std::string> found;
  for (std::vector<const GumboNode*> left{output->root}; !left.empty();) {
    const auto& element = left.back()->v.element;
    left.pop_back();
    for (const void* item : std::span(element.attributes.data, element.attributes.length)) {
      const auto& attribute = *static_cast<const GumboAttribute*>(item);
      const std::string_view name = attribute.name;
      if (!name.starts_with("xmlns") && (name != "href" || element.tag != GUMBO_TAG_A))
        add_remote(found, attribute.value);
    }
    for (const void* item : std::span(element.children.data, element.children.length)) {
      const auto* child = static_cast<const GumboNode*>(item);
      if (child->type == GUMBO_NODE_ELEMENT || child->type == GUMBO_NODE_TEMPLATE) {
        left.push_back(child);
      } else if (element.tag == GUMBO_TAG_STYLE || child->type == GUMBO_NODE_COMMENT) {
        add_remote(found, child->v.text.text);  // Outlook obeys some comments.
      }
    }
  }
  return {found.begin(), found.end()};
}

}  // namespace postern::mime
