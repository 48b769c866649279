// One transaction on the mirror's file.
#pragma once

#include <span>

#include "gateway/features/mail/mirror/index/indexing.hpp"
#include "gateway/features/mail/mirror/store/ledger.hpp"
#include "gateway/features/mail/mirror/store/reader.hpp"

namespace postern::mirror {

// What is stored together, with its terms in the same order.
template <class Item>
struct Batch {
  std::vector<Item> items;
  Inversion terms;
};

class Writer {
 public:
  Writer(sql::Connection& db, Time now) : db_(db), reader_(db), now_(now) {}

  // Makes these the folders. The copies in any other go.
  void set_folders(std::span<const Folder> folders);
  // Brings a folder's copies into line with a listing, and queues the new ones. False, and no
  // change, if the folder's state is no longer `before`: the listing may then be the older one.
  bool apply(const FolderRow& before, const connectors::Listing& listing, std::optional<Time> since,
             const Admission& admission);
  // Skips any whose message has gone in the meantime.
  void add_files(const Batch<FileReading>& batch);
  // Moves a copy to the queue of those that failed, if it is still to be fetched.
  void set_aside(const Copy& copy);
  void retry_failed();
  void mark_filled(const FolderRow& folder);
  void mark_complete();
  void set_unlabelled(const std::optional<std::string>& folder);
  void add_download(std::int64_t bytes);
  // Forgets messages that have had no copy since that orphan's time, all but their ids. Works in
  // small steps, and tells whether there may be more.
  bool sweep(std::int64_t last_orphan);
  // A step of the work that keeps searches quick. Tells whether there may be more.
  bool merge_index() {
    return std::ranges::any_of(kIndexes, [&](Index index) { return merge_segments(db_, index); });
  }

  // For a new file: these are known, and other mail that was received since then is new.
  void resume(std::span<const LedgerEntry> known, Time since);
  // Notes the time. If the clock was set back, no mail stays numbered as if it had yet to come.
  void keep_time();

  // What the ledger should learn of this transaction.
  const std::vector<LedgerEntry>& met() const { return met_; }
  bool noticeable() const { return noticeable_; }
  bool sent_changed() const { return sent_changed_; }

 private:
  friend class Store;  // A delivery must hold Store::settled() back.

  void deliver(const FolderRow& folder, Batch<Delivery>& batch);
  void drop_copy(std::int64_t rank);
  void drop_copies(std::int64_t folder);
  void note_sent(std::int64_t rank, Position position);
  void touch(const Folder& folder);
  Position free_position(Time second, bool latest);
  void add_message(Content& content, bool latest);
  bool take_back_departed(const MessageRow& row);
  void add_people(std::span<const MessageRow* const> rows);
  void forget_people(std::span<const MessageRow* const> rows);
  void remove_message(const MessageRow& row);

  sql::Connection& db_;
  Reader reader_;
  Time now_;
  std::vector<LedgerEntry> met_;
  bool noticeable_ = false;
  bool sent_changed_ = false;
};

}  // namespace postern::mirror
