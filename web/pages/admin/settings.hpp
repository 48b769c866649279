// The pages of Settings. An account's problem may quote its server.
#pragma once

#include "policy/values/text.hpp"
#include "web/pages/forms.hpp"

namespace postern::web {

struct AccountView {
  std::string name;
  std::string address;
  bool synced = false;
  std::size_t messages = 0;
  std::size_t done = 0, total = 0;  // Of the first sync.
  std::string problem;
  std::size_t calendars = 0;
  bool by_oauth = false;
  bool must_sign_in = false;
};

// An account that has just been added, and the automations that do not work on it.
struct JoinOffer {
  std::string account;
  Strings automations;
};
Response accounts_page(const Frame& frame, const std::vector<AccountView>& accounts,
                       const JoinOffer& offer);

struct AccountForm {
  enum Access { password, oauth, folder };
  std::string name;  // With none it adds one.
  Access access = password;
  std::string found;  // Where the servers in the form came from,
  std::string help;   // and where to get a password for them.
};
Response account_page(const Frame& frame, const FormState& state, const AccountForm& form);
// "120 of 4000 messages"
std::string progress_words(const AccountView& account);

Response profile_page(const Frame& frame, const FormState& state, const Strings& zones);

// A service or a model vendor.
struct EndpointView {
  std::string name;
  std::string url;
  std::string detail;  // The secret's header, or the API.
  bool has_secret = false;
};

Response services_page(const Frame& frame, const std::vector<EndpointView>& services);
Response new_service_page(const Frame& frame, const FormState& state);
Response models_page(const Frame& frame, const std::vector<EndpointView>& models);
Response new_model_page(const Frame& frame, const FormState& state);
Response model_key_page(const Frame& frame, const FormState& state, const EndpointView& vendor);

struct UserView {
  std::string name;
  bool admin = false;
  bool paused = false;
};

Response users_page(const Frame& frame, const std::vector<UserView>& users);
Response new_user_page(const Frame& frame, const FormState& state);

}  // namespace postern::web
