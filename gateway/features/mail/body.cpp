#include "gateway/features/mail/body.hpp"

#include "connectors/mime/reply.hpp"

namespace postern {
namespace {

// No agent's words can hold it, since those are escaped.
constexpr std::string_view kForwardedMark = "<!--forwarded-->";

std::string with_plain_line_ends(std::string_view text) {
  std::string out;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (text.substr(i, 2) != "\r\n") out += text[i] == '\r' ? '\n' : text[i];
  }
  return out;
}

// Lines behind ">" go into a quotation, which mail programs can fold.
std::string html_with_quotations(std::string_view text) {
  std::string html;
  std::string run;
  bool quoted = false;
  const auto flush = [&] {
    if (run.empty()) return;
    const auto block = mime::html_of_text(std::exchange(run, {}));
    html +=
        quoted
            ? cat(R"(<blockquote type="cite" style="margin:0 0 0 .8ex;border-left:1px solid #ccc;padding-left:1ex">)",
                  block, "</blockquote>")
            : block;
  };
  for (const auto line : split(text, '\n')) {
    if (line.starts_with('>') != quoted) flush();
    quoted = line.starts_with('>');
    run += cat(line.substr(line.starts_with("> ") ? 2 : quoted ? 1 : 0), '\n');
  }
  flush();
  return html;
}

}  // namespace

void add_paragraph(std::string& text, std::string_view paragraph) {
  while (!text.empty() && !paragraph.empty() && !text.ends_with("\n\n")) text += '\n';
  text += paragraph;
}

std::string signature_text(const Account& account) {
  return account.signature.empty() && account.html_signature.empty() ? ""
                                                                     : "-- \n" + account.signature;
}

void set_body(const Body& body, const Account& account, mime::Outgoing& mail,
              MailPayload& payload) {
  const auto typed = with_plain_line_ends(body.words);
  const auto words = body.markdown ? mime::from_markdown(typed) : mime::Formatted{typed};
  payload.markdown = body.markdown ? std::optional(typed) : std::nullopt;
  mail.text = payload.words = with_plain_line_ends(words.text);
  add_paragraph(mail.text, body.rest);

  auto rest = trim(body.rest);
  const auto forwarded = trim(body.forwarded.text);
  payload.keeps_html = !body.forwarded.html.empty() && rest.ends_with(forwarded);
  if (payload.keeps_html) rest = trim(rest.substr(0, rest.size() - forwarded.size()));
  const auto signature = cat(trim(signature_text(account)));
  const bool signs =
      !account.html_signature.empty() && rest.starts_with(signature) &&
      (rest.size() == signature.size() || trim(rest.substr(signature.size(), 1)).empty());
  if (!body.markdown && !signs && !payload.keeps_html) return;

  mail.html =
      cat("<div dir=\"auto\">", body.markdown ? words.html : mime::html_of_text(typed), "</div>\n");
  if (signs) {
    mail.html += cat("<br><div>-- <br>", account.html_signature, "</div>\n");
    rest = trim(rest.substr(signature.size()));
  }
  if (!rest.empty()) mail.html += "<br>" + html_with_quotations(rest);
  if (payload.keeps_html) mail.html += cat("<br>", kForwardedMark, body.forwarded.html);
}

std::string forwarded_html(const mime::Message& original, int utc_offset, std::string_view html) {
  auto heading = original;
  heading.text.clear();
  return cat(mime::html_of_text(mime::quoted_forward(heading, utc_offset)), "<br>", html);
}

std::string forwarded_html_in(std::string_view html) {
  const auto at = html.find(kForwardedMark);
  return at == npos ? "" : std::string(html.substr(at + kForwardedMark.size()));
}

}  // namespace postern
