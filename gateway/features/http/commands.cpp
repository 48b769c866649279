// The commands about HTTP services and model vendors. With "remote", the arguments are those of a
// dashboard user, who may not own this machine and so may not reach into its networks.
#include "gateway/features/http/services.hpp"

#include "connectors/net/dial.hpp"
#include "connectors/net/url.hpp"
#include "connectors/net/zone.hpp"
#include "gateway/base/crypto.hpp"
#include "gateway/base/names.hpp"
#include "gateway/core/egress/http.hpp"
#include "gateway/features/http/call.hpp"
#include "gateway/features/registry/command.hpp"
#include "gateway/programs/postern/wiring/gateway.hpp"
#include "policy/http.hpp"

namespace postern::control {
namespace {

constexpr Seconds kLookupTime{3};
constexpr std::size_t kLongestSecret = 8192;

json::object upstream_json(const User& user, const Upstream& upstream) {
  json::object entry{{"name", upstream.name}, {"user", user.name}, {"url", upstream.url}};
  if (upstream.kind == Upstream::kModel) {
    entry["api"] = upstream.api;
  } else {
    entry["header"] = upstream.header;
  }
  entry["has_secret"] = !upstream.sealed_secret.empty();
  entry["local"] = upstream.local;
  return entry;
}

std::string secret_in(const json::object& args) {
  const auto given = text_at(args, "secret");
  const auto secret = trim(given);
  const auto printable = [](char c) { return c >= ' ' && c <= '~'; };
  if (secret.size() > kLongestSecret || !std::all_of(secret.begin(), secret.end(), printable)) {
    throw invalid("The secret must be one line of printable ASCII, as a header's value is.");
  }
  return std::string(secret);
}

// Each connection is judged anew. This only says early what would be refused then.
void require_reachable(Gateway& gateway, const net::Url& url, bool local, bool remote) {
  if (remote && local) {
    throw Error(Code::denied,
                "An address on this machine or a private network can be added only on the command "
                "line. Use a public address, or ask whoever runs this gateway.");
  }
  if (!remote && !net::is_ip_address(url.host) && url.host != "localhost") return;
  try {
    gateway.services->upstreams().locate(url.host, url.port_or_default(), local,
                                         net::after(kLookupTime), nullptr);
  } catch (const Error& error) {
    if (error.code() == Code::denied) throw;
  }
}

void apply_url(Gateway& gateway, Upstream& upstream, const json::object& args, bool has_secret) {
  const auto url = net::Url::parse(text_at(args, "url"), "https://api.example.org/v2").value();
  if (url.scheme != "https" && url.scheme != "http") {
    throw invalid(
        cat("The URL has the scheme ", in_quotes(url.scheme), ". Start it with https://."));
  }
  upstream.local = net::is_local_host(url.host) || flag_at(args, "local");
  require_reachable(gateway, url, upstream.local, flag_at(args, "remote"));
  if (url.scheme == "http" && has_secret && !upstream.local) {
    throw invalid("Over http:// the secret would cross the internet unencrypted. Use https://.");
  }
  auto authority = net::peer_name(url.host, url.port_or_default());
  if (url.port_or_default() == net::Url{url.scheme}.port_or_default()) {
    authority.erase(authority.rfind(':'));
  }
  const auto path = url.path.empty() ? "" : policy::canonical_path(url.path).value();
  upstream.url = cat(url.scheme, "://", authority, path);
  // Vendors give their URL with or without the version, and a few have a version of their own.
  const auto segments = split(path, '/');
  const bool versioned = std::any_of(segments.begin(), segments.end(), [](std::string_view part) {
    return part.size() > 1 && part[0] == 'v' && part[1] >= '0' && part[1] <= '9';
  });
  if (upstream.kind == Upstream::kModel && !path.ends_with("/v1") &&
      (!versioned || upstream.api == "anthropic")) {
    upstream.url += "/v1";
  }
}

json::object add(Gateway& gateway, const json::object& args, Upstream upstream,
                 std::string_view secret) {
  const auto user = chosen_user(*gateway.db.read(), args);
  upstream.user_id = user.id;
  upstream.name = text_at(args, "name");
  require_plain_name(cat("a ", upstream.kind), upstream.name);
  if (upstream.name.starts_with('.')) throw invalid("The name must not start with a dot.");
  upstream.ca_pem = text_at(args, "ca_pem");
  apply_url(gateway, upstream, args, !secret.empty());
  gateway.services->upstreams().seal_secret(upstream, secret);
  gateway.db.write([&](Tx& tx) {
    for (const auto& other : store::upstreams(tx.db, user.id, upstream.kind)) {
      if (!iequals(other.name, upstream.name)) continue;
      throw Error(Code::conflict, cat("This user has a ", other.kind, " named ", other.name,
                                      " already. Choose another name, or remove that one first."));
    }
    store::insert_upstream(tx.db, upstream);
    gateway.audit.append(tx,
                         {user.name, "", upstream.kind + ".added", "allow", "", {upstream.name}});
  });
  return upstream_json(user, upstream);
}

// With an account's own password, a route could reach its mail, calendar and forwarding rules past
// every other grant.
void refuse_account_password(Gateway& gateway, const User& user, std::string_view secret) {
  if (!istarts_with(secret, "Basic ")) return;
  const auto pair = from_base64(secret.substr(secret.find(' '))).value_or("");
  for (const auto& account : store::accounts(*gateway.db.read(), user.id)) {
    if (account.imap.empty() || account.sealed_password.empty()) continue;
    const auto login = gateway.mailboxes.credentials().login(account, connectors::Protocol::imap);
    if (!crypto::equal(pair.substr(pair.find(':') + 1), login.password)) continue;
    throw Error(Code::denied, cat("That secret holds the password of the account ", account.name,
                                  ". Give the service a token or password of its own."));
  }
}

json::object add_service(Gateway& gateway, const json::object& args) {
  auto header = text_at(args, "header");
  if (header.empty()) header = "Authorization";
  if (!policy::can_carry_secret(header)) {
    throw invalid(cat(in_quotes(header), " cannot carry the secret. Give a header's name alone, ",
                      "such as X-Api-Key; the secret is its value."));
  }
  const auto secret = secret_in(args);
  const auto user = chosen_user(*gateway.db.read(), args);
  refuse_account_password(gateway, user, secret);
  return add(gateway, args, {.kind = std::string(Upstream::kService), .header = header}, secret);
}

json::object add_model(Gateway& gateway, const json::object& args) {
  const auto api = lower(text_at(args, "api"));
  if (api != "anthropic" && api != "openai") {
    throw invalid(cat(in_quotes(api), " is not an API that Postern relays. Use anthropic, or ",
                      "openai, which local servers such as llama.cpp speak too."));
  }
  const bool bearer = api == "openai";
  auto key = secret_in(args);
  if (bearer && !key.empty() && !istarts_with(key, "Bearer ")) key.insert(0, "Bearer ");
  return add(gateway, args,
             {.kind = std::string(Upstream::kModel),
              .api = api,
              .header = bearer ? "Authorization" : "x-api-key"},
             key);
}

template <const std::string_view& kKind>
json::object list(Gateway& gateway, const json::object& args) {
  const auto db = gateway.db.read();
  json::array items;
  for (const auto& user : chosen_users(*db, args)) {
    for (const auto& upstream : store::upstreams(*db, user.id, kKind)) {
      items.emplace_back(upstream_json(user, upstream));
    }
  }
  return {{"items", std::move(items)}};
}

template <const std::string_view& kKind>
json::object remove(Gateway& gateway, const json::object& args) {
  const auto user = chosen_user(*gateway.db.read(), args);
  const auto name = text_at(args, "name");
  const int withdrawn = gateway.db.write([&](Tx& tx) {
    const auto upstream = store::upstream_by_name(tx.db, user.id, kKind, name);
    if (!upstream) {
      throw Error(Code::not_found, cat("This user has no ", kKind, " named ", in_quotes(name),
                                       ". `postern ", kKind, " list` shows the names."));
    }
    store::delete_upstream(tx.db, upstream->id);
    gateway.audit.append(tx, {user.name, "", cat(kKind, ".removed"), "allow", "", {name}});
    return gateway.outbox.stop_waiting(
        tx, user.id,
        [&](const Action& action) {
          return action.kind == HttpCall::kKind && action.account_id == lane_of(*upstream);
        },
        "Its service was removed.");
  });
  gateway.services->upstreams().close_connections(user.id);
  return {{"name", name}, {"withdrawn", withdrawn}};
}

}  // namespace

std::vector<Handler> service_commands() {
  return {{"service.add", add_service},
          {"service.list", list<Upstream::kService>},
          {"service.remove", remove<Upstream::kService>},
          {"model.add", add_model},
          {"model.list", list<Upstream::kModel>},
          {"model.remove", remove<Upstream::kModel>}};
}

}  // namespace postern::control
