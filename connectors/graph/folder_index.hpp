// What a folder holds, kept current by Graph's delta queries.
#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <span>

#include "connectors/graph/message.hpp"

namespace postern::connectors::graph::mail {

// A Listing tells of a removal only by being complete, so the folder's keys are kept in memory.
// Without them, as after a restart, a cursor's delta link serves until the first removal. Safe for
// many threads.
class FolderIndex {
 public:
  // The connections to one mailbox take turns with one cursor, so they share what is known.
  static std::shared_ptr<FolderIndex> of(const GraphLogin& login, const std::string& folder_id);
  explicit FolderIndex(std::string folder_id) : folder_id_(std::move(folder_id)) {}

  Listing list(Client& client, const net::Signal& cancel, const FolderState& known,
               std::optional<Time> since);
  // Those of the keys that are in the folder now.
  std::vector<Item> find(Client& client, const net::Signal& cancel,
                         std::span<const std::string> keys);
  // Has the next listing ask about this message, since a delta may be late to show a change.
  void doubt(const std::string& id);

 private:
  struct Contents {
    std::string link;
    Time since;                         // Nothing older is held.
    std::map<std::string, Item> items;  // By id.
    std::int64_t digest = 0;
  };
  // By id. Nothing stands for a message that is not in the folder.
  using Changes = std::map<std::string, std::optional<Item>>;

  std::unique_lock<std::timed_mutex> take_turn(const net::Signal& cancel);
  std::optional<Changes> ask(Client& client, Contents& contents);
  std::optional<Changes> ask(Client& client, Contents& contents,
                             const std::set<std::string>& doubts);
  static std::optional<std::vector<Item>> apply(Contents& contents, Changes&& changes);
  std::optional<Listing> resume(Client& client, const FolderState& known, Time since);
  void read_all(Client& client, Time since);

  const std::string folder_id_;
  std::timed_mutex turn_;
  std::optional<Contents> contents_;
  std::mutex doubts_mutex_;
  std::set<std::string> doubts_;
};

// The delta link in a Listing's cursor.
std::string link_in(std::string_view cursor);
// Whether anything has changed since the link was given. If not, it gets the next link.
bool has_news(Client& client, std::string& link);

}  // namespace postern::connectors::graph::mail
