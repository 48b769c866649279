// What a good mail program fills in for a reply or a forward, and how it shortens a thread.
#pragma once

#include <span>

#include "connectors/mime/wire/message.hpp"

namespace postern::mime {

struct ReplyRecipients {
  std::vector<Person> to, cc;
};

// Reply-To replaces From, and for a reply to all, Mail-Followup-To replaces everyone. Repeats and
// the owner's own addresses, also with a +tag, are left out. A reply to the owner's own mail goes
// to its recipients. An address that cannot be written to is an error that names it.
Result<ReplyRecipients> reply_recipients(const Message& original, std::span<const Address> own,
                                         bool all);
// Which of the owner's addresses answers: the one that was written to, that wrote the original, or
// to which it was delivered. Failing that it is the first, so `own` must not be empty.
Address reply_sender(const Message& original, std::span<const Address> own);
// With exactly one leading "Re:" or "Fwd:".
std::string reply_subject(std::string_view subject);
std::string forward_subject(std::string_view subject);
// The original's references and its own id, only well-formed ones, shortened if very many.
Strings reply_references(const Message& original);
// "On …, Ada wrote:" and the text behind "> ". The date is given on a clock that is so many seconds
// east of UTC.
std::string quoted_reply(const Message& original, int utc_offset);
constexpr std::string_view kForwardHeading = "---------- Forwarded message ----------";
// That heading, a header summary and the text.
std::string quoted_forward(const Message& original, int utc_offset);

// Up to its signature or its first quotation, without the line that announces that.
std::string_view before_quotation(std::string_view text);
// For a thread's texts, oldest first: leaves out each quotation of an earlier one of them. A
// quotation of anything else stays, as do additions to one and the questions between inline
// answers. Says which texts were shortened.
std::vector<bool> drop_repeated_quotes(std::span<std::string> texts);

}  // namespace postern::mime
