#include "gateway/features/accounts/options.hpp"

#include "connectors/endpoint.hpp"
#include "connectors/net/url.hpp"
#include "policy/values/unicode.hpp"

namespace postern {
namespace {

using connectors::Endpoint;
using connectors::Protocol;

std::string address_in(std::string_view option, std::string_view text) {
  const auto address = Address::parse(text);
  if (!address) throw invalid(cat(option, ": ", address.error().what()));
  return address->str();
}

std::string printable(std::string_view option, std::string_view text, std::string_view keep) {
  const bool control = std::any_of(text.begin(), text.end(), [&](char c) {
    return static_cast<unsigned char>(c) < ' ' && !contains(keep, c);
  });
  if (control || !is_utf8(text)) {
    throw invalid(cat(option, " must be UTF-8 text", keep.empty() ? " on one line" : "",
                      ", without control characters."));
  }
  return std::string(trim(text));
}

void apply_identity(Account& account, const json::object& args) {
  if (const auto text = optional_text(args, "address")) {
    account.address = address_in("--address", *text);
  }
  if (args.contains("alias")) account.aliases.clear();
  for (const auto& alias : strings_at(args, "alias")) {
    if (!alias.empty()) account.aliases.push_back(address_in("--alias", alias));
  }
  if (const auto name = optional_text(args, "display_name")) {
    account.display_name = printable("--display-name", *name, "");
  }
  if (auto signature = optional_text(args, "signature")) {
    std::erase(*signature, '\r');
    // Postern writes the dashes that start a signature.
    for (const std::string_view lead : {"\xEF\xBB\xBF", "-- \n", "--\n"}) {
      if (signature->starts_with(lead)) signature->erase(0, lead.size());
    }
    account.signature = printable("The signature", *signature, "\n\t");
  }
}

void apply_provider(const connectors::Providers& providers, Account& account,
                    const json::object& args) {
  const auto id = optional_text(args, "provider");
  if (!id) return;
  const auto& provider = require_provider(providers, *id);
  const auto via = optional_text(args, "via").value_or(provider.graph.empty() ? "imap" : "graph");
  if (via != "imap" && (via != "graph" || provider.graph.empty())) {
    throw invalid(cat("--via can be ", provider.graph.empty() ? "only imap" : "graph or imap",
                      " for ", provider.name, "."));
  }
  const bool by_graph = via == "graph";
  // Google's calendars take no app password.
  const bool calendars =
      !flag_at(args, "no_calendar") && (!provider.oauth || args.contains("client_id"));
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
                   const json::object& args) {
  if (args.contains("imap") || args.contains("maildir")) {
    account.graph.clear();
    account.graph_calendars = false;
    account.imap = text_at(args, "imap");
    account.maildir = text_at(args, "maildir");
  }
  if (account.graph.empty() && account.imap.empty() == account.maildir.empty()) {
    throw invalid("Say where the mail lies, with either --imap URL or --maildir DIR.");
  }
  if (!account.imap.empty()) Endpoint::parse(Protocol::imap, account.imap).value();
  if (const auto smtp = optional_text(args, "smtp")) {
    account.smtp = *smtp;
    if (!account.graph.empty())
      throw invalid("This account sends through Microsoft Graph, so it takes no --smtp.");
    if (!account.smtp.empty()) Endpoint::parse(Protocol::smtp, account.smtp).value();
    const auto* sender = connectors::provider_serving(providers, account.smtp);
    account.server_files_sent = sender != nullptr && sender->mail.files_sent;
    if (!account.bearer && !args.contains("provider"))
      account.provider = sender != nullptr ? sender->id : "";
  }
  if (!account.imap.empty() && account.smtp.empty()) {
    throw invalid("An IMAP account needs --smtp URL too, such as smtps://smtp.example.org.");
  }
  if (const auto login = optional_text(args, "login")) {
    account.login = printable("--login", *login, "");
  }
  if (const auto pem = optional_text(args, "ca_pem")) account.ca_pem = *pem;
  const auto* provider = connectors::provider_named(providers, account.provider);
  if (provider != nullptr && account.ca_pem.empty()) account.ca_pem = provider->ca_pem;
}

void apply_mirror(Account& account, const json::object& args) {
  if (const auto who = optional_text(args, "sent_copy")) {
    if (*who != "postern" && *who != "server") {
      throw invalid("--sent-copy says who files sent mail: `postern` or `server`.");
    }
    account.server_files_sent = *who == "server";
  }
  if (const auto history = optional_text(args, "history")) {
    account.history.reset();
    if (*history != "all") account.history = parse_duration(*history).value();
  }
  for (const auto& pair : strings_at(args, "folder")) {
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

void apply_calendars(Account& account, const json::object& args) {
  if (args.contains("caldav") || args.contains("ics")) {
    account.caldav = trim(text_at(args, "caldav"));
    account.ics = text_at(args, "ics");
    account.graph_calendars = false;
    account.default_calendar.clear();
  }
  if (!account.caldav.empty() && !account.ics.empty()) {
    throw invalid("Say where the calendars lie with either --caldav URL or --ics DIR.");
  }
  if (const auto name = optional_text(args, "default_calendar")) account.default_calendar = *name;
}

// Whoever owns the home may name any server, and the providers' own are theirs too.
void apply_vetting(Account& account, const json::object& args) {
  for (const auto* key : {"imap", "smtp", "caldav"}) {
    const auto url = net::Url::parse(text_at(args, key), "");
    if (!url) continue;
    std::erase(account.vetted_hosts, url->host);
    if (flag_at(args, "remote")) account.vetted_hosts.push_back(url->host);
  }
}

}  // namespace

const connectors::Provider& require_provider(const connectors::Providers& providers,
                                             std::string_view id) {
  if (const auto* provider = connectors::provider_named(providers, id)) return *provider;
  Strings ids;
  ids.reserve(providers.size());
  for (const auto& provider : providers) ids.push_back(provider.id);
  throw invalid(cat("There is no provider ", in_quotes(id), ". ", suggestion(id, ids)));
}

void apply_options(const connectors::Providers& providers, Account& account,
                   const json::object& args) {
  apply_identity(account, args);
  apply_provider(providers, account, args);
  apply_servers(providers, account, args);
  apply_mirror(account, args);
  apply_calendars(account, args);
  apply_vetting(account, args);
}

}  // namespace postern
