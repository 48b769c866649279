// The feature of HTTP services that agents may call. Model vendors and other MCP servers are stored
// like them, so the operations take an Upstream's kind.
#pragma once

#include "gateway/features/http/agent_services.hpp"
#include "gateway/features/http/http_kind.hpp"
#include "gateway/features/registry/feature.hpp"

namespace postern {

struct NewUpstream {
  std::string name, url;
  std::string header;  // Of a service. Empty: Authorization.
  std::string api;     // Of a model.
  std::string secret, ca_pem;
  bool local = false;
};

class Services : public Feature {
 public:
  Services(Core& core, Outbox& outbox, const Credentials& credentials, Egress& egress,
           Mailboxes& mailboxes)
      : responses(core),
        core_(core),
        outbox_(outbox),
        credentials_(credentials),
        egress_(egress),
        kind_(core, mailboxes, egress, responses) {}

  Declarations declare() override {
    return with_commands(Upstream::kService, {tools::http(for_agents_), {&kind_}});
  }
  void start() override { responses.forget_old(); }
  void forget_user(std::int64_t user_id) override { egress_.close_connections(user_id); }

  // Only the home's owner may name an address on this machine or a private network.
  Upstream add(const Actor& actor, std::string_view kind, const NewUpstream& wanted);
  // The two halves of that. The first gives the secret beside it, not yet sealed.
  std::pair<Upstream, std::string> checked(const Actor& actor, std::string_view kind,
                                           const NewUpstream& wanted) const;
  void insert(Tx& tx, const User& user, Upstream& upstream) const;
  std::vector<Upstream> list(const Actor& actor, std::string_view kind) {
    return store::upstreams(*core_.db.read(), actor.user().id, kind);
  }
  // Counts the waiting requests that it withdrew.
  int remove(const Actor& actor, std::string_view kind, const std::string& name);
  // The live tokens and automations whose grants name it.
  Strings dependents(const Actor& actor, std::string_view kind, std::string_view name) const;
  // Of a model vendor, which keeps its name and its address.
  void replace_key(const Actor& actor, const std::string& name, const std::string& key);

  // Adds the commands for services, or for model vendors.
  Declarations with_commands(std::string_view kind, Declarations all);

  Responses responses;

 private:
  Core& core_;
  Outbox& outbox_;
  const Credentials& credentials_;
  Egress& egress_;
  HttpKind kind_;
  const AgentServices for_agents_{core_};
};

}  // namespace postern
