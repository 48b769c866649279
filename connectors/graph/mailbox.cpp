// A Mailbox on Graph. A folder's validity is its id.
#include <array>
#include <map>

#include "connectors/folder_names.hpp"
#include "connectors/graph/directory.hpp"
#include "connectors/graph/folder_index.hpp"
#include "connectors/graph/mail.hpp"
#include "connectors/graph/upload.hpp"

namespace postern::connectors::graph::mail {
namespace {

// Graph tells of changes only by calling a public URL, so it is asked.
constexpr Seconds kPoll{5};

// Outlook shows a mail as answered by PidTagIconIndex and PidTagLastVerbExecuted ([MS-OXOMSG]).
json::array answered_marks(bool answered) {
  return {json::object{{"id", "Integer 0x1080"}, {"value", answered ? "261" : "-1"}},
          json::object{{"id", "Integer 0x1081"}, {"value", answered ? "102" : "0"}}};
}

class GraphMailbox final : public Mailbox {
 public:
  explicit GraphMailbox(GraphLogin login) : login_(std::move(login)) {}

  std::vector<Folder> folders() override {
    auto all = directory_.refresh();
    std::erase_if(watched_, [&](const auto& entry) {
      return std::ranges::find(all, entry.first, &Folder::name) == all.end();
    });
    return all;
  }

  void create_folder(const Folder& folder) override { directory_.create(folder.name); }

  Listing list(const std::string& folder, const FolderState& known,
               std::optional<Time> since) override {
    const auto id = directory_.id_of(folder, known.validity);
    auto& watched = watch(folder, id);
    auto listing = watched.index->list(client_, cancel_, known, since);
    watched.link = link_in(listing.cursor);
    return listing;
  }

  void fetch(const std::string& folder, const std::string& validity,
             std::span<const std::string> keys, const FetchLimits& limits,
             const std::function<void(Fetched)>& each) override {
    for (const auto& item : open(folder, validity).find(client_, cancel_, keys)) {
      if (auto fetched = download(client_, item, limits.most)) each(std::move(*fetched));
    }
  }

  void append(const std::string& folder, std::string_view bytes, Flags flags) override {
    const auto folder_id = directory_.id_of(folder);
    if ((flags & kDraft) == 0) throw invalid("Microsoft takes a message only as a draft.");
    const auto draft = create_draft(client_, login_, bytes, &cancel_);
    const auto id = text_at(draft, "id");
    const Flags present = flag_at(draft, "isRead") ? kDraft | kSeen : kDraft;
    patch(id, flags & ~present, present & ~flags);
    if (text_at(draft, "parentFolderId") != folder_id) move_to(id, folder_id);
    doubt({folder, folder_id, id});
  }

  void set_flags(const Location& where, Flags add, Flags remove) override {
    if (((add | remove) & (kDraft | kDeleted)) != 0) {
      throw invalid("Microsoft cannot mark a message as a draft or as deleted.");
    }
    if (!is_there(where)) throw no_such_message(where.folder);
    patch(where.key, add, remove);
    doubt(where);
  }

  void check_labels(const std::string& /*folder*/, const Strings& labels) override {
    for (const auto& label : labels) {
      if (label.find_first_of(",;") == npos) continue;
      throw invalid(cat(in_quotes(label),
                        " cannot be a category in Outlook. Leave out commas and semicolons."));
    }
  }

  // Graph takes only the whole list.
  void set_labels(const Location& where, const Strings& add, const Strings& remove) override {
    if (!is_there(where)) throw no_such_message(where.folder);
    const auto path = message_path(where.key);
    auto names =
        strings_at(client_.get(path + "?$select=categories", "describe a message"), "categories");
    std::erase_if(names, [&](const std::string& name) {
      return contains(remove, name) || contains(add, name);
    });
    names.insert(names.end(), add.begin(), add.end());
    change("PATCH", path, {{"categories", to_array(names)}}, "label the message");
    doubt(where);
  }

  void move(const Location& where, const std::string& folder) override {
    directory_.refresh();  // The target may have been renamed, or deleted with all it holds.
    const auto target = directory_.id_of(folder);
    if (!is_there(where)) throw no_such_message(where.folder);
    if (target == where.validity) return;
    move_to(where.key, target);
    doubt(where);
    doubt({folder, target, where.key});
  }

  void remove(const Location& where) override {
    if (!is_there(where)) return;
    const auto response = client_.send({.method = "DELETE", .target = message_path(where.key)});
    if (response.status != 204 && response.status != 404) {
      throw refusal("remove the draft", response);
    }
    doubt(where);
  }

  bool wait(const std::string& folder, Seconds timeout) override {
    const auto deadline = net::after(timeout);
    auto& link = watch(folder, directory_.id_of(folder)).link;
    for (;;) {
      net::check_cancel(cancel_);
      if (wake_.take()) return false;
      if (link.empty() || has_news(client_, link)) return true;
      std::array woken = {pollfd{wake_.fd(), POLLIN, 0}};
      const auto until = std::min(deadline, net::after(kPoll));
      if (!net::poll_until(woken, until, &cancel_) && until == deadline) return false;
    }
  }

  void wake() override { wake_.raise(); }
  void cancel() override { cancel_.raise(); }

 private:
  struct Watched {
    std::string id;
    std::shared_ptr<FolderIndex> index;
    std::string link;  // From the last listing.
  };

  Watched& watch(const std::string& folder, const std::string& id) {
    auto& watched = watched_[folder];
    if (watched.id != id) watched = {id, FolderIndex::of(login_, id)};
    return watched;
  }

  FolderIndex& open(const std::string& folder, const std::string& validity) {
    if (directory_.id_of(folder, validity) != validity) throw folder_renumbered(folder);
    return *watch(folder, validity).index;
  }

  // Whether the message is still there. Its id alone would reach it in any folder,
  // and would reach a draft that the owner has rewritten or sent.
  bool is_there(const Location& where) {
    return !open(where.folder, where.validity).find(client_, cancel_, {&where.key, 1}).empty();
  }

  void doubt(const Location& where) {
    watch(where.folder, where.validity).index->doubt(id_in(where.key));
  }

  void change(std::string method, std::string target, const json::object& body,
              std::string_view action) {
    const auto response = client_.send({.method = std::move(method),
                                        .target = std::move(target),
                                        .headers = {{"Content-Type", "application/json"}},
                                        .body = to_text(body)});
    if (response.status / 100 != 2) throw refusal(action, response);
  }

  void patch(const std::string& key, Flags add, Flags remove) {
    const auto touches = [&](Flags flag) { return ((add | remove) & flag) != 0; };
    const auto stays = [&](Flags flag) { return (remove & flag) == 0; };
    json::object body;
    if (touches(kSeen)) body["isRead"] = stays(kSeen);
    if (touches(kFlagged)) {
      body["flag"] = json::object{{"flagStatus", stays(kFlagged) ? "flagged" : "notFlagged"}};
    }
    if (touches(kAnswered))
      body["singleValueExtendedProperties"] = answered_marks(stays(kAnswered));
    if (!body.empty()) change("PATCH", message_path(key), body, "mark the message");
  }

  void move_to(const std::string& key, const std::string& folder_id) {
    change("POST", message_path(key) + "/move", {{"destinationId", folder_id}}, "move the message");
  }

  const GraphLogin login_;
  net::Signal cancel_;
  net::Signal wake_;
  Client client_{login_, &cancel_};
  Directory directory_{client_, login_.address};
  std::map<std::string, Watched> watched_;  // By Folder::name.
};

}  // namespace
}  // namespace postern::connectors::graph::mail

namespace postern::connectors {

std::unique_ptr<Mailbox> open_graph_mailbox(GraphLogin login) {
  return std::make_unique<graph::mail::GraphMailbox>(std::move(login));
}

}  // namespace postern::connectors
