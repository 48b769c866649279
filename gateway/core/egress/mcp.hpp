// The exits to other MCP servers. Calling a tool needs an approved step. Listing the tools and
// signing in are not held, and tell the server nothing of the owner's or of an agent's.
#pragma once

#include "connectors/mcp/session.hpp"
#include "connectors/oauth/session.hpp"
#include "gateway/core/egress/egress.hpp"

namespace postern {

// What is sealed for an MCP server.
struct McpSecrets {
  std::string secret;                // Its header's value, or that of one of its variables.
  json::object variables;            // Of its program.
  connectors::oauth::Client client;  // Of its sign-in, if it has a refresh token.
  std::string refresh_token;

  std::string text() const;
};

// Starts a server's program in a sandbox, with those variables.
using McpLauncher = std::function<std::unique_ptr<mcp::Process>(const json::object& variables)>;

// All that comes back through it is cleared of the server's secrets, errors too.
class McpExit : public std::enable_shared_from_this<McpExit> {
 public:
  // One connection.
  class Link {
   public:
    bool is_open() { return session_.is_open(); }
    json::array list_tools();
    // `check` runs last before the step is committed, and may throw. After any Error but
    // mcp::Refused, the server may have acted if `sent` is set.
    json::object call(const ApprovedStep& step, const mcp::ToolCall& call,
                      const std::function<void()>& check, bool& sent);

   private:
    friend class McpExit;
    explicit Link(const std::shared_ptr<McpExit>& exit);

    const std::shared_ptr<McpExit> exit_;
    mcp::Session session_;
  };

  // It connects to nothing yet. Throws Error if the home's key does not open the secrets.
  McpExit(const Egress& egress, Upstream server, McpLauncher launch, mcp::Watcher watcher = {});
  std::shared_ptr<Link> connect();
  // Ends all that is under way, and stores no later refresh token.
  void close();

  // `challenge` is that of the server's refusal. `client_id` may be empty.
  connectors::oauth::Client find_sign_in(std::string_view challenge, const std::string& client_id,
                                         const std::string& redirect) const;

 private:
  connectors::oauth::Client located(connectors::oauth::Client client) const;
  std::unique_ptr<mcp::Transport> open();
  void remember(const std::string& secret);
  json::value scrubbed(json::value value);
  Error scrubbed(const Error& error);
  json::value clearing(const std::function<json::value()>& work);

  const Egress& egress_;
  const Upstream server_;
  const McpLauncher launch_;
  const mcp::Watcher watcher_;
  McpSecrets secrets_;
  std::shared_ptr<connectors::oauth::Session> sign_in_;
  net::Signal closed_;
  std::mutex mutex_;
  std::list<std::pair<std::string, policy::Scrubber>> scrubbers_;  // For the latest secrets.
};

}  // namespace postern
