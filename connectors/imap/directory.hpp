// An account's folders, and the server's own names for them.
#pragma once

#include <map>

#include "connectors/imap/connection.hpp"

namespace postern::connectors::imap {

class Directory {
 public:
  // Asks the server again.
  std::vector<Folder> refresh(Connection& connection);
  // The server's name for a folder that it lists. Throws `conflict` for any other.
  std::string locate(Connection& connection, const std::string& name);
  bool has(const std::string& name) const { return stored_names_.contains(name); }

  // Whether it is neither INBOX nor a folder to which the server gives a role.
  bool is_own_label(const std::string& name) const {
    return name != "INBOX" && name != all_mail_ &&
           std::ranges::none_of(announced_, [&](const auto& entry) {
             return entry.first != Role::none && entry.second == name;
           });
  }

  // Does nothing if the folder exists.
  void create(Connection& connection, const Folder& folder);
  // Throws for a command on this folder that failed: `conflict` only if the folder is gone.
  [[noreturn]] void fail(Connection& connection, const std::string& name, std::string_view action,
                         const Response& answer);

  // As Mailbox::unlabelled_folder().
  const std::optional<std::string>& all_mail() const { return all_mail_; }
  // The name of the folder to which the server itself gives that role, or nothing.
  std::string announced(Role role) const;

 private:
  void learn_namespace(Connection& connection);
  std::string name_for(std::string_view stored, char delimiter) const;

  std::map<std::string, std::string> stored_names_;
  std::map<Role, std::string> announced_;
  std::optional<std::string> all_mail_;
  bool knows_namespace_ = false;
  std::string prefix_;  // Such as "INBOX.", where all folders must lie under INBOX.
  char delimiter_ = '/';
};

}  // namespace postern::connectors::imap
