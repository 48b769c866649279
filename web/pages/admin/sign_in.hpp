// The pages that lead from an address to a sign-in at its provider.
#pragma once

#include "web/pages/forms.hpp"

namespace postern::web {

Response address_page(const Frame& frame, const FormState& state);

struct ProviderView {
  std::string id, name;
  std::string console_url;  // Where a client is registered.
  std::string servers;
  bool needs_secret = false;
  bool is_microsoft = false;  // It has tenants, a device code, and two APIs.
  bool takes_password = false;
};

// For a new account, or with its name for a stored one.
Response client_page(const Frame& frame, const FormState& state, const ProviderView& provider,
                     std::string_view account);

struct SignInView {
  std::string id, provider, url;
  std::string user_code;  // In the device flow.
  std::string words;      // How far it has come.
  std::string problem;    // If it has failed.
};

Response signing_in_page(const Frame& frame, const FormState& state, const SignInView& view);

}  // namespace postern::web
