#include "connectors/imap/gmail.hpp"

namespace postern::connectors::imap {
namespace {

// Any other label counts, also one that is unknown or that the owner hides from IMAP.
bool is_mere_mark(const Value& label) {
  return label.text == "\\Important" || label.text == "\\Starred" || label.text == "\\Muted";
}

void purge_from_trash(Connection& connection, const std::string& trash, std::int64_t id) {
  if (const auto answer = connection.select(trash, true); !answer.ok()) {
    throw connection.refusal("open Trash", answer);
  }
  std::int64_t uid = 0;
  connection.require(Command(cat("UID SEARCH X-GM-MSGID ", id)), "find a message in Trash",
                     [&](const Response& response) {
                       if (response.name != "search") return;
                       uid = parse_integer(trim(response.rest)).value_or(0);
                     });
  if (uid <= 0) return;  // Gmail empties Trash by itself after 30 days.
  connection.require(Command(cat("UID STORE ", uid, " +FLAGS.SILENT (\\Deleted)")),
                     "remove a message");
  connection.require(Command(cat("UID EXPUNGE ", uid)), "remove a message");
}

}  // namespace

bool is_gmail(const Connection& connection) { return connection.has("x-gm-ext-1"); }

std::string_view label_item(const Selection& opened) {
  return opened.only_unlabelled ? " X-GM-LABELS" : "";
}

std::optional<bool> is_shown(const Selection& opened, const Value& items) {
  if (!opened.only_unlabelled) return true;
  const auto* labels = items.find("X-GM-LABELS");
  if (labels == nullptr || labels->kind != Value::Kind::list) return std::nullopt;
  return std::ranges::all_of(labels->items, is_mere_mark);
}

bool destroy(Connection& connection, const std::string& uid, const std::string& trash) {
  std::optional<std::int64_t> id;
  bool sent = false;
  connection.fetch(uid, "(UID X-GM-MSGID X-GM-LABELS)", [&](std::int64_t of, const Value& items) {
    const auto* number = items.find("X-GM-MSGID");
    const auto* labels = items.find("X-GM-LABELS");
    if (cat(of) != uid || number == nullptr || labels == nullptr) return false;
    id = number->number();
    sent = labels->has("\\Sent");
    return true;
  });
  if (!id || sent) return false;
  if (trash.empty()) {
    connection.require(Command(cat("UID STORE ", uid, " +X-GM-LABELS (\\Trash)")),
                       "remove a message");
  } else {
    connection.require(Command(cat("UID MOVE ", uid)).string(trash), "remove a message");
    purge_from_trash(connection, trash, *id);
  }
  return true;
}

}  // namespace postern::connectors::imap
