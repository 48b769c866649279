#include "web/pages/admin/diary.hpp"

#include "web/pages/card.hpp"
#include "web/pages/words.hpp"

namespace postern::web {
namespace {

Html refusal_table(const Frame& frame, const std::vector<RefusalLine>& lines) {
  Table table("Refusals", {"It tried to", "About", "When"});
  for (const auto& line : lines) {
    table.row({with_note(plain(line.what), line.why),
               line.mail ? with_note(title_of(line.mail->subject), line.mail->from.address)
                         : isolated(join(line.addresses, ", ")),
               short_time(frame, line.at)});
  }
  return table.draw();
}

Html entry_of(const Frame& frame, const DiaryView& view, const DiaryEntryView& entry) {
  auto alone = view.filter.values;
  alone["agent"] = entry.agent;
  alone["from"] = alone["until"] = entry.date;
  const auto fold = [&](const auto& list, std::string_view verb, std::string_view noun,
                        std::string_view more, const Html& table) {
    if (list.count == 0) return Html();
    const auto rest = list.count - list.lines.size();
    return html("<details><summary>{} {}{}</summary>{}{}</details>", verb,
                counted(static_cast<std::int64_t>(list.count), noun), more, table,
                rest == 0 ? Html()
                : alone == view.filter.values
                    ? html("<p>And {} more. Name a person to find one.</p>", cat(rest))
                    : html("<p>{}</p>", text_link(filtered(frame, "activity", alone),
                                                  cat("And ", rest, " more"))));
  };
  Html folds = together(
      {fold(entry.read, "Read", "mail", "", mail_table(frame, "Date", entry.read.lines)),
       fold(entry.listed, "Saw", "other mail", " in lists",
            mail_table(frame, "Date", entry.listed.lines)),
       fold(entry.actions, "Made", "request", "", request_table(frame, entry.actions.lines)),
       fold(entry.refused, "Was refused", "time", "", refusal_table(frame, entry.refused.lines))});
  if (entry.calendar_looks > 0)
    folds.add("<p>Looked at your calendar {}</p>", counted(entry.calendar_looks, "time"));
  return html(R"(<section class="box folds diary"><h3><bdi>{}</bdi></h3>{}</section>)", entry.agent,
              folds);
}

Html filter_form(const Frame& frame, const DiaryView& view) {
  const Fields fields(view.filter);
  std::vector<Choice> agents{{"", "Any"}};
  for (const auto& name : view.agents) agents.push_back({name, name});
  return html(
      R"(<form class="entry filters" role="search" action="{}">{}{}{}{}<button>Show</button></form>)",
      below(frame, "activity"),
      fields.input({.name = "person", .label = "Person", .placeholder = "A name or an address"}),
      fields.select({"agent", "Agent"}, agents),
      fields.input({.name = "from", .label = "From", .type = "date"}),
      fields.input({.name = "until", .label = "Up to", .type = "date"}));
}

}  // namespace

Response diary_page(const Frame& frame, const DiaryView& view) {
  Html content = filter_form(frame, view);
  Html of_day;
  for (auto entry = view.entries.begin(); entry != view.entries.end(); ++entry) {
    of_day += entry_of(frame, view, *entry);
    if (entry + 1 == view.entries.end() || (entry + 1)->date != entry->date)
      content += part(entry->day, "", std::exchange(of_day, {}));
  }
  if (view.entries.empty())
    content += quiet_box(view.filter.values.empty() ? "No agent has read or asked anything yet."
                                                    : "No agent did anything that matches.");
  for (const auto& caveat : view.caveats)
    content += callout("quiet", "Not complete", plain(caveat));
  if (!view.older.empty())
    content.add(R"(<a class="older" rel="next" href="{}">Older</a>)",
                filtered(frame, "activity", view.filter.values).with_query("before", view.older));
  return admin_page(frame,
                    {.place = "activity",
                     .title = "Diary",
                     .lead = "What your agents read, asked and were refused, day by day.",
                     .status = view.filter.status()},
                    content);
}

}  // namespace postern::web
