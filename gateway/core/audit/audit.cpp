#include "gateway/core/audit/audit.hpp"

#include <limits>
#include <tuple>

#include "gateway/base/crypto.hpp"

namespace postern {
namespace {

constexpr std::string_view kCheckpoint = "audit checkpoint";  // The last entry that was pruned.
constexpr std::string_view kHead = "audit head";
// Entries from before heads were sealed have a bare MAC. Any other proves that there was a head.
constexpr std::size_t kBareMac = 32;

}  // namespace

std::string Audit::mac(const AuditEntry& entry, std::string_view previous) const {
  const auto& what = entry.what;
  const std::string_view mark = entry.mac.size() == kBareMac ? "" : "\x01";
  const auto code = crypto::hmac(
      cat(keys_.audit_for(entry.number), mark),
      {previous, cat(entry.number), cat(to_unix(entry.at)), what.user, what.token, what.event,
       what.verdict, what.rule, join(what.ids, " "), join(what.addresses, " "), entry.key_id});
  return cat(code, mark);
}

Audit::Link Audit::head(sql::Connection& db, std::int64_t at_least) const {
  Link sealed;
  try {
    sealed = sealed_link(db, kHead);
  } catch (const Error&) {
    // An edited head counts as a removed one. It must not stop the recording.
  }
  auto last = store::audit_head(db);
  if (sealed.first >= last.first) {
    last = std::move(sealed);
  } else if (last.second.size() != kBareMac) {
    last = {last.first + 1, ""};
  }
  return last.first < at_least ? Link{at_least, ""} : last;
}

void Audit::append(Tx& tx, Event event) const {
  const auto [last, previous] = head(tx.db, expected_);
  AuditEntry entry{last + 1, clock_(), std::move(event), keys_.id};
  entry.mac = mac(entry, previous);
  store::insert_audit(tx.db, entry);
  seal_link(tx, kHead, {entry.number, entry.mac});
}

std::int64_t Audit::flush(Tx& tx) const {
  const auto last = head(tx.db, expected_);
  seal_link(tx, kHead, last);
  return last.first;
}

Verification Audit::verify(sql::Connection& db, std::string_view saved_head) const {
  const auto saved = split(trim(saved_head), ':');
  const auto saved_number = saved_head.empty() ? 0 : parse_integer(saved.front()).value_or(-1);
  if (saved_number < 0 || (!saved_head.empty() && saved.size() != 2)) {
    throw invalid(cat(in_quotes(saved_head), " is not a head. Give what `audit head` printed."));
  }
  const auto end = head(db, expected_);
  Verification result;
  const auto bad = [&](std::int64_t number, std::string_view what) {
    result.first_bad = number;
    result.problem = cat("Entry ", number, ' ', what);
    return result;
  };
  std::string previous;
  try {
    std::tie(result.pruned, previous) = sealed_link(db, kCheckpoint);
  } catch (const Error&) {
    return bad(1, "cannot be checked: the checkpoint of the pruned entries was edited.");
  }
  result.entries = result.pruned;
  if (saved_number > 0 && saved_number < result.pruned) {
    throw invalid(
        cat("The saved head, entry ", saved_number,
            ", has been pruned (retention.audit), so it proves nothing. Give a later head."));
  }
  if (saved_number > 0 && saved_number == result.pruned && !iequals(hex(previous), saved.back())) {
    return bad(saved_number, "is not the saved head: the log was cut and written anew.");
  }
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
  // Pruning and rotation each add an entry. Without this, an old key could rewrite the whole log.
  const auto& earlier = keys_.earlier_audit;
  if ((result.pruned > 0 && result.entries == result.pruned) ||
      (!earlier.empty() && result.entries <= earlier.rbegin()->first)) {
    return bad(result.entries + 1, "is missing: the log was cut.");
  }
  if (end != Link{result.entries, previous}) {
    return bad(result.entries + 1, "is missing: the log was cut, or its stored head was altered.");
  }
  result.head = cat(result.entries, ':', hex(previous));
  return result;
}

Audit::Link Audit::sealed_link(sql::Connection& db, std::string_view name) const {
  const auto text = store::sealed_fact(db, keys_, name);
  if (!text) return {};
  const auto colon = text->find(':');
  return {parse_integer(text->substr(0, colon)).value(), text->substr(colon + 1)};
}

void Audit::seal_link(Tx& tx, std::string_view name, const Link& link) const {
  store::set_sealed_fact(tx.db, keys_, name, cat(link.first, ':', link.second));
}

std::size_t Audit::prune(Tx& tx, Time before, std::size_t most) const {
  auto [last, previous] = sealed_link(tx.db, kCheckpoint);
  std::size_t count = 0;
  for (const auto& entry :
       store::audit_entries(tx.db, {}, std::numeric_limits<std::int64_t>::min(), most)) {
    if (entry.at >= before) break;
    if (entry.number != last + 1 || !crypto::equal(entry.mac, mac(entry, previous))) {
      throw invalid("The audit log was altered, so it is not pruned. See `postern audit verify`.");
    }
    last = entry.number;
    previous = entry.mac;
    ++count;
  }
  if (count == 0) return 0;
  append(tx, {"", "", "audit.pruned", "allow", "retention.audit", {cat(last)}});
  store::delete_audit_up_to(tx.db, last);
  seal_link(tx, kCheckpoint, {last, previous});
  return count;
}

}  // namespace postern
