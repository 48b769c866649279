#include "gateway/features/oauth/store.hpp"

#include "gateway/base/rows.hpp"

#define SELECT_AUTHORIZATIONS                                                          \
  "SELECT token_id, client_id, client_name, host, generation, rotated, replayed FROM " \
  "authorizations a "

namespace postern::store {
namespace {

Authorization read_authorization(const sql::Rows& row) {
  return {row.integer(0), row.text(1), row.text(2),         row.text(3),
          row.integer(4), row.time(5), row.optional_time(6)};
}

}  // namespace

std::optional<ClientMetadata> oauth_client(sql::Connection& db, std::string_view id) {
  auto row =
      db.query("SELECT id, name, redirects, secret_hash FROM oauth_clients WHERE id = ?", id);
  if (!row.next()) return std::nullopt;
  return ClientMetadata{row.text(0), row.text(1), unpack(row.view(2)), row.text(3)};
}

void insert_oauth_client(sql::Connection& db, const ClientMetadata& client, Time now) {
  db.run("INSERT INTO oauth_clients VALUES (?, ?, ?, ?, ?)", client.id, client.name,
         join(client.redirects, "\n"), sql::Blob{client.secret_hash}, now);
}

void prune_oauth_clients(sql::Connection& db, Time before, std::int64_t most) {
  db.run(
      "DELETE FROM oauth_clients WHERE rowid IN (SELECT row FROM ("
      "  SELECT rowid AS row, created, row_number() OVER (ORDER BY rowid DESC) AS place"
      "  FROM oauth_clients WHERE id NOT IN (SELECT client_id FROM authorizations)"
      ") WHERE created < ? OR place > ?)",
      before, most);
}

std::optional<Authorization> authorization_of(sql::Connection& db, std::int64_t token_id) {
  return first(db.query(SELECT_AUTHORIZATIONS "WHERE token_id = ?", token_id), read_authorization);
}

std::optional<Authorization> authorization_by_family(sql::Connection& db, std::string_view hash) {
  return first(db.query(SELECT_AUTHORIZATIONS "WHERE family_hash = ?", sql::Blob{hash}),
               read_authorization);
}

std::vector<Authorization> replayed_since(sql::Connection& db, std::int64_t user_id, Time since) {
  return all(
      db.query(
          SELECT_AUTHORIZATIONS
          "CROSS JOIN tokens t ON t.id = a.token_id WHERE replayed > ?2 AND t.user_id = ?1 "
          "AND NOT EXISTS (SELECT 1 FROM authorizations b CROSS JOIN tokens u ON u.id = b.token_id "
          "WHERE b.token_id > a.token_id AND b.host = a.host AND u.user_id = ?1)",
          user_id, since),
      read_authorization);
}

void insert_authorization(sql::Connection& db, const Authorization& made,
                          std::string_view family_hash) {
  db.run("INSERT INTO authorizations VALUES (?, ?, ?, ?, ?, ?, ?, NULL)", made.token_id,
         sql::Blob{family_hash}, made.client_id, made.client_name, made.host, made.generation,
         made.rotated);
}

void update_authorization(sql::Connection& db, const Authorization& authorization) {
  db.run("UPDATE authorizations SET generation = ?, rotated = ?, replayed = ? WHERE token_id = ?",
         authorization.generation, authorization.rotated, authorization.replayed,
         authorization.token_id);
}

}  // namespace postern::store
