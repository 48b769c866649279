// The socket in the home for sandboxes. It serves what the agent's listener serves, and no command.
#pragma once

#include "gateway/base/home.hpp"
#include "web/server/server.hpp"

namespace postern {

class RunSocket : boost::noncopyable {
 public:
  RunSocket(const Home& home, web::Server& server, web::Service& agents);
  ~RunSocket();

 private:
  std::string path_;
};

}  // namespace postern
