#include "gateway/features/registry/history.hpp"

namespace postern::store {

std::vector<Token> root_tokens(sql::Connection& db, std::int64_t user_id) {
  std::vector<Token> tokens;
  auto rows = db.query(
      "SELECT id FROM tokens INDEXED BY root_tokens WHERE user_id = ? AND parent_id IS NULL AND "
      "revoked IS NULL",
      user_id);
  while (rows.next()) {
    if (auto token = token_by_id(db, rows.integer(0))) tokens.push_back(std::move(*token));
  }
  return tokens;
}

void each_shown(sql::Connection& db, std::int64_t root_id,
                const std::function<void(const Shown&)>& visit) {
  auto rows = db.query(
      "SELECT mail_id, part, source, copy FROM reads WHERE id IN "
      "(SELECT id FROM reads WHERE root_id = ?) ORDER BY id",
      root_id);
  while (rows.next()) visit({rows.text(0), rows.text(1), rows.text(2), rows.text(3)});
}

void add_agent_mail(sql::Connection& db, std::int64_t user_id, std::string_view message_id) {
  db.run("INSERT OR IGNORE INTO agent_mail VALUES (?, ?)", user_id, message_id);
}

bool is_agent_mail(sql::Connection& db, std::int64_t user_id, std::string_view message_id) {
  return db
      .integer("SELECT 1 FROM agent_mail WHERE user_id = ? AND message_id = ?", user_id, message_id)
      .has_value();
}

}  // namespace postern::store
