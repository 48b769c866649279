// The users' calendars, and the changes that agents propose to them.
#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <thread>

#include "connectors/calendar/source.hpp"
#include "gateway/features/registry/feature.hpp"

namespace postern {

struct Account;
struct Mailbox;
class Kind;

namespace calendar {
class Mirror;
}

class Calendars : public Part {
 public:
  explicit Calendars(Gateway& gateway);
  ~Calendars() override;

  // Null if the account has no calendars.
  std::shared_ptr<calendar::Mirror> mirror_of(const Mailbox& box);
  // A connection of the caller's own.
  std::unique_ptr<connectors::CalendarSource> connect(const Account& account) const;
  // Logs in and lists the calendars. Throws Error.
  void try_out(const Account& account) const;
  // Before an account is changed or removed.
  void close(std::int64_t account_id);

  void start() override;
  void stop() override;
  void forget(std::int64_t user_id) override;

 private:
  struct Open {
    std::int64_t user_id = 0;
    std::int64_t serial = 0;  // Of its mailbox.
    std::shared_ptr<calendar::Mirror> mirror;
  };

  std::function<std::unique_ptr<connectors::CalendarSource>()> opener(const Account& account) const;
  void close_if(const std::function<bool(std::int64_t account_id, const Open&)>& match);

  Gateway& gateway_;
  std::unique_ptr<Kind> kind_;
  std::mutex mutex_;
  std::map<std::int64_t, Open> by_account_;
  bool running_ = false;
  std::jthread starter_;
};

}  // namespace postern
