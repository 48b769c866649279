// The tools that concern the token itself.
#pragma once

#include "gateway/features/mail/agent_mail.hpp"

namespace postern::tools {

std::vector<Tool> identity(const AgentMail& mail);

}  // namespace postern::tools
