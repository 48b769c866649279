// The tools for mail, and what other features' tools share with them.
#pragma once

#include "gateway/features/mail/agent_mail.hpp"

namespace postern::tools {

std::vector<Tool> reading(const AgentMail& mail);
std::vector<Tool> writing(const AgentMail& mail);

// It also notes, for the record, what it shows.
json::object summary_json(Call& call, const mirror::Summary& mail);
// Adds the mark that mail is untrusted, and says so if the mirror is partial or stale.
json::object mail_result(const mirror::View& view, json::object result, Strings notes = {});

}  // namespace postern::tools
