// Mail at Microsoft, through Graph.
#pragma once

#include <memory>

#include "connectors/graph/login.hpp"
#include "connectors/mailbox.hpp"
#include "connectors/submit.hpp"

namespace postern::connectors {

// It is `unauthorized` unless the sign-in is that of the login's address. It appends only drafts,
// makes no skeletons, and sets kAnswered without ever listing it.
std::unique_ptr<Mailbox> open_graph_mailbox(GraphLogin login);

// As submit_smtp. Graph takes no envelope, so whoever the header leaves out is added to it as Bcc,
// and a header that names anyone else is refused. Microsoft files a copy in Sent.
Submitted submit_graph(const GraphLogin& login, const Envelope& envelope, std::string_view message,
                       const std::function<void()>& before_commit);

// Why Graph will not take a message of that size, if so.
std::optional<Error> graph_size_refusal(std::size_t bytes);

}  // namespace postern::connectors
