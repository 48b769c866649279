#include "gateway/frontends/cli/sandbox_options.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <array>

#include "gateway/features/automation/ready.hpp"
#include "gateway/features/runs/runs.hpp"
#include "gateway/features/runs/sandbox/layout.hpp"
#include "policy/values/unicode.hpp"

namespace postern::cli {
namespace {

using sandbox::Layout;
using sandbox::real_path;

std::int64_t size_at(const json::object& args, std::string_view key, std::int64_t usual) {
  const auto given = optional_text(args, key);
  if (!given) return usual;
  const auto digits = std::min(given->find_first_not_of("0123456789"), given->size());
  const auto number = parse_integer(given->substr(0, digits)).value_or(0);
  const auto unit = lower(trim(given->substr(digits)));
  const int shift = contains(Strings{"m", "mb", "mib"}, unit)   ? 20
                    : contains(Strings{"g", "gb", "gib"}, unit) ? 30
                                                                : 0;
  if (shift == 0 || number < 1 || number > 1'000'000) {
    throw Usage(cat("--", key, " takes a size such as 512M or 2G."));
  }
  return number << shift;
}

SandboxLimits limits_in(const json::object& args, SandboxLimits limits) {
  limits.memory = size_at(args, "memory", limits.memory);
  limits.disk = size_at(args, "disk", limits.disk);
  if (const auto given = optional_text(args, "processes")) {
    limits.processes = parse_integer(*given).value_or(0);
    if (limits.processes < 1 || limits.processes > 1'000'000) {
      throw Usage("--processes takes a number from 1 to 1000000.");
    }
  }
  if (const auto given = optional_text(args, "timeout")) {
    const auto seconds = parse_duration(parse_integer(*given) ? *given + "s" : *given);
    if (!seconds) throw Usage("--timeout takes a time such as 90s, 10m or 2h.");
    limits.time = *seconds;
  }
  return limits;
}

TextByName variables_in(const json::object& args) {
  TextByName variables;
  for (const auto& given : strings_at(args, "env")) {
    const auto name = given.substr(0, given.find('='));
    if (name.empty()) throw Usage("--env takes NAME or NAME=VALUE.");
    if (name == "POSTERN_URL" || name == "POSTERN_TOKEN") {
      throw Usage(cat("Postern sets ", name, " itself. Leave that --env out."));
    }
    const char* value = name == given ? std::getenv(name.c_str()) : &given[name.size() + 1];
    if (value == nullptr || !is_utf8(value)) {
      throw invalid(cat("The variable ", in_quotes(name), " is not set here, or is not UTF-8. ",
                        "Give its value: --env NAME=VALUE"));
    }
    variables[name] = value;
  }
  return variables;
}

Strings folders_in(std::string_view search_path) {
  Strings folders;
  for (const auto folder : split(search_path, ':')) {
    if (folder.starts_with('/')) folders.push_back(absolute_path(std::string(folder)));
  }
  return folders;
}

// What to grant so that the program has the rest of its installation too.
std::string installation_of(const std::string& program) {
  constexpr std::string_view kModules = "/node_modules";
  const auto real = real_path(program);
  const auto folder = real.substr(0, real.rfind('/'));
  if (const auto at = real.find(cat(kModules, '/')); at != std::string::npos) {
    return real.substr(0, at + kModules.size());
  }
  const auto prefix = folder.substr(0, folder.rfind('/'));
  const bool is_shared =
      prefix.empty() || prefix == environment("HOME") || prefix.ends_with("/.local");
  return folder.ends_with("/bin") && !is_shared ? prefix : real;
}

// The program that a script's first line names, if it is one.
std::string interpreter_of(const std::string& path) {
  const Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  std::array<char, 256> start{};
  if (::read(file.get(), start.data(), start.size() - 1) < 2) return "";
  const auto line = split(start.data(), '\n').front();
  if (!line.starts_with("#!")) return "";
  for (const auto word : split(trim(line.substr(2)), ' ')) {
    if (word.empty() || word.ends_with("/env") || word.starts_with('-')) continue;
    return contains(word, '=') ? "" : std::string(word);
  }
  return "";
}

// Finds programs as the sandbox will, and gathers what it would lack.
class Finder {
 public:
  Finder(const Layout& layout, const SandboxOptions& options)
      : layout_(layout), options_(options) {}

  // Gives the word by which to start it inside.
  std::string find(const std::string& word) {
    if (word == "postern") return word;
    const auto path = locate(word);
    if (real_path(path) == real_path("/proc/self/exe")) return "postern";
    if (!layout_.shows(real_path(path))) lack(path);
    if (const auto interpreter = interpreter_of(path); !interpreter.empty()) {
      if (const auto found = locate(interpreter); !layout_.shows(found)) lack(found);
    }
    if (!missing_.empty()) {
      throw invalid(cat(in_quotes(word), " needs files that the sandbox does not have. To let it ",
                        "read them, add: ", join(missing_, " ")));
    }
    if (!layout_.shows(path)) return real_path(path);
    return contains(word, '/') ? path : word;
  }

 private:
  std::string locate(const std::string& word) const {
    Strings candidates;
    if (contains(word, '/')) {
      if (!word.starts_with('/') && !options_.workdir.empty()) {
        candidates.push_back(absolute_path(cat(options_.workdir, '/', word)));
      }
      candidates.push_back(absolute_path(word));
    } else {
      for (const auto& folder :
           folders_in(cat(options_.variables.at("PATH"), ':', environment("PATH")))) {
        candidates.push_back(cat(folder, '/', word));
      }
    }
    for (const auto& path : candidates) {
      if (::access(path.c_str(), X_OK) == 0 && !exists(path + "/.")) return path;
    }
    throw invalid(cat("There is no program ", in_quotes(word), ". Check its name, and that it is ",
                      "executable. One in the current folder is written ./NAME."));
  }

  void lack(const std::string& program) {
    const auto option = "--read " + installation_of(program);
    if (!contains(missing_, option)) missing_.push_back(option);
  }

  const Layout& layout_;
  const SandboxOptions& options_;
  Strings missing_;
};

}  // namespace

std::vector<Option> sandbox_options() {
  return {
      {"--model", "NAME[:MODEL]", "Also grant this endpoint of `model add`, or one model of it",
       Option::repeated},
      {"--read", "PATH", "A file or folder that it may read, such as its own installation",
       Option::repeated},
      {"--env", "NAME[=VALUE]", "A variable to set inside; without a value, as it is here",
       Option::repeated},
      {"--timeout", "TIME", "End it after this long, such as 10m"},
      {"--memory", "SIZE", "For all its processes together; default 4G"},
      {"--disk", "SIZE", "For /tmp and its home, and again for a workdir; default 1G"},
      {"--processes", "N", "At most this many processes and threads; default 512"},
  };
}

SandboxOptions read_sandbox_options(const Context& context, const SandboxLimits& defaults,
                                    const std::string& hidden) {
  const auto& args = context.args;
  SandboxOptions options{.command = strings_at(args, "command"),
                         .variables = variables_in(args),
                         .limits = limits_in(args, defaults)};
  if (options.command.empty()) throw Usage("Give the command to run after --.");
  const auto path_in = [](const std::string& given) {
    if (given.empty()) throw Usage("A path cannot be empty.");
    return absolute_path(given);
  };
  for (const auto& path : strings_at(args, "read")) options.read.push_back(path_in(path));
  for (const auto& path : strings_at(args, "write")) options.write.push_back(path_in(path));
  if (const auto workdir = optional_text(args, "workdir")) options.workdir = path_in(*workdir);

  const Layout layout(options, hidden.empty() ? Home(Home::locate(context.home)).path() : hidden);
  auto folders = folders_in(environment("PATH"));
  std::erase_if(folders, [&](const auto& folder) { return !layout.shows(folder); });
  options.variables.emplace("PATH", sandbox::search_path(folders));
  options.command.front() = Finder(layout, options).find(options.command.front());
  return options;
}

policy::Grant read_run_grant(const json::object& args) {
  const auto path = optional_text(args, "grant");
  const bool is_ready = args.contains("ready") && !path && !args.contains("preset");
  if (!is_ready && path.has_value() == args.contains("preset")) {
    throw Usage(cat("Give either --grant FILE or --preset with one of: ",
                    join(policy::preset_names(), ", "), "."));
  }
  auto read = is_ready ? Result<policy::Grant>(ready_automation(text_at(args, "ready")).grant)
              : path   ? policy::parse_grant_toml(read_file(*path))
                       : policy::preset(text_at(args, "preset"));
  if (!read) throw invalid(cat(path ? *path + ": " : "", read.error().what()));
  auto grant = std::move(read).value();
  for (const auto& given : strings_at(args, "model")) {
    const auto name = given.substr(0, given.find(':'));
    const auto model = name == given ? "*" : given.substr(name.size() + 1);
    if (name.empty() || model.empty()) throw Usage("--model takes NAME or NAME:MODEL.");
    grant.models.push_back({name, {model}});
  }
  return grant;
}

}  // namespace postern::cli
