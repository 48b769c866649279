// A store of mail, as the mirror sees it. Calls block, within timeouts.
#pragma once

#include <map>
#include <memory>
#include <span>

#include "connectors/endpoint.hpp"
#include "policy/values/folder.hpp"
#include "policy/values/time.hpp"

namespace postern::connectors {

enum Flag : unsigned { kSeen = 1, kFlagged = 2, kAnswered = 4, kDraft = 8, kDeleted = 16 };
using Flags = unsigned;

// Where one copy of a message lies. A key means nothing under another validity.
struct Location {
  std::string folder;    // Folder::name.
  std::string validity;  // IMAP's UIDVALIDITY.
  std::string key;       // IMAP's UID, or the unique part of a Maildir file's name.
};

// IMAP's keywords or Graph's categories, sorted, one a line. Where folders are labels, there are
// none.
using Labels = std::string;

inline Labels labels_of(Strings names) {
  std::ranges::sort(names);
  return join(names, "\n");
}

struct Entry {
  std::string key;
  Flags flags = 0;
  Labels labels;
};

// What the caller knows of a folder. All empty at first.
struct FolderState {
  std::string validity;
  std::string cursor;     // Opaque, from the last Listing that was applied in full.
  std::size_t count = 0;  // How many keys the caller holds from those listings.
};

struct Listing {
  std::string validity;
  std::string cursor;
  // True: `entries` is the whole folder, and any other key is gone. False: `entries` holds only
  // what is new or has other flags. Always true under a new validity.
  bool complete = false;
  std::vector<Entry> entries;  // Oldest first.
  // Says of a key that the caller holds whether it is gone, where a complete listing would cost
  // too much. If it is unset, nothing is gone from a listing that is not complete.
  std::function<bool(std::string_view key)> is_gone;
  std::string withheld;  // Says so if the server shows only a part of the folder.
};

struct FetchLimits {
  // A larger message comes as a skeleton where the store can make one.
  std::size_t whole_up_to = std::size_t{1} << 20;
  // Never read more than this of one message: it then comes as its header alone.
  std::size_t most = std::size_t{64} << 20;
  // If set and true of a message's stable id, the store may leave out all its bytes.
  std::function<bool(const std::string& stable_id)> is_known;
};

enum class Extent {
  whole,
  // The MIME tree with the bodies of large attachments left out. Each such part has a first
  // header `X-Postern-Omitted: N`, where N is about its decoded size.
  skeleton,
  header,
  none,  // The caller knows it already.
};

struct Fetched {
  std::string key;
  Flags flags = 0;
  Time arrived;
  std::uint64_t size = 0;  // Of the whole message.
  std::string stable_id;   // The provider's own id across folders, if it has one.
  Extent extent = Extent::whole;
  std::string bytes;  // Starts with the message's exact header block, if there are any.
};

struct Traffic {
  std::int64_t received = 0;     // Bytes, over all of a Mailbox's connections.
  std::int64_t daily_limit = 0;  // As MailQuirks::daily_download.
  std::int64_t throttled = 0;  // How often the server has said that it is slowing the account down.
};

inline Error no_labels() {
  return invalid(
      "This account keeps no labels. File the mail in a folder instead, with `move_to`.");
}

// One connection, opened on first use and again after a failure. For one thread at a time, but
// for wake() and cancel(). A failure throws Error: `unauthorized` if the login was refused,
// `conflict` if the folder, its validity or the message to flag or move is gone, `invalid` for a
// name or key that cannot be, otherwise `upstream`. Reading never changes a flag.
class Mailbox {
 public:
  virtual ~Mailbox() = default;

  // The folders that can hold mail.
  virtual std::vector<Folder> folders() = 0;
  virtual void create_folder(const Folder& folder) = 0;
  // With `since`, messages that arrived earlier are left out as if they were not there.
  virtual Listing list(const std::string& folder, const FolderState& known,
                       std::optional<Time> since) = 0;
  // Those of the folders that are unchanged, with their next cursors, where the store can tell that
  // for less than listing them. Any other may be unchanged too.
  virtual std::map<std::string, std::string> unchanged(
      const std::map<std::string, FolderState>& /*known*/, std::optional<Time> /*since*/) {
    return {};
  }

  // Hands over each message as it arrives, in any order. Keys that are gone are skipped.
  virtual void fetch(const std::string& folder, const std::string& validity,
                     std::span<const std::string> keys, const FetchLimits& limits,
                     const std::function<void(Fetched)>& each) = 0;

  virtual void append(const std::string& folder, std::string_view bytes, Flags flags) = 0;
  virtual void set_flags(const Location& where, Flags add, Flags remove) = 0;
  // Throws `invalid` unless mail in that folder can have these labels.
  virtual void check_labels(const std::string& /*folder*/, const Strings& /*labels*/) {
    throw no_labels();
  }
  virtual void set_labels(const Location& /*where*/, const Strings& /*add*/,
                          const Strings& /*remove*/) {
    throw no_labels();
  }

  virtual void move(const Location& where, const std::string& folder) = 0;
  // Removes this one message for good and no other. It serves only to replace an agent's draft.
  virtual void remove(const Location& where) = 0;

  // Set once folders() has found that they are labels, as Gmail's are. It names the folder of the
  // mail that has no label, or is empty if the server hides that. Mail that is moved there loses
  // one label, and lies there only if that was its last. Junk and Trash take all its labels.
  virtual std::optional<std::string> unlabelled_folder() const { return std::nullopt; }
  // Gives the message that folder's label too.
  virtual void label(const Location& /*where*/, const std::string& /*folder*/) {
    throw invalid("The folders of this account are not labels.");
  }
  virtual Traffic traffic() const { return {}; }

  // Sleeps until the folder may have changed since it was last listed (true), or until wake() or
  // the timeout (false).
  virtual bool wait(const std::string& folder, Seconds timeout) = 0;
  // From any thread: ends the current wait(), or else the next one.
  virtual void wake() = 0;
  // From any thread: makes the current call and all later ones fail at once.
  virtual void cancel() = 0;
};

std::unique_ptr<Mailbox> open_imap(Login login);
// A Maildir: INBOX at the top with Maildir++ folders, or a folder of Maildirs as mbsync writes.
std::unique_ptr<Mailbox> open_maildir(std::string path);

}  // namespace postern::connectors
