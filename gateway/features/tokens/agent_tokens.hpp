// The feature of the tokens that owners give their agents.
#pragma once

#include "gateway/features/mail/agent_mail.hpp"
#include "gateway/features/registry/registry.hpp"
#include "gateway/features/tokens/permission.hpp"

namespace postern {

struct TokenInfo {
  Caller caller;
  std::string state;  // "active", "expired" or "revoked".
  bool is_automation = false;
  std::string problem;  // That an account of its has been removed.
};

class AgentTokens : public Feature {
 public:
  struct Revoked {
    std::size_t tokens = 0;
    int actions = 0;
  };

  AgentTokens(Core& core, Tokens& tokens, Outbox& outbox, const AgentMail& mail,
              const Registry& registry)
      : core_(core), tokens_(tokens), outbox_(outbox), mail_(mail), registry_(registry) {}

  Declarations declare() override;

  // Gives the secret, which is not stored.
  std::string create(const Actor& actor, const std::string& name, const policy::Grant& grant) {
    return tokens_.create(actor.user(), name, grant);
  }
  // An automation's token expires only if its grant says so in words.
  void update(const Actor& actor, std::string_view name, policy::Grant grant, bool names_expiry,
              bool renew = true);
  // Sentences on all that would end with it.
  Strings dependents(const Actor& actor, std::string_view name) const;
  Revoked revoke(const Actor& actor, std::string_view name);
  TokenInfo find(const Actor& actor, std::string_view name) const;
  // Nothing for one that is not the actor's.
  std::optional<TokenInfo> find(const Actor& actor, std::int64_t id) const;
  // Without those of runs that have ended.
  std::vector<TokenInfo> list(const Actor& actor) const;
  // The checks of a real call, in their order, with no effect and no record.
  policy::Decision explain(const Actor& actor, std::string_view token, std::string_view tool_name,
                           json::object args) const;

 private:
  Core& core_;
  Tokens& tokens_;
  Outbox& outbox_;
  const AgentMail& mail_;
  const Registry& registry_;
  PermissionKind permission_{core_, tokens_};
};

namespace tools {
// The tools that concern the token itself.
std::vector<Tool> identity(const AgentMail& mail);
}  // namespace tools

}  // namespace postern
