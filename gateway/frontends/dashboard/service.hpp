// The owner's listener. Anyone who can connect supplies its input, agents and other sites' pages
// too. A token means nothing here.
#pragma once

#include "gateway/core/identity/logins.hpp"
#include "policy/values/text.hpp"
#include "web/http.hpp"

namespace postern {

struct Gateway;
struct Visit;

class OwnerService : public web::Service {
 public:
  // Gives nothing for a path that is not its own.
  using Route = std::optional<web::Response> (*)(const Visit&);

  // `more` serves the pages that are built on this folder.
  OwnerService(Gateway& gateway, Strings hosts, Route more)
      : gateway_(gateway), hosts_(std::move(hosts)), more_(more) {}

  std::variant<std::size_t, web::Response> admit(const web::Request& head) override;
  void handle(web::Request request, web::Respond respond) override;
  web::Response error(int status, std::string_view message) override;

 private:
  web::Response route(const web::Request& request);
  std::optional<User> find_session(const web::Request& request, SessionSecrets& secrets);
  web::Response in_session(const web::Request& request);

  Gateway& gateway_;
  Strings hosts_;
  Route more_;
};

}  // namespace postern
