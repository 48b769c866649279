// Makes what a service answered fit for an agent.
#pragma once

#include "connectors/http/client.hpp"
#include "gateway/features/http/call.hpp"
#include "gateway/features/http/store.hpp"
#include "policy/scrubber.hpp"

namespace postern {

Error response_too_large(std::size_t limit);

// Unpacked, without the secret and without cookies. Throws Error if the body cannot be unpacked, or
// is then over the limit.
StoredResponse cleaned(http::Response response, const policy::Scrubber& scrubber,
                       std::size_t limit);

// Where a Location header leads, as the `path` and `query` of a new request to the same service.
// Nothing if it leads anywhere else.
std::optional<json::object> redirect_within(const HttpCall& call, std::string_view location);

}  // namespace postern
