// One snapshot of one account, as one scope sees it. Every message that a View gives out has
// passed see(), and nothing else about the account may shape an answer.
#pragma once

#include <unordered_map>

#include "gateway/features/mail/mirror/store/reader.hpp"
#include "gateway/features/mail/mirror/view.hpp"

namespace postern::mirror {

// A message in scope.
struct VisibleMessage {
  MessageRow row;
  policy::ReadAccess access;
  std::vector<const FolderRow*> folders;  // In scope, by name. They live as long as the reader.
  bool unread = false;
  bool flagged = false;
  bool answered = false;
  Strings labels;  // Those that the scope may see.

  bool has_attachment() const { return access.bodies && (row.traits & kHasAttachment) != 0; }
};

class ScopedReader {
 public:
  ScopedReader(Reader& reader, const std::string& account, const policy::ReadScope& scope)
      : reader_(reader), account_(account), scope_(scope) {}

  Reader& reader() const { return reader_; }
  const std::string& account() const { return account_; }
  const policy::ReadScope& scope() const { return scope_; }

  // Whether the scope may know of the account.
  bool covers_account();
  // Those in scope, by name. For a run, only those that have a role and hold some of its mail.
  const std::vector<const FolderRow*>& folders();
  // At least all that a run could see, newest first.
  std::vector<Position> run_positions();

  std::optional<VisibleMessage> see(Position position);
  std::optional<VisibleMessage> see(std::string_view id) { return see(reader_.position_of(id)); }
  Summary summary(const VisibleMessage& visible);
  Mail mail(const VisibleMessage& visible);
  Node root(Node node);
  // Oldest first.
  std::vector<VisibleMessage> thread(Node root);
  // Spares the search for the root of a message whose thread is known.
  void place(const VisibleMessage& visible, Node root) { roots_[visible.row.top] = root; }

 private:
  const FolderRow* folder(std::int64_t id);
  std::optional<policy::Circulation> circulation(const MessageRow& row);
  void add_labels(VisibleMessage& visible, const Copy& copy, const Folder& place);
  std::optional<VisibleMessage> answered_by(const VisibleMessage& reply);
  std::optional<Node> parent(Node node);

  Reader& reader_;
  const std::string& account_;
  const policy::ReadScope& scope_;
  std::unordered_map<std::int64_t, std::optional<FolderRow>> folder_by_id_;  // Empty: not in scope.
  std::optional<std::vector<const FolderRow*>> folders_;
  std::unordered_map<Node, Node> roots_;
  std::optional<bool> folders_are_labels_;
};

}  // namespace postern::mirror
