#include "gateway/core/credentials/oauth_client.hpp"

namespace postern {

namespace store {

std::optional<SignIn> sign_in_of(sql::Connection& db, std::int64_t account_id) {
  auto row = db.query("SELECT id, secret, problem FROM sign_ins WHERE account_id = ?", account_id);
  if (!row.next()) return std::nullopt;
  return SignIn{row.integer(0), row.text(1), row.text(2)};
}

void insert_sign_in(sql::Connection& db, std::int64_t account_id, std::string_view sealed) {
  db.run("INSERT INTO sign_ins VALUES (NULL, ?, ?, '')", account_id, sql::Blob{sealed});
}

void update_sign_in(sql::Connection& db, const SignIn& sign_in) {
  db.run("UPDATE sign_ins SET secret = ?, problem = ? WHERE id = ?", sql::Blob{sign_in.sealed},
         sign_in.problem, sign_in.id);
}

void delete_sign_in(sql::Connection& db, std::int64_t account_id) {
  db.run("DELETE FROM sign_ins WHERE account_id = ?", account_id);
}

}  // namespace store
}  // namespace postern
