// The users' calendars, and the changes that agents propose to them.
#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <thread>

#include "gateway/features/calendar/agent_calendars.hpp"
#include "gateway/features/calendar/change_kind.hpp"

namespace postern {

namespace tools {
// The tools that read calendars and propose changes to them.
std::vector<Tool> calendar(const postern::calendar::AgentCalendars& calendars);
// Adds `invitation`, the event that the mail invites to, if it has one that the caller may read.
void add_invitation(Call& call, const postern::calendar::AgentCalendars& calendars,
                    const mirror::Mail& mail, json::object& result);
}  // namespace tools

class Calendars : public Feature {
 public:
  // `id_key` makes the ids of events.
  Calendars(Core& core, Mail& mail, const Egress& egress, std::string id_key);
  ~Calendars() override { Calendars::stop(); }

  Declarations declare() override { return {tools::calendar(for_agents_), {&kind_}, {}}; }

  // Null if the account has no calendars.
  std::shared_ptr<calendar::Mirror> mirror_of(const Mailbox& box);

  // Logs in and lists the calendars. Throws Error.
  void try_out(const Account& account) const;
  // Before an account is changed or removed.
  void close(std::int64_t account_id);

  void start() override;
  void stop() override;
  void forget_user(std::int64_t user_id) override;

 private:
  struct Open {
    std::int64_t user_id = 0;
    std::int64_t serial = 0;  // Of its mailbox.
    std::shared_ptr<calendar::Mirror> mirror;
  };

  void close_if(const std::function<bool(std::int64_t account_id, const Open&)>& match);

  Core& core_;
  Mailboxes& mailboxes_;
  const Egress& egress_;
  const std::string id_key_;
  const calendar::Sources sources_;
  calendar::ChangeKind kind_{sources_, egress_};
  const calendar::AgentCalendars for_agents_{sources_};
  std::mutex mutex_;
  std::map<std::int64_t, Open> by_account_;
  bool running_ = false;
  std::jthread starter_;
};

}  // namespace postern
