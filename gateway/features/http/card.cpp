// The request is the agent's, and may be written to look like less than it is.
#include "gateway/features/http/call.hpp"
#include "gateway/features/registry/lines.hpp"
#include "policy/values/json.hpp"
#include "policy/values/unicode.hpp"
#include "policy/warnings/sensitive.hpp"
#include "web/views/http.hpp"

namespace postern {
namespace {

constexpr std::size_t kLongestWord = 200;
constexpr std::size_t kDeepest = 16;

// Takes a string literal off the text.
std::string take_literal(std::string_view& text) {
  std::size_t end = 1;
  while (text[end] != '"') end += text[end] == '\\' ? 2 : 1;
  const auto literal = text.substr(0, end + 1);
  text.remove_prefix(literal.size());
  if (literal.find("\\u") == literal.npos) return std::string(literal);
  return to_text(parse_json(literal).value());
}

std::string laid_out_form(std::string_view body) {
  Strings lines;
  for (const auto pair : split(body, '&')) {
    // A decoded line break must not pass for the start of another field.
    lines.push_back(reveal_invisible(repair_utf8(policy::percent_decoded(pair, true)), ""));
  }
  return join(lines, "\n");
}

std::size_t longest_encoded_run(std::string_view text) {
  std::size_t longest = 0;
  std::size_t run = 0;
  for (const char c : text) {
    const bool digit = (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') ||
                       contains(std::string_view("+/-_%"), c);
    run = digit ? run + 1 : 0;
    longest = std::max(longest, run);
  }
  return longest;
}

std::vector<web::Warning> warnings_on(const HttpCall& call, const web::HttpCard& view) {
  auto text = cat(policy::percent_decoded(call.request.path), '\n',
                  view.laid_out.empty() ? view.body : view.laid_out);
  for (const auto* pairs : {&call.request.query, &call.request.headers}) {
    for (const auto& [name, value] : *pairs) text += cat('\n', name, ' ', value);
  }
  std::vector<web::Warning> warnings;
  for (const auto& found : policy::find_sensitive(text)) {
    warnings.push_back({Severity::danger, cat("The request holds what looks like ", found.name,
                                              ": ", found.hint, ".")});
    if (warnings.size() == 3) break;
  }
  if (const auto run = longest_encoded_run(text); run > kLongestWord) {
    warnings.push_back(
        {Severity::caution, cat("The request holds ", run, " characters in a row that ",
                                "are not words. They could encode anything that the "
                                "agent has read.")});
  }
  if (call.request.method == "DELETE") {
    warnings.push_back(
        {Severity::caution, "This asks the service to delete. Postern cannot undo it."});
  }
  return warnings;
}

}  // namespace

std::string laid_out_json(std::string_view text) {
  if (!parse_json(text, kDeepest)) return "";
  std::string out;
  std::size_t depth = 0;
  const auto new_line = [&] { out.append("\n").append(2 * depth, ' '); };
  bool just_opened = false;
  while (!text.empty()) {
    const char c = text.front();
    if (contains(std::string_view(" \t\r\n"), c)) {
      text.remove_prefix(1);
      continue;
    }
    const bool closes = c == '}' || c == ']';
    if (closes) --depth;
    if (closes != just_opened) new_line();
    just_opened = c == '{' || c == '[';
    if (just_opened) ++depth;
    if (c == '"') {
      out += take_literal(text);
      continue;
    }
    out += c;
    text.remove_prefix(1);
    if (c == ',') new_line();
    if (c == ':') out += ' ';
  }
  return out;
}

void draw_http(const HttpCall& call, int status, std::string_view error_text, web::CardView& card) {
  const auto& request = call.request;
  const auto origin_size = std::min(call.url.find('/', call.url.find("//") + 2), call.url.size());
  web::HttpCard view{.service = request.service,
                     .method = request.method,
                     .origin = call.url.substr(0, origin_size),
                     .target = call.url.substr(origin_size) + request.target(),
                     .query = request.query,
                     .headers = call.headers(),
                     .secret_header = call.secret_header,
                     .body = request.body,
                     .status = status,
                     .error_text = std::string(error_text)};
  const auto type = http::header_value(request.headers, "Content-Type");
  view.laid_out = istarts_with(type, "application/x-www-form-urlencoded")
                      ? laid_out_form(request.body)
                      : laid_out_json(request.body);
  std::ranges::move(warnings_on(call, view), std::back_inserter(card.warnings));
  card.consequence = cat("Send ", request.method, " to ", request.service);
  card.item.line = {.heading = "Web request", .excerpt = excerpt_of(request.body)};
  card.content = std::move(view);
}

}  // namespace postern
