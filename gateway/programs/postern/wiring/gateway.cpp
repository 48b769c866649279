#include "gateway/programs/postern/wiring/gateway.hpp"

#include "gateway/features/accounts/sign_ins.hpp"
#include "gateway/features/automation/automations.hpp"
#include "gateway/features/calendar/calendars.hpp"
#include "gateway/features/http/services.hpp"
#include "gateway/features/models/models.hpp"
#include "gateway/features/notices/notices.hpp"
#include "gateway/features/runs/runs.hpp"
#include "gateway/features/upkeep/retention.hpp"

namespace postern {

Gateway::Gateway(const Home& opened, Settings chosen, Clock time)
    : Core(opened, std::move(chosen), std::move(time)),
      calendars(std::make_unique<Calendars>(*this)),
      services(std::make_unique<Services>(*this)),
      models(std::make_unique<Models>(*this)),
      runs(std::make_unique<Runs>(*this)),
      automations(std::make_unique<Automations>(*this)),
      notices(std::make_unique<Notices>(*this)),
      sign_ins(std::make_unique<SignIns>(*this)),
      retention(std::make_unique<Retention>(*this)) {
  outbox.add_kind(Letter::kKind, send);
  outbox.add_kind(OrganizeKind::kName, organize);
  outbox.add_kind(PermissionKind::kName, permission);
}

Gateway::~Gateway() = default;

std::vector<Part*> Gateway::parts() const {
  return {calendars.get(),   services.get(), models.get(),   runs.get(),
          automations.get(), notices.get(),  sign_ins.get(), retention.get()};
}

}  // namespace postern
