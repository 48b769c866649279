#include "gateway/programs/assistant/agent.hpp"

#include "gateway/frontends/cli/command.hpp"
#include "gateway/frontends/cli/terminal.hpp"

namespace postern::assistant {
namespace {

constexpr int kMostTurns = 16;
constexpr std::size_t kMostCallsATurn = 16;

json::object required(const http::Response& response) {
  const auto parsed = parse_json(response.body);
  if (!parsed || !parsed->is_object()) throw invalid("POSTERN_URL does not lead to Postern.");
  if (response.status != 200) throw error_from(parsed->get_object());
  return parsed->get_object();
}

void print_outcome(std::string_view tool, const json::object& result) {
  const auto made =
      cat(text_at(result, "action_id"), ' ', text_at(result, "state"), text_at(result, "draft_id"));
  cli::print(cat(tool, ": ",
                 result.contains("error") ? error_from(result).message()
                 : made == " "            ? "ok"
                                          : std::string(trim(made))));
}

Model model_named(const std::string& name) {
  const bool anthropic = !environment("ANTHROPIC_BASE_URL").empty();
  Model model{anthropic                                          ? Model::messages
              : environment("POSTERN_OPENAI_API") == "responses" ? Model::responses
                                                                 : Model::chat,
              environment(anthropic ? "ANTHROPIC_BASE_URL" : "OPENAI_BASE_URL"),
              environment(anthropic ? "ANTHROPIC_API_KEY" : "OPENAI_API_KEY"),
              name.empty() ? environment("POSTERN_MODEL") : name};
  if (model.url.empty()) {
    throw invalid(
        "Neither ANTHROPIC_BASE_URL nor OPENAI_BASE_URL is set, so the grant has no model. "
        "Add one with `postern model add`, and grant it with --model NAME:MODEL.");
  }
  if (model.name.empty()) throw invalid("Say with --model which model to use.");
  return model;
}

}  // namespace

Agent::Agent(const std::string& model) {
  const auto url = environment("POSTERN_URL");
  const auto token = environment("POSTERN_TOKEN");
  if (url.empty() || token.empty()) {
    throw invalid(
        "POSTERN_URL and POSTERN_TOKEN are not set. The assistant runs in a sandbox, "
        "which sets them: postern automation add NAME --instructions FILE");
  }
  model_ = model_named(model);
  client_ = http::Client::to_url(url);
  headers_ = {{"Authorization", "Bearer " + token}, {"Content-Type", "application/json"}};
  listed_ = array_at(required(client_->send({"GET", "/v1/tools", headers_})), "tools");
  for (const auto& tool : listed_) names_.push_back(text_at(tool.as_object(), "name"));
}

http::Response Agent::post(std::string_view tool, std::string arguments) {
  auto response = client_->send({"POST", cat("/v1/tools/", tool), headers_, std::move(arguments)});
  if (response.status == 200) called_.emplace_back(tool);
  return response;
}

json::object Agent::fetch(std::string_view tool, const json::object& args) {
  return required(post(tool, to_text(args)));
}

void Agent::make(std::string_view tool, const json::object& args) {
  print_outcome(tool, fetch(tool, args));
}

// A refusal goes back to the model, which can often mend its call.
ToolResult Agent::call(const ToolCall& call, const Strings& offered) {
  if (!contains(offered, call.name)) {
    cli::print(cat(in_quotes(call.name), ": no such tool"));
    return {call.id, cat("There is no such tool. ", suggestion(call.name, offered)), true};
  }
  auto response = post(call.name, call.arguments);
  auto result = stored_object(response.body);
  print_outcome(call.name, result);
  if (response.status == 401) throw error_from(result);
  // Results reach the model as text, in which a picture would only fill its context.
  if (result.erase("image") > 0) {
    result["notes"] = to_array({"This is a picture, which this assistant cannot look at."});
    response.body = to_text(result);
  }
  return {call.id, std::move(response.body), response.status != 200};
}

std::string Agent::converse(Opening opening, const Strings& tools) {
  Strings offered;
  for (std::size_t i = 0; i < names_.size(); ++i) {
    if (!contains(tools, names_[i])) continue;
    offered.push_back(names_[i]);
    opening.tools.push_back(listed_[i]);
  }
  given_ = cat(opening.system, opening.task);
  auto conversation = Conversation::open(model_, opening);
  for (int turns = 0; turns < kMostTurns; ++turns) {
    Turn turn;
    try {
      turn = conversation->next();
    } catch (const WantsResponses&) {
      if (turns > 0 || model_.api != Model::chat) throw;
      model_.api = Model::responses;
      conversation = Conversation::open(model_, opening);
      continue;
    }
    if (turn.calls.empty()) return std::string(trim(turn.text));
    std::vector<ToolResult> results;
    results.reserve(turn.calls.size());
    for (const auto& asked : turn.calls) {
      results.push_back(results.size() < kMostCallsATurn
                            ? call(asked, offered)
                            : ToolResult{asked.id, "Not run: too many calls at once.", true});
    }
    for (const auto& result : results) given_ += result.text;
    conversation->answer(results);
  }
  throw Error(Code::limited, cat("The model had not finished after ", kMostTurns, " turns."));
}

}  // namespace postern::assistant
