#include "gateway/features/memory/memories.hpp"

#include "policy/memory.hpp"

namespace postern {
namespace {

constexpr int kProposalsADay = 50;
constexpr int kProposalsARun = 3;

json::object memory_json(const Actor& actor, const Memory& memory) {
  return {{"id", memory.id},
          {"user", actor.user().name},
          {"text", memory.text},
          {"for", memory.audience},
          {"updated", rfc3339(memory.updated)}};
}

}  // namespace

Action AgentMemory::propose(Call& call) const {
  if (auto earlier = call.repeated()) return std::move(*earlier);
  const auto memory =
      checked_memory(text_at(call.args, "text"), text_at(call.args, "for"), call.now());
  const auto quota =
      quota_by_run(call.caller, "memory", "proposed memories", kProposalsADay, kProposalsARun);
  return call.propose(
      policy::decide_memory(call.caller.authority, memory.audience),
      {.kind = MemoryKind::kName,
       .content = MemoryKind::content_of(memory),
       .also = [&](Tx& tx, const Action& made) { quota.spend(tx, call.caller, made.created); }});
}

std::vector<Memory> Memories::list(const Actor& actor) const {
  return store::memories(*core_.db.read(), actor.user().id);
}

Memory Memories::save(const Actor& actor, std::string_view id, std::string_view text,
                      std::string_view audience) {
  auto memory = checked_memory(text, audience, core_.now());
  if (!id.empty()) memory.id = id;
  return core_.db.write([&](Tx& tx) {
    if (!id.empty() && !contains(mapped(store::memories(tx.db, actor.user().id), &Memory::id), id))
      throw Error(Code::not_found, "You have no such memory. It may have been removed.");
    return remember(core_, tx, actor.user(), memory);
  });
}

bool Memories::remove(const Actor& actor, std::string_view id) {
  return core_.db.write([&](Tx& tx) {
    if (!store::delete_memory(tx.db, actor.user().id, id)) return false;
    core_.audit.append(
        tx, {actor.user().name, "", "memory.removed", "allow", "owner", {std::string(id)}});
    return true;
  });
}

Declarations Memories::declare() {
  Declarations all{tools::memory(for_agents_, mail_.for_agents), {&kind_}};
  all.add({"memory.add", "text for"}, [this](const Arguments& args) {
    const auto actor = args.actor();
    return memory_json(actor, save(actor, "", args.text("text"), args.text("for")));
  });
  all.add({"memory.list", ""}, [this](const Arguments& args) {
    return items_of(args.actors(), std::bind_front(&Memories::list, this), memory_json);
  });
  all.add({"memory.remove", "id"}, [this](const Arguments& args) -> json::object {
    for (const auto& actor : args.actors()) {
      if (remove(actor, args.text("id"))) return {{"id", args.text("id")}};
    }
    throw Error(Code::not_found, cat("There is no memory ", in_quotes(args.text("id")),
                                     ". `postern memory list` shows them."));
  });
  return all;
}

}  // namespace postern
