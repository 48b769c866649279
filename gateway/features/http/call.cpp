#include "gateway/features/http/call.hpp"

#include "policy/values/json.hpp"
#include "policy/values/unicode.hpp"

namespace postern {
namespace {

constexpr std::size_t kLongestTitle = 200;

json::array pairs_json(const policy::Pairs& pairs) {
  json::array list;
  for (const auto& [name, value] : pairs) list.emplace_back(json::array{name, value});
  return list;
}

policy::Pairs pairs_at(const json::object& object, std::string_view key) {
  policy::Pairs pairs;
  for (const auto& pair : array_at(object, key)) {
    pairs.emplace_back(pair.at(0).as_string(), pair.at(1).as_string());
  }
  return pairs;
}

}  // namespace

HttpCall HttpCall::to(const Upstream& service, policy::HttpRequest request, bool allowed) {
  auto own = service.header;
  std::ranges::replace(own, '_', '-');
  for (const auto& header : request.headers) {
    if (!iequals(header.first, own)) continue;
    throw Error(Code::denied, cat("The header ", own, " carries the owner's secret, which the ",
                                  "gateway adds itself. Leave it out."));
  }
  return {service.id, service.url, service.sealed_secret.empty() ? "" : service.header, allowed,
          std::move(request)};
}

HttpCall HttpCall::read(std::string_view payload, std::string_view body) {
  const auto fields = stored_object(payload);
  return {integer_at(fields, "service_id").value_or(0),
          text_at(fields, "url"),
          text_at(fields, "secret_header"),
          flag_at(fields, "allowed"),
          {text_at(fields, "service"), text_at(fields, "method"), text_at(fields, "path"),
           pairs_at(fields, "query"), pairs_at(fields, "headers"), std::string(body)}};
}

Content HttpCall::content() const {
  const json::object payload{{"service", request.service},
                             {"service_id", service_id},
                             {"url", url},
                             {"secret_header", secret_header},
                             {"allowed", allowed},
                             {"method", request.method},
                             {"path", request.path},
                             {"query", pairs_json(request.query)},
                             {"headers", pairs_json(request.headers)}};
  return {cat(request.method, ' ', utf8_prefix(request.path, kLongestTitle)),
          {host()},
          to_text(payload),
          request.body,
          {{"Send the request"}}};
}

policy::Pairs HttpCall::headers() const {
  auto all = request.headers;
  all.emplace_back("Accept-Encoding", "gzip");
  all.emplace_back("User-Agent", "postern");
  return all;
}

std::string HttpCall::host() const { return std::string(split(url, '/').at(2)); }

bool HttpCall::is_safe() const {
  return request.method == "GET" || request.method == "HEAD" || request.method == "OPTIONS";
}

}  // namespace postern
