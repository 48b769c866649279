// Folders, and the copies that they list. The listings come from the mail server.
#include <numeric>

#include "connectors/folder_names.hpp"
#include "gateway/features/mail/mirror/store/writer.hpp"

namespace postern::mirror {
namespace {

using connectors::Entry;
using connectors::Listing;

struct Difference {
  std::vector<std::int64_t> gone;
  std::vector<std::pair<std::int64_t, const Entry*>> reflagged;
  std::vector<bool> held;  // For each entry, whether the mirror has its key.
};

Difference compare_whole(sql::Connection& db, std::int64_t folder,
                         const std::vector<Entry>& entries) {
  std::vector<std::uint32_t> by_key(entries.size());
  std::iota(by_key.begin(), by_key.end(), 0);
  const auto key_of = [&](std::uint32_t i) { return std::string_view(entries[i].key); };
  std::ranges::sort(by_key, {}, key_of);

  Difference difference{.held = std::vector<bool>(entries.size())};
  auto next = by_key.begin();
  auto rows =
      db.query("SELECT rank, key, flags, labels FROM copies WHERE folder = ? ORDER BY key", folder);
  while (rows.next()) {
    const auto key = rows.view(1);
    while (next != by_key.end() && key_of(*next) < key) ++next;
    if (next == by_key.end() || key_of(*next) != key) {
      difference.gone.push_back(rows.integer(0));
      continue;
    }
    difference.held[*next] = true;
    const auto& entry = entries[*next];
    if (entry.flags != rows.integer(2) || entry.labels != rows.view(3))
      difference.reflagged.emplace_back(rows.integer(0), &entry);
  }
  return difference;
}

Difference compare_changes(sql::Connection& db, std::int64_t folder, const Listing& listing) {
  Difference difference;
  if (listing.is_gone) {
    for (auto rows = db.query("SELECT rank, key FROM copies WHERE folder = ?", folder);
         rows.next();) {
      if (listing.is_gone(rows.view(1))) difference.gone.push_back(rows.integer(0));
    }
  }
  for (const auto& entry : listing.entries) {
    auto rows = db.query("SELECT rank, flags, labels FROM copies WHERE folder = ? AND key = ?",
                         folder, entry.key);
    difference.held.push_back(rows.next());
    if (difference.held.back() &&
        (entry.flags != rows.integer(1) || entry.labels != rows.view(2))) {
      difference.reflagged.emplace_back(rows.integer(0), &entry);
    }
  }
  return difference;
}

std::vector<std::int64_t> ranks_in(sql::Connection& db, std::int64_t folder) {
  std::vector<std::int64_t> ranks;
  auto rows = db.query("SELECT rank FROM copies WHERE folder = ?", folder);
  while (rows.next()) ranks.push_back(rows.integer(0));
  return ranks;
}

// Its own role, and after a slash the one that it inherits.
std::string stored_roles(const Folder& folder) {
  return cat(role_name(folder.role), '/', role_name(folder.inherited));
}

}  // namespace

void Writer::touch(const Folder& folder) {
  noticeable_ = true;
  if (folder.role == Role::sent) sent_changed_ = true;
}

void Writer::drop_copy(std::int64_t rank) {
  const auto position = db_.integer("SELECT position FROM copies WHERE rank = ?", rank);
  db_.run("DELETE FROM copies WHERE rank = ?", rank);
  if (!position) return;
  db_.run("DELETE FROM sent_to WHERE rank = ?", rank);
  if (!db_.integer("SELECT 1 FROM copies WHERE position = ?", *position)) {
    db_.run("INSERT INTO orphans (position, time) VALUES (?, ?)", *position, now_);
  }
}

void Writer::drop_copies(std::int64_t folder) {
  for (const auto rank : ranks_in(db_, folder)) drop_copy(rank);
}

void Writer::note_sent(std::int64_t rank, Position position) {
  const auto row = reader_.message(position);
  if (!row) return;
  for (const auto* people : {&row->heading.to, &row->heading.cc, &row->heading.bcc}) {
    for (const auto& person : *people) {
      db_.run("INSERT OR IGNORE INTO sent_to VALUES (?, ?, ?)", lower(person.address), rank,
              row->heading.message_id);
    }
  }
}

void Writer::set_folders(std::span<const Folder> folders) {
  // Only here are the roles final, since the owner may have chosen some.
  std::vector<Folder> all(folders.begin(), folders.end());
  connectors::inherit_roles(all);
  for (const auto& row : reader_.folders()) {
    const auto now = std::ranges::find(all, row.folder.name, &Folder::name);
    if (now != all.end() && stored_roles(*now) == stored_roles(row.folder)) continue;
    touch(row.folder);
    if (now == all.end()) {
      drop_copies(row.id);
      db_.run("DELETE FROM folders WHERE id = ?", row.id);
      continue;
    }
    touch(*now);
    db_.run("UPDATE folders SET role = ? WHERE id = ?", stored_roles(*now), row.id);
    if (now->role == row.folder.role) continue;
    for (const auto rank : ranks_in(db_, row.id)) {
      db_.run("DELETE FROM sent_to WHERE rank = ?", rank);
      if (now->role != Role::sent) continue;
      note_sent(rank, db_.integer("SELECT position FROM copies WHERE rank = ?", rank).value_or(0));
    }
  }
  for (const auto& folder : all) {
    if (reader_.folder(folder.name)) continue;
    db_.run("INSERT INTO folders (name, role) VALUES (?, ?)", folder.name, stored_roles(folder));
    touch(folder);
  }
  db_.run("UPDATE meta SET listed = 1 WHERE NOT listed");
}

bool Writer::apply(const FolderRow& before, const Listing& listing, std::optional<Time> since,
                   const Admission& admission) {
  const auto row = reader_.folder(before.id);
  if (!row || row->version != before.version || row->folder.name != before.folder.name) {
    return false;
  }
  auto count = row->state.count;
  // RFC 3501 section 2.3.1.1: under a new validity the old keys name other messages.
  const bool renumbered = row->version == 0 || row->state.validity != listing.validity;
  if (renumbered) {
    drop_copies(row->id);
    count = 0;
  }
  const auto difference = listing.complete ? compare_whole(db_, row->id, listing.entries)
                                           : compare_changes(db_, row->id, listing);
  for (const auto rank : difference.gone) drop_copy(rank);
  for (const auto& [rank, entry] : difference.reflagged) {
    db_.run("UPDATE copies SET flags = ?, labels = ? WHERE rank = ?", entry->flags, entry->labels,
            rank);
  }
  std::size_t added = 0;
  for (std::size_t i = 0; i < listing.entries.size(); ++i) {
    if (difference.held[i]) continue;
    added += db_.run(
        "INSERT OR IGNORE INTO copies (folder, key, flags, labels, queue, new_since) "
        "VALUES (?, ?, ?, ?, ?, ?)",
        row->id, listing.entries[i].key, listing.entries[i].flags, listing.entries[i].labels,
        static_cast<int>(admission.queue), admission.new_since);
  }

  const bool altered = renumbered || !difference.gone.empty() || !difference.reflagged.empty();
  if (altered) touch(row->folder);
  if (altered || added > 0 || listing.cursor != row->state.cursor || since != row->since) {
    const bool backlog = added > 0 && admission.queue == Queue::backlog;
    db_.run(
        "UPDATE folders SET validity = ?, cursor = ?, count = ?, since = ?, filled = ?, "
        "version = version + 1 WHERE id = ?",
        listing.validity, listing.cursor, count + added - difference.gone.size(), since,
        (row->filled || renumbered) && !backlog, row->id);
  }
  return true;
}

void Writer::set_aside(const Copy& copy) {
  db_.run("UPDATE copies SET queue = ? WHERE rank = ? AND queue NOT NULL",
          static_cast<int>(Queue::failed), copy.rank);
}

void Writer::retry_failed() {
  db_.run("UPDATE copies INDEXED BY copies_queued SET queue = ? WHERE queue = ?",
          static_cast<int>(Queue::retry), static_cast<int>(Queue::failed));
}

void Writer::mark_filled(const FolderRow& folder) {
  if (!reader_.queued(folder.id, Queue::backlog, std::nullopt, 1).empty()) return;
  if (db_.run("UPDATE folders SET filled = 1 WHERE id = ? AND version > 0 AND NOT filled",
              folder.id) > 0) {
    noticeable_ = true;
  }
}

void Writer::mark_complete() {
  if (db_.run("UPDATE meta SET complete = 1 WHERE NOT complete") == 0) return;
  noticeable_ = db_.run("UPDATE departed SET awaited = 0 WHERE awaited") > 0 || noticeable_;
}

void Writer::set_unlabelled(const std::optional<std::string>& folder) {
  if (reader_.meta().unlabelled != folder) db_.run("UPDATE meta SET unlabelled = ?", folder);
}

void Writer::add_download(std::int64_t bytes) {
  db_.run("DELETE FROM downloads WHERE hour < ?", hour_of(now_) - 24);
  db_.run(
      "INSERT INTO downloads VALUES (?, ?) "
      "ON CONFLICT (hour) DO UPDATE SET bytes = bytes + excluded.bytes",
      hour_of(now_), bytes);
}

}  // namespace postern::mirror
