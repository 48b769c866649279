// The commands about what agents may do: connect, token, policy, pause and resume.

#include "gateway/frontends/cli/connect.hpp"
#include "gateway/frontends/cli/sandbox_options.hpp"
#include "gateway/frontends/cli/terminal.hpp"

namespace postern::cli {
namespace {

// Puts the grant, checked and as JSON, in the place of its file's name.
void gather_grant(json::object& args) {
  args["grant"] = policy::to_json(read_run_grant(args));
  args.erase("preset");
}

std::string in_words(const json::object& token) {
  auto text = cat("What ", cell(token, "name"), " may do:\n");
  for (const auto& sentence : strings_at(token, "words")) text += cat("  ", sentence, '\n');
  for (const auto& sentence : strings_at(token, "missing")) text += cat("  ", sentence, '\n');
  const auto expires = cell(token, "expires");
  return text + (expires.empty() ? "  It never expires." : cat("  It expires at ", expires, "."));
}

void warn_if_no_account(const json::object& token) {
  if (!array_at(object_at(token, "grant"), "accounts").empty()) return;
  tell(
      "\nThis user has no account yet, and a token never gains those added later. Add the\n"
      "account, then make a new token.");
}

void create(Context& context) {
  gather_grant(context.args);
  auto home = context.connect();
  const auto token = home.call("token.create", context.request());
  print(text_at(token, "token"));
  tell(cat("\nThe token is shown this once. ", in_words(token), '\n'));
  try {
    tell(connect_lines(address_of(home), "TOKEN", home.home().path()));
  } catch (const Error& error) {
    // The token is good, and the listener can be set up later.
    tell(cat("No agent can connect yet. ", error.what(), "\n\n", warning_line(home.home().path())));
  }
  warn_if_no_account(token);
}

// An earlier token may still be in use on another machine, so it keeps its name and its life.
json::object create_numbered(GatewayClient& gateway, json::object args, const std::string& name) {
  constexpr int kMostOfOneName = 1000;
  for (int number = 1;; ++number) {
    args["name"] = number == 1 ? name : cat(name, '-', number);
    try {
      return gateway.call("token.create", args);
    } catch (const Error& error) {
      if (error.code() != Code::conflict || number == kMostOfOneName) throw;
    }
  }
}

void connect_client(Context& context) {
  if (connect_hosted(context)) return;
  auto& args = context.args;
  const auto client = text_at(args, "client");
  // Whatever can be refused is refused before a token is made.
  const auto known = lines_for(client, {}, "");
  if (!args.contains("grant") && !args.contains("preset")) args["preset"] = "replies";
  const bool is_preset = !args.contains("grant");
  auto grant = read_run_grant(args);
  // So that a refusal leads to a card. A grant file says itself whether its token may ask.
  grant.may_ask = grant.may_ask || is_preset;
  args["grant"] = policy::to_json(grant);
  args.erase("preset");
  GatewayClient gateway(context);
  const bool exposed = is_exposed(gateway);
  if (exposed && known.has_shell && !flag_at(args, "unconfined")) {
    throw unconfined(known, gateway, text_at(args, "user"));
  }
  const bool service = gateway.is_service();
  const auto url = optional_text(args, "url");
  const auto address = service ? address_of(gateway, url) : address_of(context.connect(), url);
  const bool served = service || !context.connect().agent_url().empty();
  const bool named = args.contains("name");
  const auto request = context.request("client url unconfined");
  const auto token =
      named ? gateway.call("token.create", request) : create_numbered(gateway, request, client);

  const auto lines = lines_for(client, address, text_at(token, "token"));
  tell(cat(lines.where, ":\n"));
  print(lines.text);
  tell(cat("\nThat holds a new token, which is shown this once. ", in_words(token)));
  if (!named && cell(token, "name") != client) {
    tell(cat("The earlier token stays as it is. To end it: ",
             service ? "revoke it in the dashboard, under Agents."
                     : cat("postern token revoke ", client, " --user ", cell(token, "user"))));
  }
  tell(cat('\n', service && !exposed ? cat(kServiceWarning)
                                     : warning_line(service ? "" : gateway.folder())));
  if (address.url.starts_with("https:") && address.ca_file.empty()) {
    tell(cat("\nThe client must trust the certificate of ", address.url,
             ". If it knows the gateway by another name, give that with --url."));
  }
  if (!served) {
    tell(cat("\nPostern is not serving. Start `postern serve`, so that ", lines.name,
             " finds it at ", address.url, "."));
  }
  warn_if_no_account(token);
}

void update(Context& context) {
  context.args["names_expiry"] = names_expiry(context.args);
  gather_grant(context.args);
  tell(in_words(context.call("token.update")));
}

void revoke(Context& context) {
  const auto done = context.call("token.revoke");
  tell(cat("Revoked ", counted(integer_at(done, "tokens").value_or(0), "token"), ", and withdrew ",
           counted(integer_at(done, "actions").value_or(0), "waiting action"), "."));
  for (const auto& sentence : strings_at(done, "dependents")) tell(sentence);
}

void show_token(Context& context) {
  const auto token = context.call("token.show");
  flag_at(context.args, "json") ? print_json(token) : print(in_words(token));
}

void explain_token(Context& context) {
  auto& args = context.args;
  auto request = parse_json(optional_text(args, "arguments").value_or("{}")).value();
  if (!request.is_object()) throw Usage("The tool's arguments must be one JSON object.");
  if (args.contains("to")) request.get_object()["to"] = args["to"];
  args["arguments"] = std::move(request);
  const auto decision = context.call("policy.explain", "to");
  if (flag_at(args, "json")) return print_json(decision);
  print(cat(cell(decision, "verdict"), ", by ", cell(decision, "rule"), '\n',
            cell(decision, "message")));
}

void pause_token(Context& context) {
  const auto name = cell(context.call("pause"), "name");
  tell(cat("Paused: no token of ", name,
           " works, and nothing of theirs is sent, until: ", "postern resume --user ", name));
}

void resume_token(Context& context) {
  const auto user = context.call("resume");
  tell(cat("The tokens of ", cell(user, "name"), " work again, and what was approved is sent."));
  if (!flag_at(user, "restored")) return;
  Strings names;
  const auto tokens = context.connect().call("token.list", {{"user", text_at(user, "name")}});
  for (const auto& token : array_at(tokens, "items")) {
    if (text_at(token.as_object(), "state") == "active")
      names.push_back(cell(token.as_object(), "name"));
  }
  if (names.empty()) return;
  tell(cat("They are as in the backup: ", join(names, ", "),
           ". If one was revoked since, do that again now."));
}

}  // namespace

bool names_expiry(const json::object& args) {
  const auto path = optional_text(args, "grant");
  const auto text = path ? read_file(*path) : "";
  return std::ranges::any_of(split(text, '\n'), [](std::string_view line) {
    return contains(Strings{"expires", "\"expires\"", "'expires'"},
                    trim(line.substr(0, line.find('='))));
  });
}

std::vector<Command> token_commands() {
  const Option name{"name", "NAME", "The token's name, which the dashboard shows",
                    Option::required};
  const Option preset{"--preset", "PRESET", "read-only, draft-only, replies or assistant"};
  const Option grant{"--grant", "FILE", "A grant in TOML, instead of a preset"};
  return {
      {"connect",
       "Make a token, and print the configuration for an agent's program",
       {{"client", "CLIENT",
         "claude-ai, chatgpt, claude-code, claude-desktop, codex, cursor or vscode",
         Option::required},
        kServiceUser,
        {"--preset", "PRESET", "read-only, draft-only, replies (the default) or assistant"},
        grant,
        {"--name", "NAME", "The token's name; default the client's, numbered if taken"},
        {"--url", "URL", "The agents' listener as the client reaches it, as through a proxy"},
        {"--unconfined", "", "Connect a client that has a shell, though you can read the home"},
        kPasswordStdin},
       connect_client,
       "For claude-ai and chatgpt, which sign in, it prints the steps and makes no token. Of the\n"
       "others, all but claude-desktop have a shell, and are refused if you can read the home.\n"
       "With the service, it asks for your dashboard password.\n"
       "The configuration alone goes to standard output, and no file is changed. For the presets,\n"
       "see: postern token create --help"},
      {"token", "What agents hold instead of your password"},
      {"token create",
       "Make a token, and print it once",
       {name, kUser, preset, grant},
       create,
       "Presets:\n"
       "  read-only   reads mail, with one-time codes and sign-in links hidden\n"
       "  draft-only  also writes drafts, to people on the thread or known to you\n"
       "  replies     also proposes replies to people on the thread, held for your approval\n"
       "  assistant   proposes mail to anyone, with attachments; sees pictures; archives;\n"
       "              may ask for more\n"
       "A grant file:\n"
       "  expires = \"30d\"\n"
       "  [mail.read]\n"
       "  folders = [\"INBOX\", \"Sent\"]\n"
       "  [mail.send]\n"
       "  mode = \"approve\"\n"
       "  recipients = [\"thread\", \"*@example.org\"]"},
      listing("token list", "List the tokens", "token.list",
              {"name", "user", "state", "expires", "problem"},
              "There is no token yet. See: postern token create --help"),
      {"token show", "Say in plain words what a token may do", {name, kUser, kJson}, show_token},
      {"token update",
       "Replace a token's grant, and keep its secret",
       {name, kUser, preset, grant},
       update,
       "Its expiry counts from now, and what it was granted on request is dropped."},
      {"token revoke",
       "Stop a token, those narrowed from it, and their waiting actions",
       {name, kUser},
       revoke},
      {"policy", "Ask the policy, with no effect"},
      {"policy explain",
       "Say what a token would get for a request, and by which rule",
       {{"tool", "TOOL", "Such as mail_send", Option::required},
        {"arguments", "JSON", "The tool's arguments"},
        {"--token", "NAME", "The token's name", Option::required},
        kUser,
        {"--to", "ADDRESS", "Short for the argument `to`; repeat for more", Option::repeated},
        kJson},
       explain_token,
       "Examples:\n"
       "  postern policy explain --token bot mail_send --to ana@example.net\n"
       "  postern policy explain --token bot mail_read '{\"id\": \"…\"}'"},
      {"pause", "Stop every token and every send of a user", {kUser}, pause_token},
      {"resume", "Let them go on", {kUser}, resume_token},
  };
}

}  // namespace postern::cli
