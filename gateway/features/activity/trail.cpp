#include "gateway/features/activity/trail.hpp"
#include "gateway/base/rows.hpp"

#define SELECT_ENTRIES \
  "SELECT number, at, user, token, event, verdict, rule, ids, addresses FROM audit "
#define WITH_DESCENDANTS                                  \
  "WITH RECURSIVE family(member) AS (SELECT ? UNION ALL " \
  "SELECT id FROM tokens, family WHERE parent_id = member) "
// The condition of the index audit_outcomes.
#define IS_OUTCOME "(verdict IN ('deny', 'limited') OR event IN ('action.held', 'action.approved'))"
#define IS_DENIAL "(event NOT GLOB 'action.*' AND event NOT GLOB 'automation.*' AND token <> '')"
#define MENTIONS(word)                                                                     \
  "(" word " = '' OR addresses LIKE " word " ESCAPE '\\' OR event LIKE " word              \
  " ESCAPE '\\' "                                                                          \
  "OR token LIKE " word " ESCAPE '\\' OR rule LIKE " word " ESCAPE '\\' OR ids LIKE " word \
  " ESCAPE '\\')"

namespace postern {
namespace {

AuditEntry read_entry(const sql::Rows& row) {
  return {row.integer(0),
          row.time(1),
          {row.text(2), row.text(3), row.text(4), row.text(5), row.text(6),
           store::unpack(row.view(7), ' '), store::unpack(row.view(8), ' ')}};
}

std::string pattern(const Strings& words, std::size_t index) {
  if (index >= words.size()) return "";
  std::string like = "%";
  for (const char c : words[index]) {
    if (c == '%' || c == '_' || c == '\\') like += '\\';
    like += c;
  }
  return like + '%';
}

}  // namespace

Trail::Trail(sql::Connection& db, std::string user)
    : db_(db),
      user_(std::move(user)),
      first_(db.integer("SELECT max(number) FROM audit INDEXED BY audit_arrivals "
                        "WHERE user = ? AND event = 'user.added'",
                        user_)
                 .value_or(0)) {}

std::vector<AuditEntry> Trail::search(const TrailSearch& search, std::size_t limit) const {
  const auto& words = search.words;
  // clang-format off
  return store::all(
      db_.query(SELECT_ENTRIES "INDEXED BY audit_by_user "
                "WHERE user = ?1 AND number >= ?2 AND number < ?3 "
                "AND (?4 = '' OR token = ?4 OR instr(token, ?4 || '/') = 1) "
                "AND (?5 = '' OR iif(?5 = 'deny', verdict IN ('deny', 'limited') AND " IS_DENIAL
                " OR event = 'action.rejected', verdict = ?5)) AND (?6 IS NULL OR at < ?6) "
                "AND " MENTIONS("?7") " AND " MENTIONS("?8")
                " AND " MENTIONS("?9") " AND " MENTIONS("?10")
                " ORDER BY number DESC LIMIT ?11",
                user_, first_, search.before, search.token, search.verdict, search.until,
                pattern(words, 0), pattern(words, 1), pattern(words, 2), pattern(words, 3), limit),
      read_entry);
  // clang-format on
}

// Entries are in the order of their times, unless the clock was set back.
std::int64_t Trail::first_from(Time time) const {
  std::int64_t low = first_, high = store::audit_head(db_).first + 1;
  while (low < high) {
    const auto middle = low + (high - low) / 2;
    const auto at =
        db_.integer("SELECT at FROM audit WHERE number >= ? ORDER BY number LIMIT 1", middle);
    at&& from_unix(*at) < time ? low = middle + 1 : high = middle;
  }
  return low;
}

void Trail::each_call(std::string_view token, std::int64_t from, std::int64_t before,
                      const std::function<bool(const AuditEntry&)>& visit) const {
  auto rows = db_.query(
      SELECT_ENTRIES
      "INDEXED BY audit_by_user WHERE user = ?1 AND number >= ?2 AND number < ?3 AND token <> '' "
      "AND (?4 = '' OR token = ?4 OR instr(token, ?4 || '/') = 1) ORDER BY number DESC",
      user_, std::max(from, first_), before, token);
  while (rows.next() && visit(read_entry(rows))) continue;
}

bool is_refusal(const Event& event) {
  return (event.verdict == "deny" || event.verdict == "limited") && !event.token.empty() &&
         !event.event.starts_with("action.") && !event.event.starts_with("automation.");
}

std::vector<AuditEntry> Trail::denials(std::string_view token, Time from, Time to,
                                       std::size_t limit) const {
  return store::all(
      db_.query(SELECT_ENTRIES "INDEXED BY audit_outcomes WHERE user = ?1 AND number >= ?2 "
                               "AND at BETWEEN ?3 AND ?4 AND " IS_OUTCOME " AND " IS_DENIAL
                               " AND (token = ?5 OR instr(token, ?5 || '/') = 1) "
                               "ORDER BY at DESC, number DESC LIMIT ?6",
                user_, first_, from, to, token, limit),
      read_entry);
}

Outcomes Trail::outcomes(Time from, Time until) const {
  // An action is held again, by the rule "owner", when an approval is taken back.
  auto row = db_.query(
      "SELECT count(*) FILTER (WHERE event = 'action.held' AND rule NOT IN ('edit', 'owner')), "
      "count(*) FILTER (WHERE event = 'action.approved' AND "
      "(rule = 'owner' OR rule GLOB 'standing*')), "
      "count(*) FILTER (WHERE rule = 'edit' AND event = 'action.held'), "
      "count(*) FILTER (WHERE event = 'action.rejected' OR " IS_DENIAL
      ") FROM audit INDEXED BY audit_outcomes "
      "WHERE user = ? AND number >= ? AND at >= ? AND at < ? AND " IS_OUTCOME,
      user_, first_, from, until);
  row.next();
  return {row.integer(0), row.integer(1), row.integer(2), row.integer(3)};
}

Readings store::readings(sql::Connection& db, std::int64_t family_id, std::size_t limit) {
  auto counts =
      db.query(WITH_DESCENDANTS
               "SELECT count(*) FILTER (WHERE part = ''), count(*) FILTER (WHERE part = 'text'), "
               "count(*) FILTER (WHERE part GLOB 'file:*') FROM reads WHERE root_id IN family",
               family_id);
  counts.next();
  Readings found{counts.integer(0), counts.integer(1), counts.integer(2)};
  auto rows = db.query(WITH_DESCENDANTS
                       "SELECT mail_id, at FROM reads WHERE root_id IN family AND part = 'text' "
                       "ORDER BY id DESC LIMIT ?",
                       family_id, limit);
  while (rows.next()) found.latest.emplace_back(rows.text(0), rows.time(1));
  return found;
}

Strings store::requests(sql::Connection& db, std::int64_t token_id, std::size_t limit) {
  return all(db.query(WITH_DESCENDANTS "SELECT id FROM actions WHERE token_id IN family "
                                       "AND NOT by_owner ORDER BY number DESC LIMIT ?",
                      token_id, limit),
             first_text);
}

}  // namespace postern
