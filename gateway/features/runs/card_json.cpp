#include "gateway/features/mail/card_json.hpp"

namespace postern::control {
namespace {

std::string text_of(const std::vector<web::DiffLine>& lines) {
  std::string text;
  for (const auto& line : lines) {
    if (line.after_gap) text += cat("@@ line ", line.number, '\n');
    text += cat(line.mark, line.text, line.unended ? "\n\\ No line break at the end\n" : "\n");
  }
  return text;
}

}  // namespace

void add_content(json::object& result, const web::DiffCard& card) {
  Strings lines{cat(counted(std::ssize(card.files), "change"), " in ", card.folder, ':')};
  std::string quoted;
  json::array files;
  for (const auto& file : card.files) {
    const auto callouts = file.callouts.empty() ? "" : cat("[", join(file.callouts, ", "), "] ");
    lines.push_back(cat("  ", file.change, ": ", callouts, file.path));
    for (const auto& note : file.notes) lines.push_back("      " + note);
    const auto diff = text_of(file.lines);
    // No line of a file begins with "=", so none can pass for this heading.
    if (!diff.empty()) quoted += cat("=== ", file.path, '\n', diff);
    files.emplace_back(json::object{{"path", file.path},
                                    {"change", file.change},
                                    {"callouts", to_array(file.callouts)},
                                    {"notes", to_array(file.notes)},
                                    {"diff", diff}});
  }
  lines.emplace_back();
  result["folder"] = card.folder;
  result["files"] = std::move(files);
  result["lines"] = to_array(lines);
  result["quoted"] = quoted;
}

}  // namespace postern::control
