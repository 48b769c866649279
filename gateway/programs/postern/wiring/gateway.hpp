// The gateway's parts, wired together over one home.
#pragma once

#include "gateway/core/core.hpp"
#include "gateway/core/identity/limits.hpp"
#include "gateway/core/identity/logins.hpp"
#include "gateway/core/identity/tokens.hpp"
#include "gateway/core/outbox/dispatcher.hpp"
#include "gateway/core/outbox/outbox.hpp"
#include "gateway/features/mail/drafts.hpp"
#include "gateway/features/mail/mailboxes.hpp"
#include "gateway/features/mail/organize.hpp"
#include "gateway/features/mail/send_kind.hpp"
#include "gateway/features/registry/feature.hpp"
#include "gateway/features/tokens/permission.hpp"

namespace postern {

class Calendars;
class Services;
class Models;
class Runs;
class Automations;
class Notices;
class SignIns;
class Retention;

struct Gateway : Core {
  // Opens the state, and starts nothing.
  Gateway(const Home& opened, Settings chosen, Clock time);
  ~Gateway();

  std::vector<Part*> parts() const;

  // Where `serve` listens. Empty in any other process.
  std::string agent_url, dashboard_url;
  // Set by `serve`: has it stop, rotate the key and start again.
  std::function<void()> rotate_soon;

  Tokens tokens{*this};
  Logins logins{*this};
  RateLimits rate_limits{*this};
  Mailboxes mailboxes{*this};
  Outbox outbox{*this};
  Drafts drafts{*this, mailboxes, outbox};
  OrganizeKind organize{*this, mailboxes, outbox};
  PermissionKind permission{*this, tokens};
  SendKind send{*this, mailboxes};
  // Each may use those before it in its constructor, and registers its own kinds of action.
  const std::unique_ptr<Calendars> calendars;
  const std::unique_ptr<Services> services;
  const std::unique_ptr<Models> models;
  const std::unique_ptr<Runs> runs;
  const std::unique_ptr<Automations> automations;
  const std::unique_ptr<Notices> notices;
  const std::unique_ptr<SignIns> sign_ins;
  const std::unique_ptr<Retention> retention;
  Dispatcher dispatcher{*this, outbox};
};

}  // namespace postern
