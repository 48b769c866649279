// An action's card, on the terminal.
#pragma once

namespace postern::cli {

// Takes the result of the command actions.show.
void print_action(const json::object& action);

}  // namespace postern::cli
