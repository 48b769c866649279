// The headers, the query and the body of an agent's request: what they may not hold.
#include <boost/json/parse.hpp>
#include <span>

#include "policy/http.hpp"

namespace postern::policy {
namespace {

constexpr std::size_t kMostHeaders = 32;
constexpr std::size_t kLongestValue = 4096;
constexpr std::size_t kLongestTarget = 16384;

// A name that ends in - stands for all that start so.
constexpr std::string_view kFraming[] = {"host",           "connection",        "keep-alive",
                                         "content-length", "transfer-encoding", "te",
                                         "trailer",        "upgrade",           "expect",
                                         "http2-settings", "accept-encoding",   "content-encoding",
                                         "user-agent"};
constexpr std::string_view kIdentity[] = {
    "cookie",         "cookie2",      "sudo",      "proxy",       "proxy-",         "remote-",
    "x-remote-",      "impersonate-", "x-user",    "x-user-",     "as-user",        "x-as-user",
    "x-on-behalf-of", "on-behalf-of", "x-real-ip", "x-client-ip", "true-client-ip", "cf-"};
constexpr std::string_view kRouting[] = {
    "forwarded", "x-forwarded-", "x-host",        "x-original-", "x-rewrite-", "x-override-",
    "x-http-",   "x-envoy-",     "x-middleware-", "x-method",    "destination"};
// Parts of an answer could be put together to a secret that the whole would not have shown.
constexpr std::string_view kRanges[] = {"range", "if-range", "request-range", "accept-charset"};

bool is_among(std::span<const std::string_view> names, std::string_view name) {
  return std::ranges::any_of(names, [name](std::string_view known) {
    return known.ends_with('-') ? name.starts_with(known) : name == known;
  });
}

// No underscore, which many servers take for a dash.
bool is_header_name(std::string_view name) {
  return !name.empty() && name.size() <= 100 &&
         lower(name).find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-") ==
             std::string::npos;
}

bool mentions(std::string_view name, std::initializer_list<std::string_view> words) {
  return std::ranges::any_of(
      words, [name](std::string_view word) { return name.find(word) != name.npos; });
}

std::string_view objection_to(std::string_view name) {
  if (is_among(kFraming, name)) return "the gateway sets it";
  if (is_among(kIdentity, name) ||
      mentions(name, {"auth", "api-key", "apikey", "token", "secret"})) {
    return "the gateway alone says who asks, and adds the owner's secret itself";
  }
  if (is_among(kRouting, name) || mentions(name, {"override", "method"})) {
    return "it could change the method or the destination";
  }
  if (is_among(kRanges, name)) return "the gateway takes the whole answer as text, and pages it";
  return "";
}

void check_headers(const Pairs& headers) {
  if (headers.size() > kMostHeaders) throw invalid(cat("Send at most ", kMostHeaders, " headers."));
  Strings seen;
  for (const auto& [name, value] : headers) {
    const auto printable = [](char c) { return c >= ' ' && c <= '~'; };
    if (!is_header_name(name) || value.size() > kLongestValue || contains(seen, lower(name)) ||
        !std::ranges::all_of(value, printable)) {
      throw invalid(cat("The header ", in_quotes(name), " is not valid. Give it once, with a name ",
                        "of letters, digits and dashes, and up to ", kLongestValue,
                        " printable ASCII characters."));
    }
    if (const auto objection = objection_to(seen.emplace_back(lower(name))); !objection.empty()) {
      throw Error(Code::denied, cat("An agent may not set the header ", in_quotes(name), ": ",
                                    objection, ". Leave it out."));
    }
  }
}

// Rails, Laravel, Symfony and others take the method from such a field. PHP reads a dot or a space
// in its name as an underscore.
bool overrides_method(std::string_view field) {
  auto name = lower(trim(field.substr(0, field.find_first_of(std::string_view("[\0", 2)))));
  const bool marked = name.starts_with('_') || name.starts_with('.') || name.starts_with('$');
  std::erase_if(name, [](char c) { return c < 'a' || c > 'z'; });
  return (marked && name == "method") || name.ends_with("httpmethod") ||
         name.ends_with("methodoverride");
}

// Servers guess at a body's type, so it is read in every way that could give it fields.
bool body_overrides_method(std::string_view body, std::string_view type) {
  boost::json::parse_options options;
  options.max_depth = 512;
  boost::system::error_code fault;
  const auto value = boost::json::parse(body, fault, {}, options);
  if (const auto* object = value.if_object()) {
    for (const auto& member : *object) {
      if (overrides_method(member.key())) return true;
    }
  }
  if (istarts_with(type, "multipart/"))
    return mentions(lower(percent_decoded(body)), {"_method", ".method"});
  if (!fault && type.find("json") != type.npos && type.find("form") == type.npos) return false;
  for (const auto pair : split(body, '&')) {
    for (const auto part : split(pair, ';')) {
      const auto equals = part.find('=');
      if (equals != part.npos && overrides_method(percent_decoded(part.substr(0, equals), true)))
        return true;
    }
  }
  return false;
}

void check_fields(HttpRequest& request) {
  if (!request.body.empty() && (request.method == "GET" || request.method == "HEAD")) {
    throw invalid(cat("A ", request.method, " request has no body. Use `query`, or POST."));
  }
  if (request.target().size() > kLongestTarget) {
    throw invalid(cat("The path and the query may have ", kLongestTarget, " bytes. Send less."));
  }
  std::string type;
  for (const auto& [name, value] : request.headers) {
    if (iequals(name, "Content-Type")) type = lower(trim(value));
  }
  if (type.empty() && !request.body.empty()) {
    const auto start = trim(request.body).substr(0, 1);
    type = start == "{" || start == "[" ? "application/json" : "text/plain; charset=utf-8";
    std::erase_if(request.headers,
                  [](const auto& pair) { return iequals(pair.first, "Content-Type"); });
    request.headers.emplace_back("Content-Type", type);
  }
  // In another character set, the service would read other words than the owner did.
  for (const auto part : split(type, ';')) {
    if (part.find("charset") == part.npos) continue;
    auto named = std::string(trim(part));
    std::erase(named, '"');
    if (named != "charset=utf-8" && named != "charset=us-ascii") {
      throw invalid("The body is sent as UTF-8. Name no other charset in Content-Type.");
    }
  }
  const auto overrides = [](const auto& pair) { return overrides_method(pair.first); };
  if (std::ranges::any_of(request.query, overrides) ||
      (!request.body.empty() && body_overrides_method(request.body, type))) {
    throw Error(Code::denied,
                "A field such as _method could change the request's method. Leave it out, and give "
                "the method as `method`.");
  }
}

}  // namespace

bool can_carry_secret(std::string_view header) {
  auto name = lower(header);
  std::ranges::replace(name, '_', '-');
  return is_header_name(name) && !is_among(kFraming, name) && name != "content-type";
}

Result<HttpRequest> checked(HttpRequest request) {
  try {
    request.method = canonical_method(request.method).value();
    request.path = canonical_path(request.path).value();
    check_headers(request.headers);
    check_fields(request);
    return request;
  } catch (const Error& refusal) {
    return refusal;
  }
}

}  // namespace postern::policy
