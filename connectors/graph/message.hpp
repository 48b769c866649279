// One message of a Graph mailbox.
#pragma once

#include "connectors/graph/client.hpp"
#include "connectors/mailbox.hpp"

namespace postern::connectors::graph::mail {

constexpr std::string_view kMessageFields =
    "isRead,isDraft,flag,receivedDateTime,parentFolderId,categories";

// A key is the message's immutable id. But a draft keeps that id when it is edited or sent, and a
// key must stand for one text. So a draft's key also holds a digest of what it says.
struct Item {
  std::string key;
  Flags flags = 0;
  Time arrived;
  Labels labels;
};

// What an answer tells of a message. A delta may tell only what has changed.
struct Facts {
  std::optional<bool> read, flagged, draft;
  std::optional<Time> arrived;
  std::optional<Labels> labels;

  static Facts of(const json::object& message);
  static Facts of(const Item& item);
  void fill_from(const Facts& earlier);
  bool is_whole() const { return read && flagged && draft && arrived; }
};

// Both throw `invalid` for a key that cannot be.
std::string id_in(std::string_view key);
std::string message_path(std::string_view key);

// From whole facts. Nothing if it is a draft that has just gone.
std::optional<Item> item_from(Client& client, const std::string& id, const Facts& facts);
// Nothing unless the message is in that folder now.
std::optional<Item> look_up(Client& client, const std::string& folder_id, const std::string& id);
// Nothing if it is gone.
std::optional<Fetched> download(Client& client, const Item& item, std::size_t most);

}  // namespace postern::connectors::graph::mail
