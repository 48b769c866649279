// What Postern knows of a mail provider.
#pragma once

#include "connectors/quirks.hpp"

namespace postern::connectors {

// In its URLs, {tenant} stands for the organisation.
struct OAuthService {
  std::string authorize_url, token_url;
  std::string device_url;  // Empty: it has no device code flow for mail.
  std::string tenant;      // The default.
  std::string redirect_host;
  std::string more_query;  // For the authorize URL, encoded.
  bool needs_secret = false;
  std::string console_url;  // Where a client id is made.
  // What each kind of server needs, and what is asked for beside those.
  Strings imap_scopes, caldav_scopes, graph_scopes, graph_calendar_scopes, other_scopes;
};

struct Provider {
  std::string id;
  std::string name;
  Strings domains;
  Strings mail_exchangers;  // A domain whose MX lies at or below one of these is hosted there.
  std::string imap, smtp;
  std::string caldav;  // {address} stands for the account's.
  std::string graph;
  std::string auth_server;    // The id in its Authentication-Results headers.
  std::string password_help;  // Where to get an app password. Empty: it takes no password.
  std::optional<OAuthService> oauth;
  MailQuirks mail;
  CalendarQuirks calendar;
  std::string ca_pem;  // The certificates to trust. Empty: the system's.
};

using Providers = std::vector<Provider>;

Providers built_in_providers();

// The URL with the value, encoded, wherever the mark stands.
std::string filled(std::string url, std::string_view mark, std::string_view value);

// Each gives null if there is none.
const Provider* provider_named(const Providers& providers, std::string_view id);
// By the host of an IMAP, SMTP or CalDAV URL. On this machine the port must match too.
const Provider* provider_serving(const Providers& providers, std::string_view url);

}  // namespace postern::connectors
