// Segments and query values may hold anything.
#include "web/markup/url.hpp"

#include "policy/values/text.hpp"

namespace postern::web {

LocalUrl::LocalUrl(std::string_view path) {
  for (const auto segment : split(path, '/')) add(segment);
}

LocalUrl LocalUrl::operator/(std::string_view segment) const {
  LocalUrl longer = *this;
  longer.add(segment);
  return longer;
}

LocalUrl LocalUrl::with_query(std::string_view name, std::string_view value) const {
  LocalUrl longer = *this;
  longer.query_ += cat(query_.empty() ? '?' : '&', percent_encoded(name, "-._~"), '=',
                       percent_encoded(value, "-._~"));
  return longer;
}

void LocalUrl::add(std::string_view segment) {
  // Two slashes at the start would name a host.
  if (!path_.ends_with('/')) path_ += '/';
  // A browser resolves dot segments even if they are percent-encoded.
  path_ += segment == "." || segment == ".." ? "-" : percent_encoded(segment, "-._~:@");
}

}  // namespace postern::web
