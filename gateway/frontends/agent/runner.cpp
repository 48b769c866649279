#include "gateway/frontends/agent/runner.hpp"

#include "gateway/base/log.hpp"

namespace postern {
namespace {

// Clients give up on a call after 60 seconds.
constexpr Seconds kLongestWait{50};

Answer fault_answer(const std::exception& fault) {
  log_fault("tools", fault);
  const auto message = cat(sql::is_full_disk(fault)
                               ? sql::kDiskIsFull
                               : "The gateway met a fault of its own, and its log has the cause.",
                           " Try again later with the same arguments.");
  return {500, {{"error", json::object{{"code", "internal"}, {"message", message}}}}};
}

// What a call may have told a run beside mail and busy times, even by failing.
std::string_view other_source(const Caller& caller, const Tool* tool) {
  using policy::Ability;
  if (!caller.authority.confinement || tool == nullptr) return {};
  if (!policy::has(caller.authority, tool->needs)) return {};
  if (tool->needs == Ability::http || tool->needs == Ability::upstream) return Shown::kServices;
  const bool events = tool->needs == Ability::calendar_read &&
                      tool->name != "calendar_free_slots" &&
                      policy::has(caller.authority, Ability::calendar_details);
  return events || tool->needs == Ability::calendar_details ||
                 tool->needs == Ability::calendar_write
             ? Shown::kCalendar
             : std::string_view();
}

// To its owner, a read beyond the grant is a denial. The agent's answer stays that for what is
// missing.
void note_withheld(const Registry& registry, const Caller& caller, const json::object& named,
                   Event& record) {
  try {
    for (const auto& feature : registry.features()) {
      auto ids = feature->withheld(caller, named);
      if (ids)
        std::tie(record.verdict, record.rule, record.ids) =
            std::tuple("deny", "mail.read", std::move(*ids));
    }
  } catch (const std::exception& fault) {
    log_fault("tools", fault);
  }
}

}  // namespace

struct Runner::Running {
  Invocation invocation;
  Done done;
  ToolRef tool;
  json::object args;
  RateLimits::Ticket ticket;
  std::function<json::object(Call&)> again;
  std::optional<Signals::Deadline> deadline;
  Event record;
  std::vector<Shown> shown;
  json::object named;  // The arguments that name mail, since a tool may take the others away.
};

std::shared_ptr<const Caller> Runner::authenticate(std::string_view secret) {
  auto caller = tokens_.identify(secret);
  if (!caller) {
    throw Error(Code::unauthorized,
                "The token is missing or unknown. Send `Authorization: Bearer TOKEN` with a token "
                "from `postern token create`.");
  }
  const auto refusal = caller->refusal(core_.now());
  if (!refusal || refusal->code() != Code::unauthorized) return caller;
  if (rate_limits_.worth_recording(*caller)) {
    auto event = caller->event("token.refused");
    event.verdict = code_name(Code::unauthorized);
    event.rule = caller->revoked() ? "revoked" : "expires";
    core_.db.write([&](Tx& tx) { core_.audit.append(tx, event); }, Survives::crash);
  }
  throw Error(*refusal);
}

void Runner::run(Invocation invocation, Done done) {
  const auto running = std::make_shared<Running>(Running{std::move(invocation), std::move(done)});

  step(running);
}

Answer Runner::attempt(Running& running, const std::shared_ptr<const Caller>& caller) {
  auto again = std::exchange(running.again, nullptr);
  auto& record = running.record;
  if (!running.ticket) {
    running.tool = registry.find_tool(*caller, running.invocation.tool);
    // The name that an agent made up does not go on record.
    record = caller->event(running.tool != nullptr ? running.tool->name : "unknown_tool");
    record.rule = "limits";
    running.ticket = rate_limits_.admit(*caller);
  }
  if (const auto refusal = caller->refusal(core_.now())) {
    record.rule = "pause";
    throw Error(*refusal);
  }
  if (!again) record.rule.clear();
  if (running.tool == nullptr) throw registry.no_such_tool(*caller, running.invocation.tool);

  Call call(registry, *caller, *running.tool, running.args, record);
  try {
    if (const auto use = registry.may_use(*caller, call.tool);
        !again || use.verdict == policy::Verdict::deny) {
      call.enforce(use);
    }
    if (!again) {
      running.args = std::move(running.invocation.args).value();
      const auto limit = static_cast<std::size_t>(core_.settings.request_bytes);
      if (running.invocation.bytes > limit &&
          (call.tool.foreign_schema || array_at(running.args, "attachments").empty())) {
        throw Error(Code::too_large, cat("A request without attachments can have ", limit,
                                         " bytes (limits.request_bytes). Send less."));
      }
      call.tool.check(running.args);
      for (const auto* key :
           {"id", "ids", "thread_id", "reply_to_id", "forward_id", "about_id", "folder"}) {
        if (const auto* value = running.args.if_contains(key);
            value != nullptr && !call.tool.foreign_schema)
          running.named[key] = *value;
      }
    }
    Answer answer{200, again ? again(call) : call.tool.run(call)};
    if (call.again && !running.deadline) {
      running.deadline = std::chrono::steady_clock::now() + std::min(call.wait, kLongestWait);
    }
    running.again = std::move(call.again);
    running.shown = std::move(call.shown);
    record = std::move(call.record);
    return answer;
  } catch (...) {
    record = std::move(call.record);
    throw;
  }
}

void Runner::step(const std::shared_ptr<Running>& running) {
  auto& record = running->record;
  const auto began = std::chrono::steady_clock::now();
  std::shared_ptr<const Caller> caller;
  Answer answer;
  try {
    caller = authenticate(running->invocation.secret);
    const auto seen = core_.signals.version(caller->user.id);
    running->shown.clear();
    answer = attempt(*running, caller);
    if (running->again && std::chrono::steady_clock::now() < *running->deadline &&
        !core_.signals.closed()) {
      core_.signals.park(caller->user.id, seen, *running->deadline,
                         [this, running] { post_([this, running] { step(running); }); });
      return;
    }
  } catch (const Error& error) {
    answer = Answer::of(error);
    record.verdict = error.code() == Code::denied ? "deny" : code_name(error.code());
    if (caller && error.code() == Code::not_found)
      note_withheld(registry, *caller, running->named, record);
  } catch (const std::exception& fault) {
    answer = fault_answer(fault);
    record.verdict = "fault";
  }

  try {
    if (running->ticket || (caller && rate_limits_.worth_recording(*caller))) {
      core_.db.write(
          [&](Tx& tx) {
            core_.audit.append(tx, record);
            if (!caller) return;
            rate_limits_.save(tx, *caller);
            const auto now = core_.now();
            for (const auto& shown : running->shown)
              store::add_shown(tx.db, caller->family_id(), shown, now);
            if (const auto source = other_source(*caller, running->tool.get()); !source.empty())
              store::add_shown(tx.db, caller->family_id(), {"", std::string(source)}, now);
          },
          Survives::crash);
    }
  } catch (const std::exception& fault) {
    answer = fault_answer(fault);
    record.verdict = "fault";
  }
  core_.counters.count_call(
      // The names of other servers' tools are each user's own, and there is no end to them.
      running->tool == nullptr        ? "unknown_tool"
      : running->tool->foreign_schema ? "upstream_tool"
                                      : std::string(running->tool->name),
      record.verdict,
      std::chrono::duration_cast<std::chrono::microseconds>(std::chrono::steady_clock::now() -
                                                            began));
  running->ticket.reset();
  running->done(std::move(answer));
}

}  // namespace postern
