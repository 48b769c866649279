// The commands that say where and when an owner is told that something waits.
#include "gateway/frontends/cli/command.hpp"
#include "gateway/frontends/cli/terminal.hpp"

namespace postern::cli {
namespace {

void add_channel(Context& context) {
  auto& args = context.args;
  const bool ntfy = args.contains("ntfy");
  if (ntfy == args.contains("webhook")) throw Usage("Give either --ntfy or --webhook.");
  const std::string kind = ntfy ? "ntfy" : "webhook";
  const auto url = text_at(args, kind);
  args["kind"] = kind;
  args["url"] = url == "-" ? read_secret("URL") : url;
  if (flag_at(args, "token_stdin")) args["token"] = read_secret("Access token");
  if (const auto path = optional_text(args, "ca_file")) args["ca_pem"] = read_certificates(*path);

  if (const auto made = text_at(context.call("notice.add", "ntfy webhook ca_file"), "made");
      !made.empty()) {
    tell(ntfy ? "Subscribe to this topic in the ntfy app. It is not shown again:"
              : "Check each notice's signature with this secret. It is not shown again:");
    print(made);
  }
  tell(cat("Added. Try it: postern notice test ", cell(args, "name"),
           args.contains("user") ? " --user " + cell(args, "user") : ""));
}

void remove_channel(Context& context) {
  context.call("notice.remove");
  tell(cat("Removed ", cell(context.args, "name"), "."));
}

void test_channel(Context& context) {
  context.call("notice.test");
  tell("The server took the test notice.");
}

void times(Context& context) {
  const auto set = context.call("notice.times");
  if (flag_at(context.args, "json")) return print_json(set);
  const auto quiet = cell(set, "quiet");
  print(cat("Quiet hours: ", quiet.empty() ? "none" : cat(quiet, " in ", cell(set, "time_zone")),
            "\nA notice gathers for ", cell(set, "gather"), ", and at most one is sent in ",
            cell(set, "every"), "."));
}

}  // namespace

std::vector<Command> notice_commands() {
  const Option name{"name", "NAME", "The channel", Option::required};
  return {
      {"notice", "Be told when something waits or goes wrong"},
      {"notice add",
       "Add a channel for notices",
       {name,
        kUser,
        {"--ntfy", "URL", "An ntfy topic; a server alone gets a new, random topic"},
        {"--webhook", "URL", "Where to post signed JSON; prints the signing secret"},
        {"--token-stdin", "", "Read ntfy's access token from a line of standard input"},
        kCaFile},
       add_channel,
       "A notice holds counts and a link to a card, and nothing of any mail or agent.\n"
       "For Web Push, open Settings > Notices in the dashboard, on the device itself.\n"
       "For a URL that is a secret, write - and give it as the first line of standard input.\n"
       "Example:\n"
       "  postern notice add phone --ntfy https://ntfy.sh"},
      listing("notice list", "List the channels, and any problem", "notice.list",
              {"name", "user", "kind", "server", "last_notice", "problem"},
              "Nobody is told yet. See: postern notice add --help"),
      {"notice remove", "Remove a channel", {name, kUser}, remove_channel},
      {"notice test", "Send a test notice now", {name, kUser}, test_channel},
      {"notice times",
       "Show or set quiet hours, batching and the rate of notices",
       {kUser,
        {"--quiet", "HOURS", "Such as 22:00-07:00, in the user's time zone; or off"},
        {"--gather", "TIME", "How long a notice waits for more actions; default 15s"},
        {"--every", "TIME", "The least time between two notices; default 5 minutes"},
        kJson},
       times},
  };
}

}  // namespace postern::cli
