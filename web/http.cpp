// Headers, cookies and forms come from whoever can reach a listener.
#include "web/http.hpp"

#include <boost/url/pct_string_view.hpp>

#include "policy/values/text.hpp"

namespace postern::web {
namespace {

// Takes what precedes the separator off `text`, and drops the separator.
std::string_view take_until(std::string_view& text, char separator) {
  const auto piece = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(piece.size() + 1, text.size()));
  return piece;
}

std::optional<std::string> form_decoded(std::string_view text) {
  const auto checked = boost::urls::make_pct_string_view(text);
  if (!checked) return std::nullopt;
  boost::urls::encoding_opts options;
  options.space_as_plus = true;
  return checked->decode(options);
}

}  // namespace

std::optional<std::string_view> Request::header(std::string_view name) const {
  for (const auto& [key, value] : headers) {
    if (iequals(key, name)) return value;
  }
  return std::nullopt;
}

std::vector<std::string_view> Request::cookies(std::string_view name) const {
  std::vector<std::string_view> found;
  for (const auto& [key, value] : headers) {
    if (!iequals(key, "Cookie")) continue;
    // RFC 6265 section 4.2.1.
    for (std::string_view rest = value; !rest.empty();) {
      auto pair = take_until(rest, ';');
      while (pair.starts_with(' ')) pair.remove_prefix(1);
      if (pair.starts_with(name) && pair.substr(name.size()).starts_with('=')) {
        found.push_back(pair.substr(name.size() + 1));
      }
    }
  }
  return found;
}

Form parse_form(std::string_view text) {
  Form form;
  while (!text.empty()) {
    auto pair = take_until(text, '&');
    if (pair.empty()) continue;
    auto name = form_decoded(take_until(pair, '='));
    auto value = form_decoded(pair);
    if (!name || !value) return {};
    form.emplace(std::move(*name), std::move(*value));
  }
  return form;
}

}  // namespace postern::web
