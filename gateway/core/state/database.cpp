#include "gateway/core/state/database.hpp"

#include <utility>

#include "gateway/base/log.hpp"

namespace postern {
namespace {

constexpr int kLogPages = 4000;

}  // namespace

Database::Database(const std::string& path)
    : path_(path), writer_(path, sql::Connection::Mode::write), readers_(path, 16) {
  // Savepoints would otherwise copy pages to a temporary file.
  writer_.script(
      "PRAGMA secure_delete = ON; PRAGMA temp_store = MEMORY; PRAGMA cache_size = -8192;"
      "PRAGMA journal_size_limit = 33554432");
  writer_.count_log_pages(log_pages_);
  try {
    migrate(writer_, state_migrations());
  } catch (const Error&) {
    writer_.leave_log_on_close();
    throw;
  }
}

void Database::wipe_log() {
  sql::Connection(path_, sql::Connection::Mode::write).script("PRAGMA wal_checkpoint(TRUNCATE)");
}

// Whoever finds no commit under way commits for all who have queued, so one disk sync serves many.
void Database::submit(const std::function<void(Tx&)>& work, Survives survives) {
  Job job{work, survives, Tx{writer_}};
  bool copies = false;
  std::unique_lock lock(mutex_);
  queue_.push_back(&job);
  job.turn.wait(lock, [&] { return job.finished || !committing_; });
  if (!job.finished) {
    committing_ = true;
    const auto jobs = std::exchange(queue_, {});
    lock.unlock();
    commit(jobs);
    copies = take_checkpoint_step();
    lock.lock();
    committing_ = false;
    if (!queue_.empty()) queue_.front()->turn.notify_one();
    for (Job* other : jobs) {
      other->finished = true;
      other->turn.notify_one();
    }
  }
  lock.unlock();
  if (copies) copy_log();
  if (job.failure) std::rethrow_exception(job.failure);
  for (const auto& hook : job.tx.after_commit) hook();
}

// A checkpoint syncs megabytes, and every call would wait for that. So one caller copies the bulk
// of the log while commits go on. The writer adds only what came since, and can then start it anew.
bool Database::take_checkpoint_step() {
  if (checkpoint_ == Checkpoint::copied) {
    writer_.checkpoint();
    log_pages_ = 0;
    checkpoint_ = Checkpoint::none;
  }
  if (log_pages_ < kLogPages || checkpoint_ != Checkpoint::none) return false;
  checkpoint_ = Checkpoint::copying;
  return true;
}

void Database::copy_log() {
  try {
    sql::Connection copier(path_, sql::Connection::Mode::write);
    for (int round = 0; round < 2; ++round) copier.checkpoint();
  } catch (const sql::Failure& fault) {
    log_fault("database", fault);  // The writer then copies it all.
  }
  checkpoint_ = Checkpoint::copied;
}

void Database::commit(const std::vector<Job*>& jobs) {
  try {
    const bool sync = std::ranges::any_of(
        jobs, [](const Job* job) { return job->survives == Survives::power_loss; });
    if (const auto mode = sync ? Survives::power_loss : Survives::crash; mode != mode_) {
      writer_.script(sync ? sql::Literal("PRAGMA synchronous = FULL")
                          : sql::Literal("PRAGMA synchronous = NORMAL"));
      mode_ = mode;
    }
    sql::Transaction transaction(writer_);
    for (Job* job : jobs) {
      // A savepoint copies every page that its job changes, and a lone job needs none.
      if (jobs.size() == 1) {
        job->work(job->tx);
        break;
      }
      writer_.run("SAVEPOINT job");
      try {
        job->work(job->tx);
      } catch (...) {
        // A full disk undoes the whole transaction, and with it the jobs before this one.
        if (!writer_.in_transaction()) throw;
        job->failure = std::current_exception();
        writer_.run("ROLLBACK TO job");
      }
      writer_.run("RELEASE job");
    }
    const int pages_before = log_pages_;
    transaction.commit();
    if (log_pages_ - pages_before > kLogPages) writer_.release_memory();
  } catch (...) {
    for (Job* job : jobs) job->failure = std::current_exception();
  }
}

}  // namespace postern
