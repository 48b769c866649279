// What the steps of an automation work with.
#pragma once

#include "gateway/base/crypto.hpp"
#include "gateway/core/identity/tokens.hpp"
#include "gateway/core/outbox/outbox.hpp"
#include "gateway/features/mail/mailboxes.hpp"

namespace postern::automation {

struct Handles {
  Core& core;
  Tokens& tokens;
  Approvals& approvals;
  Outbox& outbox;
  Mailboxes& mailboxes;
  crypto::Sealer sealer;  // For the commands, whose variables may be secrets.
};

}  // namespace postern::automation
