// The pages that list things: the queue, drafts and history beside a card, and hidden codes.
#include "policy/values/text.hpp"
#include "web/pages/card.hpp"
#include "web/pages/forms.hpp"
#include "web/pages/layout.hpp"
#include "web/pages/pages.hpp"
#include "web/pages/words.hpp"

namespace postern::web {
namespace {

Html nothing_in(Section section) {
  switch (section) {
    case Section::queue:
      return empty_state("Nothing is waiting for you",
                         "Whatever an agent wants to send or change waits here until you decide. "
                         "To connect one, go to Agents.");
    case Section::drafts:
      return empty_state("No drafts",
                         "Drafts that your agents write show here and in your mail program. You "
                         "can send or discard them from either.");
    case Section::history:
      return empty_state("No history yet",
                         "What was sent, done, rejected or left to expire is listed here.");
    default:
      return empty_state("Nothing has been hidden",
                         "When Postern finds a one-time code or a sign-in link in a mail and hides "
                         "it from agents, the mail is listed here.");
  }
}

// The count stays in sight however long the first name or address is.
Html addressees(const ItemView& item) {
  if (item.recipients.empty()) return html(R"(<span class="who">{}</span>)", title_of(item.title));
  Html out = html(R"(<bdi class="who">{}</bdi>)",
                  item.line.name.empty() ? item.recipients.front() : item.line.name);
  if (item.recipients.size() > 1) out.add("<b>+{}</b>", cat(item.recipients.size() - 1));
  return out;
}

bool is_undecided(const ItemView& item) { return item.state == "held" || item.state == "draft"; }

Html flags(const ItemView& item) {
  Html out;
  const auto add = [&](std::string_view tone, std::string_view word, std::string_view text) {
    out.add(R"(<span class="flag {}"><strong>{}</strong> {}</span>)", tone, word, one_line(text));
  };
  if (item.troubled && !item.problem.empty()) add("caution", "", item.problem);
  if (!is_undecided(item)) return out;
  if (const auto& worst = item.line.worst)
    add(lower(severity_word(worst->level)), severity_word(worst->level), worst->text);
  if (!item.news.empty()) add("stale", "", item.news);
  return out;
}

LocalUrl narrowed(LocalUrl url, const ListView& view) {
  if (view.section != Section::history) return url;
  return url.with_query("q", view.query)
      .with_query("state", view.state)
      .with_query("kind", view.kind);
}

Html row(const Frame& frame, const ListView& view, const ItemView& item) {
  const bool current = view.card && view.card->item.id == item.id;
  const bool queued = view.section == Section::queue;
  const bool can_pick = queued && item.state == "held";
  Html lines =
      html("<span>{}{}</span>", addressees(item),
           short_time(frame, item.scheduled.value_or(
                                 view.section == Section::history ? item.updated : item.created)));
  // A name can be made to look like anyone's, so it never stands in for the address.
  if (!item.line.name.empty() && !item.recipients.empty())
    lines.add(R"( <span class="whom"><bdi dir="ltr">{}</bdi></span>)", item.recipients.front());
  lines.add(R"( <span><span class="kind">{}</span> <span class="title">{}</span></span>)",
            kind_of(item), item.recipients.empty() ? Html() : title_of(item.title));
  if (!item.line.excerpt.empty())
    lines.add(R"( <span class="excerpt" dir="auto">{}</span>)", one_line(item.line.excerpt));
  lines += flags(item);
  // In the queue, the agent's name heads its group.
  if (!can_pick)
    lines.add(R"( <span><bdi class="by">{}</bdi> {}</span>)", item.by_owner ? "you" : item.agent,
              is_undecided(item) ? Html() : state_badge(item));
  const Html pick =
      can_pick
          ? html(
                R"(<input type="checkbox" form="picked" name="pick" value="{}" aria-label="Select">)",
                item.id)
          : Html();
  return html(R"(<li data-id="{}">{}<a class="item" href="{}" aria-current="{}">{}</a></li>)",
              item.id, pick, narrowed(url_of(frame, item), view), current ? "true" : "false",
              lines);
}

// In the queue, what is approved and not in trouble was released by a standing approval.
bool is_released(const ItemView& item) { return item.state == "approved" && !item.troubled; }

Html group_heading(const ListView& view, const ItemView& item) {
  if (item.unread) return html(R"(<li class="group" data-agent="/"><h2>Messages</h2></li>)");
  if (is_released(item))
    return html(R"(<li class="group" data-agent="//"><h2>Released, and about to leave</h2></li>)");
  if (item.state != "held")
    return html(R"(<li class="group trouble" data-agent=""><h2>Needs attention</h2></li>)");
  const auto group = view.groups.find(item.agent);
  const Html all =
      group == view.groups.end()
          ? Html()
          : html(
                R"(<label><input type="checkbox" form="picked" name="group" value="{}" data-count="{}">
Select all {}</label>)",
                group->second.selector, cat(group->second.count), cat(group->second.count));
  return html(R"(<li class="group" data-agent="{}"><h2><bdi>{}</bdi></h2>{}</li>)", item.agent,
              item.agent, all);
}

Html rows_of(const Frame& frame, const ListView& view) {
  Html rows;
  std::optional<std::string> group;
  for (const auto& item : view.items) {
    const auto its = item.state == "held" ? item.agent
                     : item.unread        ? "/"
                     : is_released(item)  ? "//"
                                          : "";
    if (view.section == Section::queue && std::exchange(group, its) != its)
      rows += group_heading(view, item);
    rows += row(frame, view, item);
  }
  return rows;
}

// There is no such form for approving.
Html reject_many(const Frame& frame) {
  return html(R"(<form id="picked" class="picked" method="post" action="{}">
<input type="hidden" name="csrf" value="{}"><input name="note" dir="auto" maxlength="1000"
autocomplete="off" aria-label="Note on those selected" placeholder="Optional note">
<button>Reject selected</button></form>)",
              LocalUrl(frame.base) / "reject", frame.csrf);
}

Html options(const std::vector<ChoiceView>& choices, std::string_view any,
             std::string_view chosen) {
  Html all = html(R"(<option value="">{}</option>)", any);
  for (const auto& [value, label] : choices) {
    all += value == chosen ? html(R"(<option value="{}" selected>{}</option>)", value, label)
                           : html(R"(<option value="{}">{}</option>)", value, label);
  }
  return all;
}

bool is_narrowed(const ListView& view) {
  return !view.query.empty() || !view.state.empty() || !view.kind.empty();
}

Html history_filter(const Frame& frame, const ListView& view) {
  const std::vector<ChoiceView> states{{"done", "Done"},        {"rejected", "Rejected"},
                                       {"failed", "Failed"},    {"unknown", "Unknown"},
                                       {"expired", "Expired"},  {"withdrawn", "Withdrawn"},
                                       {"approved", "Approved"}};
  return html(
      R"(<form class="narrow" role="search" action="{}"><input type="search" name="q" value="{}" dir="auto"
data-focus="/" aria-label="Search History" placeholder="Person, subject or words"><button>Search</button>
<select name="state" aria-label="Outcome">{}</select><select name="kind" aria-label="Kind">{}</select></form>)",
      url_of(frame, Section::history), Typed{view.query},
      options(states, "Any outcome", view.state), options(view.kinds, "Any kind", view.kind));
}

// It floats, so that nothing moves when an Undo lapses.
Html undo_bar(const Frame& frame, const ListView& view) {
  Html items;
  for (const auto& undo : view.undoable) {
    const bool is_open = view.card && (undo.batch.empty() ? view.card->item.id == undo.action_id
                                                          : view.card->rejection == undo.batch);
    if (is_open) continue;
    items.add(R"(<div data-left="{}"><p><strong>{}</strong> <bdi>{}</bdi></p>{}</div>)",
              cat(undo.until - frame.now), undo.words, undo.subject, undo_form(frame, undo));
  }
  return html(R"(<div class="undo-bar" role="status">{}</div>)", items);
}

Html asides(const ListView& view) {
  Html lines;
  for (const auto& aside : view.asides) lines.add(R"(<a href="{}">{}</a>)", aside.url, aside.words);
  return lines.empty() ? lines : html(R"(<p class="asides">{}</p>)", lines);
}

Html older_link(const LocalUrl& list, std::string_view older) {
  if (older.empty()) return {};
  return html(R"(<a class="older" rel="next" href="{}">Older</a>)",
              list.with_query("before", older));
}

Html list_pane(const Frame& frame, const ListView& view) {
  const bool queue = view.section == Section::queue;
  const auto url = url_of(frame, view.section);
  const auto from = [&](std::size_t position) { return url.with_query("from", cat(position)); };
  Html list = view.section == Section::history ? history_filter(frame, view) : asides(view);
  if (view.skipped > 0)
    list.add(R"(<a class="older" rel="prev" href="{}">{} before these</a>)", from(view.skipped - 1),
             cat(view.skipped));
  const Html rows = rows_of(frame, view);
  list += rows.empty()
              ? html(R"(<p class="absent">{}</p>)",
                     is_narrowed(view) ? "Nothing in History matches." : "Nothing else is here.")
              : html(R"(<ul class="items">{}</ul>)", rows);
  list += older_link(narrowed(url, view), view.older);
  if (view.left_out > 0)
    list.add(R"(<a class="older" rel="next" href="{}">{} more</a>)",
             from(view.skipped + view.items.size()), cat(view.left_out));
  return html(
      R"(<nav class="list" aria-label="Items" data-live="{}" data-url="{}">{}
<p class="keys" hidden><span><kbd>j</kbd> <kbd>k</kbd> move</span>{}</p>{}</nav>)",
      view.section == Section::history ? "false" : "true", from(view.skipped), list,
      queue
          ? html(
                R"( <span><kbd>a</kbd> <kbd>Enter</kbd> approve</span> <span><kbd>e</kbd> edit</span>
<span><kbd>r</kbd> <kbd>Enter</kbd> reject</span> <span><kbd>u</kbd> undo</span> <span><kbd>x</kbd> select</span>)")
          : Html(),
      queue ? reject_many(frame) : Html());
}

Html hidden_row(const Frame& frame, const HiddenView::Row& mail) {
  Html values;
  for (const auto& value : mail.values) values.add(R"(<li><code dir="ltr">{}</code></li>)", value);
  return html(R"(<li class="secret"><header><h2>{}</h2>{}</header><p>{}</p>
<ul class="values" aria-label="Hidden from agents">{}</ul></li>)",
              title_of(mail.subject), short_time(frame, mail.date), person(mail.from), values);
}

}  // namespace

Response list_page(const Frame& frame, const ListView& view, int status) {
  const std::string_view name = section_name(view.section);
  const Html heading = html(R"(<h1 class="offscreen">{}</h1>)", name);
  if (view.items.empty() && !view.card && !is_narrowed(view)) {
    const Html main =
        html(R"(<main id="main" class="single" data-empty="{}">{}{}{}{}</main>)", lower(name),
             heading, nothing_in(view.section), asides(view), undo_bar(frame, view));
    return session_page(frame, view.section, main, status);
  }
  const Html main =
      html(R"(<main class="panes {}">{}{}
<div id="main" class="reading" tabindex="0">
<a class="back" href="{}">Back to {}</a>{}</div>{}</main>)",
           view.card_requested ? "card-first" : "list-first", heading, list_pane(frame, view),
           narrowed(url_of(frame, view.section), view),
           view.section == Section::queue ? "the queue" : lower(name),
           view.card ? card(frame, *view.card)
                     : empty_state("Nothing is open", "Choose an item from the list."),
           undo_bar(frame, view));
  return session_page(frame, view.section, main, status);
}

Response hidden_page(const Frame& frame, const HiddenView& view) {
  Html rows;
  for (const auto& mail : view.rows) rows += hidden_row(frame, mail);
  Html content = rows.empty()
                     ? html(R"(<div class="box vacant">{}</div>)", nothing_in(Section::hidden))
                     : html(R"(<ul class="secrets">{}</ul>)", rows);
  content += older_link(url_of(frame, Section::hidden), view.older);
  return admin_page(frame,
                    {"hidden", "Hidden codes",
                     "Agents see a placeholder for these one-time codes and sign-in links, unless "
                     "you have allowed them more. Your mailbox is unchanged."},
                    content);
}

}  // namespace postern::web
