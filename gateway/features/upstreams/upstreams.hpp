// The feature that puts other MCP servers behind Postern's approval.
#pragma once

#include "gateway/features/http/services.hpp"
#include "gateway/features/upstreams/agent_upstreams.hpp"
#include "gateway/features/upstreams/call_kind.hpp"
#include "gateway/features/upstreams/store.hpp"

namespace postern {

struct NewMcpServer {
  NewUpstream endpoint;  // Its name and secret, and its URL unless it is a program.
  std::optional<ServerProgram> program;
  json::object variables;
  std::string secret_variable;  // The one that gets the secret.
};

// For a server that asks for a sign-in.
struct McpSignIn {
  std::string redirect;   // Where the owner's browser is to come back.
  std::string client_id;  // Empty: Postern registers itself.
};

// A server as its owner sees it.
struct UpstreamInfo {
  Upstream record;
  std::shared_ptr<const Catalog> catalog;
  UpstreamCondition condition;

  // Sentences on where it is, and what it can reach.
  Strings describe() const;
};

class Upstreams : public Feature {
 public:
  Upstreams(Core& core, const Credentials& credentials, const Egress& egress, Services& services,
            Mailboxes& mailboxes)
      : core_(core),
        credentials_(credentials),
        egress_(egress),
        services_(services),
        kind_(core, servers_, mailboxes, services.responses) {}

  Declarations declare() override;
  std::vector<ToolRef> more_tools(const Caller& caller) override {
    return for_agents_.tools_of(caller);
  }
  ToolRef find_tool(const Caller& caller, std::string_view name) override {
    return for_agents_.find(caller, name);
  }
  void start() override { servers_.start(); }
  void stop() override { servers_.stop(); }
  void forget_user(std::int64_t user_id) override { servers_.reload(user_id); }

  // Lists its tools, pins them and stores it. If it asks for a sign-in first, this gives the URL to
  // open instead, and finish_sign_in() does the rest. Only the home's owner may name a program.
  std::optional<std::string> add(const Actor& actor, const NewMcpServer& wanted,
                                 const McpSignIn& way);
  // Gives the URL to open. The server keeps its pins.
  std::string sign_in_again(const Actor& actor, std::string_view name, const McpSignIn& way);
  // With the URL or query at which the browser came back. Gives the server's name.
  std::string finish_sign_in(const Actor& actor, std::string_view redirected);

  std::vector<UpstreamInfo> list(const Actor& actor);
  UpstreamInfo find(const Actor& actor, std::string_view name);
  // Has it list its tools now. If it cannot, its condition says why.
  UpstreamInfo check(const Actor& actor, std::string_view name);
  // Pins the tools that it offers, if they still have that digest.
  void accept(const Actor& actor, std::string_view name, std::string_view digest);
  // Counts the waiting calls that it withdrew.
  int remove(const Actor& actor, const std::string& name);

 private:
  struct SigningIn {
    Upstream record;
    connectors::oauth::Client client;
    connectors::oauth::Challenge challenge;
    Time expires;
  };

  UpstreamServers::Server require(const Actor& actor, std::string_view name);
  // Throws mcp::Refused if it wants a secret or a sign-in, and was given none.
  json::array try_out(Upstream record, const McpSecrets& secrets) const;
  void store_new(const User& user, Upstream record, const McpSecrets& secrets,
                 const json::array& tools);
  // Nothing if the server has no objection to a stranger. `tools` then has its list.
  std::optional<std::string> begin_sign_in(Upstream record, const McpSignIn& way,
                                           json::array& tools);

  Core& core_;
  const Credentials& credentials_;
  const Egress& egress_;
  Services& services_;
  UpstreamServers servers_{core_, egress_};
  UpstreamKind kind_;
  const AgentUpstreams for_agents_{servers_};
  std::mutex mutex_;
  std::list<SigningIn> signing_in_;
};

}  // namespace postern
