#include "gateway/core/identity/token_store.hpp"
#include "gateway/base/rows.hpp"

#define SELECT_TOKENS                                                                   \
  "SELECT id, user_id, parent_id, name, grant_json, first_accounts, created, expires, " \
  "revoked, rate_clock, run_id, confinement FROM tokens "

namespace postern::store {
namespace {

Token read_token(const sql::Rows& row) {
  return {row.integer(0),
          row.integer(1),
          row.optional_integer(2),
          row.text(3),
          row.text(4),
          unpack(row.view(5)),
          row.time(6),
          row.optional_time(7),
          row.optional_time(8),
          row.integer(9),
          row.optional_integer(10),
          row.text(11)};
}

Addition read_addition(const sql::Rows& row) { return {row.text(0), row.optional_time(1)}; }

}  // namespace

std::optional<Token> token_by_id(sql::Connection& db, std::int64_t id) {
  return first(db.query(SELECT_TOKENS "WHERE id = ?", id), read_token);
}

std::optional<Token> token_by_hash(sql::Connection& db, std::string_view hash) {
  return first(db.query(SELECT_TOKENS "WHERE secret_hash = ?", sql::Blob{hash}), read_token);
}

std::optional<std::pair<std::int64_t, Time>> access_token(sql::Connection& db,
                                                          std::string_view hash) {
  auto row =
      db.query("SELECT token_id, expires FROM access_tokens WHERE hash = ?", sql::Blob{hash});
  return row.next() ? std::optional(std::pair(row.integer(0), row.time(1))) : std::nullopt;
}

void insert_access_token(sql::Connection& db, std::int64_t token_id, std::string_view hash,
                         Time expires) {
  db.run("INSERT INTO access_tokens VALUES (?, ?, ?)", sql::Blob{hash}, token_id, expires);
  db.run(
      "DELETE FROM access_tokens WHERE rowid IN (SELECT rowid FROM access_tokens "
      "WHERE token_id = ? ORDER BY rowid DESC LIMIT -1 OFFSET 8)",
      token_id);
}

std::optional<Token> token_by_name(sql::Connection& db, std::int64_t user_id,
                                   std::string_view name) {
  return first(
      db.query(SELECT_TOKENS "WHERE user_id = ? AND name = ? COLLATE NOCASE AND revoked IS NULL",
               user_id, name),
      read_token);
}

std::vector<Token> tokens(sql::Connection& db, std::int64_t user_id) {
  return all(db.query(SELECT_TOKENS "WHERE user_id = ? AND run_id IS NULL ORDER BY id", user_id),
             read_token);
}

std::vector<Token> token_and_descendants(sql::Connection& db, std::int64_t id) {
  return all(db.query("WITH RECURSIVE family(member) AS (SELECT ? UNION "
                      "SELECT id FROM tokens, family WHERE parent_id = member) " SELECT_TOKENS
                      "WHERE id IN family ORDER BY id",
                      id),
             read_token);
}

std::int64_t insert_token(sql::Connection& db, const Token& token, std::string_view hash) {
  db.run("INSERT INTO tokens VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, NULL, 0, ?, ?)", token.user_id,
         token.parent_id, token.name, sql::Blob{hash}, token.grant,
         join(token.first_accounts, "\n"), token.created, token.expires, token.run_id,
         token.confinement);
  const auto id = db.last_id();
  if (!token.confinement.empty()) db.run("UPDATE tokens SET run_id = id WHERE id = ?", id);
  return id;
}

void update_token(sql::Connection& db, const Token& token) {
  db.run("UPDATE tokens SET grant_json = ?, expires = ?, revoked = ? WHERE id = ?", token.grant,
         token.expires, token.revoked, token.id);
}

void save_rate_clock(sql::Connection& db, std::int64_t id, std::int64_t clock) {
  db.run("UPDATE tokens SET rate_clock = ? WHERE id = ?", clock, id);
}

std::vector<Addition> additions(sql::Connection& db, std::int64_t token_id, Time at) {
  return all(db.query("SELECT grant_json, expires FROM token_additions "
                      "WHERE token_id = ? AND (expires IS NULL OR expires > ?) ORDER BY rowid",
                      token_id, at),
             read_addition);
}

void insert_addition(sql::Connection& db, std::int64_t token_id, std::string_view action_id,
                     const Addition& addition) {
  db.run("INSERT OR IGNORE INTO token_additions VALUES (?, ?, ?, ?)", action_id, token_id,
         addition.grant, addition.expires);
}

void delete_additions(sql::Connection& db, std::int64_t token_id) {
  db.run("DELETE FROM token_additions WHERE token_id = ?", token_id);
}

}  // namespace postern::store
