#include "gateway/features/mail/each_user.hpp"

#include "gateway/base/log.hpp"
#include "gateway/core/identity/users.hpp"
#include "gateway/core/state/database.hpp"

namespace postern {

std::jthread visit_each_user(Database& db, std::function<void(std::int64_t)> work) {
  return std::jthread(
      [users = store::users(*db.read()), work = std::move(work)](const std::stop_token& stop) {
        for (const auto& user : users) {
          if (stop.stop_requested()) return;
          try {
            work(user.id);
          } catch (const std::exception& fault) {
            log_fault("accounts", fault, user.name);
          }
          std::this_thread::sleep_for(std::chrono::milliseconds(10));
        }
      });
}

}  // namespace postern
