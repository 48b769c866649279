// Titles, places, names and descriptions come from an agent or a stranger. They stay text, and
// nothing of an event that would be written is folded or cut.
#include "web/views/calendar.hpp"
#include "policy/values/text.hpp"
#include "web/pages/card.hpp"
#include "web/pages/words.hpp"

namespace postern::web {
namespace {

constexpr int kMinutesInHour = 60;
constexpr int kStep = 5;  // Minutes.
constexpr int kShortestBlock = 30;
constexpr std::size_t kMostLanes = 3;

Html row(std::string_view label, const Html& value) {
  if (value.empty()) return {};
  return html(R"(<div class="field"><dt>{}</dt><dd>{}</dd></div>)", label, value);
}

Html words(std::string_view text) {
  return text.empty() ? Html() : html(R"(<span class="value" dir="auto">{}</span>)", Prose{text});
}

// One field, with what it was if that differs.
Html changed(const CalendarCard& card, std::string EventView::* field) {
  const auto& now = (card.after ? *card.after : *card.before).*field;
  if (!card.before || !card.after || *card.before.*field == now) return words(now);
  const auto or_none = [](std::string_view text) {
    return text.empty() ? html(R"(<span class="absent">None</span>)") : words(text);
  };
  return html(R"(<div class="was"><b>Before</b> <del>{}</del></div>
<div class="now"><b>After</b> <ins>{}</ins></div>)",
              or_none(*card.before.*field), or_none(now));
}

bool has_guest(const EventView& event, const PersonView& guest) {
  return std::ranges::any_of(
      event.guests, [&](const PersonView& other) { return iequals(other.address, guest.address); });
}

Html guests(const CalendarCard& card) {
  Html items;
  const bool both = card.before && card.after;
  for (const auto& guest : (card.after ? *card.after : *card.before).guests) {
    const bool added = both && !has_guest(*card.before, guest);
    items.add("<li>{}{}</li>", person(guest),
              added ? html(R"( <b class="mark">added</b>)") : Html());
  }
  if (both) {
    for (const auto& guest : card.before->guests) {
      if (has_guest(*card.after, guest)) continue;
      items.add(R"(<li><del>{}</del> <b class="mark">removed</b></li>)", person(guest));
    }
  }
  return items.empty() ? items : html(R"(<ul class="people">{}</ul>)", items);
}

Html details(const CalendarCard& card) {
  const auto& event = card.after ? *card.after : *card.before;
  Html rows;
  if (card.before && card.before->title != event.title)
    rows += row("Title", changed(card, &EventView::title));
  rows += row("When", html(R"(<div class="when">{}</div><p class="aside">{}</p>)",
                           changed(card, &EventView::when), card.zone));
  rows += row("Repeats", changed(card, &EventView::repeats));
  if (!card.scope.empty()) rows += row("Affects", html("<strong>{}</strong>", card.scope));
  rows += row("Where", changed(card, &EventView::location));
  rows += row("Call", changed(card, &EventView::link));
  rows += row("Reminder", changed(card, &EventView::reminder));
  if (event.organizer) rows += row("From", person(*event.organizer));
  rows += row("Guests", guests(card));
  rows += row("Answer", changed(card, &EventView::answer));
  rows += row("Comment", words(event.comment));
  rows += row("Notes", changed(card, &EventView::description));
  return html(R"(<div class="particulars"><p class="eyebrow">{} · <bdi>{}</bdi> in <bdi>{}</bdi></p>
<h3>{}</h3><dl>{}</dl></div>)",
              card.heading, card.calendar, card.account, title_of(event.title), rows);
}

// The page may carry no style, so a number is spelt in classes, one for each of its bits.
std::string bits(char letter, int number) {
  std::string classes;
  for (int bit = 1; bit <= number; bit *= 2) {
    if ((number & bit) != 0) classes += cat(' ', letter, bit);
  }
  return classes;
}

Html block(const AgendaView::Entry& entry, std::string_view classes) {
  const std::string_view said = entry.role == "clash"    ? "Clash: "
                                : entry.role == "before" ? "Before: "
                                : entry.role == "after"  ? "Proposed: "
                                                         : "";
  return html(R"(<li class="block {}{}" title="{}, {}"><span class="offscreen">{}</span><b>{}</b>
<span>{}</span></li>)",
              entry.role, classes, entry.title, entry.times, said, title_of(entry.title),
              entry.times);
}

// Events that overlap share the width, as in a calendar app.
Html blocks(const std::vector<AgendaView::Entry>& timed, int first, int last) {
  Html items;
  for (std::size_t begin = 0, end = 0; begin < timed.size(); begin = end) {
    std::vector<int> lanes;  // Where each is free again.
    std::vector<std::size_t> places;
    for (; end < timed.size(); ++end) {
      const auto& entry = timed[end];
      const auto is_free = [&](int from) { return from <= entry.start; };
      if (!lanes.empty() && std::ranges::all_of(lanes, is_free)) break;
      places.push_back(std::ranges::find_if(lanes, is_free) - lanes.begin());
      lanes.resize(std::max(lanes.size(), places.back() + 1));
      lanes[places.back()] = std::max(entry.end, entry.start + kShortestBlock);
    }
    for (auto i = begin; i < end; ++i) {
      const int top = std::clamp(timed[i].start, first, last - kShortestBlock);
      const int bottom = std::clamp(timed[i].end, top + kShortestBlock, last);
      items +=
          block(timed[i], cat(bits('t', (top - first) / kStep), bits('h', (bottom - top) / kStep),
                              " lane", std::min(places[i - begin], kMostLanes - 1), " of",
                              std::min(lanes.size(), kMostLanes)));
    }
  }
  return items;
}

Html day_picture(const AgendaView& day) {
  int first = 9 * kMinutesInHour;
  int last = 17 * kMinutesInHour;
  for (const auto& entry : day.entries) {
    if (entry.all_day || entry.role == "other") continue;
    first = std::min(first, std::max(0, entry.start / kMinutesInHour - 1) * kMinutesInHour);
    last = std::max(
        last, std::min(24, (entry.end + kMinutesInHour - 1) / kMinutesInHour + 1) * kMinutesInHour);
  }
  Html whole_day;
  std::vector<AgendaView::Entry> timed;
  std::int64_t unseen = 0;
  for (const auto& entry : day.entries) {
    if (entry.all_day) {
      whole_day += block(entry, "");
    } else if (entry.start < last && std::max(entry.end, entry.start + 1) > first) {
      timed.push_back(entry);
    } else {
      ++unseen;
    }
  }
  Html hours;
  for (int hour = first / kMinutesInHour; hour < last / kMinutesInHour; ++hour) {
    hours.add("<li>{}</li>", cat(hour / 10, hour % 10, ":00"));
  }
  if (!whole_day.empty()) whole_day = html(R"(<ul class="all-day">{}</ul>)", whole_day);
  return html(R"(<figure class="day"><figcaption>{}</figcaption>{}<div class="grid">
<ol class="hours" aria-hidden="true">{}</ol><ul class="blocks">{}</ul></div>{}</figure>)",
              day.label, whole_day, hours, blocks(timed, first, last),
              unseen == 0 ? Html()
                          : html(R"(<p class="aside">And {} earlier or later</p>)",
                                 counted(unseen, "event")));
}

Html those_told(const CalendarCard& card) {
  Html items;
  for (const auto& one : card.told) items.add("<li>{}</li>", person(one));
  if (!items.empty()) items = html(R"(<ul class="people">{}</ul>)", items);
  return html(R"(<div class="told"><h3>Who is told</h3>{}<p class="aside">{}</p></div>)", items,
              card.told_how);
}

Html exact_bytes(const CalendarCard& card) {
  Html parts;
  for (const auto& part : card.exact)
    parts.add("<h4>{}</h4><pre>{}</pre>", part.label, Prose{part.text});
  return html(
      R"(<details class="exact"><summary>Exactly what is stored and sent</summary>{}</details>)",
      parts);
}

}  // namespace

Html content_of(const Frame& /*frame*/, const CardView& /*view*/, const CalendarCard& content) {
  if (!content.before && !content.after) return exact_bytes(content);
  return html(
      R"(<section class="event {}" aria-label="The event">{}<div class="sheet">{}{}</div>{}</section>)",
      content.after ? "kept" : "cancelled", those_told(content), details(content),
      content.day ? day_picture(*content.day) : Html(), exact_bytes(content));
}

}  // namespace postern::web
