// Three voices meet on a card and are kept apart: Postern's, the agent's, which nothing verifies,
// and the mail's.
#include "web/pages/card.hpp"

#include "policy/values/enums.hpp"
#include "policy/values/text.hpp"
#include "policy/values/unicode.hpp"
#include "web/pages/layout.hpp"
#include "web/pages/words.hpp"

namespace postern::web {
namespace {

constexpr std::size_t kLeadingWarnings = 3;

// In Postern's voice, so a mail's subject has no place here.
Html heading(const Frame& frame, const CardView& view) {
  const ItemView& item = view.item;
  const auto kind = kind_of(item);
  Html byline = long_time(frame, item.created);
  if (const MailCard* mail = mail_of(view)) {
    byline.add(R"( · account <bdi class="account">{}</bdi>)", mail->account);
  }
  if (view.version > 1) byline.add(" · version {}, edited by you", cat(view.version));
  return html(R"(<header class="card-head"><div><h2>{} by <bdi class="agent">{}</bdi></h2>{}</div>
<p class="byline">{}</p></header>)",
              kind, item.by_owner ? "you" : item.agent,
              view.rejection.empty() ? state_badge(item) : Html(), byline);
}

Html warning(const Frame& frame, const CardView& view, const Warning& given) {
  const auto word = severity_word(given.level);
  Html remedy;
  if ((given.code == "incomplete" || given.code == "plain") && !view.item.draft && !view.editing) {
    remedy = post_form(frame, url_of(frame, view.item) / "whole", "remedy",
                       html(R"(<input type="hidden" name="digest" value="{}">
<button>Use the whole original</button>)",
                            view.digest));
  }
  return html(R"(<li class="warning {}"><strong>{}</strong> <span>{}</span>{}</li>)", lower(word),
              word, given.text, remedy);
}

Html warnings(const Frame& frame, const CardView& view) {
  const auto& all = view.warnings;
  if (all.empty()) return {};
  Html leading;
  Html rest;
  for (std::size_t i = 0; i < all.size(); ++i) {
    (i < kLeadingWarnings ? leading : rest) += warning(frame, view, all[i]);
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
  if (!view.reason.empty()) {
    all.add(R"(<section class="voice reason"><h3>The agent’s reason <span>not verified</span></h3>
<blockquote dir="auto">{}</blockquote></section>)",
            Prose{view.reason});
  }
  if (!view.note.empty()) {
    all.add(R"(<section class="voice owner-note"><h3>Your {}</h3><p dir="auto">{}</p></section>)",
            view.item.state == "done" ? "answer" : "note", Prose{view.note});
  }
  return all.empty() ? all : html(R"(<div class="voices">{}</div>)", all);
}

Html small_print(const Frame& frame, const CardView& view) {
  Html words;
  const MailCard* mail = mail_of(view);
  if (mail != nullptr && mail->only_filed) {
    words.add("This account has no server to deliver mail, so nobody will receive it. ");
  }
  if (!view.unreleased.empty()) words.add("No standing approval released it. {} ", view.unreleased);
  if (view.withheld)
    words.add("Postern has kept it out of your Drafts folder, where no warning would show. ");
  if (view.expires && view.rejection.empty())
    words.add("If you do nothing, it expires {}.", time_until(frame, *view.expires));
  Html more;
  if (mail != nullptr && view.item.state == "held" && !view.digest.empty() &&
      view.rejection.empty()) {
    more = post_form(
        frame, url_of(frame, view.item) / "to-drafts", "to-drafts",
        html(
            R"(<input type="hidden" name="digest" value="{}"><button class="plain">Move to Drafts</button>)",
            view.digest));
  }
  return words.empty() ? words
                       : html(R"(<div class="aside-line"><p class="small-print">{}</p>{}</div>)",
                              words, more);
}

Html news(const Frame& frame, const ItemView& item) {
  if (item.news.empty() && item.newer_id.empty()) return {};
  const Html link = item.newer_id.empty() ? Html()
                                          : html(R"( <a href="{}">Open the newer one</a>)",
                                                 url_of(frame, ItemView{.id = item.newer_id}));
  return html(R"(<p class="overtaken">{}{}</p>)", item.news, link);
}

// On a phone the original stands below, so its first words come ahead of the answer.
Html glimpse(const MailCard& mail) {
  constexpr std::size_t kBytes = 300;
  if (!mail.original || mail.forwards) return {};
  const auto& from = mail.original->from;
  return html(R"(<a class="glimpse" href="#original"><bdi>{}</bdi> <span dir="auto">{}</span></a>)",
              from.empty() ? "" : from.front().address,
              one_line(utf8_prefix(mail.original->text, kBytes)));
}

}  // namespace

const MailCard* mail_of(const CardView& view) { return view.content.get_if<MailCard>(); }

Html content_of(const Frame& frame, const CardView& view, const MailCard& mail) {
  Html parts = glimpse(mail);
  parts += outgoing_mail(frame, mail, url_of(frame, view.item));
  if (mail.forwards) parts += original_mail(frame, mail, url_of(frame, view.item));
  return parts;
}

Html content_of(const Frame& /*frame*/, const CardView& view, const PlainCard& plain) {
  Html items;
  for (const auto& line : plain.lines) items.add("<li>{}</li>", line);
  return html(R"(<section class="request"><h3>{}</h3><ul>{}</ul></section>)",
              title_of(view.item.title), items);
}

Html content_of(const Frame& /*frame*/, const CardView& /*view*/, const WordsCard& words) {
  return html(R"(<section class="voice reason addressed"><h3>{} <span>not verified</span></h3>
<blockquote dir="auto">{}</blockquote></section><p class="small-print">{}</p>)",
              words.heading, Prose{words.text}, words.remark);
}

Html card(const Frame& frame, const CardView& view) {
  Html parts = heading(frame, view);
  if (!view.error.empty())
    parts.add(R"(<p class="error-message refusal" role="alert">{}</p>)", view.error);
  parts += outcome(frame, view);
  parts += news(frame, view.item);
  parts += warnings(frame, view);
  const MailCard* mail = mail_of(view);
  if (view.editing && mail != nullptr) parts += glimpse(*mail);
  parts += view.editing ? editor(frame, view) : view.content.draw(frame, view);
  if (view.edit && !view.editing) parts += changes(*view.edit);
  parts += voices(view);
  if (!view.editing) parts += small_print(frame, view);
  Html beside;
  if (mail != nullptr && !mail->forwards)
    beside = original_mail(frame, *mail, url_of(frame, view.item));
  if (const auto* words = view.content.get_if<WordsCard>(); words != nullptr && words->mail) {
    beside = html(R"(<section id="original" class="original"><h3>{}</h3>{}</section>)",
                  words->mail_heading, received(frame, *words->mail));
  }
  const auto& item = view.item;
  // The page's script compares these with the card as it is now.
  const auto progress =
      cat(item.state, ' ', item.updated, ' ', item.troubled ? "!" : "", view.rejection,
          view.waits_for, item.news, view.withheld ? " withheld " : " ", view.problem.size());
  return html(
      R"(<article class="card" data-id="{}" data-state="{}" data-url="{}" data-digest="{}" data-seen="{}"
data-progress="{}" tabindex="-1"><div class="columns"><div class="proposal">{}</div>{}</div>{}</article>)",
      item.id, item.state, url_of(frame, item), view.digest, view.warnings_seen, progress, parts,
      beside, view.editing ? Html() : decision(frame, view));
}

}  // namespace postern::web
