// Warnings are evidence. They are worked out once for each version of an action or a draft, and
// stored, so that nothing that later happens to the mailbox takes one away.
#pragma once

#include "gateway/base/sqlite.hpp"
#include "gateway/core/identity/usage.hpp"
#include "policy/values/json.hpp"
#include "policy/warnings.hpp"

namespace postern {

struct Evidence : policy::Assessment {
  Strings file_texts;        // The start of each attachment's text.
  std::int64_t missing = 0;  // How many of the mails that the agent had read were not there,
  bool provisional = false;  // and whether a sync may yet bring them back.

  bool has_danger() const {
    return std::ranges::find(warnings, Severity::danger, &policy::Warning::level) != warnings.end();
  }
};

// Something that an agent is shown and no mirror holds: an event, a file, a service's answer.
// Later mail is compared with this copy of it. `source` is its account or service.
Shown shown_copy(std::string source, const policy::SeenMail& what);
// The same of a memory, a note or an answer. A warning calls it `what`, such as "your note".
Shown owners_words(std::string_view what, std::string_view text, const Strings& seen_by = {});
// A text that is read in pages is copied in stretches that begin at multiples of this, and are
// twice as long. So no choice of offsets makes the copies more than twice the text.
constexpr std::int64_t kCopyStretch = 128 << 10;
// Calls `use` with the copy, whose views last as long as that call.
void read_copy(const Shown& shown, const std::function<void(const policy::SeenMail&)>& use);

namespace store {

struct StoredEvidence {
  std::string digest;  // Of the version that it is for.
  Evidence evidence;
};
std::optional<StoredEvidence> evidence_of(sql::Connection& db, std::string_view id);
// Keeps what the stored evidence has and this lacks, unless that was found for another version and
// every mail that it rested on is still there. Gives the result.
Evidence add_evidence(sql::Connection& db, std::string_view id, std::string_view digest,
                      Evidence evidence);

}  // namespace store

}  // namespace postern
