#include "web/pages/admin/activity.hpp"

#include "policy/values/unicode.hpp"
#include "web/pages/words.hpp"

namespace postern::web {
namespace {

constexpr std::array<std::string_view, 4> kSeries{"Held", "Approved", "Edited", "Denied"};
constexpr std::int64_t kChartHeight = 48;  // As in the chart's viewBox.
constexpr std::size_t kMostListed = 3;
constexpr std::size_t kLongestValue = 80;

Html series(const std::vector<DayView>& days, std::size_t index, std::int64_t highest) {
  Html bars;
  std::int64_t total = 0;
  for (std::size_t day = 0; day < days.size(); ++day) {
    const auto count = days[day].counts.at(index);
    total += count;
    const auto height = count == 0 ? 1 : std::max<std::int64_t>(3, count * kChartHeight / highest);
    bars.add(R"(<rect class="{}" x="{}" y="{}" width="7" height="{}"><title>{}: {}</title></rect>)",
             count == 0 ? "none" : "", cat(day * 10), cat(kChartHeight - height), cat(height),
             days[day].date, cat(count));
  }
  return html(R"(<li class="box"><small>{}</small><b>{}</b>
<svg viewBox="0 0 297 48" preserveAspectRatio="none" aria-hidden="true">{}</svg></li>)",
              kSeries.at(index), cat(total), bars);
}

Html chart(const std::vector<DayView>& days) {
  std::int64_t highest = 0;
  Table table("Decisions by day", {"Day", kSeries[0], kSeries[1], kSeries[2], kSeries[3]});
  for (const auto& [date, counts] : days) {
    const auto most = *std::ranges::max_element(counts);
    highest = std::max(highest, most);
    if (most == 0) continue;
    table.row({plain(date), plain(cat(counts[0])), plain(cat(counts[1])), plain(cat(counts[2])),
               plain(cat(counts[3]))});
  }
  if (highest == 0) return {};
  Html all;
  for (std::size_t index = 0; index < kSeries.size(); ++index) all += series(days, index, highest);
  return part(cat("The last ", days.size(), " days"),
              "A bar for each day, all to one scale. Denied is what a grant or a limit refused, or "
              "you rejected.",
              html(R"(<ul class="chart">{}</ul><details><summary>Show as a table</summary>{}
</details>)",
                   all, table.draw()));
}

Html verdict_badge(const EntryView& entry) {
  if (entry.event == "action.rejected") return badge("Rejected", "caution");
  // It was withdrawn, expired or failed, and nobody denied it.
  if ((entry.event.starts_with("action.") || entry.event.starts_with("automation.")) &&
      entry.verdict == "deny")
    return badge("Stopped", "quiet");
  if (entry.verdict == "allow") return badge("Allowed", "quiet");
  if (entry.verdict == "hold") return badge("Held", "active");
  if (entry.verdict == "deny" && entry.token.empty()) return badge("Failed", "quiet");
  if (entry.verdict == "deny" || entry.verdict == "limited") return badge("Denied", "caution");
  auto words = entry.verdict;
  std::ranges::replace(words, '_', ' ');
  return badge(cat("Error: ", words), "quiet");
}

Html first_few(const Strings& values) {
  Html all;
  for (std::size_t i = 0; i < std::min(values.size(), kMostListed); ++i) {
    const auto shown = utf8_prefix(values[i], kLongestValue);
    all.add("{}<bdi>{}{}</bdi>", i == 0 ? "" : ", ", shown,
            shown.size() < values[i].size() ? "…" : "");
  }
  if (values.size() > kMostListed) all.add(" and {} more", cat(values.size() - kMostListed));
  return all;
}

Html concerning(const Frame& frame, const EntryView& entry) {
  Html all = first_few(entry.addresses);
  if (entry.ids.empty()) return all;
  if (entry.event.starts_with("action.")) {
    return all.add(R"(<small><a href="{}">Open the card</a></small>)",
                   below(frame, "actions") / entry.ids.front());
  }
  return all.add("<small>{}</small>", first_few(entry.ids));
}

Html search_form(const Frame& frame, const ActivityView& view) {
  const Fields fields(view.search);
  std::vector<Choice> tokens{{"", "Any"}};
  for (const auto& name : view.tokens) tokens.push_back({name, name});
  return html(
      R"(<form class="entry filters" role="search" action="{}">{}{}{}{}<button>Search</button></form>)",
      below(frame, "trail"),
      fields.input({.name = "q", .label = "Words", .placeholder = "An address, a tool, a rule"}),
      fields.select({"token", "Token"}, tokens),
      fields.select({"verdict", "Verdict"},
                    {{"", "Any"}, {"allow", "Allowed"}, {"hold", "Held"}, {"deny", "Denied"}}),
      fields.input({.name = "until", .label = "Up to", .type = "date"}));
}

Html older_link(const Frame& frame, const ActivityView& view) {
  if (view.older.empty()) return {};
  const auto url = filtered(frame, "trail", view.search.values);
  return html(R"(<a class="older" rel="next" href="{}">Older</a>)",
              url.with_query("before", view.older));
}

}  // namespace

Html entry_table(const Frame& frame, const std::vector<EntryView>& entries) {
  Table table("Audit entries", {"Event", "Token", "Verdict", "About", "When"});
  for (const auto& entry : entries) {
    table.row({with_note(html("<code>{}</code>", entry.event), entry.rule), isolated(entry.token),
               verdict_badge(entry), concerning(frame, entry), long_time(frame, entry.at)});
  }
  return table.draw();
}

Response activity_page(const Frame& frame, const ActivityView& view) {
  Html found = search_form(frame, view);
  found += view.entries.empty()
               ? nothing_yet("Nothing matches", "Try fewer words, or another token or day.",
                             link_button(below(frame, "trail"), "Show everything"))
               : entry_table(frame, view.entries);
  found += older_link(frame, view);
  Html content = chart(view.days);
  content += content.empty() ? found : part("Every entry", "", found);
  return admin_page(frame,
                    {.place = "trail",
                     .title = "Audit trail",
                     .lead = "Every call of your agents and every decision of yours. It holds no "
                             "subjects, texts or secrets.",
                     .status = view.search.status()},
                    content);
}

}  // namespace postern::web
