// The tools by which an agent follows its own actions, and sleeps until something happens.
#pragma once

#include "gateway/features/mail/agent_mail.hpp"

namespace postern::tools {

std::vector<Tool> actions(const AgentMail& mail);

}  // namespace postern::tools
