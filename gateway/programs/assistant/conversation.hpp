// One conversation with a model that can call tools, in any of three APIs.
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

struct Model {
  enum Api { messages, chat, responses };
  Api api = messages;
  std::string url;  // The base URL, as that vendor's clients take it.
  std::string key;
  std::string name;
};

// All before `task` should be the same from run to run, so that the vendor can cache it.
struct Opening {
  json::array tools;  // As GET /v1/tools lists them.
  std::string system;
  std::vector<std::pair<std::string, std::string>> examples;  // A task, and its answer.
  std::string task;
};

class Conversation {
 public:
  static std::unique_ptr<Conversation> open(const Model& model, const Opening& opening);
  virtual ~Conversation() = default;

  // Asks the model for its next turn. Throws Error.
  virtual Turn next() = 0;
  // One for each call of the last turn.
  virtual void answer(const std::vector<ToolResult>& results) = 0;
};

// The vendor takes tools for this model only in the Responses API.
class WantsResponses : public Error {
 public:
  using Error::Error;
};

}  // namespace postern::assistant
