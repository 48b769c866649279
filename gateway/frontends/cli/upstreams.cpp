// The commands about other MCP servers. Names and descriptions of tools are those servers' words.
#include "gateway/features/upstreams/program.hpp"
#include "gateway/frontends/cli/command.hpp"
#include "gateway/frontends/cli/sandbox_options.hpp"
#include "gateway/frontends/cli/terminal.hpp"
#include "policy/values/unicode.hpp"

namespace postern::cli {
namespace {

void refuse_options(const json::object& args, std::string_view keys, std::string_view other_kind) {
  for (const auto key : split(keys, ' ')) {
    if (!args.contains(key)) continue;
    std::string option(key);
    std::ranges::replace(option, '_', '-');
    throw Usage(cat("--", option, " is only for a server that is ", other_kind, "."));
  }
}

void gather_program(Context& context) {
  auto& args = context.args;
  refuse_options(args, "header ca_file local client_id", "given by --url");
  if (flag_at(args, "secret_stdin") && !args.contains("secret_env"))
    throw Usage("Name the variable that gets the secret with --secret-env.");
  const auto options = read_sandbox_options(context);
  args["program"] =
      ServerProgram{options.command, options.read, options.write, flag_at(args, "network")}
          .to_json();
  auto& variables = args["variables"].emplace_object();
  for (const auto& [name, value] : options.variables) variables[name] = value;
  if (const auto name = optional_text(args, "secret_env")) {
    if (name->empty() || contains(*name, '='))
      throw Usage(
          "--secret-env takes a variable's name alone. Its value is asked for, or read from "
          "standard input.");
    args["secret"] = read_secret(cat("The value of ", one_line(*name)));
  }
}

// Gives the command, and sees any sign-in through that it begins.
json::object with_sign_in(const Context& context, std::string_view command, json::object request) {
  auto home = context.connect();
  connectors::oauth::Loopback loopback;
  request["redirect"] = cat("http://127.0.0.1:", loopback.port(), "/callback");
  auto result = home.call(command, request);
  if (!result.contains("open")) return result;
  home.share();
  return await_redirect(loopback, text_at(result, "open"), [&](const std::string& redirected) {
    json::object finish{{"redirected", redirected}};
    if (request.contains("user")) finish["user"] = request["user"];
    return home.call("upstream.finish_sign_in", finish);
  });
}

std::string pinned_tools(const json::object& server) {
  constexpr std::size_t kDescribed = 90;
  Strings lines = strings_at(server, "words");
  lines.push_back(cat("It has ", counted(std::ssize(array_at(server, "tools")), "tool"),
                      ", pinned. In brackets is what the server says of each."));
  for (const auto& item : array_at(server, "tools")) {
    const auto& tool = item.as_object();
    const auto description = text_at(tool, "description");
    const auto start = utf8_prefix(split(description, '\n').front(), kDescribed);
    lines.push_back(cat("  ", cell(tool, "name"), " [", cell(tool, "hint"), "] ", start,
                        start.size() < description.size() ? "…" : ""));
  }
  for (const auto& sentence : strings_at(server, "left_out")) lines.push_back(sentence);
  return join(mapped(lines, one_line), "\n");
}

void add_server(Context& context) {
  auto& args = context.args;
  if (args.contains("url") == args.contains("command"))
    throw Usage("Give either --url, or the server's command after --.");
  if (args.contains("command")) {
    gather_program(context);
  } else {
    refuse_options(args, "read write env secret_env network", "a command");
    if (const auto path = optional_text(args, "ca_file")) args["ca_pem"] = read_certificates(*path);
    if (flag_at(args, "secret_stdin")) args["secret"] = read_secret("The server's secret");
  }
  const auto server = with_sign_in(context, "upstream.add",
                                   context.request("ca_file command read write env network"));
  const auto name = cell(server, "name");
  tell(cat("Added ", name, ". ", pinned_tools(server),
           "\n\nA token can ask to call them once its grant has:\n\n  [[upstream]]\n  name = \"",
           name, "\"\n  tools = [\"*\"]"));
}

void sign_in_to_server(Context& context) {
  tell(cat("Signed in to ",
           cell(with_sign_in(context, "upstream.sign_in", context.request()), "name"), "."));
}

void review_server(Context& context) {
  auto home = context.connect();
  const auto review = home.call("upstream.review", context.request("accept"));
  const auto& changes = array_at(review, "changes");
  if (flag_at(context.args, "json")) {
    print_json(review);
  } else {
    print(changes.empty()
              ? pinned_tools(review)
              : "These tools differ from what was pinned, and agents lack them for now.");
    for (const auto& item : changes) {
      const auto& change = item.as_object();
      print(cat('\n', cell(change, "name"), " is ", cell(change, "change"), ":\n",
                join(mapped(strings_at(change, "lines"), one_line), "\n")));
    }
  }
  if (const auto problem = text_at(review, "problem"); !problem.empty())
    throw Error(Code::upstream,
                cat("That is what it last listed. It cannot be asked now. ", problem));
  if (changes.empty()) return tell("Nothing has changed.");
  if (!flag_at(context.args, "accept"))
    return tell("\nA model will read all of that. To pin it, add --accept.");
  auto request = context.request("accept");
  request["digest"] = review.at("digest");
  home.call("upstream.accept", request);
  tell("\nThat is pinned now.");
}

void remove_server(Context& context) {
  const auto removed = context.call("upstream.remove");
  tell(cat("Removed ", cell(removed, "name"), ", and withdrew ",
           counted(integer_at(removed, "withdrawn").value_or(0), "waiting call"), "."));
  tell_dependents(removed);
}

}  // namespace

std::vector<Command> upstream_commands() {
  const Option name{"name", "NAME", "Its name", Option::required};
  const Option client{"--client-id", "ID",
                      "For a sign-in: an OAuth client that you have registered there"};
  return {
      {"upstream", "Other MCP servers, whose tools agents call through Postern"},
      {"upstream add",
       "Add an MCP server by its URL or its command, and pin its tools",
       {{"name", "NAME", "It begins the names of its tools, as in NAME__TOOL", Option::required},
        kUser,
        {"--url", "URL", "A server with Streamable HTTP. If it asks for a sign-in, you get a link"},
        {"--secret-stdin", "", "Read its secret from the first line of standard input"},
        {"--header", "NAME", "The header that carries the secret; default: Authorization"},
        client,
        kCaFile,
        {"--local", "", "Let its public name lead to a private address"},
        {"--read", "PATH", "A file or folder that its command may read", Option::repeated},
        {"--write", "PATH", "One that it may read and write", Option::repeated},
        {"--env", "NAME[=VALUE]", "A variable to set for it; without a value, as it is here",
         Option::repeated},
        {"--secret-env", "NAME", "A variable whose value is a secret, which is asked for"},
        {"--network", "", "Give it this machine's network"}},
       add_server,
       "A command runs in Postern's sandbox, and never sees the home.\n"
       "Examples:\n"
       "  postern upstream add tickets --url https://tickets.example.org/mcp\n"
       "  postern upstream add files --read /srv/mcp --write /srv/notes -- \\\n"
       "      /srv/mcp/node_modules/.bin/mcp-server-filesystem /srv/notes",
       true},
      listing("upstream list", "List the MCP servers", "upstream.list",
              {"name", "user", "state", "at"},
              "There is no MCP server yet. See: postern upstream add --help"),
      {"upstream review",
       "Ask a server for its tools, and show what it has changed",
       {name, kUser, {"--accept", "", "Pin what is shown, so that agents get it"}, kJson},
       review_server},
      {"upstream sign-in", "Sign in to a server again", {name, kUser, client}, sign_in_to_server},
      {"upstream remove",
       "Forget a server, and withdraw its waiting calls",
       {name, kUser},
       remove_server},
  };
}

}  // namespace postern::cli
