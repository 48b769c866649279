#include "gateway/features/accounts/options.hpp"

#include "connectors/endpoint.hpp"
#include "connectors/net/url.hpp"
#include "gateway/base/fields.hpp"
#include "gateway/core/credentials/oauth_client.hpp"
#include "policy/values/unicode.hpp"

namespace postern {
namespace {

using connectors::Endpoint;
using connectors::Protocol;

bool is_printable(std::string_view text, std::string_view keep) {
  return is_utf8(text) && std::ranges::none_of(text, [&](char c) {
           return static_cast<unsigned char>(c) < ' ' && !contains(keep, c);
         });
}

std::string single_line(std::string_view field, std::string_view text) {
  if (is_printable(text, "")) return std::string(trim(text));
  throw bad_field(field, "must be UTF-8 text on one line, without control characters.");
}

void apply_identity(Account& account, const AccountChanges& changes) {
  if (changes.address)
    account.address = field_value("address", Address::parse(*changes.address)).str();
  if (changes.aliases) account.aliases.clear();
  for (const auto& alias : changes.aliases.value_or(Strings())) {
    if (!alias.empty())
      account.aliases.push_back(field_value("alias", Address::parse(alias)).str());
  }
  if (changes.display_name)
    account.display_name = single_line("display_name", *changes.display_name);
  if (auto html = changes.html_signature) {
    std::erase(*html, '\r');
    if (html->starts_with("\xEF\xBB\xBF")) html->erase(0, 3);
    if (!is_printable(*html, "\n\t"))
      throw invalid("The HTML signature must be UTF-8, without control characters.")
          .at("html_signature");
    account.html_signature = trim(*html);
  }
  if (auto signature = changes.signature) {
    std::erase(*signature, '\r');
    // Postern writes the dashes that start a signature.
    for (const std::string_view lead : {"\xEF\xBB\xBF", "-- \n", "--\n"}) {
      if (signature->starts_with(lead)) signature->erase(0, lead.size());
    }
    if (!is_printable(*signature, "\n\t")) {
      throw invalid("The signature must be UTF-8 text, without control characters.")
          .at("signature");
    }
    account.signature = trim(*signature);
  }
}

void apply_provider(const connectors::Providers& providers, Account& account,
                    const AccountChanges& changes) {
  if (!changes.provider) return;
  const auto& provider = require_provider(providers, *changes.provider);
  const bool has_graph = !provider.graph.empty();
  const auto via = changes.via.value_or(has_graph ? "graph" : "imap");
  if (via != "imap" && (via != "graph" || !has_graph)) {
    throw bad_field("via", cat("can be ", has_graph ? "graph or imap" : "only imap", " for ",
                               provider.name, "."));
  }
  const bool by_graph = via == "graph";
  // Google's calendars take no app password.
  const bool calendars = !changes.no_calendar && (!provider.oauth || changes.by_oauth);
  account.provider = provider.id;
  account.maildir.clear();
  account.graph = by_graph ? provider.graph : "";
  account.imap = by_graph ? "" : provider.imap;
  account.smtp = by_graph ? "" : provider.smtp;
  account.graph_calendars = by_graph && calendars;
  account.caldav =
      calendars ? connectors::filled(provider.caldav, "{address}", account.address) : "";
  account.server_files_sent = by_graph || provider.mail.files_sent;
  if (account.graph_calendars || !account.caldav.empty()) account.ics.clear();
}

void apply_servers(const connectors::Providers& providers, Account& account,
                   const AccountChanges& changes) {
  if (changes.imap || changes.maildir) {
    account.graph.clear();
    account.graph_calendars = false;
    account.imap = changes.imap.value_or("");
    account.maildir = changes.maildir.value_or("");
  }
  const bool by_graph = account.api() == MailApi::graph;
  if (!by_graph && account.imap.empty() == account.maildir.empty()) {
    throw invalid("Say where the mail lies, with either --imap URL or --maildir DIR.");
  }
  if (!account.imap.empty()) Endpoint::parse(Protocol::imap, account.imap).value_of("imap");
  if (changes.smtp) {
    account.smtp = *changes.smtp;
    if (by_graph)
      throw invalid("This account sends through Microsoft Graph, so it takes no --smtp.");
    if (!account.smtp.empty()) Endpoint::parse(Protocol::smtp, account.smtp).value_of("smtp");
    const auto* sender = connectors::provider_serving(providers, account.smtp);
    account.server_files_sent = sender != nullptr && sender->mail.files_sent;
    if (!account.sign_in && !changes.provider)
      account.provider = sender != nullptr ? sender->id : "";
  }
  if (!account.imap.empty() && account.smtp.empty()) {
    throw invalid("An IMAP account needs --smtp URL too, such as smtps://smtp.example.org.");
  }
  if (changes.login) account.login = single_line("login", *changes.login);
  if (changes.ca_pem) account.ca_pem = *changes.ca_pem;
  const auto* provider = connectors::provider_named(providers, account.provider);
  if (provider != nullptr && account.ca_pem.empty()) account.ca_pem = provider->ca_pem;
}

void apply_mirror(Account& account, const AccountChanges& changes) {
  if (const auto& who = changes.sent_copy) {
    if (*who != "postern" && *who != "server")
      throw bad_field("sent_copy", "says who files sent mail: `postern` or `server`.");
    account.server_files_sent = *who == "server";
  }
  if (const auto& history = changes.history) {
    account.history.reset();
    if (*history != "all") account.history = parse_duration(*history).value_of("history");
  }
  if (changes.auth_server) {
    account.auth_server = lower(trim(*changes.auth_server));
    const auto& id = account.auth_server;
    const auto host = std::string_view(id).substr(id.starts_with("*.") ? 2 : 0);
    if (!id.empty() && (host.empty() ||
                        host.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789.-_") != npos ||
                        (id.starts_with('*') && host.find('.') == npos))) {
      throw bad_field("auth_server",
                      "must be the first word of your server's Authentication-Results header, such "
                      "as mx.example.org or *.example.org.");
    }
  }
  for (const auto& pair : changes.folders) {
    const auto equals = pair.find('=');
    const auto role = role_named(trim(std::string_view(pair).substr(0, equals)));
    if (equals == std::string::npos || role == Role::none || role == Role::inbox) {
      throw invalid(cat(in_quotes(pair), " names no folder for a role. Write it like ",
                        "Sent=Gesendet; the roles are Sent, Drafts, Archive, Junk and Trash."));
    }
    account.folders[role] = trim(pair.substr(equals + 1));
    if (account.folders[role].empty()) account.folders.erase(role);
  }
}

void apply_calendars(Account& account, const AccountChanges& changes) {
  if (changes.caldav || changes.ics) {
    account.caldav = trim(changes.caldav.value_or(""));
    account.ics = changes.ics.value_or("");
    account.graph_calendars = false;
    account.default_calendar.clear();
  }
  if (!account.caldav.empty() && !account.ics.empty()) {
    throw invalid("Say where the calendars lie with either --caldav URL or --ics DIR.");
  }
  if (changes.default_calendar) account.default_calendar = *changes.default_calendar;
}

}  // namespace

std::vector<std::pair<std::string_view, std::string>> AccountChanges::servers() const {
  std::vector<std::pair<std::string_view, std::string>> all{
      {"imap", imap.value_or("")}, {"smtp", smtp.value_or("")}, {"caldav", caldav.value_or("")}};
  std::erase_if(all, [](const auto& server) { return server.second.empty(); });
  return all;
}

void apply_changes(const connectors::Providers& providers, const Actor& actor, Account& account,
                   const AccountChanges& changes) {
  if (changes.maildir || changes.ics) actor.require_home();
  apply_identity(account, changes);
  apply_provider(providers, account, changes);
  apply_servers(providers, account, changes);
  apply_mirror(account, changes);
  apply_calendars(account, changes);
  // Whoever owns the home may name any server, and the providers' own are theirs too.
  for (const auto& [field, text] : changes.servers()) {
    const auto url = net::Url::parse(text, "");
    if (!url) continue;
    std::erase(account.vetted_hosts, url->host);
    if (!actor.owns_home()) account.vetted_hosts.push_back(url->host);
  }
}

}  // namespace postern
