// Fetches messages from the open folder, holding one in memory at a time.
#pragma once

#include <map>

#include "connectors/imap/connection.hpp"

namespace postern::connectors::imap {

// One batch. It remembers what it has handed over, so it can go on after a reconnection.
class Download {
 public:
  // Gives a connection with the folder open: a new one if the last is no longer usable.
  using Open = std::function<Connection&()>;

  Download(const std::vector<std::int64_t>& uids, const FetchLimits& limits,
           const std::function<void(Fetched)>& each);
  // Hands over all that it can. Then returns an error if a message is there but was withheld.
  std::optional<Error> run(const Open& open);
  // In rising order.
  std::vector<std::int64_t> pending_uids() const;

 private:
  void describe(Connection& connection);
  void fetch_small(Connection& connection);
  void fetch_large(const Open& open, std::int64_t uid);
  std::optional<std::string> fetch_skeleton(Connection& connection, std::int64_t uid);
  std::optional<std::string> fetch_start(Connection& connection, std::int64_t uid,
                                         std::string_view section, std::size_t size);
  void hand_over(std::int64_t uid, Extent extent, std::string bytes);

  std::map<std::int64_t, Fetched> pending_;
  FetchLimits limits_;
  const std::function<void(Fetched)>& each_;
  Response complaint_;  // The last answer that came without the bytes.
};

}  // namespace postern::connectors::imap
