// What every page of a session needs: what waits, and the frame with its counts and alerts.
#pragma once

#include <vector>

#include "gateway/frontends/dashboard/visit.hpp"

namespace postern {

struct Overview {
  explicit Overview(const Visit& visit);

  std::vector<Action> queue;
  std::vector<Draft> drafts;
  web::Frame frame;
};

}  // namespace postern
