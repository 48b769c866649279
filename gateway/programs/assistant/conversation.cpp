// A model supplies the answers, so nothing in them is taken for granted.
#include "gateway/programs/assistant/conversation.hpp"

#include <thread>

#include "connectors/http/client.hpp"
#include "gateway/base/clock.hpp"
#include "policy/values/unicode.hpp"

namespace postern::assistant {
namespace {

// Thinking counts towards it. Older models take only the second.
constexpr int kMostTokens = 32'000, kFewTokens = 4096;
constexpr int kMostTries = 3;
// After a longer wait than this, the gateway starts the run again.
constexpr Seconds kLongestWait{60};
constexpr Seconds kPatience = std::chrono::minutes(10);
constexpr std::size_t kShownError = 500;

// Gemini puts an error into a list.
json::object object_in(const http::Response& response) {
  const auto parsed = parse_json(response.body);
  if (!parsed) return {};
  const auto* list = parsed->if_array();
  const auto& value = list != nullptr && !list->empty() ? list->front() : *parsed;
  return value.is_object() ? value.get_object() : json::object();
}

std::string error_in(const json::object& answer) {
  return optional_text(answer, "error").value_or(text_at(object_at(answer, "error"), "message"));
}

Error unusable(std::string_view why) { return {Code::upstream, std::string(why)}; }

Error malformed() {
  return unusable(
      "The model's server did not answer in its API. Check the --api and --url of `postern model "
      "add`.");
}

Error declined(std::string_view words) {
  return unusable(cat("The model refused the task", words.empty() ? "." : cat(": ", words)));
}

void require_whole(std::string_view stop_reason) {
  if (stop_reason == "refusal" || stop_reason == "content_filter") throw declined("");
  if (contains(
          Strings{"max_tokens", "max_output_tokens", "length", "model_context_window_exceeded"},
          stop_reason))
    throw unusable("The model's answer was cut off at its length limit, and is not used.");
}

json::object said(const char* role, json::value content) {
  return {{"role", role}, {"content", std::move(content)}};
}

// A request that grows by each turn.
class Posted : public Conversation {
 protected:
  Posted(const Model& model, std::string path, const char* list)
      : body{{"model", model.name}, {list, json::array()}},
        list_(list),
        client_(http::Client::to_url(model.url)),
        request_{"POST",
                 std::move(path),
                 {{"Authorization", "Bearer " + model.key}, {"Content-Type", "application/json"}},
                 "",
                 kPatience} {}

  json::array& turns() { return body[list_].get_array(); }
  void add(json::value turn) { turns().push_back(std::move(turn)); }

  void begin(const Opening& opening) {
    for (const auto& [task, answer] : opening.examples) {
      add(said("user", json::value(task)));
      add(said("assistant", json::value(answer)));
    }
    add(said("user", json::value(opening.task)));
  }

  json::object post() {
    auto response = send();
    if (response.status == 400 && integer_at(body, "max_tokens") == kMostTokens &&
        response.body.find("max_tokens") != npos) {
      body["max_tokens"] = kFewTokens;
      response = send();
    }
    auto answer = object_in(response);
    auto error = error_in(answer);
    if (response.status == 200 && error.empty()) return answer;
    if (error.empty()) error = repair_utf8(utf8_prefix(response.body, kShownError));
    const auto message = response.status == 200
                             ? cat("The model's server reported an error: ", error)
                             : cat("The model's server answered ", response.status, ": ", error);
    if (response.status == 400 && error.find("/v1/responses") != npos)
      throw WantsResponses(Code::upstream, message);
    throw unusable(message);
  }

  std::size_t bytes_sent() const { return request_.body.size(); }

  json::object body;

 private:
  http::Response send() {
    request_.body = to_text(body);
    for (int tries = 1;; ++tries) {
      auto response = client_->send(request_);
      const bool may_pass = (response.status == 429 || response.status >= 500) &&
                            http::header_value(response.headers, "x-should-retry") != "false";
      const auto wait =
          http::retry_after(response.headers, system_time()).value_or(Seconds(tries * tries));
      if (!may_pass || tries == kMostTries || wait > kLongestWait) return response;
      std::this_thread::sleep_for(wait);
    }
  }

  const char* list_;
  std::unique_ptr<http::Client> client_;
  http::Request request_;
};

class Messages : public Posted {
 public:
  Messages(const Model& model, const Opening& opening) : Posted(model, "/v1/messages", "messages") {
    body["max_tokens"] = kMostTokens;
    body["system"].emplace_array().emplace_back(
        cached({{"type", "text"}, {"text", opening.system}}));
    if (!opening.tools.empty()) body["tools"] = opening.tools;
    begin(opening);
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
    add(said("assistant", blocks));
    return turn;
  }

  // A request can have only a few marks for the cache, so the last one moves on.
  void answer(const std::vector<ToolResult>& results) override {
    auto blocks = to_array(results, [](const auto& result) {
      return json::object{{"type", "tool_result"},
                          {"tool_use_id", result.call_id},
                          {"content", result.text},
                          {"is_error", result.failed}};
    });
    blocks.back() = cached(blocks.back().get_object());
    if (marked_ > 0)
      turns()[marked_].at("content").get_array().back().get_object().erase("cache_control");
    marked_ = turns().size();
    add(said("user", std::move(blocks)));
  }

 private:
  static json::object cached(json::object block) {
    block["cache_control"].emplace_object()["type"] = "ephemeral";
    return block;
  }

  std::size_t marked_ = 0;
};

json::object function_of(const json::value& listed) {
  const auto& tool = listed.as_object();
  return {{"name", text_at(tool, "name")},
          {"description", text_at(tool, "description")},
          {"parameters", object_at(tool, "input_schema")}};
}

void copy_members(const json::object& from, std::initializer_list<const char*> keys,
                  json::object& to) {
  for (const auto* key : keys) {
    if (const auto* value = from.if_contains(key); value != nullptr && !value->is_null())
      to[key] = *value;
  }
}

class ChatCompletions : public Posted {
 public:
  ChatCompletions(const Model& model, const Opening& opening)
      : Posted(model, "/chat/completions", "messages") {
    if (!opening.tools.empty()) {
      body["tools"] = to_array(opening.tools, [](const json::value& tool) {
        return json::object{{"type", "function"}, {"function", function_of(tool)}};
      });
    }
    add(said("system", json::value(opening.system)));
    begin(opening);
  }

  Turn next() override {
    const auto reply = post();
    const auto& choices = array_at(reply, "choices");
    if (choices.empty() || !choices.front().is_object()) throw malformed();
    const auto& choice = choices.front().get_object();
    if (const auto error = error_in(choice); !error.empty())
      throw unusable(cat("The model's server reported an error: ", error));
    require_read_whole(integer_at(object_at(reply, "usage"), "prompt_tokens").value_or(0));
    require_whole(text_at(choice, "finish_reason"));
    const auto& message = object_at(choice, "message");
    if (const auto refusal = text_at(message, "refusal"); !refusal.empty()) throw declined(refusal);
    Turn turn{text_at(message, "content")};
    auto kept = said("assistant", json::value(turn.text));
    // DeepSeek, OpenRouter and Gemini each want the model's reasoning back, under these names.
    copy_members(message, {"reasoning_content", "reasoning_details", "extra_content"}, kept);
    auto& calls = kept["tool_calls"].emplace_array();
    for (const auto& value : array_at(message, "tool_calls")) {
      if (!value.is_object()) throw malformed();
      const auto& call = turn.calls.emplace_back(call_in(value.get_object()));
      const json::object function{{"name", call.name}, {"arguments", call.arguments}};
      json::object again{{"id", call.id}, {"type", "function"}, {"function", function}};
      copy_members(value.get_object(), {"extra_content"}, again);
      calls.emplace_back(std::move(again));
    }
    add(std::move(kept));
    // Some local servers leave the thinking in the text.
    if (const auto end = turn.text.rfind("</think>"); end != npos) turn.text.erase(0, end + 8);
    return turn;
  }

  void answer(const std::vector<ToolResult>& results) override {
    for (const auto& result : results)
      add(json::object{
          {"role", "tool"}, {"tool_call_id", result.call_id}, {"content", result.text}});
  }

 private:
  // Ollama drops in silence what does not fit into its context, which is 4,096 tokens unless set.
  void require_read_whole(std::int64_t tokens) const {
    constexpr std::int64_t kLeastContext = 2040, kUsualContext = 4096, kMostBytesAToken = 7;
    if (tokens < kLeastContext || tokens > kUsualContext) return;
    // A request that was cut either fills the context exactly, or has far too few tokens.
    if (tokens != kUsualContext &&
        static_cast<std::int64_t>(bytes_sent()) < tokens * kMostBytesAToken)
      return;
    throw unusable(cat("The model's server read only ", tokens,
                       " tokens of a longer request. Give it a ",
                       "larger context: for Ollama, set OLLAMA_CONTEXT_LENGTH=16384."));
  }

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

class Responses : public Posted {
 public:
  Responses(const Model& model, const Opening& opening) : Posted(model, "/responses", "input") {
    body["instructions"] = opening.system;
    body["prompt_cache_key"] = cat("postern-", std::hash<std::string>()(opening.system));
    if (!opening.tools.empty()) {
      body["tools"] = to_array(opening.tools, [](const json::value& listed) {
        auto tool = function_of(listed);
        tool["type"] = "function";
        tool["strict"] = false;  // Or else every argument would be required.
        return tool;
      });
      // Nothing is stored at the vendor, so the reasoning must travel with the request.
      body["include"] = to_array({"reasoning.encrypted_content"});
    }
    begin(opening);
  }

  Turn next() override {
    const auto reply = post();
    if (!reply.contains("output")) throw malformed();
    require_whole(text_at(object_at(reply, "incomplete_details"), "reason"));
    Turn turn;
    for (const auto& value : array_at(reply, "output")) {
      if (!value.is_object()) throw malformed();
      const auto& item = value.get_object();
      const auto type = text_at(item, "type");
      if (type == "function_call")
        turn.calls.push_back(
            {text_at(item, "call_id"), text_at(item, "name"), text_at(item, "arguments")});
      if (type == "message" && text_at(item, "phase") != "commentary") turn.text += text_of(item);
      if (type == "reasoning" && text_at(item, "encrypted_content").empty()) continue;
      // Only what the model route lets pass.
      json::object again;
      copy_members(item,
                   {"type", "id", "role", "content", "phase", "call_id", "name", "arguments",
                    "summary", "encrypted_content"},
                   again);
      add(std::move(again));
    }
    return turn;
  }

  void answer(const std::vector<ToolResult>& results) override {
    for (const auto& result : results)
      add(json::object{
          {"type", "function_call_output"}, {"call_id", result.call_id}, {"output", result.text}});
  }

 private:
  static std::string text_of(const json::object& message) {
    std::string text;
    for (const auto& part : array_at(message, "content")) {
      if (!part.is_object()) throw malformed();
      if (text_at(part.get_object(), "type") == "refusal")
        throw declined(text_at(part.get_object(), "refusal"));
      text += text_at(part.get_object(), "text");
    }
    return text;
  }
};

}  // namespace

std::unique_ptr<Conversation> Conversation::open(const Model& model, const Opening& opening) {
  if (model.api == Model::messages) return std::make_unique<Messages>(model, opening);
  if (model.api == Model::chat) return std::make_unique<ChatCompletions>(model, opening);
  return std::make_unique<Responses>(model, opening);
}

}  // namespace postern::assistant
