// One account's mirror: a cache of its mailbox in a SQLite file of its own, and the connections
// that keep it current. Read it through a View.
#pragma once

#include "gateway/core/credentials/accounts.hpp"
#include "gateway/features/mail/mirror/sync/options.hpp"

namespace postern::mirror {

// Safe for many threads. What needs the server blocks, and throws Error if it fails; each change
// is in the mirror when the call returns.
class Account {
 public:
  // Opens the file, but no connection. The parser must outlive the account.
  Account(AccountOptions options, mime::Parser& parser);
  ~Account();
  static void erase_files(const std::string& path);

  const std::string& name() const;

  // Keeps the mirror current from a thread of its own, reconnecting with back-off.
  void start();
  // Ends that thread and fails every call to the server, at once and for good.
  void stop();
  // Asks for a whole pass that begins after this call, and starts the thread if need be. It has
  // ended once status().passes reaches the number given.
  std::uint64_t request_pass();
  SyncStatus status() const;

  // The folder of that name or role, asking the server if the mirror knows no folders yet.
  std::optional<Folder> find_folder(std::string_view name);
  // That folder, or else the one that would be made for that name, with the role that it would get.
  Folder folder_called(const std::string& name);
  // Does nothing if it exists.
  void make_folder(const Folder& folder);

  // Files a message and gives its id. Makes the folder if no folder has that role.
  std::string append(Role role, std::string_view bytes, connectors::Flags flags);
  // Asks the server: the ids of the messages with that Message-ID in the folder of that role.
  Strings find_copies(Role role, std::string_view message_id);
  // Removes the copies of the message that lie in Drafts, and no others.
  void remove_draft(std::string_view id);
  // Where the mirror last saw the message. Empty if it is gone.
  std::vector<Place> places(std::string_view id) const;
  // These three act on the copy in `folder`, and throw `not_found` if it is no longer there.
  void set_flags(std::string_view id, const std::string& folder, connectors::Flags add,
                 connectors::Flags remove);
  void set_labels(std::string_view id, const std::string& folder, const Strings& add,
                  const Strings& remove);
  void move(std::string_view id, const std::string& folder, const std::string& to);
  // These three are as in connectors::Mailbox. The first does not ask the server.
  std::optional<std::string> unlabelled_folder() const;
  void check_labels(const std::string& folder, const Strings& labels);
  void label(std::string_view id, const std::string& folder, const std::string& with);

  // Whether a mail in Sent that no agent wrote went to the address.
  bool has_written_to(const Address& address) const;
  // Every address that a mail in Sent went to, in lower case, once each.
  struct Correspondents {
    Strings written;
    Strings answered;  // Those to whom only agents' mail has gone.
  };
  std::shared_ptr<const Correspondents> correspondents() const;

  // Whether the folder of that name or role, or without one any folder, is still being fetched.
  // Mail that the mirror lacks is then not known to be gone.
  bool is_filling(std::string_view folder = {}) const;
  // Asks the server what has come into the folders of that role.
  void refresh(Role role);
  // The message as the owner would read it, also while it is between two folders or being
  // refetched.
  struct Stored {
    mime::Message message;
    Time received;
  };
  std::optional<Stored> stored(std::string_view id, bool with_text) const;

 private:
  friend class View;
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace postern::mirror
