// The commands that check and export the audit log.
#include "gateway/frontends/cli/command.hpp"
#include "gateway/frontends/cli/terminal.hpp"

namespace postern::cli {
namespace {

Strings columns() {
  return {"number", "time", "user",      "token",  "event", "verdict",
          "rule",   "ids",  "addresses", "key_id", "mac"};
}

// RFC 4180. A spreadsheet would run a cell that starts like a formula, unless an apostrophe leads.
std::string csv_line(Strings cells) {
  for (auto& text : cells) {
    const auto start = trim(text).substr(0, 1);
    std::string quoted =
        !start.empty() && contains(std::string_view("=+-@"), start[0]) ? "\"'" : "\"";
    for (const char c : text) quoted.append(c == '"' ? 2 : 1, c);
    text = quoted + '"';
  }
  return join(cells, ",") + "\r\n";
}

std::string csv_row(const json::object& entry) {
  auto cells = mapped(columns(), [&](const auto& column) { return cell(entry, column, " "); });
  return csv_line(std::move(cells));
}

std::string format_of(const json::object& args) {
  auto format = optional_text(args, "format").value_or("table");
  for (const auto* flag : {"json", "jsonl", "csv"}) {
    if (flag_at(args, flag)) format = flag;
  }
  if (!contains(Strings{"table", "json", "jsonl", "csv"}, format)) {
    throw Usage("--format is one of table, json, jsonl and csv.");
  }
  return format;
}

void list_entries(Context& context) {
  auto& args = context.args;
  const auto format = format_of(args);
  auto home = context.connect();
  json::array gathered;
  for (bool first = true;; first = false) {
    const auto page = home.call("audit.list", context.request("format jsonl csv"));
    if (first && format == "csv") print_raw(csv_line(columns()));
    if (array_at(page, "items").empty()) break;
    for (const auto& item : array_at(page, "items")) {
      args["after"] = item.at("number");
      if (format == "csv") {
        print_raw(csv_row(item.as_object()));
      } else if (format == "jsonl") {
        print_raw(escape_invisible(to_text(item)) + '\n');
      } else {
        gathered.push_back(item);
      }
    }
  }
  if (format == "csv" || format == "jsonl") return;
  print_list({{"json", format == "json"}}, {{"items", std::move(gathered)}},
             {"number", "time", "user", "token", "event", "verdict", "rule", "addresses"},
             "No entry matches.");
}

json::object verified(const Context& context) {
  auto found = context.call("audit.verify");
  if (flag_at(context.args, "json")) print_json(found);
  if (flag_at(found, "ok")) return found;
  if (!flag_at(context.args, "json")) print(cell(found, "problem"));
  throw invalid(cat("The audit log was altered. Trust nothing from entry ",
                    cell(found, "first_bad"), " on, and find out who can write to the home."));
}

void verify(Context& context) {
  const auto found = verified(context);
  if (flag_at(context.args, "json")) return;
  const auto pruned = integer_at(found, "pruned").value_or(0);
  print(cat("The log is intact ", pruned > 0 ? cat("from entry ", pruned + 1, ' ') : "",
            "up to entry ", cell(found, "entries"), ". Its head is ", cell(found, "head")));
}

}  // namespace

std::vector<Command> audit_commands() {
  return {
      {"audit", "The record of every call and decision"},
      {"audit verify",
       "Check that no entry was edited, removed, moved or cut off",
       {{"--head", "HEAD", "A head saved earlier: also finds a home that was rolled back"}, kJson},
       verify},
      {"audit head",
       "Verify the log and print its head, to be saved elsewhere",
       {},
       [](Context& context) { print(cell(verified(context), "head")); }},
      {"audit list",
       "List or export entries, oldest first",
       {kOnlyUser,
        {"--token", "NAME", "Only this token's, and those narrowed from it"},
        {"--event,--tool", "NAME", "A tool, an event such as action.done, or a group: action"},
        {"--verdict", "VERDICT", "allow, hold, deny, or an error code"},
        {"--mentions", "ID", "Only entries that name this id or address"},
        {"--since", "TIME", "A date, a time, or a duration ago such as 7d"},
        {"--before", "TIME", "Likewise"},
        {"--format", "FORMAT", "table, json, jsonl or csv"},
        kJson,
        {"--jsonl", "", "Print JSON Lines"},
        {"--csv", "", "Print CSV"}},
       list_entries},
  };
}

}  // namespace postern::cli
