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

// The count stays in sight however long the first address is.
Html addressees(const ItemView& item) {
  if (item.recipients.empty()) return html(R"(<span class="who">{}</span>)", item.labels.name);
  Html out = html(R"(<span class="who">{}</span>)", item.recipients.front());
  if (item.recipients.size() > 1) out.add("<b>+{}</b>", cat(item.recipients.size() - 1));
  return out;
}

Html row(const Frame& frame, const ListView& view, const ItemView& item) {
  const bool current = view.card && view.card->item.id == item.id;
  const bool ordinary = item.state == "held" || item.state == "draft";
  const bool queued = view.section == Section::queue;
  // In the queue, the agent's name heads its group.
  const Html foot = queued && ordinary
                        ? Html()
                        : html(R"( <span><bdi class="by">{}</bdi> {}</span>)",
                               queued ? "" : item.agent, ordinary ? Html() : state_badge(item));
  const Html pick =
      queued && ordinary
          ? html(
                R"(<input type="checkbox" form="picked" name="pick" value="{}" aria-label="Select">)",
                item.id)
          : Html();
  return html(R"(<li data-id="{}">{}<a class="item" href="{}" aria-current="{}"><span>{}{}</span> )"
              R"(<span class="title">{}</span>{}</a></li>)",
              item.id, pick, url_of(frame, item), current ? "true" : "false", addressees(item),
              short_time(frame, view.section == Section::history ? item.updated : item.created),
              title_of(item.title), foot);
}

Html rows_of(const Frame& frame, const ListView& view) {
  Html rows;
  const std::string* group = nullptr;
  for (const auto& item : view.items) {
    if (view.section == Section::queue && (group == nullptr || *group != item.agent)) {
      group = &item.agent;
      rows.add(R"(<li class="group" data-agent="{}"><h2><bdi>{}</bdi></h2></li>)", *group, *group);
    }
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

Html older_link(const Frame& frame, Section section, std::string_view older) {
  if (older.empty()) return {};
  return html(R"(<a class="older" rel="next" href="{}">Older</a>)",
              url_of(frame, section).with_query("before", older));
}

Html list_pane(const Frame& frame, const ListView& view) {
  const Html rows = rows_of(frame, view);
  Html list = rows.empty() ? html(R"(<p class="absent">Nothing else is here.</p>)")
                           : html(R"(<ul class="items">{}</ul>)", rows);
  list += older_link(frame, view.section, view.older);
  if (view.left_out > 0) {
    list.add(R"(<a class="older" href="{}">Show {} more</a>)",
             url_of(frame, view.section).with_query("all", "1"), cat(view.left_out));
  }
  const bool queue = view.section == Section::queue;
  return html(
      R"(<nav class="list" aria-label="Items" data-live="{}">{}
<p class="keys" hidden><span><kbd>j</kbd> <kbd>k</kbd> move</span>{}</p>{}</nav>)",
      queue ? "true" : "false", list,
      queue
          ? html(
                R"( <span><kbd>a</kbd> <kbd>Enter</kbd> approve</span> <span><kbd>e</kbd> edit</span>
<span><kbd>r</kbd> reject</span> <span><kbd>x</kbd> select</span>)")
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
  if (view.items.empty() && !view.card) {
    const Html main = html(R"(<main id="main" class="single" data-empty="{}">{}{}</main>)",
                           lower(name), heading, nothing_in(view.section));
    return session_page(frame, view.section, main, status);
  }
  const Html main =
      html(R"(<main class="panes {}">{}{}
<div id="main" class="reading" tabindex="0">
<a class="back" href="{}">Back to {}</a>{}</div></main>)",
           view.card_requested ? "card-first" : "list-first", heading, list_pane(frame, view),
           url_of(frame, view.section), view.section == Section::queue ? "the queue" : lower(name),
           view.card ? card(frame, *view.card)
                     : empty_state("Nothing is open", "Choose an item from the list."));
  return session_page(frame, view.section, main, status);
}

Response hidden_page(const Frame& frame, const HiddenView& view) {
  Html rows;
  for (const auto& mail : view.rows) rows += hidden_row(frame, mail);
  Html content = rows.empty()
                     ? html(R"(<div class="box vacant">{}</div>)", nothing_in(Section::hidden))
                     : html(R"(<ul class="secrets">{}</ul>)", rows);
  content += older_link(frame, Section::hidden, view.older);
  return admin_page(frame,
                    {"hidden", "Hidden codes",
                     "Agents see a placeholder for these one-time codes and sign-in links, unless "
                     "you have allowed them more. Your mailbox is unchanged."},
                    content);
}

}  // namespace postern::web
