// Runs of an agent in the sandbox, and the files that they changed.
#pragma once

#include <memory>

#include "gateway/base/home.hpp"
#include "gateway/core/identity/tokens.hpp"
#include "gateway/core/outbox/dispatcher.hpp"
#include "gateway/features/models/models.hpp"
#include "gateway/features/runs/files_kind.hpp"
#include "gateway/features/runs/sandbox/launch.hpp"
#include "web/server/server.hpp"

namespace postern {

class Runs : public Feature {
 public:
  struct Started {
    std::int64_t token_id = 0;
    Launch launch;
  };

  Runs(Core& core, Tokens& tokens, Outbox& outbox, Dispatcher& dispatcher, Models& models)
      : core_(core), tokens_(tokens), outbox_(outbox), dispatcher_(dispatcher), models_(models) {}
  ~Runs() override;

  Declarations declare() override;
  // Both finish every open run: one that `serve` does not watch over has lost its socket.
  void start() override;
  void stop() override;

  // Records that the caller's token, whose secret that is, goes into a sandbox. Any workdir is
  // named as it will be inside. Gives what run_captured() takes: the options with Postern's
  // variables, and the agents' configuration.
  Launch prepare(const Caller& caller, const std::string& secret, SandboxOptions options);
  // Expires the token of a run that has ended. What it proposed stays in the queue.
  void finish(std::int64_t token_id);

  // For `postern run`, which starts the process itself. Makes the run's token, narrowed from the
  // actor's if it has one, and looks at none of the paths. The run ends once the lifeline stirs: a
  // pipe's other end is closed, or a pidfd's process is gone.
  Started begin(const Actor& actor, policy::Grant grant, SandboxOptions options,
                Descriptor lifeline);
  // These two throw `not_found` for a run that is not the actor's.
  void end(const Actor& actor, std::int64_t token_id);
  Action hold_files(const Actor& actor, std::int64_t token_id, const sandbox::ChangeSet& changes);

 private:
  struct Watched {
    std::int64_t user_id = 0;
    Descriptor lifeline;
    bool finished = false;
  };

  void require_own(const Actor& actor, std::int64_t token_id) const;
  Caller author_of(std::int64_t token_id);
  // Throws `limited`, having finished the run, if the user has too many.
  void finish_with(const Caller& run, Descriptor lifeline);
  void watch();
  void finish_all();

  Core& core_;
  Tokens& tokens_;
  Outbox& outbox_;
  Dispatcher& dispatcher_;
  Models& models_;
  FilesKind files_;
  std::mutex mutex_;
  std::map<std::int64_t, Watched> watched_;  // By token.
  bool stopping_ = false;
  net::Signal changed_;
  std::thread watcher_;
};

namespace sandbox {
// Of several routes with one API, the first counts. The owner's own variables win, but for
// POSTERN_URL and POSTERN_TOKEN.
void configure_agents(Launch& launch, const std::string& token,
                      const std::vector<ModelAccess>& routes);

// The PATH inside, with those folders after Postern's own.
std::string search_path(const Strings& more);
}  // namespace sandbox

// The socket in the home for sandboxes. It serves what the agent's listener serves, and no command.
class RunSocket : boost::noncopyable {
 public:
  RunSocket(const Home& home, web::Server& server, web::Service& agents);
  ~RunSocket();

 private:
  std::string path_;
};

}  // namespace postern
