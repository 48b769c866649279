// The commands that register HTTP services and model vendors.
#include "gateway/frontends/cli/command.hpp"
#include "gateway/frontends/cli/terminal.hpp"

namespace postern::cli {
namespace {

json::object add_upstream(Context& context, std::string_view command, const std::string& prompt) {
  auto& args = context.args;
  const Home home(Home::locate(context.home));
  if (const auto path = optional_text(args, "ca_file")) args["ca_pem"] = read_certificates(*path);
  const bool piped = flag_at(args, "secret_stdin");
  if (piped && flag_at(args, "no_secret"))
    throw Usage("Give --secret-stdin or --no-secret, not both.");
  if (piped || (!flag_at(args, "no_secret") && is_typed())) args["secret"] = read_secret(prompt);
  auto added = context.call(command, "ca_file no_secret");
  tell(cat("Added ", cell(added, "name"), " at ", cell(added, "url"),
           flag_at(added, "has_secret") ? "." : ", without a secret (see --secret-stdin)."));
  return added;
}

void service_add(Context& context) {
  const auto header = optional_text(context.args, "header").value_or("Authorization");
  const auto service =
      add_upstream(context, "service.add", cat("The whole value of ", one_line(header)));
  tell(cat("A token reaches it once its grant has a table such as:\n\n  [[http]]\n  service = \"",
           cell(service, "name"), "\"\n  methods = [\"GET\"]\n  paths = [\"/issues/*\"]"));
}

void model_add(Context& context) {
  const auto model = add_upstream(context, "model.add", "The vendor's API key");
  tell(
      cat("This vendor will read whatever an agent that uses it reads, mail included, and may keep "
          "it\nunder its own terms. Keep private folders and senders out of the grant's "
          "[mail.read].\nA token can use it once its grant has:\n\n  [[model]]\n  name = \"",
          cell(model, "name"), "\"\n  models = [\"*\"]"));
}

void service_remove(Context& context) {
  const auto removed = context.call("service.remove");
  tell(cat("Removed ", cell(removed, "name"), " and its secret, and withdrew ",
           counted(integer_at(removed, "withdrawn").value_or(0), "waiting request"), "."));
  tell_dependents(removed);
}

void model_remove(Context& context) {
  const auto removed = context.call("model.remove");
  tell(cat("Removed ", cell(removed, "name"), " and its key."));
  tell_dependents(removed);
}

std::vector<Option> adding(const Option& own) {
  return {{"name", "NAME", "What grants and agents call it", Option::required},
          kUser,
          {"--url", "BASE", "Its base URL", Option::required},
          own,
          {"--secret-stdin", "", "Read the secret from the first line of standard input"},
          {"--no-secret", "", "It needs none, so do not ask"},
          kCaFile,
          {"--local", "", "Let its public name lead to a private address"}};
}

}  // namespace

void tell_dependents(const json::object& removed) {
  if (!array_at(removed, "dependents").empty())
    tell(cat("These tokens and automations have lost it: ", cell(removed, "dependents"), "."));
}

std::vector<Command> service_commands() {
  const Option name{"name", "NAME", "Its name", Option::required};
  return {
      {"service", "HTTP services that agents may call"},
      {"service add", "Store a service's base URL and secret",
       adding({"--header", "NAME", "The header that carries the secret; default: Authorization"}),
       service_add,
       "The secret is the header's whole value, so with its scheme: Bearer abc123\n"
       "Example:\n"
       "  postern service add github --url https://api.github.com"},
      listing("service list", "List the services", "service.list",
              {"name", "user", "url", "header"},
              "There is no service yet. See: postern service add --help"),
      {"service remove",
       "Forget a service, and withdraw its waiting requests",
       {name, kUser},
       service_remove},
      {"model", "Model vendors that agents may use without holding the key"},
      {"model add", "Store a vendor's endpoint and key",
       adding({"--api", "API", "anthropic or openai", Option::required}), model_add,
       "The vendor reads whatever the agent reads.\n"
       "Examples:\n"
       "  postern model add claude --api anthropic --url https://api.anthropic.com\n"
       "  postern model add llama --api openai --url http://127.0.0.1:8080 --no-secret"},
      listing("model list", "List the models", "model.list", {"name", "user", "api", "url"},
              "There is no model yet. See: postern model add --help"),
      {"model remove", "Forget a vendor's endpoint and key", {name, kUser}, model_remove},
  };
}

}  // namespace postern::cli
