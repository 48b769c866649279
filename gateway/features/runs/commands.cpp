// What `postern run` and `actions apply` ask of the gateway, which for them starts no process and
// writes no file.
#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <climits>

#include "gateway/base/fields.hpp"
#include "gateway/features/runs/runs.hpp"

namespace postern {
namespace {

Descriptor take_pipe(const Home& home, const std::string& name) {
  require_plain_name("a pipe", name);
  const auto path = cat(home.path(), '/', name);
  Descriptor pipe(::open(path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC));
  char none = 0;
  // Only a pipe that someone has open for writing has nothing to read yet.
  if (!pipe || ::read(pipe.get(), &none, 1) != -1 || errno != EAGAIN) {
    throw invalid("The run has ended before it began.");
  }
  ::unlink(path.c_str());
  return pipe;
}

// A caller who names another process only changes when their own token ends.
Descriptor process_of(const Arguments& args) {
  const auto pid = args.integer("pid");
  if (args.text("pid_namespace") != link_target("/proc/self/ns/pid")) {
    throw invalid(
        "The service cannot see this process, so it could not end the run's token with it. Run "
        "this outside any container, or in the service's own.");
  }
  Descriptor process(pid > 0 && pid <= INT_MAX ? static_cast<int>(::syscall(SYS_pidfd_open, pid, 0))
                                               : -1);
  if (!process) throw invalid("The run has ended before it began.");
  return process;
}

}  // namespace

Declarations Runs::declare() {
  Declarations all{{}, {&files_}};
  all.add({"run.start", "grant options pipe pid pid_namespace", OpenTo::tokens},
          [this](const Arguments& args) -> json::object {
            auto lifeline = args.sender().owns_home() ? take_pipe(core_.home, args.text("pipe"))
                                                      : process_of(args);
            const auto started =
                begin(args.actor(), args.grant(), SandboxOptions::from_json(args.object("options")),
                      std::move(lifeline));
            return {{"token_id", started.token_id}, {"launch", started.launch.to_json()}};
          });
  all.add({"run.finish", "token_id", OpenTo::tokens}, [this](const Arguments& args) {
    end(args.sender(), args.integer("token_id"));
    return json::object();
  });
  all.add({"files.hold", "token_id payload body", OpenTo::tokens},
          [this](const Arguments& args) -> json::object {
            const auto changes = sandbox::ChangeSet::read(
                args.text("payload"), from_base64(args.text("body")).value_or(""));
            return {{"action_id", hold_files(args.sender(), args.integer("token_id"), changes).id}};
          });
  all.add({"files.state", "id", OpenTo::users}, [this](const Arguments& args) -> json::object {
    return {{"state", state_name(outbox_.find(args.owner_of_action(), args.text("id")).state)}};
  });
  all.add({"files.lend", "id", OpenTo::users}, [this](const Arguments& args) -> json::object {
    const auto content = dispatcher_.lend(args.owner_of_action(), args.text("id"));
    return {{"payload", content.payload}, {"body", base64(content.body)}};
  });
  all.add({"files.report", "id done retry detail", OpenTo::users}, [this](const Arguments& args) {
    const auto status = args.flag("done")    ? Outcome::done
                        : args.flag("retry") ? Outcome::retry
                                             : Outcome::failed;
    dispatcher_.take_report(args.owner_of_action(), args.text("id"), {status, args.text("detail")});
    return json::object();
  });
  return all;
}

}  // namespace postern
