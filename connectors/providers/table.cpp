// Every provider's servers and quirks. What a server announces truly, such as a lack of MOVE or
// CONDSTORE, the connectors also learn from the server.
#include "connectors/providers/provider.hpp"

namespace postern::connectors {
namespace {

OAuthService google() {
  // Without these two Google gives no refresh token, or none at a second sign-in.
  return {.authorize_url = "https://accounts.google.com/o/oauth2/v2/auth",
          .token_url = "https://oauth2.googleapis.com/token",
          .redirect_host = "127.0.0.1",
          .more_query = "access_type=offline&prompt=consent",
          .needs_secret = true,
          .console_url = "https://console.cloud.google.com/auth/clients",
          .imap_scopes = {"https://mail.google.com/"},
          .caldav_scopes = {"https://www.googleapis.com/auth/calendar"}};
}

OAuthService microsoft(std::string tenant) {
  const std::string base = "https://login.microsoftonline.com/{tenant}/oauth2/v2.0/";
  const std::string outlook = "https://outlook.office.com/";
  const std::string graph = "https://graph.microsoft.com/";
  return {.authorize_url = base + "authorize",
          .token_url = base + "token",
          .device_url = base + "devicecode",
          .tenant = std::move(tenant),
          .redirect_host = "localhost",
          .console_url = "https://entra.microsoft.com/",
          .imap_scopes = {outlook + "IMAP.AccessAsUser.All", outlook + "SMTP.Send"},
          .graph_scopes = {graph + "User.Read", graph + "Mail.ReadWrite", graph + "Mail.Send"},
          .graph_calendar_scopes = {graph + "Calendars.ReadWrite"},
          .other_scopes = {"offline_access"}};
}

}  // namespace

Providers built_in_providers() {
  const std::string graph = "https://graph.microsoft.com/v1.0";
  const MailQuirks exchange{.files_sent = true, .distrusted = {"condstore"}};
  return {
      {.id = "gmail",
       .name = "Gmail",
       .domains = {"gmail.com", "googlemail.com"},
       .mail_exchangers = {"google.com", "googlemail.com"},
       .imap = "imaps://imap.gmail.com",
       .smtp = "smtps://smtp.gmail.com",
       .caldav = "https://apidata.googleusercontent.com/caldav/v2/{address}/user",
       .auth_server = "mx.google.com",
       .password_help = "Make an app password at https://myaccount.google.com/apppasswords. It "
                        "needs 2-Step Verification, and opens mail but no calendar.",
       .oauth = google(),
       .mail = {.files_sent = true, .daily_download = 2'500'000'000},
       .calendar = {.schedules = true, .ignores_if_none_match = true}},
      {.id = "microsoft365",
       .name = "Microsoft 365",
       .mail_exchangers = {"mail.protection.outlook.com", "mx.microsoft"},
       .imap = "imaps://outlook.office365.com",
       .smtp = "smtp://smtp.office365.com:587",
       .graph = graph,
       .auth_server = "mx.microsoft.com",
       .oauth = microsoft("organizations"),
       .mail = exchange},
      {.id = "outlook",
       .name = "Outlook.com",
       .domains = {"outlook.com", "hotmail.com", "live.com", "msn.com"},
       .mail_exchangers = {"olc.protection.outlook.com"},
       .imap = "imaps://outlook.office365.com",
       .smtp = "smtp://smtp-mail.outlook.com:587",
       .graph = graph,
       .auth_server = "mx.microsoft.com",
       .oauth = microsoft("consumers"),
       .mail = exchange},
      {.id = "icloud",
       .name = "iCloud",
       .domains = {"icloud.com", "me.com", "mac.com"},
       .mail_exchangers = {"mail.icloud.com"},
       .imap = "imaps://imap.mail.me.com",
       .smtp = "smtp://smtp.mail.me.com:587",
       .caldav = "https://caldav.icloud.com/",
       .auth_server = "*.icloud.com",
       .password_help = "Make an app-specific password at https://account.apple.com, under "
                        "Sign-In and Security.",
       .mail = {.distrusted = {"move", "auth=plain"}},
       .calendar = {.other_hosts = {"*.icloud.com"}, .schedules = true}},
      {.id = "fastmail",
       .name = "Fastmail",
       .domains = {"fastmail.com", "fastmail.fm"},
       .mail_exchangers = {"messagingengine.com"},
       .imap = "imaps://imap.fastmail.com",
       .smtp = "smtps://smtp.fastmail.com",
       .caldav = "https://caldav.fastmail.com/dav/",
       .auth_server = "*.messagingengine.com",
       .password_help = "Make an app password for mail and calendars at https://app.fastmail.com, "
                        "under Settings, Privacy & Security.",
       .calendar = {.schedules = true}},
      {.id = "yahoo",
       .name = "Yahoo",
       .domains = {"yahoo.com", "ymail.com", "rocketmail.com"},
       .mail_exchangers = {"am0.yahoodns.net"},
       .imap = "imaps://imap.mail.yahoo.com",
       .smtp = "smtps://smtp.mail.yahoo.com",
       .auth_server = "*.yahoo.com",
       .password_help = "Make an app password at https://login.yahoo.com/account/security.",
       .mail = {.files_sent = true,
                .distrusted = {"condstore"},
                .search_cap = 1000,
                .folder_cap = 10'000}},
      {.id = "proton",
       .name = "Proton Bridge",
       .domains = {"proton.me", "protonmail.com", "protonmail.ch", "pm.me"},
       .mail_exchangers = {"protonmail.ch"},
       .imap = "imap://127.0.0.1:1143",
       .smtp = "smtp://127.0.0.1:1025",
       .auth_server = "mail.protonmail.ch",
       .password_help = "Use the password that Bridge shows under Mailbox details, and trust the "
                        "certificate that it exports under Settings, Advanced settings.",
       .mail = {.files_sent = true, .distrusted = {"condstore"}}}};
}

}  // namespace postern::connectors
