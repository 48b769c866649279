// Actions of kind "calendar": store the event, then mail its guests unless the server does.
#pragma once

#include "gateway/core/outbox/executor.hpp"
#include "gateway/features/calendar/plan.hpp"

namespace postern {
struct Gateway;
}

namespace postern::calendar {

class ChangeKind : public Kind {
 public:
  explicit ChangeKind(Gateway& gateway) : gateway_(gateway) {}

  policy::Decision recheck(const Caller& caller, const Content& content) override;
  Outcome run(const ApprovedStep& step) override;
  void draw(const Action& action, const Content& content, web::CardView& card) override;
  void report(const Action& action, const json::object& args, json::object& result) override;

 private:
  Outcome store(const ApprovedStep& step, const Plan& plan, const Plan::Write& write);
  Outcome send(const ApprovedStep& step, const Plan& plan, const Plan::Mail& mail);

  Gateway& gateway_;
};

}  // namespace postern::calendar
