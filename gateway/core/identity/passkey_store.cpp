#include "gateway/core/identity/passkey_store.hpp"
#include "gateway/base/rows.hpp"

#define SELECT_PASSKEYS                                                                        \
  "SELECT id, user_id, name, host, credential, algorithm, public_key, counter, created, used " \
  "FROM passkeys "

namespace postern {

namespace store {
namespace {

Passkey read_passkey(const sql::Rows& row) {
  return {row.text(0),    row.integer(1), row.text(2),    row.text(3), row.text(4),
          row.integer(5), row.text(6),    row.integer(7), row.time(8), row.optional_time(9)};
}

}  // namespace

std::vector<Passkey> passkeys(sql::Connection& db, std::int64_t user_id) {
  return all(db.query(SELECT_PASSKEYS "WHERE user_id = ? ORDER BY rowid", user_id), read_passkey);
}

std::optional<Passkey> passkey_by_credential(sql::Connection& db, std::string_view credential) {
  return first(db.query(SELECT_PASSKEYS "WHERE credential = ?", sql::Blob{credential}),
               read_passkey);
}

bool has_passkeys(sql::Connection& db) { return db.integer("SELECT 1 FROM passkeys").has_value(); }

void insert_passkey(sql::Connection& db, const Passkey& passkey) {
  db.run("INSERT INTO passkeys VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, NULL)", passkey.id,
         passkey.user_id, passkey.name, passkey.host, sql::Blob{passkey.credential},
         passkey.algorithm, sql::Blob{passkey.public_key}, passkey.counter, passkey.created);
}

// WebAuthn section 6.1.1: an authenticator that keeps no counter always says 0.
bool use_passkey(sql::Connection& db, std::string_view id, std::int64_t counter, Time now) {
  return db.run(
             "UPDATE passkeys SET counter = ?1, used = ?2 "
             "WHERE id = ?3 AND (counter < ?1 OR counter = 0)",
             counter, now, id) == 1;
}

bool delete_passkey(sql::Connection& db, std::int64_t user_id, std::string_view id) {
  return db.run("DELETE FROM passkeys WHERE user_id = ? AND id = ?", user_id, id) == 1;
}

void delete_passkeys(sql::Connection& db, std::int64_t user_id) {
  db.run("DELETE FROM passkeys WHERE user_id = ?", user_id);
  set_approves_by_passkey(db, user_id, false);
}

bool approves_by_passkey(sql::Connection& db, std::int64_t user_id) {
  return db.integer("SELECT 1 FROM passkey_approvers WHERE user_id = ?", user_id).has_value();
}

void set_approves_by_passkey(sql::Connection& db, std::int64_t user_id, bool on) {
  db.run(on ? sql::Literal("INSERT OR IGNORE INTO passkey_approvers VALUES (?)")
            : sql::Literal("DELETE FROM passkey_approvers WHERE user_id = ?"),
         user_id);
}

std::int64_t count_recovery_codes(sql::Connection& db, std::int64_t user_id) {
  return db.integer("SELECT count(*) FROM recovery_codes WHERE user_id = ?", user_id).value_or(0);
}

void insert_recovery_code(sql::Connection& db, std::int64_t user_id, std::string_view hash) {
  db.run("INSERT INTO recovery_codes VALUES (?, ?)", user_id, sql::Blob{hash});
}

bool spend_recovery_code(sql::Connection& db, std::int64_t user_id, std::string_view hash) {
  return db.run("DELETE FROM recovery_codes WHERE user_id = ? AND hash = ?", user_id,
                sql::Blob{hash}) == 1;
}

void delete_recovery_codes(sql::Connection& db, std::int64_t user_id) {
  db.run("DELETE FROM recovery_codes WHERE user_id = ?", user_id);
}

}  // namespace store
}  // namespace postern
