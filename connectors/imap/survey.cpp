// Gmail has one modification sequence for the whole account, so a folder's status shows only
// whether mail has come or gone. Whose flags have changed is learnt from All Mail.
#include "connectors/imap/survey.hpp"

#include <set>

#include "connectors/cursor.hpp"
#include "connectors/imap/gmail.hpp"

namespace postern::connectors::imap {
namespace {

// By the server's name for each folder (RFC 5819).
std::map<std::string, Value> statuses(Connection& connection) {
  std::map<std::string, Value> all;
  connection.run(
      Command(R"(LIST "" "*" RETURN (STATUS (MESSAGES UIDNEXT UIDVALIDITY HIGHESTMODSEQ)))"),
      [&](Response& response) {
        if (response.name != "status") return;
        const auto values = response.take_values();
        all[values.at(0).text] = values.at(1);
      });
  return all;
}

std::int64_t status_number(const Value& status, std::string_view name) {
  const auto* value = status.find(name);
  return value != nullptr ? value->number().value_or(-1) : -1;
}

// The labels of the mail in the open folder that has changed. Nothing if the answer is not whole.
std::optional<std::set<std::string>> labels_touched(Connection& connection, std::int64_t modseq) {
  std::set<std::string> touched;
  const auto answer = connection.fetch("1:*", cat("(UID X-GM-LABELS) (CHANGEDSINCE ", modseq, ')'),
                                       [&](std::int64_t, const Value& items) {
                                         const auto* labels = items.find("X-GM-LABELS");
                                         if (labels == nullptr) return false;
                                         for (const auto& label : labels->items)
                                           touched.insert(label.text);
                                         return true;
                                       });
  return answer.ok() ? std::optional(std::move(touched)) : std::nullopt;
}

}  // namespace

std::map<std::string, std::string> unchanged_at_gmail(
    Connection& connection, Directory& directory, const std::map<std::string, FolderState>& known,
    std::optional<Time> since, const std::function<void(const std::string&)>& open) {
  std::map<std::string, std::string> cursors;
  if (!is_gmail(connection) || !connection.has("list-status") || !connection.has("condstore"))
    return cursors;
  auto all = statuses(connection);
  std::map<std::string, std::string> doubted;  // Their cursors, should no flag have changed.
  auto oldest = INT64_MAX;
  for (const auto& [name, state] : known) {
    auto cursor = Cursor::resume(state, since);
    if (!cursor || cursor->modseq == 0 || !directory.has(name)) continue;
    const auto& status = all[directory.locate(connection, name)];
    const auto modseq = status_number(status, "HIGHESTMODSEQ");
    if (cat(status_number(status, "UIDVALIDITY")) != state.validity ||
        status_number(status, "MESSAGES") != cursor->exists ||
        status_number(status, "UIDNEXT") != cursor->top + 1 || modseq < cursor->modseq)
      continue;
    if (modseq == cursor->modseq) {
      cursors[name] = state.cursor;
    } else if (directory.is_own_label(name)) {
      oldest = std::min(oldest, std::exchange(cursor->modseq, modseq));
      doubted[name] = cursor->str();
    }
  }
  const auto all_mail = directory.all_mail().value_or("");
  if (doubted.empty() || all_mail.empty()) return cursors;
  open(all_mail);
  const auto touched = labels_touched(connection, oldest);
  for (auto& [name, cursor] : doubted) {
    if (touched && !touched->contains(directory.locate(connection, name)))
      cursors[name] = std::move(cursor);
  }
  return cursors;
}

}  // namespace postern::connectors::imap
