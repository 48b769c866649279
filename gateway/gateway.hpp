// The gateway's parts, wired together over one home.
#pragma once

#include "gateway/core.hpp"
#include "gateway/identity/limits.hpp"
#include "gateway/identity/logins.hpp"
#include "gateway/identity/tokens.hpp"
#include "gateway/mail/drafts.hpp"
#include "gateway/mail/mailboxes.hpp"
#include "gateway/mail/organize.hpp"
#include "gateway/mail/send_kind.hpp"
#include "gateway/outbox/dispatcher.hpp"
#include "gateway/outbox/outbox.hpp"
#include "gateway/outbox/permission.hpp"

namespace postern {

struct Gateway : Core {
  // Opens the state, and starts nothing.
  Gateway(const Home& opened, Settings chosen, Clock time);

  Tokens tokens{*this};
  Logins logins{*this};
  RateLimits rate_limits{*this};
  Mailboxes mailboxes{*this};
  Outbox outbox{*this};
  Drafts drafts{*this, mailboxes, outbox};
  OrganizeKind organize{*this, mailboxes, outbox};
  PermissionKind permission{*this, tokens};
  SendKind send{*this, mailboxes};
  Dispatcher dispatcher{*this, outbox};
};

inline Gateway::Gateway(const Home& opened, Settings chosen, Clock time)
    : Core(opened, std::move(chosen), std::move(time)) {
  outbox.add_kind(Letter::kKind, send);
  outbox.add_kind(OrganizeKind::kName, organize);
  outbox.add_kind(PermissionKind::kName, permission);
}

}  // namespace postern
