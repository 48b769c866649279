#include "gateway/audit/audit.hpp"

#include <limits>

#include "gateway/base/crypto.hpp"

namespace postern {

std::string Audit::mac(const AuditEntry& entry, std::string_view previous) const {
  const auto& what = entry.what;
  return crypto::hmac(keys_.audit, {previous, cat(entry.number), cat(to_unix(entry.at)), what.user,
                                    what.token, what.event, what.verdict, what.rule,
                                    join(what.ids, " "), join(what.addresses, " "), entry.key_id});
}

void Audit::append(Tx& tx, Event event) const {
  const auto [last, previous] = store::audit_head(tx.db);
  AuditEntry entry{last + 1, clock_(), std::move(event), keys_.id};
  entry.mac = mac(entry, previous);
  store::insert_audit(tx.db, entry);
}

Verification Audit::verify(sql::Connection& db, std::string_view saved_head) const {
  const auto saved = split(trim(saved_head), ':');
  const auto saved_number = saved_head.empty() ? 0 : parse_integer(saved.front()).value_or(-1);
  if (saved_number < 0 || (!saved_head.empty() && saved.size() != 2)) {
    throw invalid(cat(in_quotes(saved_head), " is not a head. Give what `audit head` printed."));
  }
  Verification result;
  const auto bad = [&](std::int64_t number, std::string_view what) {
    result.first_bad = number;
    result.problem = cat("Entry ", number, ' ', what);
    return result;
  };
  std::string previous;
  for (auto after = std::numeric_limits<std::int64_t>::min();; after = result.entries) {
    const auto entries = store::audit_entries(db, {}, after, 1000);
    if (entries.empty()) break;
    for (const auto& entry : entries) {
      const auto expected = result.entries + 1;
      if (entry.number < expected) return bad(entry.number, "was inserted.");
      if (entry.number > expected) return bad(expected, "was removed.");
      if (!crypto::equal(entry.mac, mac(entry, previous))) {
        return bad(expected, "was edited or moved.");
      }
      if (entry.number == saved_number && !iequals(hex(entry.mac), saved.back())) {
        return bad(expected, "is not the saved head: the log was cut and written anew.");
      }
      previous = entry.mac;
      result.entries = expected;
    }
  }
  if (result.entries < saved_number) {
    return bad(result.entries + 1,
               cat("is missing: the log was cut. The saved head is entry ", saved_number, "."));
  }
  result.head = cat(result.entries, ':', hex(previous));
  return result;
}

}  // namespace postern
