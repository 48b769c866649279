#include "gateway/features/mail/journal.hpp"

#include "gateway/base/zones.hpp"
#include "policy/values/json.hpp"
#include "policy/wording.hpp"

namespace postern {
namespace {

json::object folder_json(const Folder& folder) {
  return {{"name", folder.name}, {"role", role_name(folder.role)}};
}

Folder folder_from(const json::object& stored) {
  return {text_at(stored, "name"), role_named(text_at(stored, "role"))};
}

json::object change_json(const MailChange& change) {
  json::object stored{{"id", change.id},
                      {"account", change.account},
                      {"label", change.about},
                      {"from", folder_json(change.from)},
                      {"to", folder_json(change.to)},
                      {"add", change.add},
                      {"remove", change.remove},
                      {"labels", to_array(change.displaced)},
                      {"add_labels", to_array(change.add_labels)},
                      {"remove_labels", to_array(change.remove_labels)},
                      {"ends_snooze", change.ends_snooze},
                      {"personal", change.personal}};
  if (change.wakes) stored["wakes"] = to_unix(*change.wakes);
  return stored;
}

}  // namespace

MailChange MailChange::reversed() const {
  return {id,  account,   about,         to,         from, remove,
          add, displaced, remove_labels, add_labels, {},   wakes.has_value()};
}

std::string MailChange::in_words(const std::string& zone) const {
  using connectors::kFlagged;
  using connectors::kSeen;
  Strings verbs;
  if (((add | remove) & kSeen) != 0)
    verbs.emplace_back((add & kSeen) != 0 ? "mark as read" : "mark as unread");
  if (((add | remove) & kFlagged) != 0)
    verbs.emplace_back((add & kFlagged) != 0 ? "flag" : "unflag");
  if (moves()) verbs.push_back(cat("move from ", from.name, " to ", to.name));
  if (!add_labels.empty()) verbs.push_back("label as " + policy::listed_names(add_labels));
  if (!remove_labels.empty()) verbs.push_back("take off " + policy::listed_names(remove_labels));
  if (wakes) verbs.push_back("snooze until " + moment_words(zone, *wakes));
  if (ends_snooze) verbs.emplace_back("end its snooze");
  return cat(about, ": ", verbs.empty() ? "no change" : join(verbs, ", "));
}

Content journal_of(const std::vector<MailChange>& changes, std::string title) {
  Content content{.title = std::move(title),
                  .payload = to_text(json::object{{"changes", to_array(changes, change_json)}})};
  for (const auto& change : changes) content.steps.push_back({cat("Change message ", change.id)});
  for (const auto& change : changes) {
    if (change.wakes) content.steps.push_back({cat("Bring back message ", change.id), false});
  }
  return content;
}

std::vector<MailChange> changes_in(std::string_view payload) {
  return mapped(array_at(stored_object(payload), "changes"), [](const json::value& item) {
    const auto& stored = item.as_object();
    const auto wakes = integer_at(stored, "wakes");
    return MailChange{text_at(stored, "id"),
                      text_at(stored, "account"),
                      text_at(stored, "label"),
                      folder_from(object_at(stored, "from")),
                      folder_from(object_at(stored, "to")),
                      static_cast<connectors::Flags>(integer_at(stored, "add").value_or(0)),
                      static_cast<connectors::Flags>(integer_at(stored, "remove").value_or(0)),
                      strings_at(stored, "labels"),
                      strings_at(stored, "add_labels"),
                      strings_at(stored, "remove_labels"),
                      wakes ? std::optional(from_unix(*wakes)) : std::nullopt,
                      flag_at(stored, "ends_snooze"),
                      flag_at(stored, "personal")};
  });
}

}  // namespace postern
