#include "gateway/features/actions/rejections.hpp"

#include "gateway/base/crypto.hpp"
#include "gateway/base/log.hpp"
#include "gateway/base/rows.hpp"

namespace postern {
namespace {

// In small transactions, so that no call waits long for one.
constexpr std::int64_t kRejectedAtOnce = 200;

struct Rejection {
  std::string id, note;
  std::int64_t user_id = 0;
};

Rejection read_rejection(const sql::Rows& row) {
  return {row.text(0), row.text(1), row.integer(2)};
}

Rejections::Batch read_batch(const sql::Rows& row) {
  return {row.text(0), row.text(1), row.integer(2), row.time(3)};
}

}  // namespace

std::size_t Rejections::add(const Actor& actor, const Strings& ids, std::string_view note) {
  Outbox::check_note(note);
  const auto batch = crypto::random_id("b");
  const auto user_id = actor.user().id;
  const auto added = core_.db.write([&](Tx& tx) {
    std::size_t count = 0;
    for (const auto& id : ids) {
      const auto draft = id.starts_with('d') ? store::draft_by_id(tx.db, id) : std::nullopt;
      const bool waits =
          draft ? draft->user_id == user_id && draft->state == "draft"
                : tx.db
                      .integer(
                          "SELECT 1 FROM actions WHERE id = ? AND user_id = ? AND state = 'held'",
                          id, user_id)
                      .has_value();
      if (!waits) continue;
      ++count;
      tx.db.run("INSERT OR IGNORE INTO rejections VALUES (?, ?, ?, ?, ?)", id, user_id, batch, note,
                Time(core_.now() + core_.settings.undo));
    }
    core_.notify_after(tx, user_id);
    return count;
  });
  if (core_.settings.undo == Seconds(0)) finish_due();
  return added;
}

Strings Rejections::undo(const Actor& actor, std::string_view batch) {
  return core_.db.write([&](Tx& tx) {
    auto ids = store::all(
        tx.db.query(
            "DELETE FROM rejections WHERE batch = ? AND user_id = ? AND due > ? RETURNING id",
            batch, actor.user().id, core_.now()),
        store::first_text);
    if (ids.empty())
      throw Error(Code::conflict, "It is too late to undo that. History shows what became of it.");
    core_.notify_after(tx, actor.user().id);
    return ids;
  });
}

std::vector<Rejections::Batch> Rejections::batches(const Actor& actor) const {
  const auto db = core_.db.read();
  return store::all(
      db->query(
          "SELECT batch, min(id), count(*), max(due) FROM rejections WHERE user_id = ? AND due > ? "
          "GROUP BY batch ORDER BY max(rowid) DESC",
          actor.user().id, core_.now()),
      read_batch);
}

std::string Rejections::batch_of(std::string_view id) const {
  return store::first(core_.db.read()->query("SELECT batch FROM rejections WHERE id = ?", id),
                      store::first_text)
      .value_or("");
}

void Rejections::finish_due() {
  for (;;) {
    const auto db = core_.db.read();
    // One that is further ahead than its delay was made before the clock was set back.
    const auto now = core_.now();
    const auto due = store::all(
        db->query("SELECT id, note, user_id FROM rejections WHERE due <= ? OR due > ? LIMIT ?", now,
                  Time(now + 2 * core_.settings.undo + Seconds(60)), kRejectedAtOnce),
        read_rejection);
    if (due.empty()) return;
    const auto unless_decided = [](const Rejection& rejection, sql::Connection& state,
                                   const auto& reject) {
      try {
        if (const auto user = store::user_by_id(state, rejection.user_id))
          reject(Actor::remote_user(*user));
      } catch (const Error& error) {
        if (error.code() != Code::conflict && error.code() != Code::not_found) throw;
      }
    };
    for (const auto& one : due) {
      if (one.id.starts_with('d'))
        unless_decided(one, *db, [&](const Actor& actor) { drafts_.discard(actor, one.id); });
    }
    core_.db.write([&](Tx& tx) {
      for (const auto& one : due) {
        if (tx.db.run("DELETE FROM rejections WHERE id = ?", one.id) == 0 ||
            one.id.starts_with('d'))
          continue;
        unless_decided(one, tx.db,
                       [&](const Actor& actor) { outbox_.reject(tx, actor, one.id, one.note); });
      }
    });
  }
}

void Rejections::start() {
  thread_ = std::jthread([this](const std::stop_token& stop) {
    std::mutex mutex;
    std::unique_lock lock(mutex);
    std::condition_variable_any never;
    while (!never.wait_for(lock, stop, std::chrono::milliseconds(500),
                           [&] { return stop.stop_requested(); })) {
      try {
        finish_due();
      } catch (const std::exception& fault) {
        log_fault("rejections", fault);
      }
    }
  });
}

}  // namespace postern
