// A call to another server's tool as the outbox holds it, and what is kept of its result.
#pragma once

#include "gateway/core/credentials/upstreams.hpp"
#include "gateway/core/outbox/actions.hpp"
#include "gateway/features/http/store.hpp"
#include "gateway/features/upstreams/definitions.hpp"

namespace postern {

struct UpstreamCall {
  static constexpr const char* kKind = "upstream";

  std::int64_t server_id = 0;  // One that is added again under the same name has another.
  std::string server, tool;
  std::string definition;  // Its hash.
  std::string arguments;   // The JSON that is sent.

  // Throws Error for arguments that a card could not show, or that would not arrive as they are.
  static std::string text_of(const json::object& arguments);
  static UpstreamCall read(const Content& content);
  Content content() const;
};

// Bounds a server's result. Its text is the body, which is read in pages. The `headers` hold the
// result as it is given with the first page, and lack the text if it has more than one.
StoredResponse stored_result(const json::object& result, std::size_t page_bytes);
constexpr int kToolFailed = 500;  // Its status, if the result has `isError`.

// The mail addresses that stand in a text, as far as a card can speak of them.
Strings addresses_in(std::string_view text);

}  // namespace postern
