#include "gateway/core/egress/mcp.hpp"

#include "connectors/mcp/authorization.hpp"

namespace postern {
namespace {

constexpr std::size_t kRememberedSecrets = 3;

McpSecrets mcp_secrets_in(const json::object& sealed) {
  return {text_at(sealed, "secret"),
          object_at(sealed, "variables"),
          {.token_url = text_at(sealed, "token_url"),
           .registration = {text_at(sealed, "client_id"), text_at(sealed, "client_secret")},
           .resource = text_at(sealed, "resource"),
           .basic = flag_at(sealed, "basic")},
          text_at(sealed, "refresh_token")};
}

}  // namespace

std::string McpSecrets::text() const {
  return to_text(json::object{{"secret", secret},
                              {"variables", variables},
                              {"token_url", client.token_url},
                              {"client_id", client.registration.id},
                              {"client_secret", client.registration.secret},
                              {"resource", client.resource},
                              {"basic", client.basic},
                              {"refresh_token", refresh_token}});
}

McpExit::McpExit(const Egress& egress, Upstream server, McpLauncher launch, mcp::Watcher watcher)
    : egress_(egress),
      server_(std::move(server)),
      launch_(std::move(launch)),
      watcher_(std::move(watcher)) {
  // One whose seal was taken away could have any command, so that is no way to have no secret.
  if (server_.kind != Upstream::kMcp || server_.sealed_secret.empty())
    throw Error(Code::denied, "Its record has been altered. Remove it, and add it again.");
  secrets_ = mcp_secrets_in(stored_object(egress.secrets_.secret_of(server_)));
  remember(secrets_.secret);
  if (secrets_.refresh_token.empty()) return;
  const auto save = [&egress, server = server_,
                     secrets = secrets_](const connectors::oauth::Saved& saved) mutable {
    secrets.refresh_token = saved.refresh_token;
    egress.credentials_.seal_secret(server, secrets.text());
    egress.core_.db.write([&](Tx& tx) { store::update_upstream_secret(tx.db, server); });
  };
  sign_in_ = std::make_shared<connectors::oauth::Session>(
      located(secrets_.client), connectors::oauth::Saved{secrets_.refresh_token}, save);
}

// Whatever the server names is reached under the same rules as the server.
connectors::oauth::Client McpExit::located(connectors::oauth::Client client) const {
  client.provider = server_.name;
  client.ca_pem = server_.ca_pem;
  client.may_be_plain = server_.local;
  client.locate = [&egress = egress_, local = server_.local](
                      const std::string& host, std::uint16_t port, net::Deadline deadline,
                      const net::Signal* cancel) {
    return egress.locate(host, port, local, deadline, cancel);
  };
  return client;
}

connectors::oauth::Client McpExit::find_sign_in(std::string_view challenge,
                                                const std::string& client_id,
                                                const std::string& redirect) const {
  return mcp::find_authorization(located({.registration = {client_id}, .resource = server_.url}),
                                 challenge, redirect);
}

std::unique_ptr<mcp::Transport> McpExit::open() {
  net::check_cancel(closed_);
  mcp::TransportOptions options{
      static_cast<std::size_t>(egress_.core_.settings.http_response_bytes),
      &closed_,
      {watcher_.tools_changed, [this](const Error& why) { watcher_.ended(scrubbed(why)); }}};
  if (server_.api == "stdio")
    return mcp::over_stdio(launch_(secrets_.variables), std::move(options));
  mcp::HttpServer server{server_.url, server_.ca_pem, located({}).locate};
  if (!secrets_.secret.empty()) server.headers.emplace_back(server_.header, secrets_.secret);
  if (sign_in_) {
    server.bearer = [this, bearer = sign_in_->bearer()](std::string_view refused) {
      auto token = bearer(refused);
      remember(token);
      return token;
    };
  }
  return mcp::over_http(std::move(server), std::move(options));
}

std::shared_ptr<McpExit::Link> McpExit::connect() {
  std::shared_ptr<Link> link;
  clearing([&] {
    link.reset(new Link(shared_from_this()));
    return json::value();
  });
  return link;
}

void McpExit::close() {
  closed_.raise();
  if (sign_in_) sign_in_->close();
}

void McpExit::remember(const std::string& secret) {
  const std::lock_guard lock(mutex_);
  if (secret.empty() ||
      std::ranges::any_of(scrubbers_, [&](const auto& known) { return known.first == secret; }))
    return;
  scrubbers_.emplace_front(secret, policy::Scrubber(secret));
  if (scrubbers_.size() > kRememberedSecrets) scrubbers_.pop_back();
}

json::value McpExit::scrubbed(json::value value) {
  std::unique_lock lock(mutex_);
  const auto scrubbers = scrubbers_;
  lock.unlock();
  for (const auto& known : scrubbers) known.second.scrub_json(value);
  return value;
}

Error McpExit::scrubbed(const Error& error) {
  const auto clean = [this](const std::string& text) {
    return std::string(scrubbed(json::value(text)).get_string());
  };
  return Error(error.code(), clean(error.what())).at("", clean(error.plain()));
}

json::value McpExit::clearing(const std::function<json::value()>& work) {
  try {
    return scrubbed(work());
  } catch (const mcp::Refused& refused) {
    throw mcp::Refused(scrubbed(refused), refused.challenge);
  } catch (const Error& error) {
    throw scrubbed(error);
  }
}

McpExit::Link::Link(const std::shared_ptr<McpExit>& exit)
    : exit_(exit),
      session_([&] { return exit->open(); }, exit->egress_.core_.settings.upstream_time) {}

json::array McpExit::Link::list_tools() {
  return std::move(exit_->clearing([this] { return session_.list_tools(); }).get_array());
}

json::object McpExit::Link::call(const ApprovedStep& step, const mcp::ToolCall& call,
                                 const std::function<void()>& check, bool& sent) {
  const auto commit = [&] {
    check();
    step.commit();
    sent = true;
  };
  return std::move(exit_->clearing([&] { return session_.call(call, commit); }).get_object());
}

}  // namespace postern
