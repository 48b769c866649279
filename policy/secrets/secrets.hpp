// Hides one-time codes and sign-in or reset links. This is a heuristic.
#pragma once

#include "policy/values/text.hpp"

namespace postern::policy {

// Raise this when the heuristic changes: mirrors are then rebuilt.
constexpr int kSecretsVersion = 3;

constexpr std::string_view kHiddenCode = "[code hidden]";
constexpr std::string_view kHiddenLink = "[link hidden]";

// Where a mail comes from. With the defaults, only its words decide.
struct Provenance {
  std::string_view from;   // The bare address.
  bool automatic = false;  // It has List-*, Auto-Submitted or Precedence headers.
  bool known = false;      // The owner has written to the sender.
};

struct Masked {
  std::string subject;
  std::string text;
  Strings hidden;  // Each distinct value that was replaced.
  // The mail is about access to an account: it holds a secret or is an alert. Tokens that were
  // hidden in ordinary links do not count.
  bool security = false;
};

// The subject is context for the text and the text for the subject, and a value found in one is
// hidden in both. The marks do not depend on the values, not even on their length. For an
// attachment, pass its mail's subject and the attachment's text.
Masked hide_secrets(std::string_view subject, std::string_view text,
                    const Provenance& provenance = {});

}  // namespace postern::policy
