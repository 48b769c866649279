#pragma once

#include <string>
#include <utility>
#include <vector>
#include "web/views/views.hpp"

namespace postern::web {

// A request to a service, read back from what would be sent.
struct HttpCard {
  using Pairs = std::vector<std::pair<std::string, std::string>>;

  std::string service;
  std::string method;
  std::string origin;         // "https://host", with any port.
  std::string target;         // The path and the query, as they are sent.
  Pairs query;                // Decoded.
  Pairs headers;              // Without the secret's,
  std::string secret_header;  // which has this name, if there is one.
  std::string body;
  std::string laid_out;    // The body for reading, if it is JSON or a form. Otherwise empty.
  int status = 0;          // Of the response, once there is one,
  std::string error_text;  // and the start of its body, if it is an error.
};

Html content_of(const Frame& frame, const CardView& view, const HttpCard& content);

}  // namespace postern::web
