#include "gateway/features/mail/mirror/store/store.hpp"

#include <unistd.h>

#include <utility>

#include "gateway/base/log.hpp"

namespace postern::mirror {
namespace {

// Raise this with any change to the schema, to the records or to the terms.
constexpr int kSchemaVersion = 8;
constexpr std::size_t kIdleReaders = 16;
constexpr int kLogPages = 5000;
// Longer than a write takes, so that settled() seldom shows that one is under way.
constexpr Seconds kSettling{3};
// A clock that is set back by less is waited for.
constexpr std::chrono::days kLongestWait{1};
// Unknown mail that was received this long before the latest known mail may still be new.
constexpr std::chrono::days kOverlap{1};

// The numbers in the indexes' conditions are these.
static_assert(connectors::kSeen == 1 && connectors::kFlagged == 2);
static_assert(kHasAttachment == 1 && kHasSecret == 2 && kIsLooseReply == 8 && kIsBounce == 64);

constexpr sql::Literal kSchema = R"(
  CREATE TABLE meta (
    stamp TEXT NOT NULL, born INTEGER NOT NULL,
    listed INTEGER DEFAULT 0, complete INTEGER DEFAULT 0,
    arrivals INTEGER DEFAULT 0, messages INTEGER DEFAULT 0, unlabelled TEXT, resumed INTEGER,
    clock INTEGER DEFAULT 0, clock_fell INTEGER DEFAULT 0);
  CREATE TABLE downloads (hour INTEGER PRIMARY KEY, bytes INTEGER NOT NULL);
  CREATE TABLE folders (
    id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT NOT NULL UNIQUE, role TEXT NOT NULL,
    validity TEXT DEFAULT '', cursor TEXT DEFAULT '', count INTEGER DEFAULT 0, since INTEGER,
    version INTEGER DEFAULT 0, filled INTEGER DEFAULT 0);

  -- A copy has a queue until it is fetched, and a position from then on. So the work that is left
  -- is on disk, and is committed together with the folder's cursor.
  CREATE TABLE copies (
    rank INTEGER PRIMARY KEY AUTOINCREMENT, folder INTEGER NOT NULL, key TEXT NOT NULL,
    flags INTEGER NOT NULL, position INTEGER, queue INTEGER, new_since INTEGER,
    labels TEXT NOT NULL, UNIQUE (folder, key));
  CREATE INDEX copies_queued ON copies (folder, queue) WHERE queue NOT NULL;
  CREATE INDEX copies_by_position ON copies (position, rank, folder, key, flags, labels)
    WHERE position NOT NULL;
  CREATE INDEX copies_by_folder ON copies (folder, flags & 1, position) WHERE position NOT NULL;
  CREATE INDEX copies_flagged ON copies (position) WHERE flags & 2;
  CREATE INDEX copies_labelled ON copies (position) WHERE labels <> '';

  -- Only new mail has a serial.
  CREATE TABLE messages (
    position INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, serial INTEGER,
    traits INTEGER NOT NULL, own INTEGER NOT NULL, top INTEGER NOT NULL, depth INTEGER NOT NULL,
    body INTEGER NOT NULL, received INTEGER NOT NULL, topic INTEGER NOT NULL,
    conversation INTEGER NOT NULL, heading BLOB NOT NULL);
  CREATE INDEX messages_by_own ON messages (own, top, traits);
  CREATE INDEX messages_by_conversation ON messages (conversation) WHERE conversation;
  CREATE INDEX loose_by_topic ON messages (topic) WHERE traits & 8;
  CREATE INDEX loose_by_conversation ON messages (conversation) WHERE traits & 8;
  CREATE INDEX messages_by_serial ON messages (serial) WHERE serial NOT NULL;
  CREATE INDEX messages_with_attachment ON messages (position) WHERE traits & 1;
  CREATE INDEX messages_with_secret ON messages (position) WHERE traits & 2;
  CREATE INDEX bounces ON messages (position) WHERE traits & 64;
  CREATE TABLE bodies (id INTEGER PRIMARY KEY, masked BLOB NOT NULL, original BLOB);
  CREATE TABLE sources (id INTEGER PRIMARY KEY, bytes BLOB NOT NULL);

  -- The full-text index.
  CREATE TABLE segments (
    id INTEGER PRIMARY KEY, kind INTEGER NOT NULL, newest INTEGER NOT NULL, oldest INTEGER NOT NULL,
    messages INTEGER NOT NULL, target INTEGER);
  CREATE TABLE leaves (
    segment INTEGER NOT NULL, key BLOB NOT NULL, bytes BLOB NOT NULL, UNIQUE (segment, key));

  -- A row for each message whose attachments may have text.
  CREATE TABLE files (position INTEGER PRIMARY KEY, state INTEGER NOT NULL, text BLOB);
  CREATE INDEX files_by_state ON files (state);

  -- Messages without a copy wait here, in case they turn up in another folder.
  CREATE TABLE orphans (
    serial INTEGER PRIMARY KEY AUTOINCREMENT, position INTEGER NOT NULL UNIQUE,
    time INTEGER NOT NULL);
  -- Mail that is known but not held: it was deleted, or is `awaited` by a rebuilt mirror.
  CREATE TABLE departed (
    id TEXT PRIMARY KEY, time INTEGER NOT NULL, serial INTEGER, awaited INTEGER NOT NULL)
    WITHOUT ROWID;
  CREATE INDEX departed_awaited ON departed (serial) WHERE awaited;
  CREATE INDEX departed_by_time ON departed (time);

  CREATE TABLE people (
    id INTEGER PRIMARY KEY, key TEXT NOT NULL UNIQUE, folded TEXT NOT NULL, address TEXT NOT NULL);
  CREATE TABLE sent_to (address TEXT, rank INTEGER, message_id TEXT, PRIMARY KEY (address, rank))
    WITHOUT ROWID;
  CREATE INDEX sent_to_by_rank ON sent_to (rank);
)";

}  // namespace

Store::Store(Options options) : options_(std::move(options)) {
  try {
    if (open()) return;
    save_ledger_of_old_file();
  } catch (const sql::Failure& failure) {
    if (!failure.is_damage()) throw;
    log(Level::warning, "mirror.rebuilt", {{"problem", failure.what()}});
  }
  rebuild();
}

void Store::erase_files(const std::string& path) {
  for (const auto* suffix : {"", "-wal", "-shm"}) ::unlink(cat(path, suffix).c_str());
}

// False if the file is of another version.
bool Store::open() {
  writer_ = std::make_unique<sql::Connection>(options_.path, sql::Connection::Mode::write);
  sql::Connection& db = *writer_;
  db.script(
      "PRAGMA synchronous = NORMAL; PRAGMA secure_delete = FAST;"
      "PRAGMA journal_size_limit = 80000000");
  checkpointer_.emplace(db, options_.path, kLogPages);
  if (db.schema_version() == 0 && !db.integer("SELECT 1 FROM sqlite_schema")) {
    // Larger pages save system calls, and waste less room between bodies.
    db.script(
        "PRAGMA journal_mode = DELETE; PRAGMA page_size = 8192; PRAGMA auto_vacuum = INCREMENTAL;"
        "VACUUM; PRAGMA journal_mode = WAL");
    sql::Transaction transaction(db);
    db.script(kSchema);
    db.run("INSERT INTO meta (stamp, born) VALUES (?, ?)", options_.stamp, options_.clock());
    resume();
    db.set_schema_version(kSchemaVersion);
    transaction.commit();
  }
  db.script("PRAGMA cache_size = -4000");  // Once the size of a page is known.
  return db.schema_version() == kSchemaVersion &&
         db.integer("SELECT 1 FROM meta WHERE stamp = ?", options_.stamp);
}

// A file of schema 4 kept no ledger beside it. It has the time of receipt only for new mail.
void Store::save_ledger_of_old_file() {
  sql::Connection& db = *writer_;
  if (db.schema_version() != 4 || !options_.ledger.add || options_.ledger.load().first_sync) return;
  Ledger ledger{from_unix(db.integer("SELECT born FROM meta").value_or(0))};
  auto rows = db.query(
      "SELECT id, coalesce(serial, 0), coalesce(received, born) FROM messages, meta "
      "WHERE serial NOT NULL OR position >= ?",
      first_position(*ledger.first_sync - kOverlap));
  while (rows.next()) ledger.entries.push_back({rows.text(0), rows.integer(1), rows.time(2)});
  options_.ledger.add(ledger);
}

// Tells a new file what the earlier ones had met.
void Store::resume() {
  if (!options_.ledger.load) return;
  const Time now = options_.clock();
  const auto ledger = options_.ledger.load();
  if (!ledger.first_sync) return options_.ledger.add({now});
  Time since = *ledger.first_sync;
  for (const auto& entry : ledger.entries)
    since = std::max(since, Time(std::min(entry.received, now) - kOverlap));
  Writer(*writer_, now).resume(ledger.entries, std::min(since, now));
}

void Store::rebuild() {
  readers_.reset();
  checkpointer_.reset();
  writer_.reset();
  erase_files(options_.path);
  if (!open()) throw sql::corruption(cat("the mirror ", options_.path, " cannot be replaced"));
  ++sent_version_;
}

void Store::judge(const sql::Failure& failure) {
  if (!failure.is_damage() || damaged_.exchange(true)) return;
  log(Level::warning, "mirror.rebuilt", {{"problem", failure.what()}});
  options_.damaged();
}

bool Store::repair() {
  if (!damaged_) return false;
  const std::lock_guard file(file_mutex_);
  rebuild();
  damaged_ = false;
  return true;
}

std::shared_ptr<sql::Readers> Store::readers() {
  const std::lock_guard lock(readers_mutex_);
  read_ = true;
  if (!readers_) readers_ = std::make_shared<sql::Readers>(options_.path, kIdleReaders);
  return readers_;
}

void Store::in_snapshot(const std::function<void(Reader&)>& work) {
  try {
    const std::shared_lock file(file_mutex_);
    const auto pool = readers();
    const auto db = pool->lease();
    sql::Transaction snapshot(*db);
    Reader reader(*db);
    work(reader);
    snapshot.commit();
  } catch (const sql::Failure& failure) {
    judge(failure);
    throw;
  }
}

// The time of a write. One that may number new mail holds settled() back for as long as it lasts.
// No other does, or a cursor would show the work on hidden mail.
class Store::Moment : boost::noncopyable {
 public:
  Moment(Store& store, bool numbers_mail) : store_(store) {
    const Time now = store_.options_.clock();
    const std::lock_guard lock(store_.time_mutex_);
    time_ = store_.advance(now);
    if (numbers_mail) store_.writing_ = time_;
  }
  ~Moment() {
    const std::lock_guard lock(store_.time_mutex_);
    store_.writing_ = Time::max();
  }
  Time time() const { return time_; }

 private:
  Store& store_;
  Time time_;
};

Time Store::advance(Time now) {
  return latest_ = now + kLongestWait < latest_ ? now : std::max(latest_, now);
}

Time Store::settled() {
  const Time now = options_.clock();
  const std::lock_guard lock(time_mutex_);
  return std::min(advance(now) - kSettling, writing_);
}

Time Store::clock_fell() {
  write([](Writer&) {});
  return read([](Reader& reader) { return reader.meta().clock_fell; });
}

void Store::deliver(const FolderRow& folder, Batch<Delivery>& batch) {
  transact([&](Writer& writer) { writer.deliver(folder, batch); }, true);
}

void Store::transact(const std::function<void(Writer&)>& work, bool numbers_mail) {
  bool noticeable = false;
  Ledger met;
  try {
    const std::shared_lock file(file_mutex_);
    const std::lock_guard lock(writer_mutex_);
    if (!writer_) throw Damaged();
    const Moment moment(*this, numbers_mail);
    sql::Transaction transaction(*writer_);
    Writer writer(*writer_, moment.time());
    writer.keep_time();
    work(writer);
    transaction.commit();
    if (checkpointer_) checkpointer_->committed();
    met.entries = writer.met();
    if (writer.sent_changed()) ++sent_version_;
    noticeable = writer.noticeable();
    written_ = written_ || noticeable;
  } catch (const sql::Failure& failure) {
    judge(failure);
    throw;
  }
  if (!met.entries.empty() && options_.ledger.add) options_.ledger.add(met);
  if (noticeable) unmerged_ = true;
  if (noticeable && options_.changed) options_.changed();
}

bool Store::merge_index() {
  if (!unmerged_.exchange(false)) return false;
  bool more = false;
  write([&](Writer& writer) {
    more = writer.merge_index();
    written_ = written_ || more;
  });
  if (more) unmerged_ = true;
  return more;
}

void Store::rest() {
  const std::shared_lock file(file_mutex_);
  {
    const std::lock_guard lock(readers_mutex_);
    if (!std::exchange(read_, false)) readers_.reset();
  }
  const std::lock_guard lock(writer_mutex_);
  if (!writer_) return;
  if (std::exchange(written_, false)) {
    if (checkpointer_) checkpointer_->wait();
    writer_->script("PRAGMA incremental_vacuum; PRAGMA wal_checkpoint(TRUNCATE)");
  }
  writer_->script("PRAGMA shrink_memory");
}

}  // namespace postern::mirror
