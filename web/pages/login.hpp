// The page on which a session begins.
#pragma once

#include <string>

#include "web/http.hpp"

namespace postern::web {

struct LoginView {
  std::string user;  // As typed before.
  std::string error;
  bool ended = false;  // A session has just ended, so the browser forgets its key.
  enum class Step { login, first, recover };
  Step step = Step::login;
  std::string secret;  // The first login's secret or a recovery code, as typed before.
  bool offers_passkey = false;
};

Response login_page(const LoginView& view, int status = 200);

}  // namespace postern::web
