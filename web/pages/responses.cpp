// Every answer of the dashboard is made here, so that none lacks the security headers. A download's
// name and bytes come from a stranger or an agent.
#include <array>
#include <stdexcept>

#include "policy/values/text.hpp"
#include "policy/values/unicode.hpp"
#include "web/pages/embedded.hpp"
#include "web/pages/layout.hpp"
#include "web/pages/pages.hpp"

namespace postern::web {
namespace {

constexpr std::string_view kPagePolicy =
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "frame-src 'self'; manifest-src 'self'; form-action 'self'; base-uri 'none'; "
    "frame-ancestors 'none'; require-trusted-types-for 'script'; "
    "worker-src 'none'; trusted-types 'none'";
// In the place of the last two. The worker's address must come from a Trusted Types policy.
constexpr std::string_view kWithWorker = "worker-src 'self'; trusted-types worker";
// The worker can fetch nothing but a notice's icon.
constexpr std::string_view kWorkerPolicy =
    "default-src 'none'; img-src 'self'; frame-ancestors 'none'";
constexpr std::string_view kFilePolicy = "default-src 'none'; frame-ancestors 'none'; sandbox";
constexpr std::string_view kMailPolicy =
    "default-src 'none'; style-src 'unsafe-inline'; img-src data:; form-action 'none'; "
    "base-uri 'none'; frame-ancestors 'self'; sandbox";
constexpr std::string_view kText = "text/plain; charset=utf-8";
constexpr std::size_t kLongestFilename = 200;

struct Treatment {
  std::string_view type;
  std::string_view policy = kPagePolicy;
  std::string_view caching = "no-store";
  std::string_view framing = "DENY";
  // Under "no-referrer" a browser sends a form's Origin as "null".
  std::string_view referrer = "same-origin";
};

Response secured(int status, const Treatment& treatment, std::string body) {
  return {status,
          {{"Content-Type", std::string(treatment.type)},
           {"Content-Security-Policy", std::string(treatment.policy)},
           {"Cache-Control", std::string(treatment.caching)},
           {"X-Content-Type-Options", "nosniff"},
           {"X-Frame-Options", std::string(treatment.framing)},
           {"Referrer-Policy", std::string(treatment.referrer)},
           {"Cross-Origin-Opener-Policy", "same-origin"},
           {"Cross-Origin-Resource-Policy", "same-origin"},
           {"Permissions-Policy", "camera=(), microphone=(), geolocation=()"}},
          std::move(body)};
}

std::string_view type_of(std::string_view name) {
  if (name.ends_with(".css")) return "text/css; charset=utf-8";
  if (name.ends_with(".js")) return "text/javascript; charset=utf-8";
  if (name.ends_with(".webmanifest")) return "application/manifest+json";
  return name.ends_with(".png") ? "image/png" : "image/svg+xml";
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

// No policy stops a browser from connecting ahead to the host of a <link>, a frame or a link under
// the pointer. So those tags get names that mean nothing, and a link's target becomes its tooltip.
// A tag's or attribute's name cannot be escaped in HTML, so its letters are all there is to find.
std::string without_connections(std::string_view html) {
  constexpr std::array kTags = {"<link",  "<meta",   "<base",  "<iframe",
                                "<frame", "<object", "<embed", "<form"};
  std::string out;
  for (std::size_t at = 0; at < html.size(); ++at) {
    const auto rest = html.substr(at);
    const auto is_here = [&](std::string_view word) { return istarts_with(rest, word); };
    if (html[at] == '<' && std::ranges::any_of(kTags, is_here)) {
      out += "<x-";
    } else if (is_here("href")) {
      const auto next = rest.find_first_not_of(" \t\r\n\f", 4);
      const bool is_attribute = next != rest.npos && rest[next] == '=';
      out += is_attribute ? "title" : rest.substr(0, 4);
      at += 3;
    } else {
      out += html[at];
    }
  }
  return out;
}

}  // namespace

Response html_response(Html document, int status) {
  return secured(status, {"text/html; charset=utf-8"}, std::move(document).release());
}

Response allowing_worker(Response page) {
  for (auto& [name, value] : page.headers) {
    if (name == "Content-Security-Policy") {
      value = cat(kPagePolicy.substr(0, kPagePolicy.find("worker-src")), kWithWorker);
    }
  }
  return page;
}

LocalUrl asset_url(std::string_view name) {
  for (const auto& file : embedded_files()) {
    if (file.name == name) return LocalUrl(file.path);
  }
  throw std::logic_error(cat("The asset ", name, " is not embedded."));
}

std::optional<Response> asset(std::string_view path) {
  for (const auto& file : embedded_files()) {
    // An installed app remembers addresses, so each file also has one that no upgrade changes.
    const bool is_worker = file.name == "worker.js";
    if (path != file.path && path != cat(is_worker ? "/" : "/assets/", file.name)) continue;
    return secured(200,
                   {type_of(file.name), is_worker ? kWorkerPolicy : kPagePolicy,
                    path == file.path ? "max-age=31536000, immutable" : "no-cache"},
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

Response foreign_html(std::string_view mail, std::string_view otherwise) {
  auto body = mail.empty()
                  ? html(R"(<body style="font: 15px sans-serif"><p>{}</p>)", otherwise).release()
                  : without_connections(mail);
  // A byte order mark would overrule the charset, and with it the reading above.
  return secured(200,
                 {"text/html; charset=utf-8", kMailPolicy, "no-store", "SAMEORIGIN", "no-referrer"},
                 "<!doctype html>" + body);
}

Response download(std::string_view filename, std::string bytes) {
  Response response = secured(200, {"application/octet-stream", kFilePolicy}, std::move(bytes));
  // RFC 6266 section 4.3 and RFC 8187 section 3.2.
  response.headers.emplace_back(
      "Content-Disposition",
      "attachment; filename*=UTF-8''" + percent_encoded(saved_name(filename), "-._~"));
  return response;
}

}  // namespace postern::web
