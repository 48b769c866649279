// The rules of HTTP/1.1 that need neither a socket nor a parser.
#pragma once

#include <optional>
#include <string>

#include "web/http.hpp"

namespace postern::web {

// What a request settles about the form of its answer.
struct Framing {
  bool http_1_0 = false;
  bool head_only = false;
  bool keep_alive = false;

  bool has_content(const Response& response) const;
};

// Why a request that parses is refused all the same, in words for the client.
std::optional<std::string> find_flaw(const Request& head, bool http_1_0, bool chunked);

// False if its status or a header could not be written as it is, such as one with a line break.
bool is_sendable(const Response& response);
// The status line and header of a sendable response. Empties a body that must not be sent.
std::string frame_response(Response& response, const Framing& framing);
// A piece of a streamed body, as it is written.
std::string frame_piece(std::string piece, bool last, const Framing& framing);

}  // namespace postern::web
