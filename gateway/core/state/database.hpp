// The state database: many readers, and one writer that groups its commits.
#pragma once

#include <condition_variable>
#include <exception>
#include <mutex>
#include <type_traits>

#include "gateway/base/checkpointer.hpp"

namespace postern {

// One caller's share of a transaction. If the caller throws, its share alone is undone.
struct Tx {
  sql::Connection& db;
  // Run once the change is stored, before write() returns.
  std::vector<std::function<void()>> after_commit;
};

enum class Survives {
  power_loss,
  crash,  // Written to the system but not synced. For the audit entries of reads.
};

class Database {
 public:
  // Makes or migrates the file. One from a newer version is refused untouched.
  explicit Database(const std::string& path);

  sql::Readers::Lease read() { return readers_.lease(); }

  // Runs `work(Tx&)` and gives its result once that is stored. The work may run on another
  // writer's thread, so it must be quick, and must not call write().
  template <class Work>
  auto write(const Work& work, Survives survives = Survives::power_loss) {
    using Value = std::invoke_result_t<const Work&, Tx&>;
    if constexpr (std::is_void_v<Value>) {
      submit(std::cref(work), survives);
    } else {
      std::optional<Value> value;
      submit([&](Tx& tx) { value.emplace(work(tx)); }, survives);
      return std::move(*value);
    }
  }

  // Deleted rows are overwritten, but their earlier pages linger in the write-ahead log until this.
  void wipe_log();

 private:
  struct Job {
    const std::function<void(Tx&)>& work;
    Survives survives;
    Tx tx;
    std::exception_ptr failure;
    bool finished = false;
    std::condition_variable turn;
  };
  void submit(const std::function<void(Tx&)>& work, Survives survives);
  void commit(const std::vector<Job*>& jobs);

  std::string path_;
  sql::Connection writer_;
  sql::Checkpointer checkpointer_;
  sql::Readers readers_;
  std::optional<Survives> mode_;
  std::mutex mutex_;
  std::vector<Job*> queue_;
  bool committing_ = false;
};

}  // namespace postern
