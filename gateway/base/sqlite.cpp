#include "gateway/base/sqlite.hpp"

#include <fcntl.h>
#include <malloc.h>
#include <sqlite3.h>
#include <sys/stat.h>
#include <unistd.h>

#include <utility>

namespace postern::sql {
namespace {

constexpr int kLargeValue = 4 << 20;

[[noreturn]] void fail(sqlite3* db, bool unprepared = false) {
  const char* file = sqlite3_db_filename(db, "main");
  throw Failure(sqlite3_errcode(db),
                cat("database ", file != nullptr ? file : "", ": ", sqlite3_errmsg(db)),
                unprepared);
}

void check(int code, sqlite3_stmt* statement) {
  if (code != SQLITE_OK) fail(sqlite3_db_handle(statement));
}

// SQLite takes a null pointer for NULL, and an empty view may have one.
const char* data_of(std::string_view bytes) { return bytes.empty() ? "" : bytes.data(); }

}  // namespace

bool Failure::is_damage() const {
  return code_ == SQLITE_CORRUPT || code_ == SQLITE_NOTADB ||
         (unprepared_ && code_ == SQLITE_ERROR);
}

Failure corruption(const std::string& message) { return {SQLITE_CORRUPT, message}; }

bool is_full_disk(const std::exception& fault) {
  const auto* failure = dynamic_cast<const Failure*>(&fault);
  return failure != nullptr && failure->code() == SQLITE_FULL;
}

Rows::Rows(Rows&& other) noexcept
    : statement_(std::exchange(other.statement_, nullptr)),
      idle_(other.idle_),
      bound_(other.bound_),
      borrows_(other.borrows_) {}

Rows::~Rows() {
  if (statement_ == nullptr) return;
  sqlite3_reset(statement_);
  sqlite3_clear_bindings(statement_);
  idle_->push_back(statement_);
}

bool Rows::next() {
  const int code = sqlite3_step(statement_);
  if (code != SQLITE_ROW && code != SQLITE_DONE) fail(sqlite3_db_handle(statement_));
  return code == SQLITE_ROW;
}

bool Rows::is_null(int column) const {
  return sqlite3_column_type(statement_, column) == SQLITE_NULL;
}

std::int64_t Rows::integer(int column) const { return sqlite3_column_int64(statement_, column); }

std::string_view Rows::view(int column) const {
  const auto* data = static_cast<const char*>(sqlite3_column_blob(statement_, column));
  if (data == nullptr) return "";
  return {data, static_cast<std::size_t>(sqlite3_column_bytes(statement_, column))};
}

void Rows::bind(std::nullopt_t) { check(sqlite3_bind_null(statement_, ++bound_), statement_); }

void Rows::bind(std::int64_t value) {
  check(sqlite3_bind_int64(statement_, ++bound_, value), statement_);
}

void Rows::bind(std::string_view value) {
  check(sqlite3_bind_text64(statement_, ++bound_, data_of(value), value.size(),
                            borrows_ ? SQLITE_STATIC : SQLITE_TRANSIENT, SQLITE_UTF8),
        statement_);
}

void Rows::bind(Blob value) {
  check(sqlite3_bind_blob64(statement_, ++bound_, data_of(value.bytes), value.bytes.size(),
                            borrows_ ? SQLITE_STATIC : SQLITE_TRANSIENT),
        statement_);
}

Connection::Connection(const std::string& path, Mode mode) {
  // Counting allocations takes a lock that all connections share.
  static const int configured = sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
  static_cast<void>(configured);
  if (mode == Mode::write) {
    // Exclusive, since closing any descriptor of an open database would drop its locks.
    const int made = ::open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (made >= 0) ::close(made);
  }
  const int access = mode == Mode::write ? SQLITE_OPEN_READWRITE : SQLITE_OPEN_READONLY;
  try {
    if (sqlite3_open_v2(path.c_str(), &db_, access | SQLITE_OPEN_NOMUTEX, nullptr) != SQLITE_OK) {
      throw Failure(sqlite3_errcode(db_), cat("database ", path, ": ", sqlite3_errmsg(db_)));
    }
    sqlite3_busy_timeout(db_, 10'000);
    if (mode == Mode::write) script("PRAGMA journal_mode = WAL; PRAGMA foreign_keys = ON");
  } catch (...) {
    sqlite3_close(db_);
    throw;
  }
}

Connection::~Connection() {
  for (const auto& [text, statements] : idle_) {
    for (auto* statement : statements) sqlite3_finalize(statement);
  }
  sqlite3_close(db_);
}

Rows Connection::prepare(Literal sql) {
  auto& idle = idle_[sql.text];
  sqlite3_stmt* statement = nullptr;
  if (!idle.empty()) {
    statement = idle.back();
    idle.pop_back();
  } else if (sqlite3_prepare_v3(db_, sql.text, -1, SQLITE_PREPARE_PERSISTENT, &statement,
                                nullptr) != SQLITE_OK) {
    fail(db_, true);
  }
  return {statement, idle};
}

std::string Connection::blob(Literal table, Literal column, std::int64_t rowid) {
  sqlite3_blob* opened = nullptr;
  if (sqlite3_blob_open(db_, "main", table.text, column.text, rowid, 0, &opened) != SQLITE_OK)
    fail(db_);
  const std::unique_ptr<sqlite3_blob, decltype(&sqlite3_blob_close)> value(opened,
                                                                           &sqlite3_blob_close);
  const int size = sqlite3_blob_bytes(opened);
  std::string bytes(static_cast<std::size_t>(size), '\0');
  if (sqlite3_blob_read(opened, bytes.data(), size, 0) != SQLITE_OK) fail(db_);
  if (size > kLargeValue) release_memory();
  return bytes;
}

void Connection::script(Literal sql) {
  if (sqlite3_exec(db_, sql.text, nullptr, nullptr, nullptr) != SQLITE_OK) fail(db_);
}

std::int64_t Connection::changes() const { return sqlite3_changes64(db_); }
std::int64_t Connection::last_id() const { return sqlite3_last_insert_rowid(db_); }
bool Connection::in_transaction() const { return sqlite3_get_autocommit(db_) == 0; }

int Connection::schema_version() {
  return static_cast<int>(integer("PRAGMA user_version").value_or(0));
}

void Connection::set_schema_version(int version) {
  const auto pragma = cat("PRAGMA user_version = ", version);
  if (sqlite3_exec(db_, pragma.c_str(), nullptr, nullptr, nullptr) != SQLITE_OK) fail(db_);
}

void Connection::count_log_pages(int& pages) {
  const auto count = [](void* stored, sqlite3* /*db*/, const char* /*name*/, int length) {
    *static_cast<int*>(stored) = length;
    return SQLITE_OK;
  };
  sqlite3_wal_hook(db_, count, &pages);
}

void Connection::checkpoint() {
  sqlite3_wal_checkpoint_v2(db_, "main", SQLITE_CHECKPOINT_PASSIVE, nullptr, nullptr);
}

void Connection::release_memory() {
  sqlite3_db_release_memory(db_);
  static_cast<void>(malloc_trim(0));
}

void Connection::leave_log_on_close() {
  struct stat log{};
  if (::stat(sqlite3_filename_wal(sqlite3_db_filename(db_, "main")), &log) != 0 || log.st_size == 0)
    return;
  sqlite3_db_config(db_, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, nullptr);
}

Transaction::Transaction(Connection& db) : db_(db) {
  if (sqlite3_db_readonly(db.handle(), "main") == 1) {
    db.run("BEGIN");
  } else {
    db.run("BEGIN IMMEDIATE");
  }
}

Transaction::~Transaction() {
  if (db_.in_transaction()) sqlite3_exec(db_.handle(), "ROLLBACK", nullptr, nullptr, nullptr);
}

void Transaction::commit() { db_.run("COMMIT"); }

Readers::Lease Readers::lease() {
  std::unique_ptr<Connection> db;
  {
    const std::lock_guard lock(mutex_);
    if (!idle_.empty()) {
      db = std::move(idle_.back());
      idle_.pop_back();
    }
  }
  if (!db) {
    db = std::make_unique<Connection>(path_, Connection::Mode::read);
    // The default, which SQLite would count in pages of 4 KiB whatever the file's are.
    db->script("PRAGMA cache_size = -2000");
  }
  return Lease(db.release(), GiveBack{this});
}

void Readers::GiveBack::operator()(Connection* db) const {
  std::unique_ptr<Connection> owned(db);
  const std::lock_guard lock(readers->mutex_);
  if (readers->idle_.size() < readers->keep_) readers->idle_.push_back(std::move(owned));
}

}  // namespace postern::sql
