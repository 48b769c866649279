// Gives commands to a home: to the process that holds it, or else in this process.
#pragma once

#include <memory>

#include "connectors/http/client.hpp"
#include "gateway/features/registry/registry.hpp"

namespace postern {

// A home that this process holds the lock of, and has opened.
class OpenHome {
 public:
  using Opener = std::unique_ptr<OpenHome> (*)(const Home&);

  virtual ~OpenHome() = default;
  virtual const Registry& commands() const = 0;
  // Nothing else may be using the home, and it must be closed afterwards.
  virtual void rotate_key() = 0;
};

// One command over a socket. Throws its Error.
json::object send_command(http::Client& socket, std::string_view command, const json::object& args,
                          const std::string& bearer = "");

class ControlClient {
 public:
  // Waits while another command has the home to itself.
  ControlClient(const std::string& path, OpenHome::Opener open);
  ~ControlClient();

  // Throws the command's Error.
  json::object call(std::string_view command, const json::object& args = {});
  // Differs each time that `serve` starts. Empty if nothing serves.
  std::string instance() const { return text_at(about_, "instance"); }
  // Where `serve` listens for agents; empty if it is not running.
  std::string agent_url() const { return text_at(about_, "agent_url"); }
  const Home& home() const { return home_; }

  // Null unless this process holds the home.
  OpenHome* held();
  // Lets other commands in, while a long one holds the home.
  void share();

 private:
  struct Held;
  bool connect(OpenHome::Opener open);

  Home home_;
  std::unique_ptr<Held> held_;
  std::unique_ptr<http::Client> remote_;
  json::object about_;
};

}  // namespace postern
