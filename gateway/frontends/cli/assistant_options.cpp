// What `automation add` does for `postern assistant`, so that one command is enough.

#include "gateway/features/automation/ready.hpp"
#include "gateway/frontends/cli/sandbox_options.hpp"
#include "policy/values/unicode.hpp"

namespace postern::cli {
namespace {

struct Chosen {
  std::string instructions;
  std::string model;
  std::string ready;
};

// The assistant's own options, so that a mistake shows now and not at the first mail.
Chosen options_in(const Strings& command) {
  Chosen chosen;
  for (std::size_t i = 2; i < command.size(); ++i) {
    const auto name = command[i].substr(0, command[i].find('='));
    if (name != "--instructions" && name != "--model" && name != "--ready") {
      throw Usage(cat("`postern assistant` takes --instructions, --ready and --model, not ",
                      in_quotes(name), ". The automation's options go before --."));
    }
    auto& value = name == "--model"   ? chosen.model
                  : name == "--ready" ? chosen.ready
                                      : chosen.instructions;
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

// The options that the owner gave win.
void add_defaults(json::object& args, const ReadyAutomation& ready) {
  if (ready.bulk) args["bulk"] = true;
  const std::pair<const char*, const std::string&> defaults[] = {{"unanswered", ready.unanswered},
                                                                 {"at", ready.at},
                                                                 {"per_sender", ready.per_sender},
                                                                 {"per_day", ready.per_day}};
  for (const auto& [key, value] : defaults) {
    if (!value.empty()) args.emplace(key, value);
  }
}

}  // namespace

void complete_for_assistant(json::object& args, const Strings& vendors) {
  const auto given = strings_at(args, "command");
  const auto file = optional_text(args, "instructions");
  if ((file || args.contains("ready")) != given.empty()) {
    throw Usage(
        "Give either --instructions FILE or --ready NAME for the built-in assistant, or a command "
        "after --.");
  }
  if (!given.empty() && !is_assistant(given)) return;
  const auto chosen =
      given.empty() ? Chosen{file.value_or(""), "", text_at(args, "ready")} : options_in(given);
  if (chosen.instructions.empty() && chosen.ready.empty())
    throw Usage("`postern assistant` needs --instructions FILE or --ready NAME.");
  Strings command{"postern", "assistant"};
  if (!chosen.instructions.empty()) {
    const auto path = absolute_path(chosen.instructions);
    read_instructions(path);
    command.insert(command.end(), {"--instructions", path});
    auto readable = strings_at(args, "read");
    readable.push_back(path);
    args["read"] = to_array(readable);
  }
  if (!chosen.ready.empty()) {
    const auto& ready = ready_automation(chosen.ready);
    add_defaults(args, ready);
    args["ready"] = ready.name;
    command.insert(command.end(), {"--ready", ready.name});
  } else if (!args.contains("grant")) {
    args.emplace("preset", "replies");
  }
  grant_model(args, chosen.model, vendors);
  if (!chosen.model.empty()) command.insert(command.end(), {"--model", chosen.model});
  args["command"] = to_array(command);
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
