#include "gateway/frontends/control/listeners.hpp"
#include "gateway/frontends/control/anonymous.hpp"

namespace postern {
namespace {

// On loopback, a certificate that no program could verify is left out, since none is needed there.
Listener for_programs(Listener listener) {
  const auto& certificate = listener.certificate;
  if (certificate && listener.address.is_loopback() && !certificate->names(listener.address.host)) {
    listener.certificate = nullptr;
  }
  return listener;
}

}  // namespace

Certificate certificate_of(const Home& home, const Settings& settings) {
  if (settings.tls_certificate.empty() != settings.tls_key.empty()) {
    throw invalid("Give both serve.tls_certificate and serve.tls_key in the settings, or neither.");
  }
  if (settings.tls_key.empty()) return nullptr;
  const auto in_home = [&](const std::string& file) {
    return file.starts_with('/') ? file : cat(home.path(), '/', file);
  };
  return std::make_shared<web::Certificate>(in_home(settings.tls_certificate),
                                            in_home(settings.tls_key));
}

Listener agents_listener(const Settings& settings, const ListenOptions& options,
                         const Certificate& certificate) {
  return for_programs(
      {Listener::kAgentsFlag, options.agent, settings.listen, options, certificate});
}

std::optional<Listener> metrics_listener(const Settings& settings, const ListenOptions& options,
                                         const Certificate& certificate) {
  if (options.metrics.empty() && settings.metrics.empty()) return std::nullopt;
  return for_programs({"--metrics", options.metrics, settings.metrics, options, certificate});
}

std::string planned_agent_url(const Home& home, const Settings& settings) {
  const auto listener =
      agents_listener(settings, {.allow_plain_http = true}, certificate_of(home, settings));
  listener.agents_site(settings);
  trusted_proxies(settings);
  return listener.url(settings);
}

}  // namespace postern
