// The owner's listener. Anyone who can connect supplies its input, agents and other sites' pages
// too. A token means nothing here.
#pragma once

#include "gateway/frontends/dashboard/visit.hpp"

namespace postern {

class OwnerService : public web::Service {
 public:
  // Gives nothing for a path that is not its own.
  using Route = std::optional<web::Response> (*)(const Visit&);

  // `more` serves the pages that are built on this folder.
  OwnerService(const Handles& with, Strings hosts, Route more)
      : with_(with), hosts_(std::move(hosts)), more_(more) {}

  std::variant<std::size_t, web::Response> admit(const web::Request& head) override;
  void handle(web::Request request, web::Respond respond) override;
  web::Standing standing_of(const web::Request& request) override;
  web::Response error(int status, std::string_view message) override;

 private:
  web::Response route(const web::Request& request);
  std::optional<User> find_session(const web::Request& request, SessionSecrets& secrets);
  web::Response in_session(const web::Request& request);

  const Handles with_;
  Strings hosts_;
  Route more_;
};

// The pages and forms that need no session, and begin one. Anyone who can connect fills them in.
constexpr std::string_view kSessionCookie = "postern_session";
constexpr std::string_view kBrowserCookie = "postern_browser";
constexpr std::string_view kSessionPath = "/s/";

// Nothing for a path that is not its own.
std::optional<web::Response> entrance_route(const Handles& with, const web::Request& request);
// The login, for a request to a session that is over or is another browser's. `path` is what
// follows the session's key.
web::Response session_ended(const Handles& with, const web::Request& request,
                            std::string_view path);
web::Response log_out(const Visit& visit);

// Empty if the browser has none.
std::string mark_in(const web::Request& request);
// Such as "Safari on iPhone", in words of our own, since the header is anyone's to write.
std::string browser_of(const web::Request& request);

// The field `password` of a form that sets one, and repeats it in `again`. Throws Error.
std::string new_password(web::Form form);

}  // namespace postern
