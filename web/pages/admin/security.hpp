// The pages that guard the login, under B/settings/security.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "web/pages/forms.hpp"

namespace postern::web {

struct SecurityView {
  struct Passkey {
    std::string id, name, host;
    Moment created = 0;
    std::optional<Moment> used;
  };
  struct Session {
    std::string id, browser, method;
    Moment created = 0;
    bool current = false;
  };
  std::vector<Passkey> passkeys;
  std::vector<Session> sessions;
  std::int64_t recovery_codes = 0;
  std::string notice;
};

Response security_page(const Frame& frame, const SecurityView& view);

// A change that needs fresh proof. Its page's form posts to the page's own address.
struct SecurityStep {
  enum class Change { add_passkey, remove_passkey, approval_on, approval_off, codes, password };
  Change change = Change::password;
  std::string path;     // Below the base. It is also the purpose that a passkey signs.
  std::string subject;  // The name of the passkey to remove.
  bool takes_password = false;
  bool takes_passkey = false;
  std::string replaces;  // The version of the recovery codes that it would replace.
};

Response security_step_page(const Frame& frame, const SecurityStep& step, const FormState& state,
                            int status);
Response recovery_codes_page(const Frame& frame, const std::vector<std::string>& codes,
                             std::string notice);

}  // namespace postern::web
