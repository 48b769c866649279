#include "gateway/core/state/database.hpp"
#include "gateway/base/schema.hpp"

#include <utility>

namespace postern {
namespace {

constexpr int kLogPages = 4000;

}  // namespace

Database::Database(const std::string& path)
    : path_(path),
      writer_(path, sql::Connection::Mode::write),
      checkpointer_(writer_, path, kLogPages),
      readers_(path, 16) {
  // Savepoints would otherwise copy pages to a temporary file.
  writer_.script(
      "PRAGMA secure_delete = ON; PRAGMA temp_store = MEMORY; PRAGMA cache_size = -8192;"
      "PRAGMA journal_size_limit = 33554432");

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

  std::unique_lock lock(mutex_);
  queue_.push_back(&job);
  job.turn.wait(lock, [&] { return job.finished || !committing_; });
  if (!job.finished) {
    committing_ = true;
    const auto jobs = std::exchange(queue_, {});
    lock.unlock();
    commit(jobs);

    lock.lock();
    committing_ = false;
    if (!queue_.empty()) queue_.front()->turn.notify_one();
    for (Job* other : jobs) {
      other->finished = true;
      other->turn.notify_one();
    }
  }
  lock.unlock();

  if (job.failure) std::rethrow_exception(job.failure);
  for (const auto& hook : job.tx.after_commit) hook();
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
    transaction.commit();
  } catch (...) {
    for (Job* job : jobs) job->failure = std::current_exception();
  }
  if (checkpointer_.committed() > kLogPages) writer_.release_memory();
}

}  // namespace postern
