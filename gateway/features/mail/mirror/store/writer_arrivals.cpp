// Keeps the numbering of new mail whole across a rebuild, and across a clock that was wrong.
#include "gateway/base/rows.hpp"
#include "gateway/features/mail/mirror/store/writer.hpp"

namespace postern::mirror {

void Writer::resume(std::span<const LedgerEntry> known, Time since) {
  Serial last = 0;
  for (const auto& entry : known) {
    const auto serial = entry.serial != 0 ? std::optional(entry.serial) : std::nullopt;
    db_.run("INSERT INTO departed VALUES (?, ?, ?, ?)", entry.id, now_, serial, serial.has_value());
    last = std::max(last, entry.serial);
  }
  db_.run("UPDATE meta SET resumed = ?, arrivals = ?, clock = ?", since, last, time_at(last));
}

bool Writer::take_back_departed(const MessageRow& row) {
  if (!db_.integer("SELECT 1 FROM departed WHERE id = ?", row.id)) return false;
  db_.run(
      "UPDATE messages SET serial = (SELECT serial FROM departed WHERE id = ?) WHERE position = ?",
      row.id, row.position);
  db_.run("DELETE FROM departed WHERE id = ?", row.id);
  return true;
}

void Writer::keep_time() {
  constexpr Seconds kStep{30};
  constexpr Seconds kSlip{3};
  const auto meta = reader_.meta();
  if (now_ + kSlip >= meta.clock && now_ < meta.clock + kStep) return;
  db_.run("UPDATE meta SET clock = ?", now_);
  if (now_ >= meta.clock) return;
  // What came meanwhile now stands just before this moment, in its order.
  const Serial first = first_position(now_ - kStep);
  const auto ahead =
      store::all(db_.query("SELECT serial FROM messages WHERE serial >= ?1 UNION "
                           "SELECT serial FROM departed WHERE serial >= ?1 ORDER BY 1",
                           first),
                 store::first_integer);
  Serial next = first;
  for (const Serial serial : ahead) {
    db_.run("UPDATE messages SET serial = ? WHERE serial = ?", next, serial);
    db_.run("UPDATE departed SET serial = ? WHERE awaited AND serial = ?", next++, serial);
  }
  db_.run("UPDATE departed SET serial = NULL WHERE NOT awaited AND serial >= ?", first);
  db_.run("UPDATE meta SET clock_fell = ?1, born = min(born, ?1), arrivals = ?2", now_, next);
}

}  // namespace postern::mirror
