// Fetches messages, always with BODY.PEEK. A server's sizes may be estimates, so every request
// names its own bound.
#include "connectors/imap/download.hpp"

#include "connectors/imap/gmail.hpp"
#include "connectors/imap/skeleton.hpp"

namespace postern::connectors::imap {
namespace {

constexpr std::size_t kLargestRange = INT32_MAX - 1;
constexpr std::size_t kSmallAttachment = 32768;
constexpr std::size_t kSlack = ResponseReader::kUsualLiterals;

Value* string_item(Value& items, std::string_view name) {
  auto* value = items.find(name);
  return value != nullptr && value->kind == Value::Kind::string ? value : nullptr;
}

}  // namespace

Download::Download(const std::vector<std::int64_t>& uids, const FetchLimits& limits,
                   const std::function<void(Fetched)>& each)
    : limits_(limits), each_(each) {
  limits_.most = std::clamp<std::size_t>(limits.most, 1, kLargestRange);
  limits_.whole_up_to = std::min(limits.whole_up_to, limits_.most);
  for (const auto uid : uids) pending_[uid].key = cat(uid);
}

std::optional<Error> Download::run(const Open& open) {
  describe(open());
  for (const auto uid : pending_uids()) {
    const auto& id = pending_.at(uid).stable_id;
    if (!id.empty() && limits_.is_known && limits_.is_known(id)) hand_over(uid, Extent::none, "");
  }
  fetch_small(open());
  for (const auto uid : pending_uids()) fetch_large(open, uid);
  if (pending_.empty()) return std::nullopt;
  // The rest have probably been removed just now. After a NOOP the server must admit that.
  auto& connection = open();
  connection.run(Command("NOOP"));
  describe(connection);
  if (pending_.empty()) return std::nullopt;
  return connection.refusal(cat("hand over message ", pending_.begin()->first), complaint_);
}

// Learns all but the bytes, and forgets the messages that are gone.
void Download::describe(Connection& connection) {
  if (pending_.empty()) return;
  const auto items = cat("(UID FLAGS INTERNALDATE RFC822.SIZE", label_item(connection.selection()),
                         is_gmail(connection) ? " X-GM-MSGID)" : ")");
  std::map<std::int64_t, Fetched> found;
  const auto add = [&](std::int64_t uid, const Value& message) {
    const auto* size = message.find("RFC822.SIZE");
    if (size == nullptr || !pending_.contains(uid)) return false;
    if (is_shown(connection.selection(), message) != true) return true;
    auto& about = found[uid];
    about.key = cat(uid);
    about.size = size->number().value_or(0);
    if (const auto* flags = message.find("FLAGS")) about.flags = read_flags(*flags);
    if (const auto* id = message.find("X-GM-MSGID")) about.stable_id = id->text;
    const auto* date = message.find("INTERNALDATE");
    about.arrived = read_date_time(date != nullptr ? date->text : "")
                        .value_or(std::chrono::floor<Seconds>(std::chrono::system_clock::now()));
    return true;
  };
  auto answer = connection.fetch(write_uids(pending_uids()), items, add);
  if (!answer.ok()) {
    // Servers may say NO of messages that have just gone (RFC 2180 section 4.1.2).
    connection.run(Command("NOOP"));
    found.clear();
    answer = connection.fetch(write_uids(pending_uids()), items, add);
  }
  if (!answer.ok()) throw connection.refusal("describe the messages", answer);
  pending_ = std::move(found);
}

void Download::fetch_small(Connection& connection) {
  auto uids = pending_uids();
  std::erase_if(uids, [this](auto uid) { return pending_.at(uid).size > limits_.whole_up_to; });
  if (uids.empty()) return;
  const auto range = limits_.whole_up_to + 1;  // The extra byte shows a size that was too low.
  const auto take = [this](std::int64_t uid, Value& message) {
    auto* body = string_item(message, "BODY[]");
    if (body == nullptr || !pending_.contains(uid)) return false;
    const bool vanished = body->text.empty() && pending_.at(uid).size > 0;
    if (!vanished && body->text.size() <= limits_.whole_up_to) {
      hand_over(uid, Extent::whole, std::move(body->text));
    }
    return true;
  };
  connection.fetch(write_uids(uids), cat("(UID BODY.PEEK[]<0.", range, ">)"), take, range + kSlack);
}

void Download::fetch_large(const Open& open, std::int64_t uid) {
  std::optional<std::string> bytes;
  try {
    bytes = fetch_skeleton(open(), uid);
  } catch (const Malformed&) {
    // One message's absurd structure costs the connection, but must not stop the sync.
  }
  if (bytes) return hand_over(uid, Extent::skeleton, std::move(*bytes));
  if (pending_.at(uid).size <= limits_.most) {
    bytes = fetch_start(open(), uid, "", limits_.most + 1);
    if (!bytes) return;
    if (bytes->size() <= limits_.most) return hand_over(uid, Extent::whole, std::move(*bytes));
    pending_.at(uid).size = bytes->size();
  }
  bytes = fetch_start(open(), uid, "HEADER", limits_.most);
  if (bytes) hand_over(uid, Extent::header, std::move(*bytes));
}

std::optional<std::string> Download::fetch_skeleton(Connection& connection, std::int64_t uid) {
  if (limits_.whole_up_to == limits_.most && pending_.at(uid).size <= limits_.most) {
    return std::nullopt;
  }
  std::optional<Skeleton> skeleton;
  connection.fetch(cat(uid), "(UID BODYSTRUCTURE)", [&](std::int64_t of, const Value& message) {
    const auto* structure = message.find("BODYSTRUCTURE");
    if (of != uid || structure == nullptr) return false;
    skeleton = Skeleton::plan(*structure, std::min(kSmallAttachment, limits_.whole_up_to));
    return true;
  });
  if (!skeleton || skeleton->size() > limits_.most) return std::nullopt;

  const auto sections = skeleton->sections();
  std::string items = "(UID";
  for (const auto& section : sections) items += cat(" BODY.PEEK[", section, "]");
  std::map<std::string, std::string> fetched;
  std::size_t total = 0;
  const auto take = [&](std::int64_t of, Value& message) {
    const auto before = fetched.size();
    for (const auto& section : sections) {
      auto* value = string_item(message, cat("BODY[", section, "]"));
      if (of != uid || value == nullptr) continue;
      total += value->text.size();
      if (total <= limits_.most) fetched[section] = std::move(value->text);
    }
    return fetched.size() > before;
  };
  connection.fetch(cat(uid), items + ")", take, limits_.most);
  return skeleton->assemble(fetched);
}

std::optional<std::string> Download::fetch_start(Connection& connection, std::int64_t uid,
                                                 std::string_view section, std::size_t size) {
  std::optional<std::string> bytes;
  const auto take = [&](std::int64_t of, Value& message) {
    auto* value = string_item(message, cat("BODY[", section, "]"));
    if (of != uid || value == nullptr) return false;
    bytes = std::move(value->text);
    return true;
  };
  auto answer = connection.fetch(cat(uid), cat("(UID BODY.PEEK[", section, "]<0.", size, ">)"),
                                 take, size + kSlack);
  if (answer.ok() && bytes && !bytes->empty()) return bytes;
  complaint_ = std::move(answer);
  return std::nullopt;
}

void Download::hand_over(std::int64_t uid, Extent extent, std::string bytes) {
  auto message = std::move(pending_.at(uid));
  pending_.erase(uid);
  if (extent == Extent::whole) message.size = bytes.size();
  message.extent = extent;
  message.bytes = std::move(bytes);
  each_(std::move(message));
}

std::vector<std::int64_t> Download::pending_uids() const {
  return mapped(pending_, [](const auto& entry) { return entry.first; });
}

}  // namespace postern::connectors::imap
