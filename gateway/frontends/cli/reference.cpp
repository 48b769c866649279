#include "gateway/frontends/cli/reference.hpp"

#include "gateway/frontends/cli/terminal.hpp"

namespace postern::cli {
namespace {

constexpr std::string_view kEnding = R"roff(.SH ENVIRONMENT
.TP
.B POSTERN_HOME
The home, unless \fB\-\-home\fR names one.
.TP
.B POSTERN_SERVICE
The shared folder of a service, for \fBrun\fR and \fBactions\fR.
For someone with no home of their own it is \fI/run/postern\fR.
.TP
.B POSTERN_TOKEN
An agent's token, for \fBmcp\fR.
With a service, \fBrun\fR narrows it and asks for no password.
.TP
.BR POSTERN_URL ", " POSTERN_CA_FILE
The agents' listener, and the certificates to trust for it, for \fBmcp\fR.
.SH FILES
.TP
.I ~/.local/share/postern
The home: the key, the state, the mirrors and \fIsettings.toml\fR.
.TP
.IR /var/lib/postern ", " /etc/postern/settings.toml
The home and the settings of the packaged service.
.SH EXIT STATUS
0 if it is done, 1 if it failed, and 2 for wrong usage.
\fBrun\fR exits as its command did.
.SH SEE ALSO
The manual, in \fIshare/doc/postern\fR of the installation.
)roff";

// As one line of roff's text.
std::string roff(std::string_view text) {
  std::string out = "\\&";
  for (const char c : text) {
    switch (c) {
      case '\\':
        out += "\\e";
        break;
      case '-':
        out += "\\-";
        break;
      case '\'':
        out += "\\(aq";
        break;
      case '`':
        out += "\\(ga";
        break;
      case '~':
        out += "\\(ti";
        break;
      default:
        out += c == '\n' ? ' ' : c;
    }
  }
  return out;
}

bool is_named(const Option& option) { return option.name.starts_with('-'); }

std::string usage_of(const Option& option) {
  if (!is_named(option)) return cat("\\fI", roff(option.value), "\\fR");
  return cat("\\fB", roff(option.name), "\\fR",
             option.value.empty() ? "" : cat(" \\fI", roff(option.value), "\\fR"));
}

std::string entry_of(const Option& option) {
  return cat(".TP\n", usage_of(option), '\n', roff(option.help),
             is_named(option) && option.use == Option::required ? " (needed)" : "",
             option.use == Option::repeated ? " (repeatable)" : "", '\n');
}

// Indented lines are examples or tables, and keep their shape.
std::string paragraphs_of(std::string_view text) {
  std::string out;
  std::optional<bool> shaped;
  for (const auto line : split(text, '\n')) {
    if (const bool indented = line.starts_with(' '); shaped != indented) {
      out += indented ? ".PP\n.nf\n" : ".fi\n.PP\n";
      shaped = indented;
    }
    out += roff(line) + '\n';
  }
  return out + ".fi\n";
}

std::string section_of(const Command& command) {
  auto out = cat(".SS \"postern ", roff(command.name), "\"\n", roff(command.summary), ".\n");
  if (command.run == nullptr) return out;
  out += cat(".PP\n\\fBpostern ", roff(command.name), "\\fR");
  for (const auto& option : command.options) {
    if (option.use == Option::required) {
      out += ' ' + usage_of(option);
    } else if (!is_named(option)) {
      out += cat(" [", usage_of(option), ']');
    }
  }
  const bool has_more = std::ranges::any_of(command.options, [](const Option& option) {
    return is_named(option) && option.use != Option::required;
  });
  out += cat(has_more ? " [\\fIOPTIONS\\fR]" : "",
             command.takes_command ? " \\-\\- \\fICOMMAND\\fR ..." : "", '\n');
  for (const auto& option : command.options) out += entry_of(option);
  return command.more.empty() ? out : out + paragraphs_of(command.more);
}

void print_manual(Context& context) {
  auto page = cat(".\\\" -*- coding: UTF-8 -*-\n.TH POSTERN 1 \"\" \"Postern " POSTERN_VERSION
                  "\" \"User Commands\"\n.nh\n.ad l\n"
                  ".SH NAME\npostern \\- a gateway between an AI agent and your mail\n"
                  ".SH SYNOPSIS\n\\fBpostern\\fR [",
                  usage_of(kHome), "] \\fICOMMAND\\fR [\\fIOPTIONS\\fR]\n.SH DESCRIPTION\n",
                  roff(trim(kDescription)), "\n.SH OPTIONS\n", entry_of(kHome),
                  entry_of({"--help", "", "Describe a command"}),
                  entry_of({"--version", "", "Print the version"}), ".SH COMMANDS\n");
  for (const auto& command : context.commands) page += section_of(command);
  print_raw(cat(page, kEnding));
}

}  // namespace

std::vector<Command> reference_commands() {
  return {
      {"manual",
       "Print the manual page, in roff",
       {},
       print_manual,
       "To read it where it is not installed:\n  postern manual | man -l -"},
      {"completions",
       "Print a shell's completions",
       {{"shell", "SHELL", "bash, zsh or fish", Option::required}},
       [](Context& context) {
         print_raw(completions_for(text_at(context.args, "shell"), context.commands));
       },
       "To use them where they are not installed:\n  source <(postern completions bash)"},
  };
}

}  // namespace postern::cli
