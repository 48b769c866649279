// What commands print and ask. Much of it was written by strangers, so no control character
// reaches the terminal.
#pragma once

#include <exception>

#include "gateway/features/runs/sandbox/process.hpp"

namespace postern::cli {

// Whoever read the results has gone, as `head` does.
struct OutputClosed : std::exception {};

// A result, on standard output. These end the line.
void print(std::string_view text);
void print_json(const json::value& value);
// Bytes for another program, as they are.
void print_raw(std::string_view bytes);
// Anything else, on standard error.
void tell(std::string_view text);

// With line breaks and tabs made visible too.
std::string one_line(std::string_view text);
// JSON text in which each invisible character is an escape.
std::string escape_invisible(std::string_view json_text);
// A member as a table shows it: text as it is, a list joined by `separator`, null as nothing.
std::string cell(const json::object& row, std::string_view key, std::string_view separator = ", ");

// The `items` of a command's result: as JSON if `--json` is among `args`, else as a table of those
// members, or the words for none.
void print_list(const json::object& args, const json::object& result, const Strings& members,
                std::string_view none);

// Shows one line that overwrites itself, on a terminal alone. Empty text clears it.
void show_progress(std::string_view text);

// Whether standard input is a terminal.
bool is_typed();

enum class Secret { existing, fresh };
// From a prompt that does not echo, or else the first line of standard input. A fresh secret is
// typed twice.
std::string read_secret(const std::string& prompt, Secret kind = Secret::existing);

// Takes the result of the command actions.show.
void print_action(const json::object& action);

// Whether input and output are a terminal, which this process has in the foreground.
bool is_interactive();

// Starts the command, and passes bytes on until the sandbox is gone. A signal that asks this
// process to end goes to the command, which is killed at a second one, or five seconds later.
RunResult attend(Sandbox& box, bool with_terminal);

// The gateway may run in another folder, so a command reads the file itself. Throws Error unless
// it has a certificate in PEM form.
std::string read_certificates(const std::string& path);

}  // namespace postern::cli
