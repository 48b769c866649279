// Three voices meet on a card and are kept apart: Postern's, the agent's, which nothing verifies,
// and the mail's. The buttons come after all that would leave, so nothing can hide below them.
#include "web/pages/card.hpp"

#include <set>

#include "policy/values/enums.hpp"
#include "policy/values/text.hpp"
#include "web/pages/layout.hpp"
#include "web/pages/words.hpp"

namespace postern::web {
namespace {

constexpr std::size_t kLeadingWarnings = 3;

const MailCard* mail_of(const CardView& view) { return view.content.get_if<MailCard>(); }

bool is_under_way(const ItemView& item) {
  return item.state == "approved" || item.state == "sending";
}

// In Postern's voice, so a mail's subject has no place here.
Html heading(const Frame& frame, const CardView& view) {
  const ItemView& item = view.item;
  std::string_view kind = item.draft ? "Draft" : item.labels.name;
  Html byline = long_time(frame, item.created);
  if (const MailCard* mail = mail_of(view)) {
    if (mail->original || mail->original_missing) kind = mail->forwards ? "Forward" : "Reply";
    byline.add(R"( · account <bdi class="account">{}</bdi>)", mail->account);
  }
  if (view.version > 1) byline.add(" · version {}, edited by you", cat(view.version));
  return html(R"(<header class="card-head"><div><h2>{} by <bdi class="agent">{}</bdi></h2>{}</div>
<p class="byline">{}</p></header>)",
              kind, item.agent, state_badge(item), byline);
}

Html warning(const Warning& given) {
  static constexpr std::pair<Severity, const char*> kWords[] = {
      {Severity::note, "Note"}, {Severity::caution, "Caution"}, {Severity::danger, "Danger"}};
  const char* word = value_for(kWords, given.level);
  return html(R"(<li class="warning {}"><strong>{}</strong> <span>{}</span></li>)", lower(word),
              word, given.text);
}

Html warnings(const std::vector<Warning>& all) {
  if (all.empty()) return {};
  Html leading;
  Html rest;
  for (std::size_t i = 0; i < all.size(); ++i) {
    (i < kLeadingWarnings ? leading : rest) += warning(all[i]);
  }
  if (!rest.empty()) {
    rest = html(R"(<details class="more-warnings"><summary>{}</summary><ul>{}</ul></details>)",
                counted(static_cast<std::int64_t>(all.size() - kLeadingWarnings), "more warning"),
                rest);
  }
  return html(R"(<section class="warnings" aria-label="Warnings"><ul>{}</ul>{}</section>)", leading,
              rest);
}

Html voices(const CardView& view) {
  Html all;
  // That a mail is held is no news, and would only teach the eye to skip this place.
  if (!view.why_held.empty() && mail_of(view) == nullptr) {
    all.add(R"(<section class="voice why-held"><h3>Why Postern held it</h3><p>{}</p></section>)",
            Prose{view.why_held});
  }
  if (!view.reason.empty()) {
    all.add(R"(<section class="voice reason"><h3>The agent’s reason <span>not verified</span></h3>
<blockquote dir="auto">{}</blockquote></section>)",
            Prose{view.reason});
  }
  if (!view.note.empty()) {
    all.add(R"(<section class="voice owner-note"><h3>Your note</h3><p dir="auto">{}</p></section>)",
            Prose{view.note});
  }
  return all.empty() ? all : html(R"(<div class="voices">{}</div>)", all);
}

Html steps(const CardView& view) {
  const auto& all = view.steps;
  if (all.empty()) return {};
  Html items;
  std::int64_t done = 0;
  for (const auto& step : all) {
    done += step.state == "done" ? 1 : 0;
    const bool never = step.state == "waiting" && view.item.state == "failed";
    items.add(R"(<li class="step" data-state="{}"><span>{}</span> <span>{}</span></li>)",
              step.state, step.label, never ? "not started" : step.state);
  }
  constexpr std::size_t kMostUnfolded = 6;
  if (all.size() <= kMostUnfolded) return html(R"(<ol class="steps">{}</ol>)", items);
  return html(R"(<details><summary>{} of {} steps done</summary><ol class="steps">{}</ol>
</details>)",
              cat(done), cat(all.size()), items);
}

Html settle_form(const Frame& frame, const ItemView& item) {
  const bool mail = is_mail(item);
  return post_form(
      frame, url_of(frame, item) / "settle", "settle",
      html(R"(<button name="outcome" value="sent">{}</button>
<button name="outcome" value="not-sent">{}</button>)",
           mail ? "It was sent" : "It happened", mail ? "It was not sent" : "It did not happen"));
}

Html unknown_outcome(const Frame& frame, const CardView& view, const Html& details) {
  const Html explanation = is_mail(view.item) ? html(R"(
<h3>Postern cannot tell whether this mail was sent</h3>
<p>The server may have taken it, but no answer was recorded. Postern will not try again, because
it could arrive twice. Look in your Sent folder or ask a recipient, then say what you found.
Neither answer sends it again.</p>)")
                                              : html(R"(
<h3>Postern cannot tell whether this happened</h3>
<p>It was started, but no answer was recorded. Postern will not try again, because it could happen
twice. Check for yourself, then say what you found.</p>)");
  const Html finding = view.finding.empty()
                           ? Html()
                           : html(R"(<p class="finding"><strong>{}</strong></p>)", view.finding);
  return html(R"(<section class="outcome caution">{}{}{}{}</section>)", explanation, finding,
              details, settle_form(frame, view.item));
}

// One sentence on where it stands. Empty while it waits for the owner.
std::string_view standing(const CardView& view) {
  static constexpr std::pair<std::string_view, std::string_view> kSentences[] = {
      {"rejected", "You rejected this. Nothing was sent or done."},
      {"withdrawn", "This was withdrawn. Nothing was sent or done."},
      {"expired", "This expired. Nothing was sent or done."},
      {"failed", "This failed, and Postern will not try again."},
      {"discarded", "You discarded this draft."},
      {"sent", "You chose to send this draft. History shows how it went."},
      {"gone", "This draft was changed, sent or deleted outside Postern."}};
  const auto& state = view.item.state;
  if (state == "approved" && view.run_by_owner) {
    return "Approved. The files are written by `postern actions apply`, on the machine that has "
           "them.";
  }
  if (is_under_way(view.item)) {
    return view.next_try ? "Approved, but not finished yet." : "Approved and under way.";
  }
  if (state == "done") {
    const MailCard* mail = mail_of(view);
    if (mail == nullptr) return "This was carried out.";
    return mail->only_filed ? "This was put in Sent. The account has no server to deliver it."
                            : "The mail server accepted this mail.";
  }
  for (const auto& [name, sentence] : kSentences) {
    if (name == state) return sentence;
  }
  return "";
}

Html last_chance(const Frame& frame, const CardView& view, Moment leaves) {
  const Moment left = std::max<Moment>(leaves - frame.now, 0);
  const Html when = left > 90 ? time_until(frame, leaves)
                              : html(R"(<span data-seconds="{}">in {}</span>)", cat(left),
                                     counted(left, "second"));
  return html(
      R"(<section class="outcome calm"><header><h3>Approved. {} {}.</h3>{}</header></section>)",
      mail_of(view) != nullptr ? "It leaves" : "It takes effect", when,
      post_form(frame, url_of(frame, view.item) / "take-back", "undo",
                html(R"(<button data-key="u">Undo</button>)")));
}

Html outcome(const Frame& frame, const CardView& view) {
  const ItemView& item = view.item;
  if (view.leaves) return last_chance(frame, view, *view.leaves);
  Html details;
  if (!view.problem.empty()) details.add(R"(<p class="problem">{}</p>)", Prose{view.problem});
  if (view.next_try) {
    details.add(R"(<p class="retry">Postern tries again {}.</p>)",
                time_until(frame, *view.next_try));
  }
  details += steps(view);
  if (item.state == "unknown") return unknown_outcome(frame, view, details);
  if (is_under_way(item))
    details.add(R"(<p><a href="{}">Check again</a></p>)", url_of(frame, item));
  if (view.can_undo) {
    details +=
        post_form(frame, url_of(frame, item) / "undo", "undo", html("<button>Undo</button>"));
  }
  const std::string_view sentence = standing(view);
  if (sentence.empty() && details.empty()) return {};
  const Html head = sentence.empty() ? Html()
                                     : html("<header><h3>{}</h3>{}</header>", sentence,
                                            long_time(frame, item.updated));
  return html(R"(<section class="outcome {}">{}{}</section>)",
              item.state == "failed" ? "danger" : "calm", head, details);
}

std::size_t count_recipients(const MailCard& mail) {
  std::set<std::string_view> addresses;
  for (const auto* group : {&mail.to, &mail.cc, &mail.bcc}) {
    for (const auto& recipient : *group) addresses.insert(recipient.address);
  }
  return addresses.size();
}

// Each names its consequence. Empty if there is nothing that could be approved.
Html approve_buttons(const CardView& view) {
  if (view.digest.empty()) return {};
  Html choices;
  for (const auto& [value, label] : view.choices) {
    choices +=
        choices.empty()
            ? html(R"(<button class="primary" data-focus="a" name="span" value="{}">{}</button>)",
                   value, label)
            : html(R"( <button name="span" value="{}">{}</button>)", value, label);
  }
  if (!choices.empty()) return choices;
  std::string label = view.consequence.empty() ? "Approve" : view.consequence;
  if (const MailCard* mail = mail_of(view)) {
    const std::size_t count = count_recipients(*mail);
    if (count == 0) return {};
    label = mail->only_filed ? "File in Sent without sending"
                             : cat("Send to ", count, count == 1 ? " person" : " people");
  }
  return html(R"(<button class="primary" data-focus="a">{}</button>)", label);
}

Html small_print(const Frame& frame, const CardView& view) {
  Html words;
  const MailCard* mail = mail_of(view);
  if (mail != nullptr && mail->only_filed) {
    words.add("This account has no server to deliver mail, so nobody will receive it. ");
  }
  if (view.item.draft) words.add("It stays in your Drafts folder until you decide. ");
  if (view.expires)
    words.add("If you do nothing, it expires {}.", time_until(frame, *view.expires));
  return words.empty() ? words : html(R"(<p class="small-print">{}</p>)", words);
}

Html alternatives(const Frame& frame, const CardView& view) {
  if (mail_of(view) == nullptr || view.item.draft || view.digest.empty()) return {};
  const LocalUrl url = url_of(frame, view.item);
  return html(
      R"(<div class="alternatives"><a href="{}" data-key="e">Edit</a>{}</div>)", url / "edit",
      post_form(
          frame, url / "to-drafts", "to-drafts",
          html(R"(<input type="hidden" name="digest" value="{}"><button>Move to Drafts</button>)",
               view.digest)));
}

Html decision(const Frame& frame, const CardView& view) {
  const ItemView& item = view.item;
  if (item.state != (item.draft ? "draft" : "held")) return {};
  const LocalUrl url = url_of(frame, item);
  const Html buttons = approve_buttons(view);
  const Html yes = buttons.empty()
                       ? html(R"(<p class="absent">This cannot be approved as it is.</p>)")
                       : post_form(frame, url / (item.draft ? "send" : "approve"), "approve",
                                   html(R"(<input type="hidden" name="digest" value="{}">{})",
                                        view.digest, buttons));
  const Html no = item.draft ? post_form(frame, url / "discard", "discard",
                                         html("<button>Discard draft</button>"))
                             : post_form(frame, url / "reject", "reject", html(R"(
<label class="offscreen" for="note">Note for the agent</label>
<input id="note" name="note" data-focus="r" dir="auto" maxlength="1000" autocomplete="off"
 placeholder="Optional note for the agent"><button>Reject</button>)"));
  return html(R"(<section class="decision" aria-label="Your decision">{}{}{}{}</section>)", yes, no,
              alternatives(frame, view), small_print(frame, view));
}

}  // namespace

Html content_of(const Frame& frame, const CardView& view, const MailCard& mail) {
  Html parts = outgoing_mail(mail, url_of(frame, view.item));
  if (mail.forwards) parts += original_mail(frame, mail, url_of(frame, view.item));
  return parts;
}

Html content_of(const Frame& /*frame*/, const CardView& view, const PlainCard& plain) {
  Html items;
  for (const auto& line : plain.lines) items.add("<li>{}</li>", line);
  return html(R"(<section class="request"><h3>{}</h3><ul>{}</ul></section>)",
              title_of(view.item.title), items);
}

Html card(const Frame& frame, const CardView& view) {
  Html parts = heading(frame, view);
  parts += outcome(frame, view);
  parts += warnings(view.warnings);
  parts += voices(view);
  const MailCard* mail = mail_of(view);
  parts += view.content.draw(frame, view);
  if (view.edit) parts += changes(*view.edit);
  parts += decision(frame, view);
  const Html beside = mail != nullptr && !mail->forwards
                          ? original_mail(frame, *mail, url_of(frame, view.item))
                          : Html();
  return html(R"(<article class="card" data-state="{}" data-url="{}" tabindex="-1">
<div class="proposal">{}</div>{}</article>)",
              view.item.state, url_of(frame, view.item), parts, beside);
}

}  // namespace postern::web
