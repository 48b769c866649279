#include "gateway/core/credentials/oauth_client.hpp"

namespace postern {

connectors::oauth::Client oauth_client(const connectors::Providers& providers,
                                       const Account& account,
                                       connectors::oauth::Registration registration) {
  const auto* provider = connectors::provider_named(providers, account.provider);
  if (provider == nullptr || !provider->oauth) {
    throw Error(Code::unauthorized, cat("Postern knows no OAuth sign-in for ", account.address,
                                        ". Give it a password, or name its provider."));
  }
  const auto& service = *provider->oauth;
  const auto tenant = registration.tenant.empty() ? service.tenant : registration.tenant;
  const auto located = [&](const std::string& url) {
    return connectors::filled(url, "{tenant}", tenant);
  };
  auto needed = account.api() == MailApi::graph ? service.graph_scopes : service.imap_scopes;
  const auto need = [&](const Strings& more) {
    needed.insert(needed.end(), more.begin(), more.end());
  };
  if (!account.caldav.empty()) need(service.caldav_scopes);
  if (account.graph_calendars) need(service.graph_calendar_scopes);
  return {.provider = provider->name,
          .authorize_url = located(service.authorize_url),
          .token_url = located(service.token_url),
          .device_url = located(service.device_url),
          .more_query = service.more_query,
          .ca_pem = provider->ca_pem,
          .registration = std::move(registration),
          .needed = std::move(needed),
          .also_asked = service.other_scopes};
}

const connectors::Provider& require_provider(const connectors::Providers& providers,
                                             std::string_view id) {
  if (const auto* provider = connectors::provider_named(providers, id)) return *provider;
  throw invalid(cat("There is no provider ", in_quotes(id), ". ",
                    suggestion(id, mapped(providers, &connectors::Provider::id))));
}

void require_own_servers(const connectors::Providers& providers, const Account& account) {
  const connectors::Providers own{require_provider(providers, account.provider)};
  for (const auto* url : {&account.imap, &account.smtp, &account.caldav}) {
    if (url->empty() || connectors::provider_serving(own, *url) != nullptr) continue;
    throw invalid(cat("This account signs in to ", own.front().name, ", and its token goes to no ",
                      "other server. Add that server as an account of its own."));
  }
}

}  // namespace postern
