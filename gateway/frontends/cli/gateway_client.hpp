// How `run`, `actions` and `connect` reach a gateway: in a home of one's own, or as one user of a
// service whose home is another system user's.
#pragma once

#include "gateway/frontends/cli/command.hpp"

namespace postern::cli {

constexpr Option kServiceUser{"--user", "USER",
                              "Whose it is; with a service, your login name by default"};

class GatewayClient {
 public:
  enum Proof { password_only, or_token };

  // Asks and connects only once it is called. `or_token` lets POSTERN_TOKEN stand for a password.
  explicit GatewayClient(const Context& context, Proof proof = password_only);

  bool is_service() const { return !service_.empty(); }
  bool by_token() const { return !token_.empty(); }
  // The home, or the service's shared folder. It has the socket for runs, and no sandbox sees it.
  std::string folder() const;
  // Asked for once. A service's user proves who they are with it.
  const std::string& password();

  // Throws the command's Error.
  json::object call(std::string_view command, const json::object& args);

 private:
  std::string user() const;
  json::object send(std::string_view command, const json::object& args,
                    const std::string& bearer) const;

  const Context& context_;
  std::string service_, token_, ticket_;
  std::optional<std::string> password_;
};

// What a command that is suggested next must repeat, so that a service knows who gives it.
std::string user_option(const Context& context);

}  // namespace postern::cli
