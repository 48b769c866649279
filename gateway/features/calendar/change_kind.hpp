// Actions of kind "calendar": store the event, then mail its guests unless the server does.
#pragma once

#include "gateway/features/calendar/plan.hpp"
#include "gateway/features/calendar/view.hpp"

namespace postern::calendar {

class ChangeKind : public ActionKind {
 public:
  ChangeKind(const Sources& sources, const Egress& egress)
      : ActionKind(Plan::kKind, {"Calendar change"}), sources_(sources), egress_(egress) {}

  policy::Decision recheck(const Caller& caller, const Content& content) override;
  Content edited(const Action& action, const Content& content, const TypedFields& form) override;
  Outcome run(const ApprovedStep& step) override;
  Evidence assess(const Action& action, const Content& content) override;
  void draw(const Action& action, const Content& content, web::CardView& card) override;
  void describe(const web::CardContent& content, json::object& result) const override;
  void report(const Action& action, Call& call, json::object& result) override;

 private:
  Outcome store(const ApprovedStep& step, const Plan& plan, const Plan::Write& write);
  Outcome send(const ApprovedStep& step, const Plan& plan, const Plan::Mail& mail);

  const Sources& sources_;
  const Egress& egress_;
};

}  // namespace postern::calendar
