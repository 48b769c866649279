#include "gateway/features/calendar/store.hpp"

#include "gateway/features/mail/mirror/account.hpp"

namespace postern::calendar {
namespace {

constexpr int kVersion = 2;

constexpr sql::Literal kTables = R"sql(
CREATE TABLE calendars (
  url TEXT PRIMARY KEY,
  position INTEGER,
  name TEXT NOT NULL,
  writable INTEGER NOT NULL,
  schedules INTEGER NOT NULL,
  version TEXT NOT NULL,
  token TEXT NOT NULL,
  shared INTEGER NOT NULL
) STRICT;

CREATE TABLE objects (
  calendar TEXT NOT NULL REFERENCES calendars ON DELETE CASCADE,
  name TEXT NOT NULL,
  etag TEXT NOT NULL,
  bytes BLOB,
  PRIMARY KEY (calendar, name)
) STRICT;

CREATE TABLE owner (addresses TEXT NOT NULL) STRICT;  -- one row, separated by spaces
)sql";

}  // namespace

Store::Store(const std::string& path) {
  try {
    if (open(path)) return;
  } catch (const sql::Failure&) {
    db_.reset();
  }
  db_.reset();
  mirror::Account::erase_files(path);
  open(path);
}

bool Store::open(const std::string& path) {
  db_ = std::make_unique<sql::Connection>(path, sql::Connection::Mode::write);
  db_->script("PRAGMA synchronous = NORMAL; PRAGMA secure_delete = FAST");
  if (db_->schema_version() == 0) {
    sql::Transaction transaction(*db_);
    db_->script(kTables);
    db_->set_schema_version(kVersion);
    transaction.commit();
  }
  auto check = db_->query("PRAGMA quick_check");
  return db_->schema_version() == kVersion && check.next() && check.view(0) == "ok";
}

std::optional<Strings> Store::addresses() {
  auto row = db_->query("SELECT addresses FROM owner");
  if (!row.next()) return std::nullopt;
  const auto each = split(row.view(0), ' ');
  return row.view(0).empty() ? Strings() : Strings(each.begin(), each.end());
}

std::vector<connectors::Collection> Store::calendars() {
  std::vector<connectors::Collection> all;
  auto row = db_->query(
      "SELECT url, name, writable, schedules, version, token, shared FROM calendars "
      "ORDER BY position");
  while (row.next()) {
    all.push_back({row.text(0), row.text(1), row.integer(2) != 0, row.integer(3) != 0, row.text(4),
                   row.text(5), row.integer(6) != 0});
  }
  return all;
}

std::vector<connectors::CalendarObject> Store::objects(const std::string& url) {
  std::vector<connectors::CalendarObject> all;
  auto row = db_->query("SELECT name, etag, bytes FROM objects WHERE calendar = ?", url);
  while (row.next()) all.push_back({row.text(0), row.text(1), row.text(2)});
  return all;
}

void Store::save(const connectors::Collection& calendar,
                 const std::vector<connectors::CalendarObject>& objects, const Strings& removed) {
  sql::Transaction transaction(*db_);
  db_->run(
      "INSERT INTO calendars VALUES (?1, NULL, ?2, ?3, ?4, ?5, ?6, ?7) ON CONFLICT DO UPDATE "
      "SET name = ?2, writable = ?3, schedules = ?4, version = ?5, token = ?6, shared = ?7",
      calendar.url, calendar.name, calendar.writable, calendar.schedules, calendar.version,
      calendar.token, calendar.shared);
  for (const auto& name : removed) {
    db_->run("DELETE FROM objects WHERE calendar = ? AND name = ?", calendar.url, name);
  }
  for (const auto& object : objects) {
    db_->run("REPLACE INTO objects VALUES (?, ?, ?, ?)", calendar.url, object.name, object.etag,
             sql::Blob{object.bytes});
  }
  transaction.commit();
}

void Store::save(const connectors::Collections& listed) {
  sql::Transaction transaction(*db_);
  db_->script("UPDATE calendars SET position = NULL; DELETE FROM owner");
  for (std::size_t i = 0; i < listed.all.size(); ++i) {
    db_->run("UPDATE calendars SET position = ? WHERE url = ?", i, listed.all[i].url);
  }
  db_->run("DELETE FROM calendars WHERE position IS NULL");
  db_->run("INSERT INTO owner VALUES (?)", join(listed.addresses, " "));
  transaction.commit();
}

}  // namespace postern::calendar
