// Every answer of the dashboard is made here, so that none lacks the security headers. A download's
// name and bytes come from a stranger or an agent.
#include "web/pages/responses.hpp"

#include <stdexcept>

#include "policy/values/text.hpp"
#include "policy/values/unicode.hpp"
#include "web/pages.hpp"
#include "web/pages/embedded.hpp"

namespace postern::web {
namespace {

constexpr std::string_view kPagePolicy =
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "form-action 'self'; base-uri 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'; trusted-types 'none'";
constexpr std::string_view kFilePolicy = "default-src 'none'; frame-ancestors 'none'; sandbox";
constexpr std::string_view kText = "text/plain; charset=utf-8";
constexpr std::size_t kLongestFilename = 200;

struct Treatment {
  std::string_view type;
  std::string_view policy = kPagePolicy;
  std::string_view caching = "no-store";
};

Response secured(int status, const Treatment& treatment, std::string body) {
  return {status,
          {{"Content-Type", std::string(treatment.type)},
           {"Content-Security-Policy", std::string(treatment.policy)},
           {"Cache-Control", std::string(treatment.caching)},
           {"X-Content-Type-Options", "nosniff"},
           {"X-Frame-Options", "DENY"},
           // Under "no-referrer" a browser sends a form's Origin as "null".
           {"Referrer-Policy", "same-origin"},
           {"Cross-Origin-Opener-Policy", "same-origin"},
           {"Cross-Origin-Resource-Policy", "same-origin"},
           {"Permissions-Policy", "camera=(), microphone=(), geolocation=()"}},
          std::move(body)};
}

std::string_view type_of(std::string_view name) {
  if (name.ends_with(".css")) return "text/css; charset=utf-8";
  if (name.ends_with(".js")) return "text/javascript; charset=utf-8";
  return "image/svg+xml";
}

// Without folders, and without what could disguise its ending.
std::string saved_name(std::string_view filename) {
  std::string name;
  while (!filename.empty()) {
    const char32_t c = take_character(filename);
    const bool unsafe = is_invisible(c) || c == '/' || c == '\\' || (c == '.' && name.empty());
    append_character(name, unsafe ? '_' : c);
  }
  if (name.empty()) return "attachment";
  if (name.size() <= kLongestFilename) return name;
  // Cutting off its end would let the sender choose an ending that the card did not show.
  const std::size_t cut = utf8_prefix(name, name.size() - kLongestFilename / 2).size();
  return cat(utf8_prefix(name, kLongestFilename / 2 - 4), '_', name.substr(cut));
}

}  // namespace

Response html_response(Html document, int status) {
  return secured(status, {"text/html; charset=utf-8"}, std::move(document).release());
}

LocalUrl asset_url(std::string_view name) {
  for (const auto& file : embedded_files()) {
    if (file.name == name) return LocalUrl(file.path);
  }
  throw std::logic_error(cat("The asset ", name, " is not embedded."));
}

std::optional<Response> asset(std::string_view path) {
  for (const auto& file : embedded_files()) {
    if (file.path != path) continue;
    return secured(200, {.type = type_of(file.name), .caching = "max-age=31536000, immutable"},
                   std::string(file.bytes));
  }
  return std::nullopt;
}

Response redirect(std::string_view path) {
  // Encoding takes care of the backslashes and tabs that a browser reads as a slash or skips.
  const bool local = path.starts_with('/') && !path.starts_with("//");
  Response response = secured(303, {kText}, "");
  response.headers.emplace_back("Location", local ? percent_encoded(path, "-._~:@/?&=%+") : "/");
  return response;
}

Response plain_text(std::string text) { return secured(200, {kText}, std::move(text)); }

Response download(std::string_view filename, std::string bytes) {
  Response response = secured(200, {"application/octet-stream", kFilePolicy}, std::move(bytes));
  // RFC 6266 section 4.3 and RFC 8187 section 3.2.
  response.headers.emplace_back(
      "Content-Disposition",
      "attachment; filename*=UTF-8''" + percent_encoded(saved_name(filename), "-._~"));
  return response;
}

}  // namespace postern::web
