#include "gateway/base/log.hpp"
#include "gateway/features/upkeep/upkeep.hpp"

namespace postern::upkeep {

// After a crash at any point, Keys::open() finds out which of the two keys holds.
void rotate_key(Core& core, const Keys& old) {
  const auto key = Home::new_key();
  Home::write_key(core.home.next_key_file(), key);
  core.db.write([&](Tx& tx) {
    const auto keys = store::change_key(tx.db, old, key);
    const Audit audit(keys, core.now);
    audit.expect(core.audit.expected());
    audit.append(tx, {"", "", "key.rotated", "allow", "", {old.id, keys.id}});
    for (const auto& user : store::users(tx.db)) store::delete_sessions(tx.db, user.id);
  });
  move_file(core.home.next_key_file(), core.home.key_file());
  core.db.wipe_log();
  log(Level::info, "key.rotated", {{"id", Keys(key).id}});
}

}  // namespace postern::upkeep
