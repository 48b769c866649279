// Turns fetched bytes into stored messages. The bytes are strangers', so only the parser's
// workers read them.
#pragma once

#include <future>

#include "gateway/features/mail/mirror/sync/replica.hpp"

namespace postern::mirror {

// Takes the copies of one folder. Batches follow each other through four stages, which all work at
// once: they are fetched, parsed, inverted and stored.
class Ingest {
 public:
  Ingest(Replica& replica, const FolderRow& folder) : replica_(replica), folder_(folder) {}

  void add(connectors::Fetched fetched);
  // Starts to store what has been added.
  void flush() { hand_on(true); }
  // Returns once all of it is stored.
  void finish();

 private:
  struct Parsed {
    std::vector<Delivery> deliveries;
    std::vector<Terms> terms;
    std::size_t bytes = 0;  // As they were fetched.
  };

  void hand_on(bool ends_batch);
  bool is_known(const mime::Message& message);
  void parse(std::vector<connectors::Fetched> portion, bool ends_batch);
  void invert(Parsed parsed);
  void store(Batch<Delivery> batch);

  Replica& replica_;
  const FolderRow& folder_;
  std::vector<connectors::Fetched> portion_;
  std::size_t bytes_ = 0;  // Of the portion.
  // These three are the parsing stage's own.
  Parsed parsed_;
  std::map<std::string, bool> senders_;  // Whether each is known,
  std::uint64_t sent_version_ = 0;       // as Sent was then.
  // Their destructors wait, and each stage starts the next, so the earliest must go first.
  std::future<void> storing_, inverting_, parsing_;
};

}  // namespace postern::mirror
