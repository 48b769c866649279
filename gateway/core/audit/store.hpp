// The rows of the audit log. Audit chains them.
#pragma once

#include "gateway/base/sqlite.hpp"

namespace postern {

// Never a subject, a body, a secret or any other free text.
struct Event {
  std::string user;
  std::string token;    // Its name; empty for the owner's own acts.
  std::string event;    // A tool's name, or a dotted name such as "action.approved".
  std::string verdict;  // "allow", "hold", "deny", or an error code.
  std::string rule;
  Strings ids;
  Strings addresses;
};

struct AuditEntry {
  std::int64_t number = 0;
  Time at;
  Event what;
  std::string key_id;
  std::string mac;
};

// Empty fields match everything.
struct AuditFilter {
  std::string user, token, event, verdict;
  std::string mentions;  // An id or an address.
  std::optional<Time> since, before;
};

namespace store {

// The number and MAC of the last entry; 0 and nothing for an empty log.
std::pair<std::int64_t, std::string> audit_head(sql::Connection& db);
void insert_audit(sql::Connection& db, const AuditEntry& entry);
void delete_audit_up_to(sql::Connection& db, std::int64_t number);
// In order, from after that number.
std::vector<AuditEntry> audit_entries(sql::Connection& db, const AuditFilter& filter,
                                      std::int64_t after, std::size_t limit);

}  // namespace store
}  // namespace postern
