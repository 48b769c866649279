// The feature of the whole audit log, which only the home's owner may read. A user has their Trail.
#pragma once

#include <thread>

#include "gateway/features/registry/feature.hpp"

namespace postern {

class Activity : public Feature {
 public:
  // Tells the log how long it was when that was last noted.
  explicit Activity(Core& core);

  Declarations declare() override;
  // Notes the log's length every minute, and at the end.
  void start() override;
  void stop() override { noting_ = {}; }
  // In a file beside the database, which shows if that is put back to an earlier state.
  void note_length();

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
  std::jthread noting_;
};

}  // namespace postern
