// The buttons of a card. They stay on screen however long the card is.
#include <set>
#include "policy/values/text.hpp"
#include "web/pages/card.hpp"
#include "web/pages/layout.hpp"
#include "web/pages/words.hpp"

namespace postern::web {
namespace {

std::size_t count_recipients(const MailCard& mail) {
  std::set<std::string_view> addresses;
  for (const auto* group : {&mail.to, &mail.cc, &mail.bcc}) {
    for (const auto& recipient : *group) addresses.insert(recipient.address);
  }
  return addresses.size();
}

Html what_was_shown(const CardView& view) {
  return html(
      R"(<input type="hidden" name="digest" value="{}"><input type="hidden" name="seen" value="{}">)",
      view.digest, view.warnings_seen);
}

Html button_form(const Frame& frame, const CardView& view, std::string_view verb,
                 std::string_view label, std::string_view css_class = "") {
  return post_form(
      frame, url_of(frame, view.item) / verb, verb,
      html(R"(<input type="hidden" name="digest" value="{}"><button class="{}">{}</button>)",
           view.digest, css_class, label));
}

Html edit_link(const Frame& frame, const CardView& view) {
  if (!view.editor) return {};
  return html(R"(<a class="button" href="{}" data-key="e">Edit</a>)",
              url_of(frame, view.item) / "edit");
}

// Each names its consequence. Empty if there is nothing that could be approved.
std::vector<ChoiceView> approvals(const Frame& frame, const CardView& view) {
  const MailCard* mail = mail_of(view);
  if (view.digest.empty() || (mail != nullptr && count_recipients(*mail) == 0)) return {};
  if (!view.choices.empty()) return view.choices;
  if (mail == nullptr) return {{"", view.consequence.empty() ? "Approve" : view.consequence}};
  const std::size_t count = count_recipients(*mail);
  return {{"", mail->only_filed ? "File in Sent without sending"
                                : cat(mail->send_at > frame.now ? "Schedule for " : "Send to ",
                                      count, count == 1 ? " person" : " people")}};
}

// The second step opens above the first, so that a double click cannot take both.
Html despite(const std::vector<ChoiceView>& choices, const CardView& view) {
  Html buttons;
  for (const auto& [value, label] : choices) {
    buttons.add(R"(<button class="grave" name="span" value="{}">{} despite the danger</button>)",
                value, label);
  }
  Html dangers;
  for (const auto& warning : view.warnings) {
    if (warning.level == Severity::danger) dangers.add("<li>{}</li>", warning.text);
  }
  return html(
      R"(<details class="despite"><summary class="button" data-focus="a">{} anyway…</summary>
<div><h3>Postern advises against this</h3><ul>{}</ul><input type="hidden" name="despite" value="danger">{}</div></details>)",
      mail_of(view) != nullptr ? "Send" : "Approve", dangers, buttons);
}

Html approve_form(const Frame& frame, const CardView& view, bool dangerous) {
  const auto choices = approvals(frame, view);
  if (choices.empty()) return html(R"(<p class="absent">This cannot be approved as it is.</p>)");
  Html controls = what_was_shown(view);
  for (const auto& [value, label] : dangerous ? std::vector<ChoiceView>() : choices) {
    controls +=
        value == choices.front().value
            ? html(R"(<button class="primary" data-focus="a" name="span" value="{}">{}</button>)",
                   value, label)
            : html(R"( <button name="span" value="{}">{}</button>)", value, label);
  }
  if (dangerous) controls += despite(choices, view);
  return post_form(frame, url_of(frame, view.item) / (view.item.draft ? "send" : "approve"),
                   "approve", controls);
}

// Enter in the note presses the first button, which must be the one that always rejects.
Html reject_form(const Frame& frame, const CardView& view) {
  const LocalUrl url = url_of(frame, view.item);
  const Html redo = view.can_redo
                        ? html(R"(<button name="redo" value="yes" title="Redo with this note"
aria-label="Redo with this note">Redo</button>)")
                        : Html();
  return post_form(frame, url / "reject", "reject",
                   html(R"(
<label class="offscreen" for="note">Note for the agent</label>
<input id="note" name="note" data-focus="r" dir="auto" maxlength="1000" autocomplete="off"
placeholder="Note for the agent"><button>Reject</button>{})",
                        redo));
}

Html answer_forms(const Frame& frame, const CardView& view, const WordsCard& question) {
  const LocalUrl url = url_of(frame, view.item);
  Html choices;
  for (const auto& choice : question.choices)
    choices.add(R"(<button name="text" value="{}"><bdi>{}</bdi></button>)", choice, choice);
  Html forms = choices.empty() ? choices : post_form(frame, url / "answer", "choices", choices);
  forms += post_form(frame, url / "answer", "answer",
                     html(R"(<label class="offscreen" for="answer">Your answer</label>
<input id="answer" name="text" data-focus="a" dir="auto" maxlength="1000" autocomplete="off" required
placeholder="Your answer"><button class="primary">Answer</button>)"));
  return forms += post_form(frame, url / "reject", "discard",
                            html(R"(<button data-focus="r">Skip</button>)"));
}

Html choice(const Frame& frame, const CardView& view) {
  if (const auto* words = view.content.get_if<WordsCard>(); words != nullptr && words->asks)
    return answer_forms(frame, view, *words);
  const LocalUrl url = url_of(frame, view.item);
  const auto danger = std::ranges::find(view.warnings, Severity::danger, &Warning::level);
  const bool dangerous = danger != view.warnings.end();
  Html controls =
      dangerous ? html(R"(<p class="danger-line"><strong>Danger</strong> {}</p>)", danger->text)
                : Html();
  controls += approve_form(frame, view, dangerous);
  controls += edit_link(frame, view);
  if (view.withheld) {
    controls += post_form(frame, url / "release", "approve release",
                          html("{}<button>Put in Drafts</button>", what_was_shown(view)));
  }
  controls += view.item.draft ? post_form(frame, url / "discard", "discard",
                                          html(R"(<button data-focus="r">Discard draft</button>)"))
                              : reject_form(frame, view);
  return controls;
}

Html settle_form(const Frame& frame, const ItemView& item) {
  const bool mail = is_mail(item);
  return post_form(
      frame, url_of(frame, item) / "settle", "settle",
      html(R"(<button name="outcome" value="sent">{}</button>
<button name="outcome" value="not-sent">{}</button>)",
           mail ? "It was sent" : "It happened", mail ? "It was not sent" : "It did not happen"));
}

Html way_on(const Frame& frame, const CardView& view) {
  const ItemView& item = view.item;
  if (item.state == "unknown") return settle_form(frame, item);
  if (item.unread) {
    return post_form(frame, url_of(frame, item) / "dismiss", "got-it",
                     html(R"(<button class="primary" data-focus="a">Got it</button>)"));
  }
  Html controls;
  const bool is_stuck =
      item.state == "approved" && !view.leaves && (item.troubled || !view.waits_for.empty());
  if (is_stuck && view.next_try)
    controls += button_form(frame, view, "try-now", "Try now", "primary");
  if (view.can_retry) controls += button_form(frame, view, "retry", "Retry", "primary");
  if (is_stuck || view.can_retry) controls += edit_link(frame, view);
  if (is_stuck)
    controls += button_form(frame, view, "take-back",
                            mail_of(view) != nullptr ? "Cancel sending" : "Cancel it");
  if (view.can_undo) controls += button_form(frame, view, "undo", "Undo");
  if (item.troubled && item.state != "approved" && item.state != "sending")
    controls += button_form(frame, view, "dismiss", "Dismiss");
  return controls;
}

}  // namespace

Html undo_form(const Frame& frame, const UndoView& undo) {
  const Html controls =
      html(R"(<input type="hidden" name="batch" value="{}"><button data-key="u">Undo</button>)",
           undo.batch);
  return post_form(frame,
                   undo.batch.empty() ? url_of(frame, ItemView{.id = undo.action_id}) / "take-back"
                                      : LocalUrl(frame.base) / "restore",
                   "undo", controls);
}

Html decision(const Frame& frame, const CardView& view) {
  const ItemView& item = view.item;
  const bool is_open = item.state == (item.draft ? "draft" : "held");
  const Html controls = view.leaves && item.scheduled
                            ? button_form(frame, view, "take-back", "Cancel sending")
                        : view.leaves || !view.rejection.empty()
                            ? undo_form(frame, {.action_id = item.id, .batch = view.rejection})
                        : is_open ? choice(frame, view)
                                  : way_on(frame, view);
  if (controls.empty()) return {};
  return html(
      R"(<section class="decision" aria-label="Your decision"><button type="button" class="more-below" hidden>
There is more of it below</button>{}</section>)",
      controls);
}

}  // namespace postern::web
