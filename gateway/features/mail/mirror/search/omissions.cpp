#include "gateway/features/mail/mirror/search/omissions.hpp"

namespace postern::mirror {
namespace {

void each_clause(const Clause& clause, const std::function<void(const Clause&)>& visit) {
  visit(clause);
  for (const auto& part : clause.parts) each_clause(part, visit);
}

bool has_files(ScopedReader& scoped, FileState state) {
  Finder finder(scoped, {}, Search::Order::newest, {}, scoped.reader().with_files(state));
  while (const auto hit = finder.next()) {
    if (hit->visible.access.attachments) return true;
  }
  return false;
}

}  // namespace

Omissions::Omissions(const Clause& query) {
  each_clause(query, [&](const Clause& clause) {
    if (clause.type == Clause::folder) unknown_folders_.push_back(clause.text);
    asks_turns_ =
        asks_turns_ || clause.type == Clause::needs_reply || clause.type == Clause::awaiting_reply;
    has_words_ = has_words_ || (clause.type == Clause::words && clause.tag.empty());
  });
}

void Omissions::add(ScopedReader& scoped, bool exhausted) {
  std::erase_if(unknown_folders_, [&](const std::string& name) {
    return std::ranges::any_of(scoped.folders(),
                               [&](const FolderRow* row) { return row->folder.is_called(name); });
  });
  lacks_sent_ = lacks_sent_ ||
                (asks_turns_ && !scoped.scope().may_see(scoped.account(), {"Sent", Role::sent}));
  if (!has_words_ || !exhausted) return;
  const auto& scope = scoped.scope();
  closed_bodies_ = closed_bodies_ || !scope.all_bodies(scoped.account());
  if (!scope.some_attachments(scoped.account())) {
    closed_files_ = true;
    return;
  }
  waiting_ = waiting_ || has_files(scoped, FileState::waiting);
  cut_ = cut_ || has_files(scoped, FileState::partly);
}

void Omissions::tell(Page& page) const {
  auto& notes = page.notes;
  for (const auto& name : unknown_folders_)
    notes.push_back(
        cat("There is no folder ", in_quotes(name), " to read. mail_folders lists them."));
  if (lacks_sent_)
    notes.emplace_back("This token cannot read Sent, so it may miss what the owner has written.");
  if (closed_bodies_) {
    notes.emplace_back("Where this token reads headers alone, only those were searched.");
  } else if (closed_files_ && page.messages.empty()) {
    notes.emplace_back(
        "The text of attachments was not searched, since this token may not read them.");
  }
  if (waiting_) notes.emplace_back("Some attachments are still being read, and were not searched.");
  if (cut_ && page.next_cursor.empty())
    notes.emplace_back("Some attachments were not searched, such as scans and very large files.");
}

}  // namespace postern::mirror
