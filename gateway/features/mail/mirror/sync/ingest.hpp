// Turns fetched bytes into stored messages. The bytes are strangers', so only the parser's
// workers read them.
#pragma once

#include <future>

#include "gateway/features/mail/mirror/sync/replica.hpp"

namespace postern::mirror {

// Takes the copies of one folder. One batch is stored while the next is parsed and a third fetched.
class Ingest {
 public:
  Ingest(Replica& replica, const FolderRow& folder) : replica_(replica), folder_(folder) {}

  void add(connectors::Fetched fetched);
  // Starts to store what has been added.
  void flush();
  // Returns once all of it is stored.
  void finish();

 private:
  std::vector<Delivery> prepare(std::vector<connectors::Fetched> batch) const;
  void store(std::vector<Delivery> deliveries);

  Replica& replica_;
  const FolderRow& folder_;
  std::vector<connectors::Fetched> batch_;
  std::size_t bytes_ = 0;
  // Their destructors wait, and preparing_ sets storing_, so it must go first.
  std::future<void> storing_;
  std::future<void> preparing_;
};

}  // namespace postern::mirror
