// Messages, and the indexes that find them.

#include <deque>
#include "gateway/features/mail/mirror/store/writer.hpp"

namespace postern::mirror {
namespace {

constexpr Position kTurns = Position{1} << kTurnBits;
constexpr int kSweepStep = 200;
// For so long, a deleted message that comes back is not new mail.
constexpr std::chrono::days kRemembered{90};

template <class Each>
void each_mention(const mime::Message& heading, Each each) {
  for (const auto& person : heading.from) each(person, kSender);
  for (const auto& person : heading.to) each(person, kRecipient);
  for (const auto& person : heading.cc) each(person, kRecipient);
}

std::optional<sql::Blob> as_blob(const std::optional<std::string>& bytes) {
  return bytes ? std::optional(sql::Blob{*bytes}) : std::nullopt;
}

struct Awaited {
  Delivery* delivery;
  std::int64_t rank;
  bool fresh;
  std::optional<Time> new_since;
};

}  // namespace

// Mail of one second keeps its folder's order: turns go up from the middle for fresh mail, and
// down for a backlog, which comes newest first.
Position Writer::free_position(Time second, bool latest) {
  for (Position first = std::max(first_position(second), kTurns);; first += kTurns) {
    const Position last = first + kTurns - 1;
    const auto edge =
        latest ? db_.integer("SELECT max(position) FROM messages WHERE position BETWEEN ? AND ?",
                             first, last)
               : db_.integer("SELECT min(position) FROM messages WHERE position BETWEEN ? AND ?",
                             first, last);
    const Position position = edge ? *edge + (latest ? 1 : -1) : first + kTurns / 2;
    if (position >= first && position <= last) return position;
  }
}

void Writer::add_mentions(const MessageRow& row) {
  each_mention(row.heading, [&](const Contact& person, Side side) {
    const auto folded = fold(person);
    const auto address = lower(person.address);
    auto id =
        db_.integer("SELECT id FROM people WHERE folded = ? AND address = ?", folded, address);
    if (!id) {
      db_.run("INSERT INTO people (folded, address) VALUES (?, ?)", folded, address);
      id = db_.last_id();
    }
    db_.run("INSERT OR IGNORE INTO mentions VALUES (?, ?, ?)", *id, static_cast<int>(side),
            row.position);
  });
}

void Writer::add_message(Content& content, bool latest) {
  MessageRow& row = content.row;
  db_.run("INSERT INTO bodies (masked, original) VALUES (?, ?)", sql::Blob{content.masked},
          as_blob(content.original));
  row.body = db_.last_id();
  if (content.raw) db_.run("INSERT INTO sources VALUES (?, ?)", row.body, as_blob(content.raw));
  row.position = free_position(content.order, latest);
  db_.run(
      "INSERT INTO messages (position, id, traits, own, top, depth, body, heading, received, "
      "topic, conversation) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
      row.position, row.id, row.traits, row.own, row.top, row.depth, row.body,
      sql::Blob{encode(row.heading)}, row.received, row.topic, row.conversation);
  if (content.has_documents) db_.run("INSERT INTO files VALUES (?, 0, NULL)", row.position);
  add_mentions(row);
}

void Writer::deliver(const FolderRow& folder, std::span<Delivery> deliveries) {
  const auto current = reader_.folder(folder.folder.name);
  if (!current || current->state.validity != folder.state.validity) return;
  const Role role = current->folder.role;
  const bool outgoing = role == Role::sent || current->folder.counts_as() == Role::drafts;

  std::vector<Awaited> awaited;
  for (auto& delivery : deliveries) {
    auto rows = db_.query(
        "SELECT rank, queue, new_since FROM copies WHERE folder = ? AND key = ? AND queue NOT NULL",
        current->id, delivery.key);
    if (!rows.next()) continue;
    const bool fresh = static_cast<Queue>(rows.integer(1)) == Queue::fresh;
    awaited.push_back({&delivery, rows.integer(0), fresh, rows.optional_time(2)});
  }
  if (awaited.empty()) return;
  std::ranges::sort(awaited, {}, [](const Awaited& a) { return a.fresh ? a.rank : -a.rank; });

  const auto last_person = db_.integer("SELECT max(id) FROM people").value_or(0);
  std::vector<Indexed> added;
  std::vector<std::pair<std::int64_t, const MessageRow*>> new_mail;
  const auto meta = reader_.meta();
  for (const auto& [delivery, rank, fresh, new_since] : awaited) {
    Position position = reader_.position_of(delivery->id);
    if (position != kNowhere) {
      db_.run("DELETE FROM orphans WHERE position = ?", position);
    } else if (auto& content = delivery->content) {
      add_message(*content, fresh);
      position = content->row.position;
      added.push_back({position, &content->terms});
      const MessageRow& row = content->row;
      if (take_back_departed(row)) {
        // It is as new, or as old, as it was.
      } else if (!outgoing && new_since && row.received >= *new_since) {
        new_mail.emplace_back(rank, &row);
      } else if (row.received >= meta.resumed.value_or(meta.born)) {
        met_.push_back({row.id, 0, row.received});
      }
    } else {
      continue;  // Swept away since the fetch. The copy stays queued.
    }
    db_.run("UPDATE copies SET position = ?, queue = NULL, new_since = NULL WHERE rank = ?",
            position, rank);
    if (role == Role::sent) note_sent(rank, position);
  }

  std::ranges::sort(new_mail);
  auto serial = meta.arrivals;
  for (const auto& [rank, row] : new_mail) {
    serial = std::max(serial + 1, first_position(now_));
    db_.run("UPDATE messages SET serial = ? WHERE position = ?", serial, row->position);
    met_.push_back({row->id, serial, row->received});
  }
  db_.run("UPDATE meta SET arrivals = ?, messages = messages + ?", serial, added.size());
  db_.run("INSERT INTO people_index (rowid, folded) SELECT id, folded FROM people WHERE id > ?",
          last_person);
  add_to_index(db_, Index::mail, std::move(added), recent_);
  touch(current->folder);
}

void Writer::add_files(std::span<const FileReading> readings) {
  std::vector<Indexed> added;
  for (const auto& reading : readings) {
    const bool has_text = !reading.terms.body.empty();
    if (reader_.position_of(reading.id) == reading.position &&
        db_.run("UPDATE files SET state = ?, text = ? WHERE position = ? AND state = 0",
                static_cast<int>(reading.state),
                has_text ? std::optional(sql::Blob{reading.text}) : std::nullopt,
                reading.position) > 0 &&
        has_text) {
      added.push_back({reading.position, &reading.terms});
    }
  }
  add_to_index(db_, Index::files, std::move(added), recent_);
}

void Writer::remove_message(const MessageRow& row) {
  each_mention(row.heading, [&](const Contact& person, Side side) {
    const auto folded = fold(person);
    const auto id = db_.integer("SELECT id FROM people WHERE folded = ? AND address = ?", folded,
                                lower(person.address));
    if (!id) return;
    db_.run("DELETE FROM mentions WHERE person = ? AND side = ? AND position = ?", *id,
            static_cast<int>(side), row.position);
    if (db_.integer("SELECT 1 FROM mentions WHERE person = ?", *id)) return;
    db_.run("DELETE FROM people WHERE id = ?", *id);
    db_.run("INSERT INTO people_index (people_index, rowid, folded) VALUES ('delete', ?, ?)", *id,
            folded);
  });
  db_.run("INSERT OR REPLACE INTO departed VALUES (?, ?, ?, 0)", row.id, now_,
          reader_.serial_of(row.id));
  db_.run("DELETE FROM bodies WHERE id = ?", row.body);
  db_.run("DELETE FROM sources WHERE id = ?", row.body);
  db_.run("DELETE FROM files WHERE position = ?", row.position);
  db_.run("DELETE FROM messages WHERE position = ?", row.position);
  db_.run("DELETE FROM orphans WHERE position = ?", row.position);
}

bool Writer::sweep(std::int64_t last_orphan) {
  std::vector<MessageRow> rows;
  for (auto orphans = db_.query("SELECT position FROM orphans WHERE serial <= ? LIMIT ?",
                                last_orphan, kSweepStep);
       orphans.next();) {
    auto row = reader_.message(orphans.integer(0));
    if (!row) throw Damaged();
    rows.push_back(std::move(*row));
  }
  std::deque<Terms> terms;
  std::vector<Indexed> mail;
  std::vector<Indexed> files;
  for (const auto& row : rows) {
    mail.push_back({row.position, &terms.emplace_back(terms_of(reader_.masked(row)))});
    if (const auto text = reader_.file_text(row.position); !text.empty())
      files.push_back({row.position, &terms.emplace_back(terms_of_files(text))});
  }
  recent_.clear();
  remove_from_index(db_, Index::mail, std::move(mail));
  remove_from_index(db_, Index::files, std::move(files));
  for (const auto& row : rows) remove_message(row);
  db_.run("UPDATE meta SET messages = messages - ?", rows.size());
  noticeable_ = true;
  if (rows.size() == kSweepStep) return true;
  db_.run("DELETE FROM departed WHERE time < ?", Time(now_ - kRemembered));
  return false;
}

}  // namespace postern::mirror
