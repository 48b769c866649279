// A thin layer over SQLite. SQL is always a literal, and values are always bound.
#pragma once

#include <memory>
#include <mutex>
#include <stdexcept>
#include <type_traits>
#include <unordered_map>

#include "policy/values/text.hpp"
#include "policy/values/time.hpp"

struct sqlite3;
struct sqlite3_stmt;

namespace postern::sql {

// A fault of the database or the disk, not of the request.
class Failure : public std::runtime_error {
 public:
  // `code` is SQLite's primary result code. `unprepared`: the statement could not even be prepared.
  Failure(int code, const std::string& message, bool unprepared = false)
      : std::runtime_error(message), code_(code), unprepared_(unprepared) {}
  int code() const { return code_; }
  // Whether the file is corrupt, is no database, or lacks a table that a statement names.
  bool is_damage() const;

 private:
  int code_;
  bool unprepared_;
};

// For a stored value that makes no sense.
Failure corruption(const std::string& message);
bool is_full_disk(const std::exception& fault);

// Of the gateway's own faults, a client is told only this one. The others are for the log.
inline constexpr std::string_view kDiskIsFull =
    "The disk that holds Postern's home is full. Nothing is lost, and Postern goes on once there "
    "is room.";

// Text that the compiler saw, so that no value can become SQL.
struct Literal {
  consteval Literal(const char* sql) : text(sql) {}
  const char* text;
};

struct Blob {
  std::string_view bytes;
};

// A running statement. Views of its columns last until the next call of next().
class Rows {
 public:
  Rows(Rows&& other) noexcept;
  Rows& operator=(Rows&&) = delete;
  ~Rows();

  bool next();
  bool is_null(int column) const;
  std::int64_t integer(int column) const;
  std::string_view view(int column) const;  // Text or blob.
  std::string text(int column) const { return std::string(view(column)); }
  Time time(int column) const { return from_unix(integer(column)); }
  std::optional<std::int64_t> optional_integer(int column) const {
    return is_null(column) ? std::nullopt : std::optional(integer(column));
  }
  std::optional<Time> optional_time(int column) const {
    return is_null(column) ? std::nullopt : std::optional(time(column));
  }

 private:
  friend class Connection;
  Rows(sqlite3_stmt* statement, std::vector<sqlite3_stmt*>& idle)
      : statement_(statement), idle_(&idle) {}

  void bind(std::nullopt_t);
  void bind(std::int64_t value);
  void bind(std::string_view value);
  void bind(Blob value);
  void bind(Time value) { bind(to_unix(value)); }
  template <class T>
  void bind(const std::optional<T>& value) {
    if (value) {
      bind(*value);
    } else {
      bind(std::nullopt);
    }
  }
  template <class T, std::enable_if_t<std::is_integral_v<T>, int> = 0>
  void bind(T value) {
    bind(static_cast<std::int64_t>(value));
  }

  sqlite3_stmt* statement_;
  std::vector<sqlite3_stmt*>* idle_;
  int bound_ = 0;
  bool borrows_ = false;  // The values outlast the statement, so SQLite need not copy them.
};

// For one thread at a time. Statements are prepared once. Every failure throws Failure.
class Connection : boost::noncopyable {
 public:
  enum class Mode { read, write };
  // Opens in WAL mode with foreign keys on. A writer makes a missing file, with mode 0600.
  Connection(const std::string& path, Mode mode);
  ~Connection();

  template <class... Values>
  Rows query(Literal sql, const Values&... values) {
    Rows rows = prepare(sql);
    (rows.bind(values), ...);
    return rows;
  }
  // Gives the number of rows changed.
  template <class... Values>
  std::int64_t run(Literal sql, const Values&... values) {
    Rows rows = prepare(sql);
    rows.borrows_ = true;
    (rows.bind(values), ...);
    while (rows.next()) continue;
    return changes();
  }
  // The first column of the first row; empty if there is no row or it is NULL.
  template <class... Values>
  std::optional<std::int64_t> integer(Literal sql, const Values&... values) {
    Rows rows = query(sql, values...);
    return rows.next() && !rows.is_null(0) ? std::optional(rows.integer(0)) : std::nullopt;
  }
  // Reads a large value straight into the result. Selecting it would hold it twice.
  std::string blob(Literal table, Literal column, std::int64_t rowid);
  // Several statements, without values.
  void script(Literal sql);

  std::int64_t last_id() const;
  bool in_transaction() const;
  int schema_version();
  void set_schema_version(int version);
  // Stores the log's length there after each commit, and leaves checkpoints to the caller.
  void count_log_pages(int& pages);
  // Copies what it can of the log into the file, and waits for nobody. A failure loses nothing.
  void checkpoint();
  // Empties the page cache, for when a large value has filled it with pages of no further use.
  void release_memory();
  // Closing would otherwise move what a crashed writer left in the log into the file.
  void leave_log_on_close();
  sqlite3* handle() const { return db_; }

 private:
  Rows prepare(Literal sql);
  std::int64_t changes() const;

  sqlite3* db_ = nullptr;
  std::unordered_map<const char*, std::vector<sqlite3_stmt*>> idle_;
};

// Rolls back unless committed. A writer's takes the write lock at once; a reader's is a snapshot.
class Transaction : boost::noncopyable {
 public:
  explicit Transaction(Connection& db);
  ~Transaction();
  void commit();

 private:
  Connection& db_;
};

// Lends read-only connections to many threads, and keeps a few between uses.
class Readers {
 public:
  struct GiveBack {
    Readers* readers;
    void operator()(Connection* db) const;
  };
  using Lease = std::unique_ptr<Connection, GiveBack>;

  Readers(std::string path, std::size_t keep) : path_(std::move(path)), keep_(keep) {}
  Lease lease();

 private:
  std::string path_;
  std::size_t keep_;
  std::mutex mutex_;
  std::vector<std::unique_ptr<Connection>> idle_;
};

}  // namespace postern::sql
