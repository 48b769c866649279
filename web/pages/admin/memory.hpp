// The pages of the owner's memories. An agent wrote those that are proposed.
#pragma once

#include "web/pages/forms.hpp"

namespace postern::web {

struct MemoryView {
  std::string id;  // Of the memory, or of the action that proposes it.
  std::string text;
  std::string audience;  // In words.
};

struct MemoriesView {
  std::vector<MemoryView> proposed, kept;
  bool can_study = false;
};

// `state` is that of the form that adds one.
Response memories_page(const Frame& frame, const MemoriesView& view, const FormState& state);
Response edit_memory_page(const Frame& frame, std::string_view id, const FormState& state);

}  // namespace postern::web
