// The listener for Prometheus. Whoever can reach it may ask, so it tells totals and names nobody.
#pragma once

#include "policy/values/text.hpp"
#include "web/server/server.hpp"

namespace postern {

struct Gateway;

class MetricsService : public web::Service {
 public:
  MetricsService(Gateway& gateway, Strings hosts);

  std::variant<std::size_t, web::Response> admit(const web::Request& head) override;
  void handle(web::Request request, web::Respond respond) override;
  web::Response error(int status, std::string_view message) override;

 private:
  Gateway& gateway_;
  const Strings hosts_;
  const std::int64_t started_;
};

}  // namespace postern
