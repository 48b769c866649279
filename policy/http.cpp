// Reads paths, and matches an agent's request against the routes of its grants.
#include "policy/http.hpp"

#include <tuple>

#include "policy/values/unicode.hpp"
#include "policy/wording.hpp"

namespace postern::policy {
namespace {

constexpr std::size_t kLongestPath = 4096;
constexpr std::size_t kNamedRoutes = 10;
// RFC 3986 section 3.3, without the semicolon, at which some servers cut a segment short.
constexpr std::string_view kPathMarks = "!$&'()*+,=:@";

std::optional<char> escape_at(std::string_view text, std::size_t at) {
  if (text[at] != '%' || at + 2 >= text.size()) return std::nullopt;
  constexpr std::string_view kLower = "0123456789abcdef";
  const auto digits = lower(text.substr(at + 1, 2));
  const auto high = kLower.find(digits[0]);
  const auto low = kLower.find(digits[1]);
  if (high == kLower.npos || low == kLower.npos) return std::nullopt;
  return static_cast<char>(high * 16 + low);
}

// What is wrong with a decoded segment, if anything.
std::string_view flaw_of(std::string_view text) {
  if (text.find_first_of("/\\") != text.npos) return "an encoded slash or a backslash";
  if (text.find_first_of(";?#") != text.npos) return "a ;, ? or #, at which a server may cut it";
  if (!text.empty() && text.find_first_not_of(". +") == text.npos) return "a dot segment";
  if (!is_utf8(text)) return "bytes that are not UTF-8";
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (escape_at(text, at) || istarts_with(text.substr(at), "%u"))
      return "a twice-encoded character";
  }
  // Unicode normalisation turns these into dots, slashes and percent signs.
  constexpr std::u32string_view kDoubles = U"․‥…︙︰﹒．／＼﹨％﹪℀℁℅℆∕∖⁄";
  while (!text.empty()) {
    const char32_t c = take_character(text);
    if (c < ' ' || (c >= 0x7f && c < 0xa0)) return "a control character";
    if (contains(kDoubles, c)) return "a character that can turn into a dot or a slash";
  }
  return "";
}

// The segments after the first slash. A final slash gives a last one that is empty.
std::vector<std::string_view> segments_of(std::string_view path) {
  std::vector<std::string_view> segments;
  while (!path.empty()) {
    path.remove_prefix(1);
    segments.push_back(path.substr(0, path.find('/')));
    path.remove_prefix(segments.back().size());
  }
  return segments;
}

bool matches(std::string_view pattern, std::string_view path) {
  const auto segments = segments_of(path);
  // reached[n]: the pattern so far can stand for the first n segments.
  std::vector<char> reached(segments.size() + 1);
  reached[0] = 1;
  for (const auto part : segments_of(pattern)) {
    if (part == "**") {
      std::fill(std::ranges::find(reached, 1), reached.end(), 1);
      continue;
    }
    for (auto n = segments.size(); n > 0; --n) {
      const auto segment = segments[n - 1];
      const bool fits = part == "*" ? !segment.empty() : part == segment;
      reached[n] = fits ? reached[n - 1] : '\0';
    }
    reached[0] = 0;
  }
  return reached.back() != 0;
}

enum class HttpCheck { service, path, method, query, passed };

HttpCheck first_failure(const HttpGrant& route, const HttpRequest& request) {
  if (route.service != request.service) return HttpCheck::service;
  const auto fits = [&](const std::string& pattern) { return matches(pattern, request.path); };
  if (std::ranges::none_of(route.paths, fits)) return HttpCheck::path;
  if (!contains(route.methods, request.method)) return HttpCheck::method;
  const auto named = [&](const auto& pair) { return contains(route.query, pair.first); };
  const bool keys_pass = contains(route.query, "*") || std::ranges::all_of(request.query, named);
  return keys_pass ? HttpCheck::passed : HttpCheck::query;
}

std::string in_words(const HttpGrant& route) {
  return cat(join(route.methods, ","), ' ', join(route.paths, " "));
}

Decision refuse(const Authority& authority, const Link& link, const HttpRequest& request,
                HttpCheck check, const HttpGrant* nearest) {
  if (check == HttpCheck::service) {
    return deny(authority, "http.service",
                cat("This token may not call the service ", in_quotes(request.service),
                    ". whoami lists its services."));
  }
  if (check == HttpCheck::query) {
    return deny(authority, "http.query",
                nearest->query.empty()
                    ? "This token may send no query on that path."
                    : cat("On that path, this token may use only the query keys ",
                          listed_names(nearest->query), "."));
  }
  Strings routes;
  for (const auto& grant : link.grants) {
    for (const auto& route : grant->http) {
      if (route.service == request.service) routes.push_back(in_words(route));
    }
  }
  if (routes.size() > kNamedRoutes) routes.resize(kNamedRoutes);
  return deny(authority, check == HttpCheck::path ? "http.paths" : "http.methods",
              cat("This token may not ", request.method, ' ', in_quotes(request.path), " at ",
                  request.service, ". Its routes there: ", join(routes, "; "), "."));
}

}  // namespace

Result<std::string> canonical_method(std::string_view text) {
  const Strings methods{"GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"};
  for (const auto& method : methods) {
    if (iequals(text, method)) return method;
  }
  return invalid(cat(in_quotes(text), " is not a method. ", suggestion(text, methods)));
}

std::string percent_decoded(std::string_view text, bool in_query) {
  std::string out;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const auto escaped = escape_at(text, at);
    out += escaped.value_or(in_query && text[at] == '+' ? ' ' : text[at]);
    if (escaped) at += 2;
  }
  return out;
}

Result<std::string> canonical_path(std::string_view path) {
  const auto refuse = [path](std::string_view flaw, std::string_view remedy) {
    return invalid(cat("The path ", in_quotes(path), " has ", flaw, ". ", remedy));
  };
  constexpr std::string_view kPlainly =
      "A server could take it for another path; write it plainly.";
  if (!path.starts_with('/')) {
    return invalid(cat(in_quotes(path), " is not a path. Start it with /, as in /issues/7."));
  }
  if (path.size() > kLongestPath)
    return refuse(cat("over ", kLongestPath, " bytes"), "Shorten it.");
  if (contains(path, '?')) return refuse("a ?", "Give the query apart from it, under `query`.");
  if (path.find("//") != path.npos) return refuse("an empty segment", kPlainly);
  std::string out;
  for (const auto segment : segments_of(path)) {
    out += '/';
    std::string decoded;
    for (std::size_t at = 0; at < segment.size(); ++at) {
      const auto escaped = escape_at(segment, at);
      if (!escaped && segment[at] == '%') return refuse("a stray %", "Write it as %25.");
      decoded += escaped.value_or(segment[at]);
      if (!escaped && contains(kPathMarks, segment[at])) {
        out += segment[at];
      } else {
        out += percent_encoded(cat(decoded.back()));
      }
      if (escaped) at += 2;
    }
    if (const auto flaw = flaw_of(decoded); !flaw.empty()) return refuse(flaw, kPlainly);
  }
  // What is stored is read again, and must pass then too.
  if (out.size() > kLongestPath)
    return refuse(cat("over ", kLongestPath, " bytes once it is escaped"), "Shorten it.");
  return out;
}

Result<std::string> canonical_route(std::string_view pattern) {
  auto path = canonical_path(pattern);
  if (!path) return path;
  for (const auto segment : segments_of(*path)) {
    if (contains(segment, '*') && segment != "*" && segment != "**") {
      return invalid(cat("In ", in_quotes(pattern), ", a * stands inside a segment. Use * for one ",
                         "whole segment and ** for any number, as in /issues/*/comments."));
    }
  }
  return path;
}

std::string HttpRequest::target() const {
  auto out = path;
  for (const auto& pair : query) {
    out += cat(&pair == &query.front() ? '?' : '&', percent_encoded(pair.first), '=',
               percent_encoded(pair.second));
  }
  return out;
}

Charged decide(const Authority& authority, const HttpRequest& request) {
  if (authority.links.empty()) return {refuse(authority, {}, request, HttpCheck::service, nullptr)};
  Charged charged;
  bool allowed = true;
  for (const auto& link : authority.links) {
    // Of the routes that pass, one that allows wins, and then the most generous.
    const auto rank = [](const HttpCheck& check, const HttpGrant& route) {
      return std::tie(check, route.allow, route.per_day, route.methods, route.paths, route.query);
    };
    auto furthest = HttpCheck::service;
    const HttpGrant* best = nullptr;
    for (const auto& grant : link.grants) {
      for (const auto& route : grant->http) {
        const auto check = first_failure(route, request);
        if (best != nullptr && rank(check, route) <= rank(furthest, *best)) continue;
        furthest = check;
        best = &route;
      }
    }
    if (furthest != HttpCheck::passed) return {refuse(authority, link, request, furthest, best)};
    allowed = allowed && best->allow;
    charged.budgets.push_back(
        {cat("http.per_day of ", best->service, ": ", in_words(*best)), best->per_day});
  }
  charged.decision =
      allowed ? Decision{Verdict::allow, "http.mode", "The owner allowed this route."}
              : Decision{Verdict::hold, "http.mode", "It leaves only when its owner approves it."};
  return charged;
}

}  // namespace postern::policy
