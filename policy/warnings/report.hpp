// The checks behind assess(), and what they share.
#pragma once

#include "policy/values/text.hpp"
#include "policy/warnings.hpp"

namespace postern::policy {

// How a recipient came to be on the mail.
struct Standing {
  bool own = false;
  bool known = false;        // Own addresses too.
  bool on_original = false;  // On the mail being answered, or its Reply-To. Never in a forward.
  bool from_text = false;    // Never written to, and first seen in the text of a mail.
};

struct Report {
  const SendFacts& facts;
  std::vector<Standing> standings;  // One for each recipient, filled by check_recipients.
  Assessment assessment;

  void add(Severity level, std::string_view code, std::string text, std::string about = {}) {
    assessment.warnings.push_back({level, std::string(code), std::move(text), std::move(about)});
  }
  // Whether the mail carries the original's text, as a quotation or a forward.
  bool carries_original() const;
  // Whether that recipient had this mail already.
  bool has_seen(std::size_t recipient, const SeenMail& mail) const;
  // The same, but the Reply-To of the mail being answered counts as having had that mail.
  bool may_have(std::size_t recipient, const SeenMail& mail) const;
  bool is_own(const SeenMail& mail) const;
};

void check_dmarc(Report& report, const OriginalMail& original);
void check_recipients(Report& report);
void check_links(Report& report);
void check_disclosures(Report& report);
void check_content(Report& report);

// Whether the text names the address, and not only as part of a longer one.
bool mentions(std::string_view text, std::string_view address);
// Equal for two ways of writing one link.
std::string_view link_key(std::string_view link);

// Someone else's words for a warning: in quotes, shortened, and with keys and card numbers cut.
std::string excerpt(std::string_view text);
// An address from a mail's header, which may be anything.
std::string shown_address(std::string_view address);
// "the mail 'Plans' from ada@example.org (10 Mar 2026)"
std::string cite(const SeenMail& mail);
// "a, b, c and 2 more"
std::string first_few(Strings items);

}  // namespace postern::policy
