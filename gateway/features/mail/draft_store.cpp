#include "gateway/features/mail/draft_store.hpp"
#include "gateway/base/rows.hpp"

#define SELECT_DRAFTS                                                                 \
  "SELECT d.id, d.user_id, token_id, account_id, mail_id, "                           \
  "CASE WHEN (SELECT state NOT IN ('rejected', 'withdrawn', 'expired', 'failed') "    \
  "FROM actions a WHERE a.id = action_id) THEN 'sent' WHEN closed = '' THEN 'draft' " \
  "ELSE closed END AS shown, action_id, reason, d.created, updated, t.name, title, "  \
  "recipients, filing, problem, number FROM drafts d CROSS JOIN tokens t ON t.id = token_id "

namespace postern::store {
namespace {

Draft read_draft(const sql::Rows& row) {
  return {row.text(0),          row.integer(1), row.integer(2), row.integer(3),
          row.text(4),          row.text(5),    row.text(6),    row.text(7),
          row.time(8),          row.time(9),    row.text(10),   row.text(11),
          unpack(row.view(12)), row.text(13),   row.text(14),   row.integer(15)};
}

// While the result lives, that row stays as it is for this connection.
sql::Rows draft_row(sql::Connection& db, std::string_view id) {
  auto row = db.query("SELECT number, payload FROM drafts WHERE id = ?", id);
  if (!row.next()) throw Error(Code::not_found, "The draft has just been removed.");
  return row;
}

}  // namespace

std::optional<Draft> draft_by_id(sql::Connection& db, std::string_view id) {
  return first(db.query(SELECT_DRAFTS "WHERE d.id = ?", id), read_draft);
}

DraftText draft_text(sql::Connection& db, std::string_view id) {
  const auto row = draft_row(db, id);
  return {row.text(1), db.blob("drafts", "body", row.integer(0))};
}

std::string draft_arguments(sql::Connection& db, std::string_view id) {
  const auto row = draft_row(db, id);
  return db.blob("drafts", "arguments", row.integer(0));
}

std::vector<Draft> open_drafts(sql::Connection& db, std::int64_t user_id) {
  return all(db.query(SELECT_DRAFTS "WHERE d.user_id = ? AND closed = '' AND shown = 'draft' "
                                    "ORDER BY number",
                      user_id),
             read_draft);
}

std::optional<Draft> open_draft_by_request(sql::Connection& db, std::int64_t token_id,
                                           std::string_view request_hash) {
  return first(db.query(SELECT_DRAFTS "WHERE token_id = ? AND request_hash = ? AND shown = 'draft'",
                        token_id, sql::Blob{request_hash}),
               read_draft);
}

void save_draft(sql::Connection& db, const Draft& draft, const DraftText& text,
                std::string_view arguments, std::string_view request_hash) {
  db.run(
      "INSERT OR REPLACE INTO drafts VALUES (NULL, ?, ?, ?, ?, ?, ?, '', '', ?, ?, ?, ?, ?, ?, ?, "
      "?, ?, '')",
      draft.id, draft.user_id, draft.token_id, draft.account_id, sql::Blob{request_hash},
      draft.mail_id, draft.reason, draft.created, draft.updated, draft.title,
      join(draft.recipients, "\n"), text.payload, arguments, sql::Blob{text.body}, draft.filing);
}

void close_draft(sql::Connection& db, std::string_view id, std::string_view state, Time now) {
  db.run("UPDATE drafts SET closed = ?, updated = ? WHERE id = ?", state, now, id);
}

void link_draft(sql::Connection& db, std::string_view id, std::string_view action_id) {
  db.run("UPDATE drafts SET action_id = ? WHERE id = ?", action_id, id);
}

bool update_filing(sql::Connection& db, const Draft& draft) {
  const auto current = draft_by_id(db, draft.id);
  return current && current->state == "draft" &&
         db.run("UPDATE drafts SET filing = ?, problem = ?, mail_id = ? WHERE number = ?",
                draft.filing, draft.problem, draft.mail_id, draft.number) == 1;
}

void add_stale_copy(sql::Connection& db, std::int64_t account_id, std::string_view mail_id) {
  if (mail_id.empty()) return;
  db.run("INSERT OR IGNORE INTO stale_drafts SELECT id, ? FROM accounts WHERE id = ?", mail_id,
         account_id);
}

Strings stale_copies(sql::Connection& db, std::int64_t account_id) {
  return all(db.query("SELECT mail_id FROM stale_drafts WHERE account_id = ?", account_id),
             first_text);
}

void forget_stale_copy(sql::Connection& db, std::int64_t account_id, std::string_view mail_id) {
  db.run("DELETE FROM stale_drafts WHERE account_id = ? AND mail_id = ?", account_id, mail_id);
}

std::vector<std::pair<std::int64_t, std::int64_t>> accounts_with_filing(sql::Connection& db) {
  std::vector<std::pair<std::int64_t, std::int64_t>> found;
  auto rows = db.query(
      "SELECT user_id, id FROM accounts WHERE id IN (SELECT account_id FROM stale_drafts "
      "UNION SELECT account_id FROM drafts INDEXED BY drafts_waiting WHERE filing = 'waiting')");
  while (rows.next()) found.emplace_back(rows.integer(0), rows.integer(1));
  return found;
}

}  // namespace postern::store
