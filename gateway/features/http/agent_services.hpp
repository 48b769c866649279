// All that a tool can do with services.
#pragma once

#include "gateway/features/registry/tool.hpp"
#include "policy/http.hpp"

namespace postern {

class AgentServices {
 public:
  explicit AgentServices(Core& core) : core_(core) {}

  // Judges a request that policy::checked gave, and stores it as held or allowed.
  Action propose(Call& call, policy::HttpRequest request) const;

 private:
  Core& core_;
};

namespace tools {
std::vector<Tool> http(const AgentServices& services);
}

}  // namespace postern
