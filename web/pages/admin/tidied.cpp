#include "web/pages/admin/tidied.hpp"

#include "web/pages/words.hpp"

namespace postern::web {

Response tidied_page(const Frame& frame, const TidiedView& view) {
  const auto of_day = [&](std::string_view day) {
    return below(frame, "tidied").with_query("day", day);
  };
  const auto undo = [&](const TidiedView::Entry& entry) {
    if (entry.can_undo)
      return post_button(frame, of_day(view.day).with_query("id", entry.id), "Undo");
    return entry.failed ? badge("Failed", "danger") : badge("Undone", "quiet");
  };
  Table personal("Unread mail from people", {"Mail", "By", ""});
  Table all("All changes", {"Change", "By", "Time", ""});
  for (const auto& entry : view.entries) {
    const auto card = url_of(frame, ItemView{.id = entry.id});
    for (const auto& line : entry.personal)
      personal.row({html(R"(<a href="{}">{}</a>)", card, isolated(line)), isolated(entry.agent),
                    undo(entry)});
    all.row({html(R"(<a href="{}">{}</a>)", card, isolated(entry.title)), isolated(entry.agent),
             short_time(frame, entry.at), undo(entry)});
  }
  Html content;
  if (!personal.empty())
    content += part(
        "Unread mail from people",
        "You may not have seen these. Undo takes back the whole change that a mail was part of.",
        personal.draw());
  content += all.empty() ? quiet_box("No agent tidied anything on this day.")
                         : part("All changes", "", all.draw());
  content.add(R"(<p class="days">{} {}</p>)", link_button(of_day(view.earlier), "The day before"),
              view.later.empty() ? Html() : link_button(of_day(view.later), "The day after"));
  const bool can_undo = std::ranges::any_of(view.entries, &TidiedView::Entry::can_undo);
  return admin_page(
      frame,
      {"tidied", "Tidied on " + view.day_words,
       view.summary.empty() ? "Marks, labels and moves need no card, so they are summed up here."
                            : cat("Without a card, ", view.summary, '.'),
       can_undo ? post_button(frame, of_day(view.day), "Undo all") : Html()},
      content);
}

}  // namespace postern::web
