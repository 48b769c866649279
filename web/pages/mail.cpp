// Names, subjects, texts and file names come from an agent or a stranger. They stay text: an
// address in them is no link, and of a mail that would leave, only a quotation that Postern
// added is folded.
#include "policy/values/text.hpp"
#include "web/pages/card.hpp"
#include "web/pages/words.hpp"

namespace postern::web {
namespace {

Html field(std::string_view label, std::string_view css_class, const Html& value) {
  return html(R"(<div class="field {}"><dt>{}</dt><dd>{}</dd></div>)", css_class, label, value);
}

Html people(std::string_view label, const std::vector<PersonView>& views, const Html& after = {}) {
  if (views.empty()) return {};
  Html items;
  for (const auto& view : views) items.add("<li>{}</li>", person(view));
  return field(label, lower(label), html(R"(<ul class="people">{}</ul>{})", items, after));
}

Html text_of(std::string_view text) {
  if (text.empty()) return html(R"(<p class="text absent">No text</p>)");
  return html(R"(<div class="text" dir="auto">{}</div>)", Prose{text});
}

Html outgoing_text(const MailCard& mail) {
  const std::string_view text = mail.text;
  if (mail.quotation_at >= text.size()) return text_of(text);
  const auto words = text.substr(0, text.find_last_not_of('\n', mail.quotation_at - 1) + 1);
  return html(R"({}<details class="quotation"><summary>The quoted mail</summary>{}</details>)",
              text_of(mail.quotation_at == 0 ? "" : words),
              text_of(text.substr(mail.quotation_at)));
}

Html file_texts(const std::vector<FileView>& files) {
  constexpr std::size_t kShownWhole = 16'000;
  Html all;
  for (const auto& file : files) {
    if (trim(file.text).empty()) continue;
    all.add(
        R"(<section class="file-text"><h4>{} <bdi dir="ltr">{}</bdi></h4><div tabindex="0">{}</div></section>)",
        file.text.size() > kShownWhole ? "The start of" : "The text of", file.filename,
        text_of(file.text));
  }
  return all;
}

Html attachments(const std::vector<FileView>& files, const LocalUrl& url) {
  if (files.empty()) return {};
  Html items;
  for (const auto& file : files) {
    // Left to right whatever its script, so that a name's ending is at its end.
    items.add(R"(<li><a class="file" href="{}" download><svg viewBox="0 0 20 20" aria-hidden="true">
<path d="M10 3v10m-4-4l4 4 4-4M4 16.5h12"/></svg><bdi class="filename" dir="ltr">{}</bdi>
<span class="about"><bdi>{}</bdi> · {}</span></a></li>)",
              url / "files" / file.id,
              file.filename.empty() ? std::string_view("Unnamed file") : file.filename,
              file.content_type, file_size(file.size));
  }
  return html(R"(<div class="files"><h3>{}</h3><ul>{}</ul>{}</div>)",
              counted(static_cast<std::int64_t>(files.size()), "attachment"), items,
              file_texts(files));
}

Html formatting(const MailCard& mail, const LocalUrl& url) {
  if (!mail.formatted) return {};
  Html out = html(R"(<details class="formatted"><summary>As it is formatted</summary>
<iframe sandbox loading="lazy" title="The mail as HTML" src="{}"></iframe></details>)",
                  url / "formatted");
  Html remote;
  for (const auto& address : mail.remote)
    remote.add(R"(<li><bdi dir="ltr">{}</bdi></li>)", address);
  if (!remote.empty()) {
    out.add(
        R"(<details class="remote"><summary>What its HTML loads ({})</summary><ul>{}</ul></details>)",
        cat(mail.remote.size()), remote);
  }
  if (!mail.hidden_text.empty())
    out.add(R"(<div class="hidden-text"><h4>Hidden in its HTML</h4>{}</div>)",
            text_of(mail.hidden_text));
  return out;
}

}  // namespace

Html person(const PersonView& view) {
  // The address leads, since a name can be made to look like one.
  Html out = html(R"(<bdi class="address" dir="ltr">{}</bdi>)", view.address);
  if (!view.name.empty()) out.add(R"( <span class="name"><bdi>{}</bdi></span>)", view.name);
  if (!view.unicode_domain.empty()) {
    out.add(R"( <span class="remark punycode">international domain, reads as <bdi>{}</bdi></span>)",
            view.unicode_domain);
  }
  if (!view.remark.empty()) out.add(R"( <span class="remark">{}</span>)", view.remark);
  return out;
}

Html outgoing_mail(const Frame& frame, const MailCard& mail, const LocalUrl& url) {
  Html fields = people("To", mail.to);
  fields += people("Cc", mail.cc);
  fields += people("Bcc", mail.bcc, html(R"(<p class="aside">Hidden from other recipients</p>)"));
  if (fields.empty()) fields = field("To", "to", html(R"(<span class="absent">Nobody</span>)"));
  fields += field("From", "from", person(mail.from));
  if (mail.send_at)
    fields +=
        field("Send at", "send-at", html("<strong>{}</strong>", long_time(frame, *mail.send_at)));
  fields += field("Subject", "subject", html("<h3>{}</h3>", title_of(mail.subject)));
  return html(R"(<section class="mail" aria-label="The mail"><dl class="envelope">{}</dl>{}{}{}
</section>)",
              fields, outgoing_text(mail), formatting(mail, url), attachments(mail.files, url));
}

Html received(const Frame& frame, const ReceivedView& mail) {
  Html fields = people("From", mail.from);
  fields += people("To", mail.to);
  fields += people("Cc", mail.cc);
  fields += field("Date", "date", long_time(frame, mail.date));
  fields += field("Subject", "subject", title_of(mail.subject));
  Html notes;
  for (const auto& note : mail.notes) {
    notes.add(R"(<p class="mail-note"><strong>Postern</strong> {}</p>)", note);
  }
  const Html hidden =
      mail.hidden_text.empty()
          ? Html()
          : html(
                R"(<div class="hidden-text"><h4>Hidden in this mail, and kept from the agent</h4>{}</div>)",
                text_of(mail.hidden_text));
  return html(R"({}<div class="received"><dl class="envelope">{}</dl>{}{}</div>)", notes, fields,
              text_of(mail.text), hidden);
}

Html original_mail(const Frame& frame, const MailCard& mail, const LocalUrl& url) {
  const std::string_view heading = mail.forwards ? "The mail it forwards" : "The mail it answers";
  if (!mail.original) {
    if (!mail.original_missing) return {};
    return html(R"(<section class="original missing"><h3>{}</h3>
<p class="absent">It is no longer in the mailbox, so it cannot be shown.</p></section>)",
                heading);
  }
  Html others;
  for (const auto& other : mail.thread) {
    others.add(R"(<details class="earlier"><summary><bdi>{}</bdi>{}</summary>{}</details>)",
               other.from.empty() ? "" : other.from.front().address, short_time(frame, other.date),
               received(frame, other));
  }
  if (mail.thread_left_out > 0) {
    others.add(R"(<p class="absent">And {}, in your mail program.</p>)",
               counted(static_cast<std::int64_t>(mail.thread_left_out), "older mail"));
  }
  return html(R"(<section id="original" class="original"><h3>{}</h3>{}
<details class="formatted"><summary>As its sender formatted it</summary>
<iframe sandbox loading="lazy" title="The mail as HTML" src="{}"></iframe></details>{}{}</section>)",
              heading, received(frame, *mail.original), url / "original",
              others.empty() ? Html() : html("<h3>The rest of the thread</h3>"), others);
}

}  // namespace postern::web
