// What `postern run` and `actions apply` ask of the gateway, which for them starts no process and
// writes no file.
#include "gateway/features/runs/commands.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

#include "gateway/base/crypto.hpp"
#include "gateway/base/names.hpp"
#include "gateway/features/models/models.hpp"
#include "gateway/features/registry/command.hpp"
#include "gateway/features/runs/files_kind.hpp"
#include "gateway/features/runs/runs.hpp"
#include "gateway/features/runs/store.hpp"
#include "gateway/programs/postern/wiring/gateway.hpp"

namespace postern::control {
namespace {

// For setting up before the time limit counts, and for holding the changes after it.
constexpr Seconds kMargin = std::chrono::minutes(10);
constexpr Seconds kLongestRun = std::chrono::days(3650);

// Such as "run-codex-3fa9c1d2".
std::string token_name(const SandboxOptions& options) {
  if (options.command.empty()) throw invalid("There is no command to run.");
  auto program = lower(sandbox::name_of(options.command.front()));
  program.resize(std::min(program.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-"),
                          std::min<std::size_t>(program.size(), 20)));
  return crypto::random_id(program.empty() ? "run-" : cat("run-", program, '-'), 4);
}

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

void require_models(Gateway& gateway, const Caller& caller, const policy::Grant& grant) {
  Strings usable;
  for (const auto& model : gateway.models->usable_by(caller)) usable.push_back(lower(model.name));
  for (const auto& wanted : grant.models) {
    if (contains(usable, lower(wanted.name))) continue;
    throw Error(Code::not_found,
                cat(caller.user.name, " has no model named ", in_quotes(wanted.name),
                    ". `postern model list` shows them, and `postern model add` adds one."));
  }
}

json::object start(Gateway& gateway, const json::object& args) {
  auto pipe = take_pipe(gateway.home, text_at(args, "pipe"));
  const auto user = chosen_user(*gateway.db.read(), args);
  return start_run(gateway, user, nullptr, std::move(pipe), args);
}

json::object finish(Gateway& gateway, const json::object& args) {
  gateway.runs->finish(integer_at(args, "token_id").value_or(0));
  return {};
}

// The run's token, or if a restart has expired it, one without rights that only carries the files.
Caller author_of(Gateway& gateway, std::int64_t token_id) {
  const auto caller = load_caller(*gateway.db.read(), token_id, gateway.now());
  if (!caller) throw Error(Code::not_found, "The run's user has been removed.");
  if (caller->revoked()) throw Error(Code::denied, "The run's token was revoked.");
  if (caller->user.paused) throw Error(Code::denied, "The run's user is paused.");
  if (!caller->refusal(gateway.now())) return *caller;
  const policy::Grant nothing{.expires = std::chrono::minutes(1)};
  // So that revoking the token that started the run stops these files too.
  const auto parent_id = caller->token().parent_id;
  const auto parent =
      parent_id ? load_caller(*gateway.db.read(), *parent_id, gateway.now()) : std::nullopt;
  if (parent) return *gateway.tokens.identify(gateway.tokens.narrow(*parent, nothing));
  const auto name = crypto::random_id("run-files-", 4);
  const auto carrier = gateway.tokens.identify(gateway.tokens.create(caller->user, name, nothing));
  gateway.db.write([&](Tx& tx) { store::insert_run(tx.db, carrier->token().id); }, Survives::crash);
  return *carrier;
}

json::object hold(Gateway& gateway, const json::object& args) {
  const auto proposal = FilesKind::propose(sandbox::ChangeSet::read(
      text_at(args, "payload"), from_base64(text_at(args, "body")).value_or("")));
  const auto author = author_of(gateway, integer_at(args, "token_id").value_or(0));
  const RequestKey request{digest_of(proposal.kind, proposal.content)};
  return {{"action_id", gateway.outbox.propose(author, request, FilesKind::decide(), proposal).id}};
}

json::object state(Gateway& gateway, const json::object& args) {
  const auto action = gateway.outbox.find(owner_of(gateway, args), text_at(args, "id"));
  return {{"state", state_name(action.state)}};
}

json::object lend(Gateway& gateway, const json::object& args) {
  const auto content = gateway.dispatcher.lend(owner_of(gateway, args), text_at(args, "id"));
  return {{"payload", content.payload}, {"body", base64(content.body)}};
}

json::object report(Gateway& gateway, const json::object& args) {
  const auto status = flag_at(args, "done")    ? Outcome::done
                      : flag_at(args, "retry") ? Outcome::retry
                                               : Outcome::failed;
  gateway.dispatcher.take_report(owner_of(gateway, args), text_at(args, "id"),
                                 {status, text_at(args, "detail")});
  return {};
}

}  // namespace

json::object start_run(Gateway& gateway, const User& user, const Caller* parent,
                       Descriptor lifeline, const json::object& args) {
  if (user.paused) {
    throw Error(Code::denied, cat("The agents of ", user.name, " are paused. To let them work: ",
                                  "postern resume --user ", user.name));
  }
  auto options = SandboxOptions::from_json(object_at(args, "options"));
  auto grant = policy::parse_grant_json(text_at(args, "grant")).value();
  grant.expires = std::min(grant.expires.value_or(Seconds::max()),
                           std::clamp(options.limits.time, Seconds(0), kLongestRun) + kMargin);
  auto secret = parent != nullptr ? gateway.tokens.narrow(*parent, grant)
                                  : gateway.tokens.create(user, token_name(options), grant);
  const auto caller = gateway.tokens.identify(secret);
  const auto token_id = caller->token().id;
  const auto launch = gateway.runs->prepare(*caller, secret, std::move(options));
  gateway.runs->finish_with(*caller, std::move(lifeline));
  require_models(gateway, *caller, grant);
  return {{"token_id", token_id}, {"launch", launch.to_json()}};
}

std::vector<Handler> run_commands() {
  return {{"run.start", start},   {"run.finish", finish}, {"files.hold", hold},
          {"files.state", state}, {"files.lend", lend},   {"files.report", report}};
}

}  // namespace postern::control
