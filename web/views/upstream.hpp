// A call to another MCP server's tool, read back from what would be sent.
#pragma once

#include "web/views/views.hpp"

namespace postern::web {

struct ToolCard {
  struct Argument {
    std::string name;
    std::string value;  // A string as it is, and anything else as JSON, laid out.
    bool is_text = true;
    bool declared = true;
  };

  std::string server, tool;
  std::string description;  // The server's, as its owner pinned it.
  std::vector<Argument> arguments;
  std::string result;  // Its start, once there is one.
  bool refused = false;
};

Html content_of(const Frame& frame, const CardView& view, const ToolCard& content);

}  // namespace postern::web
