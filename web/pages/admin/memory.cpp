#include "web/pages/admin/memory.hpp"

namespace postern::web {
namespace {

constexpr std::string_view kMemory = "agents/memory";

Html memory_form(const Frame& frame, const FormState& state, const LocalUrl& target,
                 const Html& buttons) {
  const Fields fields(state);
  return fields.form(
      frame, target,
      together({hidden_field("digest", "token"),
                fields.area({.name = "text",
                             .label = "What agents should know",
                             .placeholder = "I keep Fridays free of meetings."}),
                fields.input({"for", "Who may be told it",
                              "everyone, a domain like *@example.org, or one address."}),
                buttons}),
      "approve");
}

}  // namespace

Response memories_page(const Frame& frame, const MemoriesView& view, const FormState& state) {
  const LocalUrl page = below(frame, kMemory);
  Table proposed("Proposed memories", {"Memory", "For", ""});
  for (const auto& one : view.proposed)
    proposed.row({isolated(one.text), isolated(one.audience),
                  link_button(below(frame, "actions") / one.id, "Decide", true)});
  Table kept("Memories", {"Memory", "For", ""});
  for (const auto& one : view.kept) {
    kept.row({isolated(one.text), isolated(one.audience),
              together({link_button((page / "edit").with_query("id", one.id), "Edit"), plain(" "),
                        link_button((page / "remove").with_query("id", one.id), "Remove")})});
  }
  Html content =
      proposed.empty()
          ? Html()
          : part("Proposed", "No agent is told these until you approve them.", proposed.draw());
  content += part("Remembered", "",
                  kept.empty() ? quiet_box("Nothing yet. The assistant proposes a memory when you "
                                           "edit a reply, or reject one with a note.")
                               : kept.draw());
  content += part("Add one", "", memory_form(frame, state, page, submit("Remember")));
  return admin_page(
      frame,
      {.place = kMemory,
       .title = "Memory",
       .lead = "Sentences that agents are told when they write for you. Each may be repeated to "
               "the people whom it is for.",
       .action = view.can_study ? post_button(frame, page / "study", "Study my style") : Html(),
       .status = state.status()},
      content);
}

Response edit_memory_page(const Frame& frame, std::string_view id, const FormState& state) {
  const LocalUrl page = below(frame, kMemory);
  return admin_page(frame, {.place = kMemory, .title = "Edit a memory", .status = state.status()},
                    memory_form(frame, state, (page / "edit").with_query("id", id),
                                submit("Save", link_button(page, "Cancel"))));
}

}  // namespace postern::web
