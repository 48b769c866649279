#include "gateway/features/mail/card_json.hpp"

namespace postern::control {

void add_content(json::object& result, const web::HttpCard& card) {
  const auto url = card.origin + card.target;
  Strings lines{cat("To the service ", card.service, ":"), cat(card.method, ' ', url)};
  for (const auto& [name, value] : card.query) lines.push_back(cat("  query ", name, " = ", value));
  json::object headers;
  auto shown = card.headers;
  if (!card.secret_header.empty()) shown.emplace_back(card.secret_header, "•••••••• (your secret)");
  for (const auto& [name, value] : shown) {
    headers[name] = value;
    lines.push_back(cat("  header ", name, ": ", value));
  }
  if (card.status != 0) {
    result["status"] = card.status;
    lines.insert(lines.begin(), cat("The service answered with the status ", card.status, "."));
  }
  result["service"] = card.service;
  result["method"] = card.method;
  result["url"] = url;
  result["headers"] = std::move(headers);
  result["body"] = card.body;
  result["lines"] = to_array(lines);
  result["quoted"] = card.laid_out.empty() ? card.body : card.laid_out;
}

}  // namespace postern::control
