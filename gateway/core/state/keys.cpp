#include "gateway/core/state/keys.hpp"

#include <array>

#include "gateway/base/crypto.hpp"
#include "policy/values/json.hpp"

namespace postern {
namespace {

constexpr std::string_view kKept = "keys";

struct SealedColumn {
  sql::Literal select, update;
};

// Every column that holds what crypto::seal() gave.
constexpr std::array<SealedColumn, 6> kSealed{{
    {"SELECT rowid, secret FROM accounts", "UPDATE accounts SET secret = ? WHERE rowid = ?"},
    {"SELECT rowid, secret FROM sign_ins", "UPDATE sign_ins SET secret = ? WHERE rowid = ?"},
    {"SELECT rowid, secret FROM upstreams", "UPDATE upstreams SET secret = ? WHERE rowid = ?"},
    {"SELECT rowid, secret FROM channels", "UPDATE channels SET secret = ? WHERE rowid = ?"},
    {"SELECT rowid, sandbox FROM automations",
     "UPDATE automations SET sandbox = ? WHERE rowid = ?"},
    {"SELECT rowid, secret FROM sealed_facts",
     "UPDATE sealed_facts SET secret = ? WHERE rowid = ?"},
}};

std::string text_of(const Keys& keys) {
  json::object audit;
  for (const auto& [last, key] : keys.earlier_audit) audit[cat(last)] = base64(key);
  return to_text(json::object{{"mail_ids", base64(keys.mail_ids)},
                              {"sessions", base64(keys.sessions)},
                              {"audit", std::move(audit)}});
}

void take_kept(Keys& keys, const json::object& kept) {
  keys.mail_ids = from_base64(text_at(kept, "mail_ids")).value();
  keys.sessions = from_base64(text_at(kept, "sessions")).value();
  const auto& audit = object_at(kept, "audit");
  for (const auto& entry : audit) {
    keys.earlier_audit[parse_integer(entry.key()).value()] =
        from_base64(text_at(audit, entry.key())).value();
  }
}

}  // namespace

std::string read_key(const Home& home, const std::string& file) {
  auto key = from_base64(read_file(file));
  if (!key || key->size() != Home::kKeyBytes) throw home.key_missing();
  return std::move(*key);
}

Keys::Keys(std::string_view master)
    : id(hex(crypto::hmac(master, {"id"}).substr(0, 4))),
      credentials(crypto::hmac(master, {"credentials"})),
      audit(crypto::hmac(master, {"audit"})),
      mail_ids(crypto::hmac(master, {"mail ids"})),
      sessions(crypto::hmac(master, {"sessions"})) {}

std::optional<Keys> Keys::of(sql::Connection& db, std::string_view master) {
  Keys keys(master);
  try {
    if (const auto kept = store::sealed_fact(db, keys, kKept))
      take_kept(keys, stored_object(*kept));
  } catch (const Error&) {
    return std::nullopt;
  }
  return keys;
}

// A rotation writes the next key, commits the state, and then renames that key over the old one.
Keys Keys::open(const Home& home, sql::Connection& db) {
  const auto next = home.next_key_file();
  if (auto keys = of(db, read_key(home, home.key_file()))) {
    remove_tree(next);
    return std::move(*keys);
  }
  if (auto keys = exists(next) ? of(db, read_key(home, next)) : std::nullopt) {
    move_file(next, home.key_file());
    return std::move(*keys);
  }
  throw invalid(cat(home.key_file(), " is not the key of this home's state. Put back the one that ",
                    "the last `postern key rotate` made, or restore a backup."));
}

const std::string& Keys::audit_for(std::int64_t entry) const {
  const auto earlier = earlier_audit.lower_bound(entry);
  return earlier == earlier_audit.end() ? audit : earlier->second;
}

namespace store {

std::optional<std::string> sealed_fact(sql::Connection& db, const Keys& keys,
                                       std::string_view name) {
  auto row = db.query("SELECT secret FROM sealed_facts WHERE name = ?", name);
  if (!row.next()) return std::nullopt;
  auto value = crypto::unseal(keys.credentials, cat("fact ", name), row.view(0));
  if (!value) throw invalid(cat("This home's key does not open its record of the ", name, '.'));
  return value;
}

void set_sealed_fact(sql::Connection& db, const Keys& keys, std::string_view name,
                     std::string_view value) {
  const auto sealed = crypto::seal(keys.credentials, cat("fact ", name), value);
  db.run("INSERT OR REPLACE INTO sealed_facts VALUES (?, ?)", name, sql::Blob{sealed});
}

Keys change_key(sql::Connection& db, const Keys& old, std::string_view master) {
  Keys fresh(master);
  fresh.mail_ids = old.mail_ids;
  fresh.sessions = old.sessions;
  fresh.earlier_audit = old.earlier_audit;
  fresh.earlier_audit[db.integer("SELECT max(number) FROM audit").value_or(0)] = old.audit;
  for (const auto& column : kSealed) {
    std::map<std::int64_t, std::string> values;
    for (auto row = db.query(column.select); row.next();) {
      auto moved = crypto::reseal(old.credentials, fresh.credentials, row.view(1));
      if (moved) values[row.integer(0)] = std::move(*moved);
    }
    for (const auto& [row, value] : values) db.run(column.update, sql::Blob{value}, row);
  }
  set_sealed_fact(db, fresh, kKept, text_of(fresh));
  return fresh;
}

}  // namespace store
}  // namespace postern
