// The pages on which the owner lets an MCP client sign in. The client chose its name and its hosts.
#pragma once

#include "policy/values/text.hpp"
#include "web/pages/forms.hpp"

namespace postern::web {

struct ConsentView {
  LocalUrl page;     // With the client's request as its query.
  std::string name;  // What the client calls itself.
  std::string host;  // Where the browser takes the code.
  bool is_loopback = false;
  std::string described_at;  // The host of its document, if it has one.
  Strings accounts;
  std::string flaw;  // Why the request cannot be granted.
};

// Before a client's document is fetched.
Response document_page(const Frame& frame, const ConsentView& view);
Response consent_page(const Frame& frame, const FormState& state, const ConsentView& view);
// Sends the browser on to the client. A redirect would need a looser policy for forms.
Response leaving_page(const Frame& frame, std::string_view host, const std::string& url,
                      bool allowed);

}  // namespace postern::web
