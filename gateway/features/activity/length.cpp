// Keeps the length of the audit log outside the database. The file never runs ahead of what is on
// the disk, so neither a crash nor a loss of power makes the log look cut.
#include <condition_variable>
#include <mutex>

#include "gateway/base/log.hpp"
#include "gateway/core/identity/users.hpp"
#include "gateway/features/activity/activity.hpp"

namespace postern {
namespace {

std::string length_file(const Core& core) { return core.home.path() + "/audit.length"; }

}  // namespace

Activity::Activity(Core& core) : core_(core) {
  // No user was ever added without an entry.
  if (store::has_users(*core.db.read())) core.audit.expect(1);
  const auto file = length_file(core);
  if (!exists(file)) return;
  const auto length = parse_integer(trim(read_file(file))).value_or(-1);
  if (length < 0 || length > INT64_MAX / 2) {
    throw invalid(cat(file, " should hold the number of an audit entry. Find out who changed it, ",
                      "and remove it."));
  }
  core.audit.expect(length);
}

void Activity::note_length() {
  if (store::audit_head(*core_.db.read()).first <= core_.audit.expected()) return;
  const auto length = core_.db.write([&](Tx& tx) { return core_.audit.flush(tx); });
  write_file(length_file(core_), cat(length, '\n'));
  core_.audit.expect(length);
}

void Activity::start() {
  noting_ = std::jthread([this](const std::stop_token& stop) {
    std::mutex mutex;
    std::unique_lock lock(mutex);
    std::condition_variable_any never;
    for (bool last = false; !last;) {
      last = never.wait_for(lock, stop, std::chrono::minutes(1),
                            [&] { return stop.stop_requested(); });
      try {
        note_length();
      } catch (const std::exception& fault) {
        log_fault("audit", fault);
      }
    }
  });
}

}  // namespace postern
