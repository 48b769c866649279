// The audit trail and its chart. Addresses in an entry come from an agent.
#pragma once

#include <array>

#include "policy/values/text.hpp"
#include "web/pages/forms.hpp"

namespace postern::web {

struct EntryView {
  Moment at = 0;
  std::string token, event, verdict, rule;
  Strings ids, addresses;
};

struct DayView {
  std::string date;                      // "2026-03-10"
  std::array<std::int64_t, 4> counts{};  // Held, approved, edited and denied.
};

struct ActivityView {
  FormState search;  // q, token, verdict and until.
  Strings tokens;
  std::vector<DayView> days;  // The oldest first. Only on the first page of the whole trail.
  std::vector<EntryView> entries;
  std::string older;  // The `before` value of the next page, if there is one.
};

Response activity_page(const Frame& frame, const ActivityView& view);
Html entry_table(const Frame& frame, const std::vector<EntryView>& entries);

}  // namespace postern::web
