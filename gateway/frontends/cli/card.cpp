// An action's card, on the terminal.

#include "gateway/frontends/cli/terminal.hpp"

namespace postern::cli {
namespace {

void print_field(std::string_view label, std::string_view value) {
  constexpr std::size_t kMargin = 12;
  if (!value.empty()) print(cat(label, std::string(kMargin - label.size(), ' '), value));
}

// The address comes first, so that no name can pass for it.
std::string person_text(const json::object& person) {
  const auto name = text_at(person, "name");
  const auto remark = cell(person, "remark");
  return cat(cell(person, "address"), remark.empty() ? "" : cat(" (", remark, ")"),
             name.empty() ? "" : cat(", named ", one_line(to_text(json::value(name)))));
}

// Behind a bar, so that no line of it can pass for Postern's own.
void print_quoted(std::string_view text) {
  for (const auto line : split(text.substr(0, text.find_last_not_of('\n') + 1), '\n')) {
    print(cat("│ ", line));
  }
}

void print_mail(const json::object& action) {
  print_field("From", person_text(object_at(action, "from")));
  for (const std::string_view label : {"To", "Cc", "Bcc"}) {
    for (const auto& person : array_at(action, lower(label))) {
      print_field(label, person_text(person.as_object()));
    }
  }
  print_field("Subject", cell(action, "subject"));
  print_field("Send at", cell(action, "send_at"));
  if (flag_at(action, "formatted"))
    print_field("Format", "Plain text and HTML. The dashboard shows both.");
  for (const auto& address : strings_at(action, "remote_addresses"))
    print_field("Loads", one_line(address));
  print_field("Hidden text", cell(action, "hidden_text"));
  for (const auto& item : array_at(action, "attachments")) {
    const auto& file = item.as_object();
    print_field("Attachment", cat(cell(file, "size"), " bytes, ", cell(file, "content_type"), ", ",
                                  cell(file, "filename")));
  }
  for (const std::string_view label : {"Answers", "Forwards"}) {
    const auto& original = object_at(action, lower(label));
    for (const auto& sender : array_at(original, "from")) {
      print_field(label, cat(cell(sender.as_object(), "address"), ", ", cell(original, "date"),
                             ": ", cell(original, "subject")));
    }
  }
  print("");
  print_quoted(text_at(action, "text"));
}

}  // namespace

void print_action(const json::object& action) {
  print_field("Action", cat(cell(action, "action_id"), ": ", cell(action, "kind"), ", ",
                            cell(action, "state")));
  print_field("Proposed", cat(cell(action, "created"), " by ", cell(action, "token"), " for ",
                              cell(action, "user")));
  print_field("Your note", cell(action, "note"));
  print_field("Problem", cell(action, "problem"));
  print_field("Found", cell(action, "finding"));
  for (const auto& step : array_at(action, "steps")) {
    print_field("Step", cat(cell(step.as_object(), "name"), ": ", cell(step.as_object(), "state")));
  }
  for (const auto& warning : array_at(action, "warnings")) {
    const auto level = cell(warning.as_object(), "level");
    print_field(level == "danger"    ? "DANGER"
                : level == "caution" ? "Caution"
                                     : "Note",
                cell(warning.as_object(), "text"));
  }
  print("");
  if (action.contains("text")) print_mail(action);
  for (const auto& line : strings_at(action, "lines")) print(one_line(line));
  if (const auto quoted = text_at(action, "quoted"); !quoted.empty()) print_quoted(quoted);
  if (const auto reason = text_at(action, "reason"); !reason.empty()) {
    print("\nThe agent's reason, unverified:");
    print_quoted(reason);
  }
  print("");
  print_field("Digest", cell(action, "digest"));
}

}  // namespace postern::cli
