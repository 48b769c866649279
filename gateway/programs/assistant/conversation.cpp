// A model supplies the answers, so nothing in them is taken for granted.
#include "gateway/programs/assistant/conversation.hpp"

#include <thread>

#include "connectors/http/client.hpp"
#include "policy/values/json.hpp"
#include "policy/values/unicode.hpp"

namespace postern::assistant {
namespace {

constexpr int kMostTokens = 4096;
constexpr int kMostTries = 3;
constexpr Seconds kPatience = std::chrono::minutes(10);
constexpr std::size_t kShownError = 500;

// Why the vendor, or the gateway before it, refused.
Error refusal(const http::Response& response) {
  const auto parsed = parse_json(response.body);
  auto message = parsed && parsed->is_object()
                     ? text_at(object_at(parsed->get_object(), "error"), "message")
                     : "";
  if (message.empty()) message = repair_utf8(utf8_prefix(response.body, kShownError));
  return {Code::upstream, cat("The model's server answered ", response.status, ": ", message)};
}

void require_whole(std::string_view stop_reason) {
  if (stop_reason != "max_tokens" && stop_reason != "length") return;
  throw Error(Code::upstream,
              "The model's answer was cut off at its length limit, and is not used.");
}

// A request that grows by each turn.
class Posted : public Conversation {
 protected:
  Posted(const Opening& opening, std::string path, http::Headers headers)
      : body{{"model", opening.model}, {"messages", json::array()}},
        client_(http::Client::to_url(opening.url)),
        request_{"POST", std::move(path), std::move(headers), "", kPatience} {
    request_.headers.emplace_back("Content-Type", "application/json");
  }

  void add(json::object message) { body["messages"].get_array().emplace_back(std::move(message)); }

  json::object post() {
    request_.body = to_text(body);
    auto response = client_->send(request_);
    for (int tries = 1; tries < kMostTries && may_pass(response); ++tries) {
      std::this_thread::sleep_for(Seconds(tries * tries));
      response = client_->send(request_);
    }
    if (response.status != 200) throw refusal(response);
    const auto parsed = parse_json(response.body);
    return parsed && parsed->is_object() ? parsed->get_object() : json::object();
  }

  static Error malformed() {
    return {Code::upstream,
            "The model's server did not answer in its API. Check the --api and --url of "
            "`postern model add`."};
  }

  json::object body;

 private:
  static bool may_pass(const http::Response& response) {
    return (response.status == 429 || response.status >= 500) &&
           http::header_value(response.headers, "x-should-retry") != "false";
  }

  std::unique_ptr<http::Client> client_;
  http::Request request_;
};

class Messages : public Posted {
 public:
  explicit Messages(const Opening& opening)
      : Posted(opening, "/v1/messages",
               {{"x-api-key", opening.key}, {"anthropic-version", "2023-06-01"}}) {
    body["max_tokens"] = kMostTokens;
    body["system"] = opening.system;
    body["tools"] = opening.tools;
    add({{"role", "user"}, {"content", opening.task}});
  }

  Turn next() override {
    const auto reply = post();
    if (!reply.contains("content")) throw malformed();
    require_whole(text_at(reply, "stop_reason"));
    Turn turn;
    const auto& blocks = array_at(reply, "content");
    for (const auto& value : blocks) {
      const auto* block = value.if_object();
      if (block == nullptr) throw malformed();
      if (text_at(*block, "type") == "text") turn.text += text_at(*block, "text");
      if (text_at(*block, "type") != "tool_use") continue;
      turn.calls.push_back(
          {text_at(*block, "id"), text_at(*block, "name"), to_text(object_at(*block, "input"))});
    }
    add({{"role", "assistant"}, {"content", blocks}});
    return turn;
  }

  void answer(const std::vector<ToolResult>& results) override {
    auto blocks = to_array(results, [](const auto& result) {
      return json::object{{"type", "tool_result"},
                          {"tool_use_id", result.call_id},
                          {"content", result.text},
                          {"is_error", result.failed}};
    });
    add({{"role", "user"}, {"content", std::move(blocks)}});
  }
};

class ChatCompletions : public Posted {
 public:
  explicit ChatCompletions(const Opening& opening)
      : Posted(opening, "/chat/completions", {{"Authorization", "Bearer " + opening.key}}) {
    json::array tools;
    for (const auto& listed : opening.tools) {
      const auto& tool = listed.as_object();
      const json::object function{{"name", text_at(tool, "name")},
                                  {"description", text_at(tool, "description")},
                                  {"parameters", object_at(tool, "input_schema")}};
      tools.emplace_back(json::object{{"type", "function"}, {"function", function}});
    }
    body["tools"] = std::move(tools);
    add({{"role", "system"}, {"content", opening.system}});
    add({{"role", "user"}, {"content", opening.task}});
  }

  Turn next() override {
    const auto reply = post();
    const auto& choices = array_at(reply, "choices");
    if (choices.empty() || !choices.front().is_object()) throw malformed();
    require_whole(text_at(choices.front().get_object(), "finish_reason"));
    const auto& message = object_at(choices.front().get_object(), "message");
    Turn turn{text_at(message, "content")};
    json::array calls;
    for (const auto& value : array_at(message, "tool_calls")) {
      if (!value.is_object()) throw malformed();
      const auto& call = turn.calls.emplace_back(call_in(value.get_object()));
      const json::object function{{"name", call.name}, {"arguments", call.arguments}};
      calls.emplace_back(
          json::object{{"id", call.id}, {"type", "function"}, {"function", function}});
    }
    add({{"role", "assistant"}, {"content", turn.text}, {"tool_calls", std::move(calls)}});
    return turn;
  }

  void answer(const std::vector<ToolResult>& results) override {
    for (const auto& result : results) {
      add({{"role", "tool"}, {"tool_call_id", result.call_id}, {"content", result.text}});
    }
  }

 private:
  // Some local servers give no id, or the arguments as an object.
  ToolCall call_in(const json::object& given) {
    const auto& function = object_at(given, "function");
    const auto id = text_at(given, "id");
    return {
        id.empty() ? cat("call_", ++unnamed_) : id, text_at(function, "name"),
        optional_text(function, "arguments").value_or(to_text(object_at(function, "arguments")))};
  }

  int unnamed_ = 0;
};

}  // namespace

std::unique_ptr<Conversation> Conversation::by_messages(const Opening& opening) {
  return std::make_unique<Messages>(opening);
}

std::unique_ptr<Conversation> Conversation::by_chat_completions(const Opening& opening) {
  return std::make_unique<ChatCompletions>(opening);
}

}  // namespace postern::assistant
