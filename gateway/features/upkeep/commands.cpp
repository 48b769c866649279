// What the commands that look after a home ask of the process that holds it.
#include "gateway/features/upkeep/doctor.hpp"
#include "gateway/features/upkeep/upkeep.hpp"

namespace postern {

Declarations Upkeep::declare() {
  Declarations all;
  all.add({"doctor", ""}, [this](const Arguments& args) -> json::object {
    return {{"items", upkeep::check_state(args.sender(), core_, mailboxes_, calendars_).to_json()}};
  });
  // A backup holds every credential, so it goes on record.
  all.add({"backup.note", ""}, [this](const Arguments& /*args*/) {
    core_.db.write([&](Tx& tx) { core_.audit.append(tx, {"", "", "home.backed_up", "allow"}); });
    return json::object();
  });
  all.add({"key.rotate", ""}, [this](const Arguments& /*args*/) {
    if (!rotate_soon)
      throw Error(Code::conflict,
                  "A sync or the demo holds this home. Try again once it has ended.");
    rotate_soon();
    return json::object();
  });
  return all;
}

}  // namespace postern
