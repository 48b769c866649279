// The commands about what agents may do: token, policy, pause and resume.
#include "gateway/cli/tokens.hpp"

#include "gateway/cli/connect.hpp"
#include "gateway/cli/sandbox_options.hpp"
#include "gateway/cli/terminal.hpp"
#include "gateway/store/settings.hpp"
#include "policy/grant.hpp"

namespace postern::cli {
namespace {

// Puts the grant, checked and as JSON, in the place of its file's name.
void gather_grant(json::object& args) {
  const auto grant = read_run_grant(args);
  args["names_expiry"] = names_expiry(args);
  args["grant"] = policy::to_json(grant);
}

std::string in_words(const json::object& token) {
  auto text = cat("What ", cell(token, "name"), " may do:\n");
  for (const auto& sentence : strings_at(token, "words")) text += cat("  ", sentence, '\n');
  const auto expires = cell(token, "expires");
  return text + (expires.empty() ? "  It never expires." : cat("  It expires at ", expires, "."));
}

void create(Context& context) {
  gather_grant(context.args);
  auto home = context.connect();
  const auto token = home.call("token.create", context.args);
  print(text_at(token, "token"));
  auto url = home.agent_url();
  if (url.empty()) url = "http://" + load_settings(home.home().settings_file()).listen;
  tell(cat("\nThe token is shown this once. ", in_words(token), "\n\n",
           connect_lines(url, "TOKEN", home.home().path())));
  if (array_at(object_at(token, "grant"), "accounts").empty()) {
    tell(
        "\nThis user has no account yet, and a token never gains those added later. Add the\n"
        "account, then make a new token.");
  }
}

void update(Context& context) {
  gather_grant(context.args);
  tell(in_words(context.call("token.update")));
}

void revoke(Context& context) {
  const auto done = context.call("token.revoke");
  tell(cat("Revoked ", counted(integer_at(done, "tokens").value_or(0), "token"), ", and withdrew ",
           counted(integer_at(done, "actions").value_or(0), "waiting action"), "."));
}

void list(Context& context) {
  print_list(context.args, context.call("token.list"), {"name", "user", "state", "expires"},
             "There is no token yet. See: postern token create --help");
}

void show(Context& context) {
  const auto token = context.call("token.show");
  flag_at(context.args, "json") ? print_json(token) : print(in_words(token));
}

void explain(Context& context) {
  auto& args = context.args;
  auto request = parse_json(optional_text(args, "arguments").value_or("{}")).value();
  if (!request.is_object()) throw Usage("The tool's arguments must be one JSON object.");
  if (args.contains("to")) request.get_object()["to"] = args["to"];
  args["arguments"] = std::move(request);
  const auto decision = context.call("policy.explain");
  if (flag_at(args, "json")) return print_json(decision);
  print(cat(cell(decision, "verdict"), ", by ", cell(decision, "rule"), '\n',
            cell(decision, "message")));
}

void pause(Context& context) {
  const auto name = cell(context.call("pause"), "name");
  tell(cat("Paused: no token of ", name,
           " works, and nothing of theirs is sent, until: ", "postern resume --user ", name));
}

void resume(Context& context) {
  tell(cat("The tokens of ", cell(context.call("resume"), "name"),
           " work again, and what was approved is sent."));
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
      {"token", "What agents hold instead of your password"},
      {"token create",
       "Make a token, and print it once",
       {name, kUser, preset, grant},
       create,
       "Presets:\n"
       "  read-only   reads mail, with one-time codes and sign-in links hidden\n"
       "  draft-only  also writes drafts, to people on the thread or known to you\n"
       "  replies     also proposes replies to people on the thread, held for your approval\n"
       "  assistant   proposes mail to anyone, with attachments; archives; may ask for more\n"
       "A grant file:\n"
       "  expires = \"30d\"\n"
       "  [mail.read]\n"
       "  folders = [\"INBOX\", \"Sent\"]\n"
       "  [mail.send]\n"
       "  mode = \"approve\"\n"
       "  recipients = [\"thread\", \"*@example.org\"]"},
      {"token list", "List the tokens", {kOnlyUser, kJson}, list},
      {"token show", "Say in plain words what a token may do", {name, kUser, kJson}, show},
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
       explain,
       "Examples:\n"
       "  postern policy explain --token bot mail_send --to ana@example.net\n"
       "  postern policy explain --token bot mail_read '{\"id\": \"…\"}'"},
      {"pause", "Stop every token and every send of a user", {kUser}, pause},
      {"resume", "Let them go on", {kUser}, resume},
  };
}

}  // namespace postern::cli
