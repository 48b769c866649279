#include "gateway/features/upstreams/upstreams.hpp"

#include "gateway/base/fields.hpp"
#include "policy/upstream.hpp"

namespace postern {
namespace {

constexpr std::size_t kLongestServerName = 24, kMostServers = 50;
constexpr Seconds kSignInTime = std::chrono::minutes(15);

void require_server_name(const std::string& name) {
  if (!name.empty() && name.size() <= kLongestServerName && policy::plain_tool_name(name) == name &&
      !name.starts_with('-') && cat(name, '_').find(policy::kToolSeparator) == npos)
    return;
  throw invalid(
      cat(in_quotes(name),
          " cannot name an MCP server, since it begins the names of its tools. Use up to ",
          kLongestServerName, " of the letters a to z, digits and -, with single _ between them."))
      .at("name");
}

Error unlisted(const Upstream& record, const Error& error) {
  return {error.code() == Code::unauthorized ? Code::invalid : error.code(),
          cat("Postern could not list the tools of ", record.name, ", and stored nothing. ",
              error.what(),
              record.api == "stdio" ? "\nIt sees only /usr and the paths of --read and --write, "
                                      "and has a network only with --network."
                                    : "")};
}

}  // namespace

Strings UpstreamInfo::describe() const {
  return record.api == "stdio" ? ServerProgram::from_json(stored_object(record.url)).describe()
                               : Strings{cat("Postern calls it at ", record.url)};
}

// NOLINTNEXTLINE(performance-unnecessary-value-param): the secret is sealed into the copy.
json::array Upstreams::try_out(Upstream record, const McpSecrets& secrets) const {
  credentials_.seal_secret(record, secrets.text());
  try {
    return exit_to(core_, egress_, record)->connect()->list_tools();
  } catch (const mcp::Refused& refused) {
    if (refused.code() == Code::unauthorized && secrets.secret.empty()) throw;
    throw unlisted(record, refused);
  } catch (const Error& error) {
    throw unlisted(record, error);
  }
}

void Upstreams::store_new(const User& user, Upstream record, const McpSecrets& secrets,
                          const json::array& tools) {
  credentials_.seal_secret(record, secrets.text());
  core_.db.write([&](Tx& tx) {
    services_.insert(tx, user, record);
    store::insert_pins(tx.db, record.id, tools);
  });
  servers_.reload(user.id);
}

std::optional<std::string> Upstreams::add(const Actor& actor, const NewMcpServer& wanted,
                                          const McpSignIn& way) {
  const auto& user = actor.user();
  const auto& name = wanted.endpoint.name;
  require_server_name(name);
  if (servers_.named(user.id, name))
    throw name_taken(cat("This user has an upstream named ", name,
                         " already. Choose another name, or remove that one first."));
  if (servers_.of(user.id).size() >= kMostServers)
    throw Error(Code::limited,
                cat("A user can have ", kMostServers, " MCP servers. Remove one first."));

  Upstream record{.user_id = user.id, .kind = std::string(Upstream::kMcp), .name = name};
  McpSecrets secrets{wanted.endpoint.secret, wanted.variables};
  if (auto program = wanted.program) {
    actor.require_home();
    program->pin_paths();
    record.api = "stdio";
    record.url = to_text(program->to_json());
    if (!wanted.secret_variable.empty()) secrets.variables[wanted.secret_variable] = secrets.secret;
  } else {
    std::tie(record, secrets.secret) = services_.checked(actor, Upstream::kMcp, wanted.endpoint);
    record.api = "http";
    // To some servers a final slash matters, and they only redirect to it.
    if (trim(wanted.endpoint.url).ends_with('/')) record.url += '/';
    if (iequals(record.header, "Authorization") && !secrets.secret.empty() &&
        !contains(secrets.secret, ' '))
      secrets.secret.insert(0, "Bearer ");
  }

  json::array tools;
  if (wanted.program || !secrets.secret.empty()) {
    tools = try_out(record, secrets);
  } else if (auto url = begin_sign_in(record, way, tools)) {
    return url;
  }
  store_new(user, record, secrets, tools);
  return std::nullopt;
}

// NOLINTNEXTLINE(performance-unnecessary-value-param): the secret is sealed into the copy.
std::optional<std::string> Upstreams::begin_sign_in(Upstream record, const McpSignIn& way,
                                                    json::array& tools) {
  std::string challenge;
  try {
    tools = try_out(record, {});
    return std::nullopt;
  } catch (const mcp::Refused& refused) {
    challenge = refused.challenge;
  }
  credentials_.seal_secret(record, McpSecrets().text());
  const auto now = core_.now();
  SigningIn begun{
      record, exit_to(core_, egress_, record)->find_sign_in(challenge, way.client_id, way.redirect),
      connectors::oauth::Challenge::fresh(way.redirect), now + kSignInTime};
  const std::lock_guard lock(mutex_);
  signing_in_.remove_if([&](const SigningIn& other) {
    return other.expires <= now ||
           (other.record.user_id == record.user_id && other.record.name == record.name);
  });
  signing_in_.push_back(begun);
  return begun.challenge.url(begun.client, "");
}

std::string Upstreams::sign_in_again(const Actor& actor, std::string_view name,
                                     const McpSignIn& way) {
  const auto record = require(actor, name)->record;
  json::array tools;
  const bool can = record.api == "http" && iequals(record.header, "Authorization");
  if (auto url = can ? begin_sign_in(record, way, tools) : std::nullopt) return std::move(*url);
  throw invalid(cat(record.name, " asks for no sign-in."));
}

std::string Upstreams::finish_sign_in(const Actor& actor, std::string_view redirected) {
  std::optional<std::string> code;
  std::unique_lock lock(mutex_);
  const auto found = std::ranges::find_if(signing_in_, [&](const SigningIn& one) {
    if (one.record.user_id != actor.user().id || one.expires <= core_.now()) return false;
    code = one.challenge.code_in(one.client, redirected);
    return code.has_value();
  });
  if (!code)
    throw invalid(
        "That address is not the end of a sign-in that you began in the last 15 minutes.");
  auto begun = std::move(*found);
  signing_in_.erase(found);
  lock.unlock();

  auto& record = begun.record;
  const auto tokens = Egress::redeem_code(begun.client, begun.challenge, *code, nullptr);
  const McpSecrets for_now{"Bearer " + tokens.access};
  const auto tools = try_out(record, for_now);
  const auto lasting = tokens.refresh.empty()
                           ? for_now
                           : McpSecrets{.client = begun.client, .refresh_token = tokens.refresh};
  if (record.id == 0) {
    store_new(actor.user(), record, lasting, tools);
    return record.name;
  }
  // So that the old sign-in cannot store a refresh token over the new one.
  require(actor, record.name)->interrupt();
  credentials_.seal_secret(record, lasting.text());
  try {
    core_.db.write([&](Tx& tx) {
      store::update_upstream_secret(tx.db, record);
      store::set_upstream_problem(tx.db, record.id, "", core_.now());
      core_.audit.append(tx,
                         {actor.user().name, "", "upstream.signed_in", "allow", "", {record.name}});
    });
  } catch (const sql::Failure&) {
    servers_.reload(actor.user().id, record.id);
    throw;
  }
  servers_.reload(actor.user().id, record.id);
  return record.name;
}

UpstreamServers::Server Upstreams::require(const Actor& actor, std::string_view name) {
  if (auto server = servers_.named(actor.user().id, name)) return server;
  const auto names =
      mapped(servers_.of(actor.user().id), [](const auto& one) { return one->record.name; });
  throw Error(Code::not_found,
              cat("This user has no MCP server named ", in_quotes(name), ". ",
                  names.empty() ? "See: postern upstream add --help" : suggestion(name, names)));
}

std::vector<UpstreamInfo> Upstreams::list(const Actor& actor) {
  std::vector<UpstreamInfo> all;
  for (auto& condition : store::upstream_conditions(*core_.db.read(), actor.user().id)) {
    if (const auto server = servers_.named(actor.user().id, condition.name))
      all.push_back({server->record, server->catalog(), std::move(condition)});
  }
  return all;
}

UpstreamInfo Upstreams::find(const Actor& actor, std::string_view name) {
  const auto server = require(actor, name);
  const auto conditions = store::upstream_conditions(*core_.db.read(), actor.user().id);
  const auto own = std::ranges::find(conditions, server->record.id, &UpstreamCondition::id);
  return {server->record, server->catalog(), own == conditions.end() ? UpstreamCondition() : *own};
}

UpstreamInfo Upstreams::check(const Actor& actor, std::string_view name) {
  const auto server = require(actor, name);
  try {
    server->check();
  } catch (const Error& error) {
    server->note_problem(error.what());
  }
  return find(actor, name);
}

void Upstreams::accept(const Actor& actor, std::string_view name, std::string_view digest) {
  require(actor, name)->pin(actor.user(), digest);
}

int Upstreams::remove(const Actor& actor, const std::string& name) {
  const int withdrawn = services_.remove(actor, Upstream::kMcp, name);
  servers_.reload(actor.user().id);
  return withdrawn;
}

}  // namespace postern
