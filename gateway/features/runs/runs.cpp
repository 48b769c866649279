#include "gateway/features/runs/runs.hpp"

#include "gateway/base/crypto.hpp"
#include "gateway/base/log.hpp"
#include "gateway/features/runs/store.hpp"

namespace postern {

namespace {

// For each user. Each takes one of the gateway's descriptors.
constexpr int kMostRuns = 100;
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

}  // namespace

Runs::~Runs() {
  if (watcher_.joinable()) Runs::stop();
}

void Runs::start() {
  finish_all();
  watcher_ = std::thread(&Runs::watch, this);
}

void Runs::stop() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  changed_.raise();
  if (watcher_.joinable()) watcher_.join();
  try {
    finish_all();
  } catch (const std::exception& fault) {
    log_fault("runs", fault);  // The next start will expire their tokens.
  }
}

Launch Runs::prepare(const Caller& caller, const std::string& secret, SandboxOptions options) {
  // Unsynced: a power cut that loses this also ends the run, and the only copy of the secret.
  core_.db.write(
      [&](Tx& tx) {
        store::insert_run(tx.db, caller.token().id);
        auto event = caller.event("run.started");
        event.verdict = "allow";
        core_.audit.append(tx, event);
      },
      Survives::crash);
  Launch launch{.options = std::move(options), .home = core_.home.path()};
  sandbox::configure_agents(launch, secret, models_.usable_by(caller));
  return launch;
}

void Runs::finish(std::int64_t token_id) {
  // If a power cut loses this, the next start does it again.
  core_.db.write(
      [&](Tx& tx) {
        if (!store::end_run(tx.db, token_id, core_.now())) return;
        tokens_.expire(tx, token_id);
        const auto token = store::token_by_id(tx.db, token_id).value();
        const auto user = store::user_by_id(tx.db, token.user_id).value();
        core_.audit.append(tx, {user.name, token.name, "run.ended", "allow"});
      },
      Survives::crash);
  const std::lock_guard lock(mutex_);
  if (const auto found = watched_.find(token_id); found != watched_.end()) {
    found->second.finished = true;
    changed_.raise();
  }
}

void Runs::finish_with(const Caller& run, Descriptor lifeline) {
  std::unique_lock lock(mutex_);
  const auto open = std::ranges::count_if(watched_, [&](const auto& entry) {
    return entry.second.user_id == run.user.id && !entry.second.finished;
  });
  if (open < kMostRuns) {
    watched_[run.token().id] = {run.user.id, std::move(lifeline)};
    return changed_.raise();
  }
  lock.unlock();
  finish(run.token().id);
  throw Error(Code::limited,
              cat(run.user.name, " has ", open, " runs under way, which is the limit. End one."));
}

void Runs::finish_all() {
  const auto open = store::open_runs(*core_.db.read());
  for (const auto token_id : open) finish(token_id);
}

void Runs::watch() {
  std::unique_lock lock(mutex_);
  while (!stopping_) {
    std::vector<pollfd> events;
    std::vector<std::int64_t> tokens;
    std::erase_if(watched_, [](const auto& entry) { return entry.second.finished; });
    for (const auto& [token_id, run] : watched_) {
      events.push_back({run.lifeline.get(), POLLIN});
      tokens.push_back(token_id);
    }
    events.push_back({changed_.fd(), POLLIN});
    lock.unlock();
    ::poll(events.data(), events.size(), -1);
    changed_.take();
    for (std::size_t i = 0; i < tokens.size(); ++i) {
      if (events[i].revents == 0) continue;
      try {
        finish(tokens[i]);
      } catch (const std::exception& fault) {
        log_fault("runs", fault);
      }
      const std::lock_guard erasing(mutex_);
      watched_.erase(tokens[i]);
    }
    lock.lock();
  }
}

Runs::Started Runs::begin(const Actor& actor, policy::Grant grant, SandboxOptions options,
                          Descriptor lifeline) {
  const auto& user = actor.user();
  // The dashboard would ask their passkey before it made a token.
  if (!actor.owns_home() && actor.token() == nullptr && approves_by_passkey(core_, user)) {
    throw Error(Code::denied,
                cat(user.name, " makes tokens only with a passkey, so a password starts no ",
                    "run. Make a token in the dashboard, and set POSTERN_TOKEN to it."));
  }
  if (user.paused) {
    throw Error(Code::denied, cat("The agents of ", user.name, " are paused. To let them work: ",
                                  "postern resume --user ", user.name));
  }
  grant.expires = std::min(grant.expires.value_or(Seconds::max()),
                           std::clamp(options.limits.time, Seconds(0), kLongestRun) + kMargin);
  const auto secret = actor.token() != nullptr ? tokens_.narrow(*actor.token(), grant)
                                               : tokens_.create(user, token_name(options), grant);
  const auto caller = tokens_.identify(secret);
  Started started{caller->token().id, prepare(*caller, secret, std::move(options))};
  finish_with(*caller, std::move(lifeline));
  const auto usable =
      mapped(models_.usable_by(*caller), [](const auto& model) { return lower(model.name); });
  for (const auto& wanted : grant.models) {
    if (contains(usable, lower(wanted.name))) continue;
    throw Error(Code::not_found,
                cat(user.name, " has no model named ", in_quotes(wanted.name),
                    ". `postern model list` shows them, and `postern model add` adds one."));
  }
  return started;
}

void Runs::require_own(const Actor& actor, std::int64_t token_id) const {
  if (actor.owns_home()) return;
  const auto db = core_.db.read();
  const auto token = store::token_by_id(*db, token_id);
  if (!token || token->user_id != actor.user().id || !store::is_sandboxed(*db, token_id) ||
      (actor.token() != nullptr && token->parent_id != actor.token()->token().id)) {
    throw Error(Code::not_found, "You have no such run.");
  }
}

void Runs::end(const Actor& actor, std::int64_t token_id) {
  require_own(actor, token_id);
  finish(token_id);
}

// The run's token, or if a restart has expired it, one without rights that only carries the files.
Caller Runs::author_of(std::int64_t token_id) {
  const auto caller = load_caller(*core_.db.read(), token_id, core_.now());
  if (!caller) throw Error(Code::not_found, "The run's user has been removed.");
  if (caller->revoked()) throw Error(Code::denied, "The run's token was revoked.");
  if (caller->user.paused) throw Error(Code::denied, "The run's user is paused.");
  if (!caller->refusal(core_.now())) return *caller;
  const policy::Grant nothing{.expires = std::chrono::minutes(1)};
  // So that revoking the token that started the run stops these files too.
  const auto parent_id = caller->token().parent_id;
  const auto parent =
      parent_id ? load_caller(*core_.db.read(), *parent_id, core_.now()) : std::nullopt;
  if (parent) return *tokens_.identify(tokens_.narrow(*parent, nothing));
  const auto name = crypto::random_id("run-files-", 4);
  const auto carrier = tokens_.identify(tokens_.create(caller->user, name, nothing));
  core_.db.write([&](Tx& tx) { store::insert_run(tx.db, carrier->token().id); }, Survives::crash);
  return *carrier;
}

Action Runs::hold_files(const Actor& actor, std::int64_t token_id,
                        const sandbox::ChangeSet& changes) {
  require_own(actor, token_id);
  const auto proposal = FilesKind::propose(changes);
  return outbox_.propose(author_of(token_id), {digest_of(proposal.kind, proposal.content)},
                         FilesKind::decide(), proposal);
}

}  // namespace postern
