// One snapshot of the mirror's file. It knows no scope: see ../scoped_reader.hpp.
#pragma once

#include "gateway/features/mail/mirror/index/hits.hpp"
#include "gateway/features/mail/mirror/index/terms.hpp"
#include "gateway/features/mail/mirror/store/people.hpp"
#include "gateway/features/mail/mirror/store/rows.hpp"

namespace postern::mirror {

// Gives the greatest position of a set that is no greater than its argument, or kNowhere. The
// arguments must never grow, and it must not outlive its Reader.
using Seek = std::function<Position(Position)>;

struct KnownPerson {
  std::string key;      // As key_of() gives it.
  std::string address;  // In lower case.
};

class Reader {
 public:
  explicit Reader(sql::Connection& db) : db_(db) {}

  Meta meta();
  std::size_t message_count();
  // In bytes. It errs upwards, by up to an hour's.
  std::int64_t downloaded_in_day_to(Time time);

  std::vector<FolderRow> folders();
  std::optional<FolderRow> folder(std::int64_t id);
  std::optional<FolderRow> folder(std::string_view name);
  bool any_unfilled();
  // The next copies in a queue's order, after the one of that rank.
  std::vector<Copy> queued(std::int64_t folder, Queue queue, std::optional<std::int64_t> after,
                           std::size_t limit);
  std::size_t queued_count();
  std::int64_t last_rank();
  // The serial number of the last message that lost its last copy and is still kept, or 0.
  std::int64_t last_orphan();
  std::optional<Time> orphaned_at(Position position);

  Position position_of(std::string_view id);
  std::optional<MessageRow> message(Position position);
  // Leaves out those flagged \Deleted.
  std::vector<Copy> copies(Position position);
  mime::Message masked(const MessageRow& row);
  Record original(const MessageRow& row);
  std::optional<std::string> raw(const MessageRow& row);
  // As add_file_text() made it. Empty if the index holds none.
  std::string file_text(Position position);

  struct Link {
    Position position;
    Node top;
    bool loose;
  };
  std::vector<Link> with_own(Node own);
  // The loose replies that have that topic, or that conversation.
  std::vector<Position> loose_with_topic(Node topic);
  std::vector<Position> loose_in_conversation(Node conversation);
  // The oldest after that position.
  Position next_in_conversation(Node conversation, Position after);

  std::vector<KnownPerson> people(const Name& name, std::size_t most);
  // Tells whether `accept` takes any mail in Sent that went to the address.
  bool any_sent_to(std::string_view address, const std::function<bool(const MessageRow&)>& accept);
  // By address.
  std::vector<SentTo> all_sent_to();

  Seek everything();

  Seek in_folder(std::int64_t folder, bool seen);
  // The mail that names any of them on any of those sides.
  Seek naming(std::span<const KnownPerson> people, const std::vector<Side>& sides);
  Seek with_attachment();
  Seek with_secret();
  Seek bounces();
  Seek flagged();
  Seek labelled();
  Seek with_top(Node top);
  Seek with_topic(Node topic);
  Seek with_files(FileState state);

  Hits hits(Index index, std::vector<Spelling> spellings,
            Hits::Within within = Hits::Within::everything) {
    return {db_, segments(index), std::move(spellings), within};
  }
  // Those that begin with `prefix` and have at most `longest` bytes. They come from all the mail,
  // so they may only spare a search the asking for what is not there.
  std::set<std::string> terms(std::string_view prefix, std::size_t longest);

  std::optional<Arrival> arrival_after(Serial serial);
  // Also of new mail that has since been deleted.
  std::optional<Serial> serial_of(std::string_view id);

 private:
  Seek by_index(sql::Literal query);
  Seek marked(Word marks);
  std::span<const Segment> segments(Index index);

  sql::Connection& db_;
  std::array<std::optional<std::vector<Segment>>, kIndexes.size()> segments_;
};

}  // namespace postern::mirror
