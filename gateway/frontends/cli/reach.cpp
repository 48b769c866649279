#include "gateway/frontends/cli/reach.hpp"

#include "connectors/http/client.hpp"
#include "connectors/net/zone.hpp"
#include "gateway/frontends/control/anonymous.hpp"

namespace postern::cli {
namespace {

constexpr std::string_view kForgedAddress = "192.0.2.1";  // RFC 5737: no client has it.
constexpr std::string_view kRecipe = "docs/internet.md has a configuration that works.";

// The answer, if it came from that listener.
std::optional<http::Response> probe(const Settings& settings, std::string_view listener,
                                    const std::string& url, const std::string& path,
                                    upkeep::Findings& findings) {
  http::Response response;
  try {
    response = http::Client::to_url(url)->send(
        {.method = "GET",
         .target = path,
         .headers = {{cat(kProbeHeader), "1"}, {"X-Forwarded-For", cat(kForgedAddress)}},
         .timeout = Seconds(10),
         .max_response = std::size_t{1} << 20});
  } catch (const Error& error) {
    findings.fail("public", cat(url, " cannot be reached from here. ", error.plain()),
                  "Check its DNS record, that ports 80 and 443 are open, and the proxy's log.");
    return std::nullopt;
  }
  const auto seen = split(http::header_value(response.headers, kProbeHeader), ' ');
  if (seen.size() != 3 || seen[0] != listener) {
    findings.fail("public",
                  cat(url, " does not lead to the listener for ", listener, " (status ",
                      response.status, ")."),
                  kRecipe);
    return std::nullopt;
  }
  const bool own_tls = !settings.tls_key.empty();
  if (!url.starts_with("https://")) {
    if (!net::is_local_host(host_of(url)))
      findings.fail("public", cat(url, " is not encrypted."), kRecipe);
  } else if (seen[2] == "direct" && !own_tls) {
    findings.fail(
        "public",
        cat("Behind ", url, ", Postern takes every visitor for ", seen[1],
            ", so all share its limits."),
        cat("Add \"", seen[1], "\" to serve.proxies, and have the proxy set X-Forwarded-For."));
  } else if (seen[1] == kForgedAddress) {
    findings.fail("public", cat("The proxy at ", url, " lets visitors choose their own address."),
                  "Have it replace X-Forwarded-For with its client's address.");
  } else {
    findings.fine("public",
                  cat(url, " leads to the listener for ", listener, ", with a valid certificate."));
  }
  return response;
}

}  // namespace

void check_public_urls(const Settings& settings, upkeep::Findings& findings) {
  if (!settings.public_url.empty())
    probe(settings, "dashboard", settings.public_url, "/login", findings);
  const auto& url = settings.agents_url;
  const auto response = url.empty() ? std::nullopt
                                    : probe(settings, "agents", url,
                                            "/.well-known/oauth-authorization-server", findings);
  if (!response) return;
  const auto parsed = parse_json(response->body);
  const auto metadata = parsed && parsed->is_object() ? parsed->get_object() : json::object();
  const auto consent = text_at(metadata, "authorization_endpoint");
  if (host_of(text_at(metadata, "issuer")) != net::Url::parse(url, "").value().host) {
    findings.fail("sign-in", cat(url, " does not tell clients that they sign in there."),
                  "Restart `postern serve`, which reads the settings as it starts.");
  } else if (!consent.starts_with("https://")) {
    findings.warn("sign-in",
                  cat("Clients send you to ", consent, ", which a hosted one may refuse."),
                  "Give the dashboard a public name too, in serve.public_url.");
  } else {
    findings.fine("sign-in", cat("Clients sign in at ",
                                 url.substr(0, url.find_last_not_of('/') + 1), "/mcp."));
  }
}

}  // namespace postern::cli
