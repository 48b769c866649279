#include <unistd.h>

#include "gateway/base/log.hpp"
#include "gateway/features/runs/runs.hpp"
#include "gateway/features/runs/sandbox/protocol.hpp"

namespace postern {

RunSocket::RunSocket(const Home& home, web::Server& server, web::Service& agents)
    : path_(home.run_socket()) {
  ::unlink(path_.c_str());
  server.listen_unix(path_, agents);
  // Where that user cannot exist, root can start no sandbox either, and `run` says why.
  if (::geteuid() == 0 && ::chown(path_.c_str(), sandbox::kStranger, sandbox::kStranger) != 0) {
    log(Level::warning, "sandbox.unavailable",
        {{"problem",
          "The socket for runs cannot be given to the user that root's sandboxes run as."}});
  }
}

RunSocket::~RunSocket() { ::unlink(path_.c_str()); }

}  // namespace postern
