// Messages, and the indexes that find them.

#include "gateway/features/mail/mirror/store/writer.hpp"

namespace postern::mirror {
namespace {

constexpr Position kTurns = Position{1} << kTurnBits;
// A step of the sweep ends at either.
constexpr std::size_t kSweptMessages = 200;
constexpr std::size_t kSweptBytes = std::size_t{2} << 20;
// For so long, a deleted message that comes back is not new mail.
constexpr std::chrono::days kRemembered{90};

// Each once.
std::vector<const Contact*> people_in(std::span<const MessageRow* const> rows) {
  std::vector<const Contact*> people;
  for (const auto* row : rows)
    each_mention(row->heading, [&](const Contact& person, Side) { people.push_back(&person); });
  const auto spelling = [](const Contact* it) { return std::tie(it->address, it->name); };
  std::ranges::sort(people, {}, spelling);
  const auto same = [&](const Contact* a, const Contact* b) { return spelling(a) == spelling(b); };
  people.erase(std::unique(people.begin(), people.end(), same), people.end());
  return people;
}

Terms terms_of_person(std::string_view folded) { return {.body = join(trigrams(folded), " ")}; }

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

void Writer::add_people(std::span<const MessageRow* const> rows) {
  std::vector<Position> ids;
  std::vector<Terms> terms;
  for (const auto* person : people_in(rows)) {
    const auto key = key_of(*person);
    const auto folded = fold(*person);
    if (db_.run("INSERT OR IGNORE INTO people (key, folded, address) VALUES (?, ?, ?)", key, folded,
                lower(person->address)) == 0)
      continue;
    ids.push_back(db_.last_id());
    terms.push_back(terms_of_person(folded));
  }
  add_to_index(db_, Index::people, Inversion(terms), ids);
}

// Those whom these name, and no other mail does.
void Writer::forget_people(std::span<const MessageRow* const> rows) {
  std::vector<Position> ids;
  std::vector<Terms> terms;
  Reader remaining(db_);
  for (const auto* person : people_in(rows)) {
    const auto key = key_of(*person);
    const auto id = db_.integer("SELECT id FROM people WHERE key = ?", key);
    const KnownPerson known{key};
    if (!id || remaining.naming({&known, 1}, {kSender, kRecipient})(kEndless) != kNowhere) continue;
    db_.run("DELETE FROM people WHERE id = ?", *id);
    ids.push_back(*id);
    terms.push_back(terms_of_person(fold(*person)));
  }
  remove_from_index(db_, Index::people, Inversion(terms), ids);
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
}

void Writer::deliver(const FolderRow& folder, Batch<Delivery>& batch) {
  const auto current = reader_.folder(folder.folder.name);
  if (!current || current->state.validity != folder.state.validity) return;
  const Role role = current->folder.role;
  const bool outgoing = role == Role::sent || current->folder.counts_as() == Role::drafts;

  std::vector<Awaited> awaited;
  for (auto& delivery : batch.items) {
    auto rows = db_.query(
        "SELECT rank, queue, new_since FROM copies WHERE folder = ? AND key = ? AND queue NOT NULL",
        current->id, delivery.key);
    if (!rows.next()) continue;
    const bool fresh = static_cast<Queue>(rows.integer(1)) == Queue::fresh;
    awaited.push_back({&delivery, rows.integer(0), fresh, rows.optional_time(2)});
  }
  if (awaited.empty()) return;
  std::ranges::sort(awaited, {}, [](const Awaited& a) { return a.fresh ? a.rank : -a.rank; });

  std::vector<Position> positions(batch.items.size());
  std::vector<const MessageRow*> added;
  std::vector<std::pair<std::int64_t, const MessageRow*>> new_mail;
  const auto meta = reader_.meta();
  for (const auto& [delivery, rank, fresh, new_since] : awaited) {
    Position position = reader_.position_of(delivery->id);
    if (position != kNowhere) {
      db_.run("DELETE FROM orphans WHERE position = ?", position);
    } else if (auto& content = delivery->content) {
      add_message(*content, fresh);
      const MessageRow& row = content->row;
      position = positions[delivery - batch.items.data()] = row.position;
      added.push_back(&row);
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
  add_to_index(db_, Index::mail, batch.terms, positions);
  add_people(added);
  touch(current->folder);
}

void Writer::add_files(const Batch<FileReading>& batch) {
  const auto positions = mapped(batch.items, [&](const FileReading& reading) {
    const bool is_awaited =
        reader_.position_of(reading.id) == reading.position &&
        db_.run("UPDATE files SET state = ?, text = ? WHERE position = ? AND state = 0",
                static_cast<int>(reading.state), as_blob(reading.text), reading.position) > 0;
    return is_awaited && reading.text ? reading.position : kNowhere;
  });
  add_to_index(db_, Index::files, batch.terms, positions);
}

void Writer::remove_message(const MessageRow& row) {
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
  std::vector<Terms> mail;
  std::vector<Terms> files;
  std::size_t bytes = 0;
  const auto is_full = [&] { return rows.size() == kSweptMessages || bytes > kSweptBytes; };
  for (auto orphans = db_.query("SELECT position FROM orphans WHERE serial <= ?", last_orphan);
       !is_full() && orphans.next();) {
    auto row = reader_.message(orphans.integer(0));
    if (!row) throw Damaged();
    bytes += mail.emplace_back(terms_of(reader_.masked(*row), row->top, row->topic)).body.size();
    bytes += files.emplace_back(terms_of_files(reader_.file_text(row->position))).body.size();
    rows.push_back(std::move(*row));
  }
  const auto positions = mapped(rows, [](const MessageRow& row) { return row.position; });
  remove_from_index(db_, Index::mail, Inversion(mail), positions);
  remove_from_index(db_, Index::files, Inversion(files), positions);
  forget_people(mapped(rows, [](const MessageRow& row) { return &row; }));
  for (const auto& row : rows) remove_message(row);
  db_.run("UPDATE meta SET messages = messages - ?", rows.size());
  noticeable_ = true;
  if (is_full()) return true;
  db_.run("DELETE FROM departed WHERE time < ?", Time(now_ - kRemembered));
  return false;
}

}  // namespace postern::mirror
