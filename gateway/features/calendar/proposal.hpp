// From an agent's fields to final bytes, and a request that policy has judged by those bytes.
#pragma once

#include "gateway/features/calendar/plan.hpp"
#include "gateway/features/calendar/view.hpp"

namespace postern::calendar {

class ChangeProposal {
 public:
  // `fields` are the arguments of the verb's tool, already checked for their types. The
  // owner's edit of it needs no grant.
  ChangeProposal(const Sources& sources, const Caller& caller, ical::Verb verb,
                 const json::object& fields, bool by_owner = false);

  const policy::Decision& decision() const { return decision_; }
  const Plan& plan() const { return plan_; }
  // Throws the denial, if that is the decision.
  Content content() const;

 private:
  void read_fields();
  std::optional<ical::When> when_at(std::string_view name) const;
  void aim_at_new();
  void aim_at_stored(const Instance& instance);
  void aim_at_invitation(const Invitation& invitation);
  void aim_at_news(const Invitation& news);
  void take_part(const Entry& entry, const ical::Event& event);
  void edit();
  void find_people();
  void compose_mails();
  std::string comment() const;
  void word_for_graph();
  bool is_at_graph() const;
  // It takes over what an organizer or a guest has mailed, and says nothing of the owner's.
  bool takes_over() const { return !edit_.message.empty() && edit_.verb != ical::Verb::respond; }

  const Sources& sources_;
  const Caller& caller_;
  const json::object& fields_;
  View view_;
  const OpenCalendar* origin_ = nullptr;
  std::shared_ptr<const Mailbox> sender_;
  std::string source_;  // The bytes that are edited.
  ical::Edit edit_;
  ical::Edited edited_;
  std::vector<ical::Reading> readings_;  // Of the source, then of what each write stores.
  Plan plan_;
  Strings told_;
  policy::Decision decision_;
};

}  // namespace postern::calendar
