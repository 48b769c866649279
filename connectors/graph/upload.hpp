// Puts a mail that Postern has composed into Drafts, whatever its size.
#pragma once

#include "connectors/graph/client.hpp"

namespace postern::connectors::graph::mail {

// A request can have 4 MiB, and base64 adds a third.
constexpr std::size_t kLargestInOneRequest = 3'140'000;

// Gives the draft as Graph describes it. The files of a larger mail follow one by one, and if that
// fails the draft is removed. Throws Error: `too_large` if no later try can work.
json::object create_draft(Client& client, const GraphLogin& login, std::string_view message,
                          const net::Signal* cancel);

// A failure is passed over: the draft then stays in Drafts, unsent.
void discard_draft(Client& client, const std::string& id);

}  // namespace postern::connectors::graph::mail
