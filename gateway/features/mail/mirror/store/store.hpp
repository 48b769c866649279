// The mirror's SQLite file. It is a cache: whatever is wrong with it is cured by starting afresh.
#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <shared_mutex>

#include "gateway/base/checkpointer.hpp"
#include "gateway/base/clock.hpp"
#include "gateway/features/mail/mirror/store/writer.hpp"

namespace postern::mirror {

// Safe for many threads. No read() or write() may be called from inside another.
class Store {
 public:
  struct Options {
    std::string path;
    std::string stamp;  // A file that was made under another stamp is rebuilt.
    Clock clock;
    std::function<void()> changed;
    std::function<void()> damaged;  // Should lead to a call of repair().
    LedgerKeeper ledger;
  };
  explicit Store(Options options);
  static void erase_files(const std::string& path);

  template <class Work>
  auto read(Work work) {
    std::optional<std::invoke_result_t<Work, Reader&>> result;
    in_snapshot([&](Reader& reader) { result.emplace(work(reader)); });
    return std::move(*result);
  }
  void in_snapshot(const std::function<void(Reader&)>& work);
  void write(const std::function<void(Writer&)>& work) { transact(work, false); }
  // Joins queued copies to their messages. Skips any that went, or came, in the meantime.
  void deliver(const FolderRow& folder, Batch<Delivery>& batch);

  // No new mail that a later snapshot adds has an earlier time than this.
  Time settled();

  // Where a cursor goes on whose time has not come: it was made before the clock was set back.
  Time clock_fell();

  // Starts afresh if a read or a write has met damage, and tells whether it did.
  bool repair();
  // Does a little of the work that keeps searches quick, and tells whether more is left.
  bool merge_index();
  // Gives back the memory and disk that a quiet mirror does not need.
  void rest();
  // Changes whenever the mail in Sent may have.
  std::uint64_t sent_version() const { return sent_version_; }

 private:
  class Moment;

  bool open();
  void rebuild();
  void save_ledger_of_old_file();
  void resume();
  void transact(const std::function<void(Writer&)>& work, bool numbers_mail);
  Time advance(Time now);
  std::shared_ptr<sql::Readers> readers();
  void judge(const sql::Failure& failure);

  Options options_;
  std::shared_mutex file_mutex_;  // Held alone while the file is replaced.
  std::mutex writer_mutex_;
  std::unique_ptr<sql::Connection> writer_;
  std::optional<sql::Checkpointer> checkpointer_;
  bool written_ = false;  // Since the last rest.
  std::mutex readers_mutex_;
  std::shared_ptr<sql::Readers> readers_;
  bool read_ = false;  // Since the last rest.
  std::mutex time_mutex_;
  Time latest_;  // The clock, but it goes back only by days.
  Time writing_ = Time::max();
  std::atomic<bool> damaged_ = false;
  std::atomic<bool> unmerged_ = true;
  std::atomic<std::uint64_t> sent_version_ = 0;
};

}  // namespace postern::mirror
