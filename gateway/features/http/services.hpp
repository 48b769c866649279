// The HTTP services that agents may call.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "gateway/features/registry/feature.hpp"

namespace postern {

class HttpKind;
class Upstreams;

class Services : public Part {
 public:
  explicit Services(Gateway& gateway);
  ~Services() override;

  // No service or model is ever reached at these. Call it before anything is started.
  void set_own_listeners(const std::vector<std::string>& urls);
  void start() override;
  void forget(std::int64_t user_id) override;

  Upstreams& upstreams() { return *upstreams_; }

 private:
  const std::unique_ptr<Upstreams> upstreams_;
  const std::unique_ptr<HttpKind> kind_;
};

}  // namespace postern
