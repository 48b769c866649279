// The assistant's two connections: to the gateway's tools, and to its model.
#pragma once

#include "connectors/http/client.hpp"
#include "gateway/programs/assistant/conversation.hpp"

namespace postern::assistant {

// It prints the outcome of each call that makes something, and of each that the model asks for.
class Agent {
 public:
  // Takes the gateway and the vendor from the environment, and the model too unless one is given.
  explicit Agent(const std::string& model);

  bool has(std::string_view tool) const { return contains(names_, tool); }
  const Strings& tools() const { return names_; }
  // The assistant's own calls. Both throw the gateway's Error.
  json::object fetch(std::string_view tool, const json::object& args);
  void make(std::string_view tool, const json::object& args);
  // Whether a call of that tool has succeeded.
  bool has_called(std::string_view tool) const { return contains(called_, tool); }
  std::size_t calls() const { return called_.size(); }

  // Carries out the model's calls of those tools, as far as the token has them, and gives its last
  // words.
  std::string converse(Opening opening, const Strings& tools = {});
  // All that the model was given in the last conversation.
  const std::string& given() const { return given_; }

 private:
  http::Response post(std::string_view tool, std::string arguments);
  ToolResult call(const ToolCall& call, const Strings& offered);

  Model model_;
  std::unique_ptr<http::Client> client_;
  http::Headers headers_;
  json::array listed_;
  Strings names_, called_;
  std::string given_;
};

}  // namespace postern::assistant
