// Where a provider's servers differ from what they announce. providers/table.cpp says who has
// which.
#pragma once

#include "policy/values/text.hpp"

namespace postern::connectors {

struct MailQuirks {
  bool files_sent = false;      // It puts what it sends into Sent, so a copy would be a second one.
  Strings distrusted;           // IMAP capabilities, in lower case, not to use even if announced.
  std::int64_t search_cap = 0;  // A search or fetch stops at so many, unannounced. 0: never.
  std::int64_t daily_download = 0;  // Bytes beyond which it locks the account. 0: no limit.
  std::int64_t folder_cap = 0;      // Without UIDONLY it shows only so many of a folder. 0: all.
};

struct CalendarQuirks {
  Strings other_hosts;     // Where else the login may go. "*.example.org" is any name below that.
  bool schedules = false;  // It tells guests of changes, whatever it announces.
  bool ignores_if_none_match = false;  // So only a look beforehand shows that a name is free.
};

}  // namespace postern::connectors
