// The gateway, wired together over one home. Only this file sees the keys and all the parts at
// once: each part is handed what it needs.
#pragma once

#include "gateway/features/accounts/accounts.hpp"
#include "gateway/features/actions/actions.hpp"
#include "gateway/features/activity/activity.hpp"
#include "gateway/features/automation/automations.hpp"
#include "gateway/features/memory/memories.hpp"
#include "gateway/features/notices/notices.hpp"
#include "gateway/features/oauth/authorization_server.hpp"
#include "gateway/features/questions/questions.hpp"
#include "gateway/features/tokens/agent_tokens.hpp"
#include "gateway/features/upkeep/upkeep.hpp"
#include "gateway/features/upstreams/upstreams.hpp"
#include "gateway/features/users/users.hpp"
#include "gateway/frontends/control/client.hpp"

namespace postern {

// It opens the state, and starts nothing.
struct Gateway : OpenHome {
  Gateway(const Home& home, Settings settings, Clock now)
      : db(home.state_file()),
        keys(Keys::open(home, *db.read())),
        core(home, std::move(settings), std::move(now), db, keys) {}

  const Registry& commands() const override { return registry; }
  void rotate_key() override { upkeep::rotate_key(core, keys); }

  Database db;
  const Keys keys;
  Core core;
  Tokens tokens{core};
  Logins logins{core, keys.sessions};
  RateLimits rate_limits{core};
  Approvals approvals{core, logins};
  Credentials credentials{core, keys.credentials};
  Egress egress{core, credentials};
  Outbox outbox{core};
  Registry registry{core, tokens, outbox, dispatcher};
  // After the registry, so that its threads end before the features do.
  Dispatcher dispatcher{core, outbox};

  // The features, in their order: each may include only those before it, which
  // tests/lint/layers.py reads from these lines. Tools are listed in this order too.
  Mail& mail = registry.add<Mail>(core, outbox, credentials, egress, keys.mail_ids);
  Memories& memories = registry.add<Memories>(core, mail);
  Questions& questions = registry.add<Questions>(core, outbox, mail);
  Calendars& calendars = registry.add<Calendars>(core, mail, egress, keys.mail_ids);
  Accounts& accounts = registry.add<Accounts>(core, tokens, outbox, credentials, egress,
                                              mail.mailboxes, calendars, registry);
  Services& services = registry.add<Services>(core, outbox, credentials, egress, mail.mailboxes);
  Models& models = registry.add<Models>(core, rate_limits, egress, services);
  Runs& runs = registry.add<Runs>(core, tokens, outbox, dispatcher, models);
  Upstreams& upstreams =
      registry.add<Upstreams>(core, credentials, egress, services, mail.mailboxes);
  AuthorizationServer& authorization =
      registry.add<AuthorizationServer>(core, tokens, rate_limits, outbox, egress, keys.sessions);
  Automations& automations =
      registry.add<Automations>(automation::Handles{core,
                                                    tokens,
                                                    approvals,
                                                    outbox,
                                                    mail.mailboxes,
                                                    registry,
                                                    {keys.credentials, "automation "}},
                                logins, runs);
  Notices& notices = registry.add<Notices>(
      core, accounts, crypto::Sealer(keys.credentials, "channel "), keys.mail_ids);
  Actions& actions =
      registry.add<Actions>(core, approvals, outbox, mail, questions, automations, registry);
  AgentTokens& agent_tokens =
      registry.add<AgentTokens>(core, tokens, outbox, mail.for_agents, registry);
  Users& users = registry.add<Users>(core, tokens, logins, mail.mailboxes, registry);
  Activity& activity = registry.add<Activity>(core);
  Upkeep& upkeeping = registry.add<Upkeep>(core, mail.mailboxes, calendars);
};

}  // namespace postern
