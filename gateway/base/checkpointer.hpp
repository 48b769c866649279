// Copies a database's write-ahead log into its file while commits go on. A checkpoint syncs
// megabytes, and the writer would otherwise wait for all of that.
#pragma once

#include <future>

#include "gateway/base/sqlite.hpp"

namespace postern::sql {

// For whoever holds the writer, which must outlast it.
class Checkpointer : boost::noncopyable {
 public:
  // It begins to copy when the log has `most_pages`.
  Checkpointer(Connection& writer, std::string path, int most_pages);

  // Call after each commit. Gives the number of pages that the commit added to the log.
  int committed();
  // Returns once no copying is under way.
  void wait();

 private:
  Connection& writer_;
  const std::string path_;
  const int most_pages_;
  int pages_ = 0;
  int pages_before_ = 0;
  std::future<void> copying_;
};

}  // namespace postern::sql
