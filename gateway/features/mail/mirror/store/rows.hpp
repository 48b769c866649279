// What goes into the mirror's file and what comes out, as plain values.
#pragma once

#include "gateway/core/outbox/actions.hpp"
#include "gateway/features/mail/mirror/index/position.hpp"
#include "gateway/features/mail/mirror/store/names.hpp"
#include "gateway/features/mail/mirror/store/record.hpp"

namespace postern::mirror {

// New mail is numbered as positions are, by the second in which the mirror stored it.
using Serial = std::int64_t;

// Downloads are counted by the hour.
inline std::int64_t hour_of(Time time) { return to_unix(time) / 3600; }

struct Meta {
  Time born;
  bool listed = false;  // The folders are known.
  bool complete = false;
  Serial arrivals = 0;                    // Of the last new mail.
  std::optional<std::string> unlabelled;  // As Mailbox::unlabelled_folder().
  // In a mirror that replaces another: unknown mail that was received since then is new.
  std::optional<Time> resumed;
  Time clock;       // About the latest time at which it was written.
  Time clock_fell;  // To where the clock was last set back.
};

struct FolderRow {
  std::int64_t id = 0;
  Folder folder;
  connectors::FolderState state;
  std::optional<Time> since;  // Where the history of that state begins.
  std::int64_t version = 0;   // Of the state. 0: never listed.
  bool filled = false;        // Its backlog is fetched.
};

// Copies that were listed and are still to be fetched, most pressing first.
enum class Queue {
  fresh = 0,    // Came into a folder that was known. Fetched oldest first.
  backlog = 1,  // Was there when the folder was first listed. Fetched newest first.
  retry = 2,    // Failed in an earlier pass.
  failed = 3,   // Failed in this pass.
};

// How to queue the keys that a listing adds.
struct Admission {
  Queue queue = Queue::fresh;
  // A message under such a key is new mail if it is unknown and arrived at this time or later.
  std::optional<Time> new_since;
};

// One copy of a message. Ranks grow in the order of listing.
struct Copy {
  std::int64_t rank = 0;
  std::int64_t folder = 0;
  std::string key;
  connectors::Flags flags = 0;
  connectors::Labels labels;
};

enum Trait : unsigned {
  kHasAttachment = 1,
  kHasSecret = 2,
  kIsSecurity = 4,
  kIsLooseReply = 8,  // It looks like a reply, but names no mail that it answers.
  kIsAutomatic = 16,
  kIsBulk = 32,
  kIsBounce = 64,
};

// How much of the text of a message's attachments the index holds.
enum class FileState { waiting = 0, partly = 1, wholly = 2 };

struct MessageRow {
  Position position = kNowhere;
  std::string id;
  unsigned traits = 0;
  Node own = 0;            // Its Message-ID.
  Node top = 0;            // Its first reference, else `own`.
  std::int64_t depth = 0;  // How many references it has.
  std::int64_t body = 0;
  mime::Message heading;  // Masked.
  Time received;          // By its server's clock.
  Node topic = 0;         // Its subject without "Re:" and the like. 0: none is left.
  Node conversation = 0;  // The start of its Thread-Index. 0: it has none.
};

// A message that is ready to be stored. The three records are compressed.
struct Content {
  MessageRow row;
  Time order;  // The second that it is listed under.
  std::string masked;
  std::optional<std::string> original, raw;
  bool has_documents = false;  // Attachments that may have text.
};

// What was read of a message's attachments.
struct FileReading {
  Position position = kNowhere;
  std::string id;  // Of the message.
  FileState state = FileState::wholly;
  std::optional<std::string> text;  // Compressed. Unset if it has no word.
};

// A fetched copy. It has no content if its message was known already.
struct Delivery {
  std::string key;
  std::string id;
  std::optional<Content> content;
};

struct Arrival {
  Serial serial = 0;
  Position position = kNowhere;  // Nowhere: a rebuilt mirror has yet to fetch it again.
};

// An address that a mail in Sent went to.
struct SentTo {
  std::string address, message_id;
};

}  // namespace postern::mirror
