// The manual page and the shells' completions, written from the commands' declarations.
#pragma once

#include "gateway/frontends/cli/command.hpp"

namespace postern::cli {

constexpr std::string_view kDescription =
    "Postern stands between an AI agent and your mail, calendar and web services. The agent gets\n"
    "narrow tools, and nothing leaves until you approve it.\n";
constexpr Option kHome{"--home", "DIR",
                       "The home; else $POSTERN_HOME, else ~/.local/share/postern"};

std::vector<Command> reference_commands();

// Throws Usage for a shell other than bash, zsh or fish.
std::string completions_for(std::string_view shell, const std::vector<Command>& commands);

}  // namespace postern::cli
