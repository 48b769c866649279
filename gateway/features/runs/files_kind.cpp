#include "gateway/features/runs/files_kind.hpp"

#include "gateway/features/runs/diff.hpp"

namespace postern {
namespace {

using sandbox::Callout;
using sandbox::Change;
using sandbox::ChangeSet;
using sandbox::shown_path;
using Type = sandbox::Entry::Type;

constexpr std::size_t kMostLines = 100'000;
constexpr std::size_t kMostNamed = 4;

// What is in a folder says enough of the folder's own coming or going.
bool goes_without_saying(const Change& change, const ChangeSet& set) {
  const auto plain = [](Type type) { return type == Type::none || type == Type::folder; };
  if (!change.left_out.empty() || !plain(change.before.type) || !plain(change.after.type)) {
    return false;
  }
  const auto below = change.path + '/';
  const auto next = std::ranges::lower_bound(set.changes, below, {}, &Change::path);
  return !change.stale && next != set.changes.end() && next->path.starts_with(below);
}

Strings notes_on(const Change& change) {
  const auto& [path, before, after, old_bytes, new_bytes, left_out, stale] = change;
  Strings notes;
  if (after.type == Type::link) notes.push_back(cat("A link to ", shown_path(new_bytes)));
  if (!left_out.empty()) {
    notes.push_back(left_out);
    return notes;
  }
  const bool replaced = after.type != Type::none;
  if (before.type == Type::link) {
    notes.push_back(cat(replaced ? "It replaces a link to " : "A link to ", shown_path(old_bytes)));
  }
  if (before.type == Type::folder) {
    notes.emplace_back(replaced ? "It replaces a folder." : "A folder.");
  }
  if (after.type == Type::folder) notes.emplace_back("A new folder.");
  if (after.type == Type::file && after.executable != before.executable) {
    notes.emplace_back(after.executable ? "It becomes executable." : "It stops being executable.");
  }
  if (before.type == after.type && before.hash == after.hash) return notes;
  if (before.type == Type::file && !change.has_old_bytes()) {
    notes.push_back(cat("The original, of ", counted(before.size, "byte"), ", is not shown: ",
                        stale ? "it has changed since." : "it is large, or is not text."));
  }
  if (after.type == Type::file && new_bytes.empty()) notes.emplace_back("An empty file.");
  if (!sandbox::is_text(new_bytes)) {
    notes.push_back(
        cat("Its ", counted(after.size, "byte"), " are not text, and cannot be shown."));
  }
  return notes;
}

web::DiffFile file_of(const Change& change) {
  web::DiffFile file{.path = shown_path(change.path),
                     .change = !change.left_out.empty()           ? "left out"
                               : change.before.type == Type::none ? "new"
                               : change.after.type == Type::none  ? "deleted"
                                                                  : "changed",
                     .notes = notes_on(change)};
  const bool same =
      change.before.type == change.after.type && change.before.hash == change.after.hash;
  if (change.left_out.empty() && !same && sandbox::is_text(change.new_bytes)) {
    const bool was_file = change.before.type == Type::file;
    file.lines = sandbox::diff_lines(was_file ? change.old_bytes : "", change.new_bytes);
  }
  return file;
}

web::Warning warning_of(const Callout& callout, Strings paths) {
  if (paths.size() > kMostNamed) {
    const auto more = paths.size() - kMostNamed;
    paths.resize(kMostNamed);
    paths.push_back(cat("and ", more, " more, each marked below"));
  }
  return {callout.level, cat(callout.warning, ": ", join(paths, ", "))};
}

std::int64_t count_shown(const ChangeSet& set, bool left_out) {
  return std::ranges::count_if(set.changes, [&](const Change& change) {
    return change.left_out.empty() != left_out && !goes_without_saying(change, set);
  });
}

std::string text_of(const std::vector<web::DiffLine>& lines) {
  std::string text;
  for (const auto& line : lines) {
    if (line.after_gap) text += cat("@@ line ", line.number, '\n');
    text += cat(line.mark, line.text, line.unended ? "\n\\ No line break at the end\n" : "\n");
  }
  return text;
}

}  // namespace

policy::Decision FilesKind::decide() {
  return {policy::Verdict::hold, "workdir",
          "What an agent writes in your folder may later run with your rights."};
}

Proposal FilesKind::propose(const ChangeSet& set) {
  std::size_t lines = 0;
  for (const auto& change : set.changes) {
    // Checked first, since a diff of millions of short lines would take much memory.
    const auto breaks = static_cast<std::size_t>(std::ranges::count(change.new_bytes, '\n'));
    lines += breaks > 10 * kMostLines ? breaks : file_of(change).lines.size();
    if (lines <= kMostLines) continue;
    throw Error(Code::too_large, cat("One card shows at most ", kMostLines, " lines."));
  }
  const auto count = count_shown(set, false) + count_shown(set, true);
  return {.kind = kName,
          .content = {.title = cat(counted(count, "change"), " in ", shown_path(set.folder)),
                      .payload = set.payload(),
                      .body = set.body(),
                      .steps = {{"Write the files"}}}};
}

policy::Decision FilesKind::recheck(const Caller& /*caller*/, const Content& /*content*/) {
  return decide();
}

Outcome FilesKind::run(const ApprovedStep& /*step*/) {
  return {Outcome::failed, "The gateway writes no files. `postern actions apply` does."};
}

void FilesKind::draw(const Action& /*action*/, const Content& content, web::CardView& card) {
  const auto set = ChangeSet::read(content.payload, content.body);
  web::DiffCard diff{shown_path(set.folder)};
  std::map<const Callout*, Strings> called_out;  // They lie in one table, the worst first.
  for (const auto& change : set.changes) {
    if (goes_without_saying(change, set)) continue;
    auto& file = diff.files.emplace_back(file_of(change));
    for (const auto* callout : sandbox::callouts_for(change)) {
      file.callouts.emplace_back(callout->label);
      called_out[callout].push_back(file.path);
    }
  }
  for (const auto& [callout, paths] : called_out) {
    card.warnings.push_back(warning_of(*callout, paths));
  }
  card.consequence = cat("Approve ", counted(count_shown(set, false), "change"));
  card.content = std::move(diff);
}

void FilesKind::describe(const web::CardContent& content, json::object& result) const {
  const auto& card = content.get<web::DiffCard>();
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

}  // namespace postern
