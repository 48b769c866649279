// One conversation with a model that can call tools, in either vendor's API.
#pragma once

#include <memory>
#include <string>
#include <vector>
#include "policy/values/json.hpp"

namespace postern::assistant {

struct ToolCall {
  std::string id;
  std::string name;
  std::string arguments;  // As the model wrote them: perhaps not JSON.
};

struct Turn {
  std::string text;
  std::vector<ToolCall> calls;
};

struct ToolResult {
  std::string call_id;
  std::string text;
  bool failed = false;
};

struct Opening {
  std::string url;  // The base URL, as that vendor's clients take it.
  std::string key;
  std::string model;
  std::string system;
  std::string task;
  json::array tools;  // As GET /v1/tools lists them.
};

class Conversation {
 public:
  static std::unique_ptr<Conversation> by_messages(const Opening& opening);
  static std::unique_ptr<Conversation> by_chat_completions(const Opening& opening);
  virtual ~Conversation() = default;

  // Asks the model for its next turn. Throws Error.
  virtual Turn next() = 0;
  // One for each call of the last turn.
  virtual void answer(const std::vector<ToolResult>& results) = 0;
};

}  // namespace postern::assistant
