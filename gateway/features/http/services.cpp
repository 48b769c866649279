#include "gateway/features/http/services.hpp"

#include "connectors/net/url.hpp"
#include "connectors/net/zone.hpp"
#include "gateway/base/fields.hpp"
#include "gateway/features/registry/history.hpp"

namespace postern {
namespace {

constexpr Seconds kLookupTime{3};
constexpr std::size_t kLongestSecret = 8192;

std::string checked_secret(std::string_view given) {
  const auto secret = trim(given);
  const auto printable = [](char c) { return c >= ' ' && c <= '~'; };
  if (secret.size() > kLongestSecret || !std::ranges::all_of(secret, printable)) {
    throw invalid("The secret must be one line of printable ASCII, as a header's value is.")
        .at("secret");
  }
  return std::string(secret);
}

// Each connection is judged anew. This only says early what would be refused then.
void require_reachable(const Egress& egress, const net::Url& url, bool local, bool remote) {
  if (remote && local) {
    throw Error(Code::denied,
                "An address on this machine or a private network needs a code from whoever runs "
                "this gateway. Ask them, or use a public address.");
  }
  if (!remote && !net::is_ip_address(url.host) && url.host != "localhost") return;
  try {
    egress.locate(url.host, url.port_or_default(), local, net::after(kLookupTime), nullptr);
  } catch (const Error& error) {
    if (error.code() == Code::denied) throw;
  }
}

void apply_url(const Egress& egress, const Actor& actor, Upstream& upstream,
               const NewUpstream& wanted, bool has_secret) {
  const auto url = net::Url::parse(wanted.url, "https://api.example.org/v2").value();
  if (url.scheme != "https" && url.scheme != "http") {
    throw invalid(
        cat("The URL has the scheme ", in_quotes(url.scheme), ". Start it with https://."));
  }
  upstream.local = net::is_local_host(url.host) || wanted.local;
  require_reachable(egress, url, upstream.local, !actor.owns_home());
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
  const bool versioned = std::ranges::any_of(segments, [](std::string_view part) {
    return part.size() > 1 && part[0] == 'v' && part[1] >= '0' && part[1] <= '9';
  });
  if (upstream.kind == Upstream::kModel && !path.ends_with("/v1") &&
      (!versioned || upstream.api == "anthropic")) {
    upstream.url += "/v1";
  }
}

std::string as_header(const Upstream& vendor, const std::string& key) {
  return vendor.api == "openai" && !key.empty() && !istarts_with(key, "Bearer ") ? "Bearer " + key
                                                                                 : key;
}

// With an account's own password, a route could reach its mail, calendar and forwarding rules past
// every other grant.
void refuse_account_password(const Credentials& credentials, const std::vector<Account>& accounts,
                             std::string_view secret) {
  if (!istarts_with(secret, "Basic ")) return;
  const auto pair = from_base64(secret.substr(secret.find(' '))).value_or("");
  for (const auto& account : accounts) {
    if (account.imap.empty() ||
        !credentials.is_password_of(account, pair.substr(pair.find(':') + 1)))
      continue;
    throw Error(Code::denied, cat("That secret holds the password of the account ", account.name,
                                  ". Give the service a token or password of its own."))
        .at("secret");
  }
}

}  // namespace

std::pair<Upstream, std::string> Services::checked(const Actor& actor, std::string_view kind,
                                                   const NewUpstream& wanted) const {
  const auto& user = actor.user();
  Upstream upstream{
      .user_id = user.id, .kind = std::string(kind), .name = wanted.name, .ca_pem = wanted.ca_pem};
  require_plain_name(cat("a ", kind), wanted.name);
  if (wanted.name.starts_with('.')) throw invalid("The name must not start with a dot.").at("name");
  auto secret = checked_secret(wanted.secret);
  if (kind == Upstream::kModel) {
    upstream.api = lower(wanted.api);
    if (upstream.api != "anthropic" && upstream.api != "openai") {
      throw invalid(cat(in_quotes(upstream.api),
                        " is not an API that Postern relays. Use anthropic, or ",
                        "openai, which local servers such as llama.cpp speak too."))
          .at("api");
    }
    upstream.header = upstream.api == "openai" ? "Authorization" : "x-api-key";
    secret = as_header(upstream, secret);
  } else {
    upstream.header = wanted.header.empty() ? "Authorization" : wanted.header;
    if (!policy::can_carry_secret(upstream.header)) {
      throw invalid(cat(in_quotes(upstream.header),
                        " cannot carry the secret. Give a header's name alone, ",
                        "such as X-Api-Key; the secret is its value."))
          .at("header");
    }
    refuse_account_password(credentials_, store::accounts(*core_.db.read(), user.id), secret);
  }
  blaming("url", [&] { apply_url(egress_, actor, upstream, wanted, !secret.empty()); });
  return {std::move(upstream), std::move(secret)};
}

void Services::insert(Tx& tx, const User& user, Upstream& upstream) const {
  const auto& kind = upstream.kind;
  for (const auto& other : store::upstreams(tx.db, user.id, kind)) {
    if (!iequals(other.name, upstream.name)) continue;
    throw name_taken(cat("This user has ", kind == Upstream::kMcp ? "an " : "a ", kind, " named ",
                         other.name, " already. Choose another name, or remove that one first."));
  }
  upstream.id = store::insert_upstream(tx.db, upstream);
  core_.audit.append(tx, {user.name, "", cat(kind, ".added"), "allow", "", {upstream.name}});
}

Upstream Services::add(const Actor& actor, std::string_view kind, const NewUpstream& wanted) {
  auto made = checked(actor, kind, wanted);
  credentials_.seal_secret(made.first, made.second);
  core_.db.write([&](Tx& tx) { insert(tx, actor.user(), made.first); });
  return made.first;
}

Strings Services::dependents(const Actor& actor, std::string_view kind,
                             std::string_view name) const {
  Strings names;
  for (const auto& token : store::root_tokens(*core_.db.read(), actor.user().id)) {
    const auto named = upstreams_in(policy::parse_grant_json(token.grant).value());
    if (contains(named, std::pair(kind, std::string(name))) && !token.has_expired(core_.now()))
      names.push_back(token.name);
  }
  return names;
}

void Services::replace_key(const Actor& actor, const std::string& name, const std::string& key) {
  const auto& user = actor.user();
  const auto secret = checked_secret(key);
  if (secret.empty()) throw invalid("Enter the new key.").at("secret");
  core_.db.write([&](Tx& tx) {
    auto vendor = store::upstream_by_name(tx.db, user.id, Upstream::kModel, name);
    if (!vendor) throw Error(Code::not_found, "You have no model of that name.");
    if (vendor->url.starts_with("http://") && !vendor->local)
      throw invalid("Over http:// the key would cross the internet unencrypted.").at("secret");
    store::delete_upstream(tx.db, vendor->id);
    credentials_.seal_secret(*vendor, as_header(*vendor, secret));
    store::insert_upstream(tx.db, *vendor);
    core_.audit.append(tx, {user.name, "", "model.changed", "allow", "", {name}});
  });
  egress_.close_connections(user.id);
}

int Services::remove(const Actor& actor, std::string_view kind, const std::string& name) {
  const auto& user = actor.user();
  const int withdrawn = core_.db.write([&](Tx& tx) {
    const auto upstream = store::upstream_by_name(tx.db, user.id, kind, name);
    if (!upstream) {
      throw Error(Code::not_found, cat("This user has no ", kind, " named ", in_quotes(name),
                                       ". `postern ", kind, " list` shows the names."));
    }
    store::delete_upstream(tx.db, upstream->id);
    core_.audit.append(tx, {user.name, "", cat(kind, ".removed"), "allow", "", {name}});
    const auto calls_it = [&](const Action& action) { return action.upstream_id == upstream->id; };
    return outbox_.stop_waiting(
        tx, user.id, calls_it,
        kind == Upstream::kMcp ? "Its server was removed." : "Its service was removed.");
  });
  egress_.close_connections(user.id);
  return withdrawn;
}

}  // namespace postern
