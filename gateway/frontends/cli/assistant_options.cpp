// What `automation add` does for `postern assistant`, so that one command is enough.

#include "gateway/frontends/cli/sandbox_options.hpp"
#include "policy/values/unicode.hpp"

namespace postern::cli {
namespace {

bool is_assistant(const Strings& command) {
  return command.size() >= 2 && command[1] == "assistant" &&
         (command[0] == "postern" || command[0].ends_with("/postern"));
}

struct Chosen {
  std::string instructions;
  std::string model;
};

// The assistant's own options, so that a mistake shows now and not at the first mail.
Chosen options_in(const Strings& command) {
  Chosen chosen;
  for (std::size_t i = 2; i < command.size(); ++i) {
    const auto name = command[i].substr(0, command[i].find('='));
    if (name != "--instructions" && name != "--model") {
      throw Usage(cat("`postern assistant` takes --instructions and --model, not ", in_quotes(name),
                      ". The automation's options go before --."));
    }
    auto& value = name == "--model" ? chosen.model : chosen.instructions;
    if (name != command[i]) {
      value = command[i].substr(name.size() + 1);
    } else if (++i < command.size()) {
      value = command[i];
    }
  }
  return chosen;
}

// Where there is one vendor, a model needs no vendor's name before it.
std::string with_vendor(const std::string& model, const Strings& vendors) {
  if (contains(vendors, model.substr(0, model.find(':')))) return model;
  if (vendors.size() == 1) return cat(vendors.front(), ':', model);
  throw Usage(cat("Give --model NAME:MODEL, where NAME is one of: ", join(vendors, ", "), "."));
}

void grant_model(json::object& args, const std::string& model, const Strings& vendors) {
  if (vendors.empty()) {
    throw invalid(
        "The assistant needs a model, and this user has none. See: postern model add --help");
  }
  auto given = strings_at(args, "model");
  for (auto& one : given) one = with_vendor(one, vendors);
  args["model"] = to_array(given);
  if (read_run_grant(args).models.empty() && !model.empty()) {
    args["model"] = to_array({with_vendor(model, vendors)});
  }
  const auto tables = read_run_grant(args).models;
  if (tables.size() > 1) throw Usage("The assistant uses one model. Grant it one.");
  const auto is_exact = [](const std::string& name) { return !name.ends_with('*'); };
  if (tables.empty() || (model.empty() && std::ranges::none_of(tables[0].models, is_exact))) {
    throw Usage(cat("Say which model the assistant is to use, by the name that its vendor gives ",
                    "it: --model ", tables.empty() ? vendors.front() : tables[0].name, ":MODEL"));
  }
}

}  // namespace

void complete_for_assistant(json::object& args, const Strings& vendors) {
  const auto given = strings_at(args, "command");
  const auto file = optional_text(args, "instructions");
  if (file.has_value() != given.empty()) {
    throw Usage(
        "Give either --instructions FILE for the built-in assistant, or a command after --.");
  }
  if (!file && !is_assistant(given)) return;
  const auto chosen = file ? Chosen{*file} : options_in(given);
  if (chosen.instructions.empty()) throw Usage("`postern assistant` needs --instructions FILE.");
  const auto path = absolute_path(chosen.instructions);
  read_instructions(path);
  if (!args.contains("grant")) args.emplace("preset", "replies");
  grant_model(args, chosen.model, vendors);

  Strings command{"postern", "assistant", "--instructions", path};
  if (!chosen.model.empty()) command.insert(command.end(), {"--model", chosen.model});
  args["command"] = to_array(command);
  auto readable = strings_at(args, "read");
  readable.push_back(path);
  args["read"] = to_array(readable);
}

constexpr std::size_t kLongestInstructions = 256 << 10;

std::string read_instructions(const std::string& path) {
  auto text = read_file(path, kLongestInstructions);
  if (trim(text).empty() || !is_utf8(text)) {
    throw invalid(cat(path, " is empty, or is not UTF-8 text. Write in it, in plain words, what ",
                      "the assistant is to do."));
  }
  return text;
}

}  // namespace postern::cli
