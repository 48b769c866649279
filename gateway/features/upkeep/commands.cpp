// What the commands that look after a home ask of the process that holds it.
#include "gateway/features/registry/command.hpp"
#include "gateway/features/upkeep/doctor.hpp"
#include "gateway/programs/postern/wiring/gateway.hpp"

namespace postern::control {
namespace {

json::object doctor(Gateway& gateway, const json::object& /*args*/) {
  upkeep::Findings findings;
  upkeep::check_state(gateway, findings);
  return {{"items", std::move(findings.items)}};
}

// A backup holds every credential, so it goes on record.
json::object note_backup(Gateway& gateway, const json::object& /*args*/) {
  gateway.db.write([&](Tx& tx) { gateway.audit.append(tx, {"", "", "home.backed_up", "allow"}); });
  return {};
}

json::object rotate(Gateway& gateway, const json::object& /*args*/) {
  if (!gateway.rotate_soon) {
    throw Error(Code::conflict, "A sync or the demo holds this home. Try again once it has ended.");
  }
  gateway.rotate_soon();
  return {};
}

}  // namespace

std::vector<Handler> upkeep_commands() {
  return {{"doctor", doctor}, {"backup.note", note_backup}, {"key.rotate", rotate}};
}

}  // namespace postern::control
