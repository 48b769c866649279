// The text and the HTML of an outgoing mail: its own words, then a signature and a quotation.
#pragma once

#include "connectors/mime/compose.hpp"
#include "connectors/mime/markdown.hpp"
#include "connectors/mime/wire/message.hpp"
#include "gateway/core/credentials/accounts.hpp"
#include "gateway/features/mail/payload.hpp"

namespace postern {

struct Body {
  std::string words;  // As they were typed.
  bool markdown = false;
  std::string rest;  // What follows them, as plain text.
  // A forwarded mail that has HTML. That is kept only if `rest` still ends with this text, so that
  // nothing which the owner took out of the text leaves in the HTML.
  mime::Formatted forwarded;
};

// Sets the mail's text, and its HTML if any part of it is formatted. Notes both in the payload.
void set_body(const Body& body, const Account& account, mime::Outgoing& mail, MailPayload& payload);

// With the line that introduces it. Empty if the account has none.
std::string signature_text(const Account& account);

// The HTML of a forwarded mail, below its header summary.
std::string forwarded_html(const mime::Message& original, int utc_offset, std::string_view html);
// That again, out of the HTML that set_body() made.
std::string forwarded_html_in(std::string_view html);

void add_paragraph(std::string& text, std::string_view paragraph);

}  // namespace postern
