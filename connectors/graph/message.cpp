// Messages are strangers' bytes. They are passed on unread.
#include "connectors/graph/message.hpp"

#include <cctype>
#include <limits>

#include "connectors/cursor.hpp"

namespace postern::connectors::graph::mail {
namespace {

constexpr char kBeforeDigest = '~';
constexpr Seconds kDownloadTime{600};
constexpr std::string_view kDraftFields =
    "subject,body,from,toRecipients,ccRecipients,bccRecipients";

struct Enough : std::exception {};

std::optional<json::object> get_if_there(Client& client, const std::string& target) {
  try {
    return client.get(target, "describe a message");
  } catch (const Error& error) {
    if (error.code() != Code::conflict) throw;
    return std::nullopt;
  }
}

// Not Graph's changeKey, which also changes with a flag or a move.
std::string digest_of(const json::object& draft) {
  json::array content;
  for (const auto field : split(kDraftFields, ',')) {
    if (const auto* value = draft.if_contains(field)) content.push_back(*value);
  }
  for (const auto& file : array_at(draft, "attachments")) {
    if (!file.is_object()) continue;
    content.emplace_back(text_at(file.get_object(), "name"));
    content.emplace_back(integer_at(file.get_object(), "size").value_or(0));
  }
  return cat(static_cast<std::uint64_t>(add_to_digest(0, canonical_text(content), 0)));
}

// With the empty line that ends it, if that has come.
std::size_t header_size(std::string_view bytes) {
  const auto end = std::min(bytes.find("\n\r\n"), bytes.find("\n\n"));
  return end == std::string_view::npos ? bytes.size() : bytes.find('\n', end + 1) + 1;
}

}  // namespace

Facts Facts::of(const json::object& message) {
  Facts facts{.read = optional_flag(message, "isRead"), .draft = optional_flag(message, "isDraft")};
  if (message.contains("flag")) {
    facts.flagged = text_at(object_at(message, "flag"), "flagStatus") == "flagged";
  }
  if (const auto time = parse_time(text_at(message, "receivedDateTime"))) facts.arrived = *time;
  if (message.contains("categories")) {
    auto names = strings_at(message, "categories");
    std::erase_if(names,
                  [](const std::string& name) { return name.empty() || contains(name, '\n'); });
    facts.labels = labels_of(std::move(names));
  }
  return facts;
}

Facts Facts::of(const Item& item) {
  return {(item.flags & kSeen) != 0, (item.flags & kFlagged) != 0, (item.flags & kDraft) != 0,
          item.arrived, item.labels};
}

void Facts::fill_from(const Facts& earlier) {
  if (!read) read = earlier.read;
  if (!flagged) flagged = earlier.flagged;
  if (!draft) draft = earlier.draft;
  if (!arrived) arrived = earlier.arrived;
  if (!labels) labels = earlier.labels;
}

std::string id_in(std::string_view key) {
  const auto id = key.substr(0, key.find(kBeforeDigest));
  const auto is_base64 = [](unsigned char c) {
    return std::isalnum(c) != 0 || contains(std::string_view("-_=+/"), c);
  };
  if (id.empty() || !std::ranges::all_of(id, is_base64)) {
    throw invalid(cat(in_quotes(key), " is not the id of a message at Microsoft."));
  }
  return std::string(id);
}

std::string message_path(std::string_view key) {
  return cat("/me/messages/", percent_encoded(id_in(key), "-_="));
}

std::optional<Item> item_from(Client& client, const std::string& id, const Facts& facts) {
  Item item{
      .key = id, .arrived = facts.arrived.value_or(Time()), .labels = facts.labels.value_or("")};
  if (facts.read == true) item.flags |= kSeen;
  if (facts.flagged == true) item.flags |= kFlagged;
  if (facts.draft != true) return item;
  const auto draft = get_if_there(client, cat(message_path(id), "?$select=", kDraftFields,
                                              "&$expand=attachments($select=name,size)"));
  if (!draft) return std::nullopt;
  item.flags |= kDraft;
  item.key += cat(kBeforeDigest, digest_of(*draft));
  return item;
}

std::optional<Item> look_up(Client& client, const std::string& folder_id, const std::string& id) {
  const auto message = get_if_there(client, cat(message_path(id), "?$select=", kMessageFields));
  if (!message) return std::nullopt;
  const auto parent = text_at(*message, "parentFolderId");
  if (parent.empty()) {
    throw Error(Code::upstream, "Microsoft did not say where a message lies. Try again later.");
  }
  // An immutable id finds a message wherever it has gone, even after it was deleted.
  if (parent != folder_id) return std::nullopt;
  return item_from(client, id, Facts::of(*message));
}

std::optional<Fetched> download(Client& client, const Item& item, std::size_t most) {
  Fetched fetched{
      .key = item.key, .flags = item.flags, .arrived = item.arrived, .stable_id = item.key};
  const auto stop_if_large = [&](http::Response& part) {
    if (part.body.size() <= most || part.status != 200) return;
    const auto told = parse_integer(http::header_value(part.headers, "Content-Length"));
    fetched.size = told ? static_cast<std::uint64_t>(*told) : part.body.size();
    fetched.extent = Extent::header;
    fetched.bytes = part.body.substr(0, std::min(header_size(part.body), most));
    throw Enough();
  };
  http::Response response;
  try {
    response = client.send({.method = "GET",
                            .target = message_path(item.key) + "/$value",
                            .timeout = kDownloadTime,
                            .max_response = std::numeric_limits<std::uint32_t>::max(),
                            .on_progress = stop_if_large});
  } catch (const Enough&) {
    return fetched;
  }
  if (response.status == 404) return std::nullopt;
  if (response.status != 200) {
    const auto error = refusal("hand over a message", response);
    // One protected message must not pass for a dead sign-in, which stops the whole account.
    throw Error(response.status == 401 ? Code::unauthorized : Code::upstream, error.what());
  }
  if (response.body.empty()) {
    throw Error(Code::upstream, "Microsoft handed over an empty message. Try again later.");
  }
  fetched.size = response.body.size();
  fetched.bytes = std::move(response.body);
  return fetched;
}

}  // namespace postern::connectors::graph::mail
