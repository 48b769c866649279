// The visitor's memories. Saving one widens what agents may tell others, so it needs a token's
// proof.
#include "web/pages/admin/memory.hpp"

#include "gateway/frontends/dashboard/admin/forms.hpp"

namespace postern::admin {
namespace {

constexpr std::string_view kMemory = "agents/memory";

Memory memory_asked(const Visit& visit) {
  return one_named(visit.memories.list(visit.actor), asked(visit, "id"), &Memory::id);
}

web::Response draw_memories(const Visit& visit, const web::FormState& state) {
  const auto frame = frame_for(visit);
  const auto db = visit.core.db.read();
  web::MemoriesView view{.can_study = !visit.automations.able_to_study(visit.actor).empty()};
  for (const auto& id : store::proposed_memories(*db, visit.user.id)) {
    const auto memory =
        MemoryKind::memory_in(store::content_of(*db, visit.outbox.find(visit.actor, id)));
    view.proposed.push_back({id, memory.text, audience_words(memory.audience)});
  }
  for (const auto& memory : visit.memories.list(visit.actor))
    view.kept.push_back({memory.id, memory.text, audience_words(memory.audience)});
  return web::memories_page(frame, view, state);
}

web::Response show_memories(const Visit& visit) { return draw_memories(visit, {}); }

web::Response show_memory(const Visit& visit) {
  const auto memory = memory_asked(visit);
  return web::edit_memory_page(frame_for(visit), memory.id,
                               {.values = {{"text", memory.text}, {"for", memory.audience}}});
}

web::Response save_memory(const Visit& visit) {
  require_proof(visit, "token");
  const auto id = asked(visit, "id");
  const auto again = [&](const web::FormState& state) {
    return id.empty() ? draw_memories(visit, state)
                      : web::edit_memory_page(frame_for(visit), id, state);
  };
  return attempt(visit, again, [&] {
    visit.memories.save(visit.actor, id, visit.field("text"),
                        required(visit, "for", "who may be told it"));
    return done(visit, kMemory, id.empty() ? "added" : "saved");
  });
}

web::Response ask_to_remove_memory(const Visit& visit) {
  return confirm(visit, kMemory, "Remove this memory?", memory_asked(visit).text, "Remove");
}

web::Response remove_memory(const Visit& visit) {
  visit.memories.remove(visit.actor, memory_asked(visit).id);
  return done(visit, kMemory, "removed");
}

web::Response study_style(const Visit& visit) {
  visit.automations.start_study(visit.actor, "");
  return done(visit, kMemory, "studying");
}

}  // namespace

std::vector<Route> memory_routes() {
  return {{kMemory, show_memories, save_memory},
          {"agents/memory/edit", show_memory, save_memory},
          {"agents/memory/remove", ask_to_remove_memory, remove_memory},
          {"agents/memory/study", nullptr, study_style}};
}

}  // namespace postern::admin
