// The response is the service's, which knows the secret and may repeat it.
#include "gateway/features/http/call.hpp"

#define ZLIB_CONST
#include <zlib.h>

#include <array>
#include <span>

#include "connectors/net/url.hpp"
#include "policy/values/json.hpp"
#include "policy/values/unicode.hpp"

namespace postern {
namespace {

// A cookie is a credential too. The rest describe bytes that the agent does not get.
constexpr std::string_view kWithheld[] = {
    "set-cookie", "set-cookie2", "authorization",     "authentication-info", "connection",
    "keep-alive", "trailer",     "transfer-encoding", "content-encoding",    "content-length"};

std::string inflated(std::string_view packed, std::size_t limit) {
  constexpr int kGzipOrZlib = MAX_WBITS + 32;
  z_stream stream{};
  if (inflateInit2(&stream, kGzipOrZlib) != Z_OK) throw std::bad_alloc();
  const std::unique_ptr<z_stream, int (*)(z_stream*)> owner(&stream, inflateEnd);
  stream.next_in = reinterpret_cast<const Bytef*>(packed.data());
  stream.avail_in = static_cast<uInt>(packed.size());
  std::string out;
  std::array<char, 16384> room{};
  for (;;) {
    stream.next_out = reinterpret_cast<Bytef*>(room.data());
    stream.avail_out = room.size();
    const int result = inflate(&stream, Z_NO_FLUSH);
    out.append(room.data(), room.size() - stream.avail_out);
    if (out.size() > limit) throw response_too_large(limit);
    if (result == Z_STREAM_END && stream.avail_in == 0) return out;
    // RFC 1952 section 2.2: another member may follow.
    if ((result == Z_STREAM_END ? inflateReset(&stream) : result) != Z_OK) {
      throw Error(Code::upstream, "The response is compressed, and damaged or cut short.");
    }
  }
}

std::string unpacked(http::Response& response, std::size_t limit) {
  Strings codings;
  for (const auto& [name, value] : response.headers) {
    if (!iequals(name, "Content-Encoding") && !iequals(name, "Transfer-Encoding")) continue;
    for (const auto part : split(value, ',')) {
      auto coding = lower(trim(part));
      if (!contains(Strings{"", "identity", "chunked"}, coding)) {
        codings.push_back(std::move(coding));
      }
    }
  }
  if (codings.empty() || response.body.empty()) return std::move(response.body);
  if (codings.size() > 1 || !contains(Strings{"gzip", "x-gzip", "deflate"}, codings.front())) {
    throw Error(
        Code::upstream,
        "The response is compressed in a way that Postern did not ask for, and cannot read.");
  }
  return inflated(response.body, limit);
}

}  // namespace

Error response_too_large(std::size_t limit) {
  return {Code::too_large, cat("The response is larger than ", limit,
                               " bytes (limits.http_response_bytes). Ask the service for less.")};
}

StoredResponse cleaned(http::Response response, const policy::Scrubber& scrubber,
                       std::size_t limit) {
  json::object headers;
  for (const auto& [name, value] : response.headers) {
    const auto key = lower(scrubber.scrub(name));
    if (contains(std::span(kWithheld), key)) continue;
    const auto earlier = text_at(headers, key);
    headers[key] = cat(earlier, earlier.empty() ? "" : ", ", repair_utf8(scrubber.scrub(value)));
  }
  auto body = scrubber.scrub(unpacked(response, limit));
  const bool has_zeros = contains(body, '\0');
  if (has_zeros) {
    // In UTF-16 and UTF-32 the secret has zeros between its letters.
    auto narrow = body;
    std::erase(narrow, '\0');
    if (scrubber.scrub(narrow) != narrow) {
      throw Error(Code::denied, "The response holds the service's secret, so it is withheld.");
    }
  }
  const bool is_text = istarts_with(text_at(headers, "content-type"), "text/");
  const bool binary = has_zeros || (!is_text && !is_utf8(body));
  return {response.status, to_text(headers), binary, 0, binary ? base64(body) : repair_utf8(body)};
}

std::optional<json::object> redirect_within(const HttpCall& call, std::string_view location) {
  const auto base = net::Url::parse(call.url, "").value();
  const auto next = net::follow(call.url + call.request.target(), location);
  if (!next || next->url.scheme != base.scheme || next->url.host != base.host ||
      next->url.port_or_default() != base.port_or_default()) {
    return std::nullopt;
  }
  const auto path = policy::canonical_path(next->path);
  if (!path || !path->starts_with(base.path + '/')) return std::nullopt;
  json::object query;
  for (const auto pair : split(next->query, '&')) {
    if (pair.empty()) continue;
    const auto equals = std::min(pair.find('='), pair.size());
    const auto decoded = [](std::string_view text) {
      return repair_utf8(policy::percent_decoded(text, true));
    };
    auto& values = query[decoded(pair.substr(0, equals))];
    const json::value value(decoded(pair.substr(std::min(equals + 1, pair.size()))));
    if (values.is_string()) values = json::array(1, values);
    if (values.is_array()) {
      values.get_array().push_back(value);
    } else {
      values = value;
    }
  }
  return json::object{{"path", path->substr(base.path.size())}, {"query", std::move(query)}};
}

}  // namespace postern
