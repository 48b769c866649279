#include "gateway/features/mail/mirror/store/reader.hpp"

namespace postern::mirror {
namespace {

std::optional<FolderRow> next_folder(sql::Rows& rows) {
  if (!rows.next()) return std::nullopt;
  const auto roles = rows.view(2);
  const auto slash = std::min(roles.find('/'), roles.size());
  const auto inherited = role_named(roles.substr(std::min(slash + 1, roles.size())));
  return FolderRow{.id = rows.integer(0),
                   .folder = {rows.text(1), role_named(roles.substr(0, slash)), inherited},
                   .state = {rows.text(3), rows.text(4), static_cast<size_t>(rows.integer(5))},
                   .since = rows.optional_time(6),
                   .version = rows.integer(7),
                   .filled = rows.integer(8) != 0};
}

std::vector<Copy> all_copies(sql::Rows rows) {
  std::vector<Copy> copies;
  while (rows.next()) {
    copies.push_back({rows.integer(0), rows.integer(1), rows.text(2),
                      static_cast<connectors::Flags>(rows.integer(3)), rows.text(4)});
  }
  return copies;
}

std::vector<Position> all_positions(sql::Rows rows) {
  std::vector<Position> positions;
  while (rows.next()) positions.push_back(rows.integer(0));
  return positions;
}

std::optional<Time> as_time(std::optional<std::int64_t> seconds) {
  return seconds ? std::optional(from_unix(*seconds)) : std::nullopt;
}

}  // namespace

Meta Reader::meta() {
  auto rows = db_.query(
      "SELECT born, listed, complete, arrivals, unlabelled NOT NULL, unlabelled, resumed, clock, "
      "clock_fell FROM meta");
  if (!rows.next()) throw Damaged();
  return {rows.time(0),
          rows.integer(1) != 0,
          rows.integer(2) != 0,
          rows.integer(3),
          rows.integer(4) != 0 ? std::optional(rows.text(5)) : std::nullopt,
          rows.optional_time(6),
          rows.time(7),
          rows.time(8)};
}

std::int64_t Reader::downloaded_in_day_to(Time time) {
  return db_.integer("SELECT sum(bytes) FROM downloads WHERE hour >= ?", hour_of(time) - 24)
      .value_or(0);
}

std::size_t Reader::message_count() {
  return db_.integer("SELECT messages - (SELECT count(*) FROM orphans) FROM meta").value_or(0);
}

std::vector<FolderRow> Reader::folders() {
  std::vector<FolderRow> folders;
  auto rows = db_.query("SELECT * FROM folders");
  while (auto row = next_folder(rows)) folders.push_back(std::move(*row));
  return folders;
}

std::optional<FolderRow> Reader::folder(std::int64_t id) {
  auto rows = db_.query("SELECT * FROM folders WHERE id = ?", id);
  return next_folder(rows);
}

std::optional<FolderRow> Reader::folder(std::string_view name) {
  auto rows = db_.query("SELECT * FROM folders WHERE name = ?", name);
  return next_folder(rows);
}

bool Reader::any_unfilled() {
  return db_.integer("SELECT 1 FROM folders WHERE NOT filled").has_value();
}

std::vector<Copy> Reader::queued(std::int64_t folder, Queue queue,
                                 std::optional<std::int64_t> after, std::size_t limit) {
  const auto number = static_cast<int>(queue);
  if (queue == Queue::fresh) {
    return all_copies(
        db_.query("SELECT rank, folder, key, flags, labels FROM copies INDEXED BY copies_queued "
                  "WHERE folder = ? AND queue = ? AND rank > ? ORDER BY rank LIMIT ?",
                  folder, number, after.value_or(0), limit));
  }
  return all_copies(
      db_.query("SELECT rank, folder, key, flags, labels FROM copies INDEXED BY copies_queued "
                "WHERE folder = ? AND queue = ? AND rank < ? ORDER BY rank DESC LIMIT ?",
                folder, number, after.value_or(kEndless), limit));
}

std::size_t Reader::queued_count() {
  return db_.integer("SELECT count(*) FROM copies INDEXED BY copies_queued WHERE queue NOT NULL")
      .value_or(0);
}

std::int64_t Reader::last_rank() { return db_.integer("SELECT max(rank) FROM copies").value_or(0); }

std::int64_t Reader::last_orphan() {
  return db_.integer("SELECT max(serial) FROM orphans").value_or(0);
}

std::optional<Time> Reader::orphaned_at(Position position) {
  return as_time(db_.integer("SELECT time FROM orphans WHERE position = ?", position));
}

Position Reader::position_of(std::string_view id) {
  return db_.integer("SELECT position FROM messages WHERE id = ?", id).value_or(kNowhere);
}

std::optional<MessageRow> Reader::message(Position position) {
  auto rows = db_.query(
      "SELECT id, traits, own, top, depth, body, heading, received, topic, conversation "
      "FROM messages WHERE position = ?",
      position);
  if (!rows.next()) return std::nullopt;
  return MessageRow{.position = position,
                    .id = rows.text(0),
                    .traits = static_cast<unsigned>(rows.integer(1)),
                    .own = rows.integer(2),
                    .top = rows.integer(3),
                    .depth = rows.integer(4),
                    .body = rows.integer(5),
                    .heading = decode(rows.view(6)).message,
                    .received = rows.time(7),
                    .topic = rows.integer(8),
                    .conversation = rows.integer(9)};
}

std::vector<Copy> Reader::copies(Position position) {
  return all_copies(db_.query(
      "SELECT rank, folder, key, flags, labels FROM copies WHERE position = ? AND flags & ? = 0",
      position, connectors::Flags{connectors::kDeleted}));
}

mime::Message Reader::masked(const MessageRow& row) {
  auto rows = db_.query("SELECT masked FROM bodies WHERE id = ?", row.body);
  if (!rows.next()) throw Damaged();
  return decode(expand(rows.view(0))).message;
}

Record Reader::original(const MessageRow& row) {
  auto rows = db_.query("SELECT coalesce(original, masked) FROM bodies WHERE id = ?", row.body);
  if (!rows.next()) throw Damaged();
  return decode(expand(rows.view(0)));
}

std::optional<std::string> Reader::raw(const MessageRow& row) {
  auto rows = db_.query("SELECT bytes FROM sources WHERE id = ?", row.body);
  return rows.next() ? std::optional(expand(rows.view(0))) : std::nullopt;
}

std::string Reader::file_text(Position position) {
  auto rows = db_.query("SELECT text FROM files WHERE position = ? AND text NOT NULL", position);
  return rows.next() ? expand(rows.view(0)) : "";
}

std::vector<Reader::Link> Reader::with_own(Node own) {
  std::vector<Link> links;
  auto rows = db_.query("SELECT position, top, traits & 8 FROM messages WHERE own = ?", own);
  while (rows.next()) links.push_back({rows.integer(0), rows.integer(1), rows.integer(2) != 0});
  return links;
}

Seek Reader::with_top(Node top) { return marked({{top_mark(top)}}); }

std::vector<Position> Reader::loose_with_topic(Node topic) {
  return all_positions(db_.query(
      "SELECT position FROM messages INDEXED BY loose_by_topic WHERE traits & 8 AND topic = ?",
      topic));
}

std::vector<Position> Reader::loose_in_conversation(Node conversation) {
  return all_positions(
      db_.query("SELECT position FROM messages INDEXED BY loose_by_conversation "
                "WHERE traits & 8 AND conversation = ?",
                conversation));
}

Position Reader::next_in_conversation(Node conversation, Position after) {
  return db_
      .integer(
          "SELECT position FROM messages INDEXED BY messages_by_conversation "
          "WHERE conversation AND conversation = ? AND position > ? ORDER BY position LIMIT 1",
          conversation, after)
      .value_or(kNowhere);
}

std::vector<KnownPerson> Reader::people(const Name& name, std::size_t most) {
  std::vector<KnownPerson> people;
  const auto take = [&](sql::Rows rows) {
    while (people.size() < most && rows.next()) {
      if (name.is_in(rows.view(2))) people.push_back({rows.text(0), rows.text(1)});
    }
  };
  std::vector<Postings> parts;
  for (const auto& word : name.words()) {
    const auto all = trigrams(word);
    // Those that overlap would rule out few more.
    for (std::size_t i = 0; i < all.size(); i += 3)
      parts.emplace_back(db_, segments(Index::people), Word{{all[i]}});
  }
  if (parts.empty()) {
    take(db_.query("SELECT key, address, folded FROM people"));
    return people;
  }
  for (auto id = kEndless;
       people.size() < most && (id = seek_in_all(parts, id - 1, &Postings::seek)) != kNowhere;)
    take(db_.query("SELECT key, address, folded FROM people WHERE id = ?", id));
  return people;
}

bool Reader::any_sent_to(std::string_view address,
                         const std::function<bool(const MessageRow&)>& accept) {
  auto rows = db_.query(
      "SELECT position FROM sent_to CROSS JOIN copies USING (rank) "
      "WHERE address = ? AND flags & ? = 0",
      address, connectors::Flags{connectors::kDeleted});
  while (rows.next()) {
    if (const auto row = message(rows.integer(0)); row && accept(*row)) return true;
  }
  return false;
}

std::vector<SentTo> Reader::all_sent_to() {
  std::vector<SentTo> all;
  auto rows = db_.query(
      "SELECT address, message_id FROM sent_to CROSS JOIN copies USING (rank) "
      "WHERE flags & ? = 0 ORDER BY address",
      connectors::Flags{connectors::kDeleted});
  while (rows.next()) all.push_back({rows.text(0), rows.text(1)});
  return all;
}

Seek Reader::everything() {
  return by_index("SELECT max(position) FROM messages WHERE position <= ?");
}

Seek Reader::in_folder(std::int64_t folder, bool seen) {
  return [=, this](Position at_most) {
    return db_
        .integer(
            "SELECT position FROM copies INDEXED BY copies_by_folder WHERE folder = ? AND "
            "flags & 1 = ? AND position <= ? ORDER BY position DESC LIMIT 1",
            folder, seen, at_most)
        .value_or(kNowhere);
  };
}

Seek Reader::naming(std::span<const KnownPerson> people, const std::vector<Side>& sides) {
  Word marks;
  for (const auto& person : people) {
    for (const Side side : sides) marks.terms.push_back(mention_mark(person.key, side));
  }
  std::ranges::sort(marks.terms);
  return marked(std::move(marks));
}

Seek Reader::marked(Word marks) {
  return [mail = Postings(db_, segments(Index::mail), std::move(marks))](Position at_most) mutable {
    return mail.seek(at_most);
  };
}

std::span<const Segment> Reader::segments(Index index) {
  auto& known = segments_.at(static_cast<std::size_t>(index));
  if (!known) known = segments_of(db_, index);
  return *known;
}

std::set<std::string> Reader::terms(std::string_view prefix, std::size_t longest) {
  std::set<std::string> terms;
  for (const auto index : {Index::mail, Index::files}) {
    for (const auto& segment : segments(index))
      add_vocabulary(db_, segment, prefix, longest, terms);
  }
  return terms;
}

Seek Reader::by_index(sql::Literal query) {
  return [=, this](Position at_most) { return db_.integer(query, at_most).value_or(kNowhere); };
}

Seek Reader::with_attachment() {
  return by_index(
      "SELECT position FROM messages INDEXED BY messages_with_attachment "
      "WHERE traits & 1 AND position <= ? ORDER BY position DESC LIMIT 1");
}

Seek Reader::with_secret() {
  return by_index(
      "SELECT position FROM messages INDEXED BY messages_with_secret "
      "WHERE traits & 2 AND position <= ? ORDER BY position DESC LIMIT 1");
}

Seek Reader::bounces() {
  return by_index(
      "SELECT position FROM messages INDEXED BY bounces "
      "WHERE traits & 64 AND position <= ? ORDER BY position DESC LIMIT 1");
}

Seek Reader::flagged() {
  return by_index(
      "SELECT position FROM copies INDEXED BY copies_flagged "
      "WHERE flags & 2 AND position <= ? ORDER BY position DESC LIMIT 1");
}

Seek Reader::labelled() {
  return by_index(
      "SELECT position FROM copies INDEXED BY copies_labelled "
      "WHERE labels <> '' AND position <= ? ORDER BY position DESC LIMIT 1");
}

Seek Reader::with_topic(Node topic) { return marked({{topic_mark(topic)}}); }

Seek Reader::with_files(FileState state) {
  return [=, this](Position at_most) {
    return db_
        .integer(
            "SELECT position FROM files INDEXED BY files_by_state "
            "WHERE state = ? AND position <= ? ORDER BY position DESC LIMIT 1",
            static_cast<int>(state), at_most)
        .value_or(kNowhere);
  };
}

std::optional<Arrival> Reader::arrival_after(Serial serial) {
  auto rows = db_.query(
      "SELECT serial, position FROM messages WHERE serial > ?1 UNION ALL "
      "SELECT serial, 0 FROM departed WHERE awaited AND serial > ?1 ORDER BY 1 LIMIT 1",
      serial);
  if (!rows.next()) return std::nullopt;
  return Arrival{rows.integer(0), rows.integer(1)};
}

std::optional<Serial> Reader::serial_of(std::string_view id) {
  if (const auto serial = db_.integer("SELECT serial FROM messages WHERE id = ?", id))
    return serial;
  return db_.integer("SELECT serial FROM departed WHERE id = ?", id);
}

}  // namespace postern::mirror
