// Judges an agent's requests to a model vendor.
#pragma once

#include "policy/budget.hpp"

namespace postern::policy {

enum class ModelApi { messages, chat, responses };

// The last member of a body for OpenAI's APIs.
constexpr std::string_view kNoStorage = R"(,"store":false)";

struct ModelRequest {
  std::string model;
  std::string body;  // Written anew from what was checked, with storage switched off.
};

// Lets pass only the fields and types that it knows, none of which makes the vendor reach outside
// or use what it has stored. Anything else is `denied`, with the place and the reason.
Result<ModelRequest> check_model_request(ModelApi api, std::string_view body, std::size_t depth);

// `vendor` is the name from `postern model add`.
Charged decide_model(const Authority& authority, std::string_view vendor, std::string_view model);
// The names and patterns that every link allows there.
Strings usable_models(const Authority& authority, std::string_view vendor);

}  // namespace postern::policy
