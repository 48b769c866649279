// Gives commands to a home: to the process that holds it, or else in this process.
#pragma once

#include <memory>
#include <optional>

#include "connectors/http/client.hpp"
#include "gateway/base/home.hpp"
#include "policy/values/json.hpp"

namespace postern {

struct Gateway;

// One command over a socket. Throws its Error.
json::object send_command(http::Client& socket, std::string_view command, const json::object& args,
                          const std::string& bearer = "");

class ControlClient {
 public:
  // Waits while another command has the home to itself.
  explicit ControlClient(const std::string& path);
  ~ControlClient();

  // Throws the command's Error.
  json::object call(std::string_view command, const json::object& args = {});
  // Differs each time that `serve` starts. Empty if nothing serves.
  std::string instance() const { return text_at(about_, "instance"); }
  // Where `serve` listens for agents; empty if it is not running.
  std::string agent_url() const { return text_at(about_, "agent_url"); }
  const Home& home() const { return home_; }

  // The gateway, if this process holds the home.
  Gateway* held();
  // Lets other commands in, while a long one holds the home.
  void share();

 private:
  struct Held;
  bool reach();

  Home home_;
  std::unique_ptr<Held> held_;
  std::unique_ptr<http::Client> remote_;
  json::object about_;
};

}  // namespace postern
