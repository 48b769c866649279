// One round over every folder of an account.
#pragma once

#include <chrono>
#include <map>

#include "gateway/features/mail/mirror/sync/copier.hpp"

namespace postern::mirror {

// A folder that fails is noted and holds up no other. A server that fails is thrown.
class Pass {
 public:
  // `report` is told how many messages are fetched, and out of how many.
  Pass(Replica& replica, Copier& copier, std::function<void(std::size_t, std::size_t)> report)
      : replica_(replica), copier_(copier), report_(std::move(report)) {}

  void run();

  // Why, by the folder's name.
  const std::map<std::string, std::string>& failures() const { return failures_; }
  // Whether mail moved or went while the pass ran, so that another should follow soon.
  bool unsettled() const { return unsettled_; }
  // Why older mail was left for another day, if it was.
  const std::string& pause() const { return pause_; }
  // The folders that were not looked at, since the provider is throttling the account.
  const Strings& put_off() const { return put_off_; }
  // The name of INBOX. Empty if there is none, or if it cannot be listed.
  const std::string& inbox() const { return inbox_; }

 private:
  using Stopwatch = std::chrono::steady_clock;

  bool attempt(const std::string& folder, const std::function<void(const FolderRow&)>& step);
  void fetch(const FolderRow& folder, Queue queue, std::size_t most = SIZE_MAX);
  bool list(const FolderRow& row);
  void glance_at_inbox();
  void index_files();
  void sweep(std::int64_t last_orphan);

  Replica& replica_;
  Copier& copier_;
  mime::Parser file_parser_ = replica_.parser.for_indexing();
  std::function<void(std::size_t, std::size_t)> report_;
  std::map<std::string, std::string> failures_;
  std::string inbox_;
  std::string pause_;
  Strings put_off_;
  Stopwatch::time_point next_glance_;
  std::size_t done_ = 0;
  std::size_t total_ = 0;
  bool whole_ = true;  // No folder has been given up.
  bool unsettled_ = false;
};

}  // namespace postern::mirror
