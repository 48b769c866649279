#include "gateway/base/checkpointer.hpp"

#include "gateway/base/log.hpp"

namespace postern::sql {

Checkpointer::Checkpointer(Connection& writer, std::string path, int most_pages)
    : writer_(writer), path_(std::move(path)), most_pages_(most_pages) {
  writer_.count_log_pages(pages_);
}

// Another thread copies the bulk. The writer adds only what came since, and can then start the log
// anew.
int Checkpointer::committed() {
  const int added = pages_ >= pages_before_ ? pages_ - pages_before_ : pages_;
  if (!copying_.valid() && pages_ >= most_pages_) {
    copying_ = std::async(std::launch::async | std::launch::deferred, [this] {
      try {
        Connection copier(path_, Connection::Mode::write);
        // Each round is shorter than the last, and leaves less.
        for (int round = 0; round < 4; ++round) copier.checkpoint();
      } catch (const Failure& fault) {
        log_fault("database", fault);  // The writer then copies it all.
      }
    });
  } else if (copying_.valid() && copying_.wait_for(Seconds(0)) != std::future_status::timeout) {
    copying_.get();
    writer_.checkpoint();
    pages_ = 0;
  }
  pages_before_ = pages_;
  return added;
}

void Checkpointer::wait() {
  if (copying_.valid()) copying_.get();
}

}  // namespace postern::sql
