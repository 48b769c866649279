// The page on which a session begins.
#pragma once

#include <string>

#include "web/http.hpp"

namespace postern::web {

struct LoginView {
  std::string user;  // As typed before.
  std::string error;
  bool ended = false;  // A session has just ended, so the browser forgets its key.
};

Response login_page(const LoginView& view, int status = 200);

}  // namespace postern::web
