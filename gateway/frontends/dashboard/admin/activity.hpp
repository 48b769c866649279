#pragma once

#include "gateway/core/audit/store.hpp"
#include "web/pages/admin/activity.hpp"

namespace postern::admin {

std::vector<web::EntryView> entry_views(const std::vector<AuditEntry>& entries);

}  // namespace postern::admin
