// The feature of the whole audit log, which only the home's owner may read. A user has their Trail.
#pragma once

#include "gateway/features/registry/feature.hpp"

namespace postern {

class Activity : public Feature {
 public:
  explicit Activity(Core& core) : core_(core) {}

  Declarations declare() override;

  Verification verify(const Actor& actor, std::string_view saved_head) const {
    actor.require_home();
    const auto db = core_.db.read();
    const sql::Transaction snapshot(*db);
    return core_.audit.verify(*db, saved_head);
  }
  // One page, from after the entry with that number.
  std::vector<AuditEntry> entries(const Actor& actor, const AuditFilter& filter,
                                  std::int64_t after) const {
    actor.require_home();
    return store::audit_entries(*core_.db.read(), filter, after, 1000);
  }

 private:
  Core& core_;
};

}  // namespace postern
