// The listener for Prometheus. Whoever can reach it may ask, so it tells totals and names nobody.
#pragma once

#include "gateway/features/mail/mailboxes.hpp"
#include "web/http.hpp"

namespace postern {

class MetricsService : public web::Service {
 public:
  MetricsService(Core& core, Mailboxes& mailboxes, Strings hosts);

  std::variant<std::size_t, web::Response> admit(const web::Request& head) override;
  void handle(web::Request request, web::Respond respond) override;
  web::Response error(int status, std::string_view message) override;

 private:
  Core& core_;
  Mailboxes& mailboxes_;
  const Strings hosts_;
  const std::int64_t started_;
};

}  // namespace postern
