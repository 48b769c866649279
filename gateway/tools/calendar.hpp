// What the calendar gives to tools other than its own.
#pragma once

#include "gateway/mirror/view.hpp"
#include "gateway/tools/tool.hpp"

namespace postern::tools {

// Adds `invitation`, the event that the mail invites to, if it has one that the caller may read.
void add_invitation(Call& call, const mirror::Mail& mail, json::object& result);

}  // namespace postern::tools
