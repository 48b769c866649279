// What one account's mirror is given, and what it reports.
#pragma once

#include <map>

#include "connectors/mailbox.hpp"
#include "connectors/mime/parser.hpp"
#include "gateway/base/clock.hpp"
#include "gateway/features/mail/mirror/store/ledger.hpp"

namespace postern::mirror {

struct AccountOptions {
  std::string name;
  std::string user;    // For the log.
  std::string path;    // Of the file. One that is damaged or of another version is rebuilt.
  std::string id_key;  // Keys this account's message and thread ids.
  std::function<std::unique_ptr<connectors::Mailbox>()> open;
  std::map<Role, std::string> roles;  // The owner's choice of folders, over the server's.
  std::optional<Seconds> history;     // How far back the mirror goes. Unset: all the way.
  connectors::FetchLimits limits;
  bool is_local = false;  // The mailbox is as quick to read as the mirror.
  Seconds poll{60};       // How often folders other than INBOX are looked at.
  Clock clock = system_time;
  std::function<void()> changed;  // Called after each commit that a reader could notice.
  LedgerKeeper ledger;
  // Whether an agent wrote the mail with that Message-ID, which then makes nobody known.
  std::function<bool(std::string_view)> is_agent_mail = [](std::string_view) { return false; };
};

struct SyncStatus {
  bool complete = false;     // A whole pass has succeeded, now or in an earlier run.
  std::uint64_t passes = 0;  // Whole passes ended in this run, well or badly.
  std::size_t done = 0;      // Messages fetched in this pass or the last,
  std::size_t total = 0;     // out of so many.
  std::size_t messages = 0;  // In the mirror.
  std::string error;         // Why the last pass failed,
  bool paused = false;       // or only left some of its work for later.
};

// One copy of a message.
struct Place {
  Folder folder;
  connectors::Flags flags = 0;
  Strings labels;  // Empty where folders are labels.
};

}  // namespace postern::mirror
