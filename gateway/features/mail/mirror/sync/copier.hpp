// One connection to the mail server, and the steps that copy what it holds into the mirror. Two
// of these may work on one mirror at once.
#pragma once

#include <memory>
#include <mutex>

#include "gateway/features/mail/mirror/sync/meter.hpp"

namespace postern::mirror {

// Puts the owner's choice of folders over the server's.
void assign_roles(std::vector<Folder>& folders, const std::map<Role, std::string>& roles);

inline Error gone() {
  return {Code::not_found, "The message is no longer where it was. Search for it again."};
}

// Which of a folder's queued copies to fetch.
struct Portion {
  Queue queue = Queue::fresh;
  std::optional<std::int64_t> after;  // A rank.
  std::size_t most = SIZE_MAX;
  bool can_wait = false;                      // For another day, if the provider limits downloads.
  std::function<void(std::size_t)> progress;  // Told the size of each batch. May use the Copier.
};

// Copies that could not be fetched, and were set aside for the next pass.
struct Shortfall {
  std::size_t missing = 0;  // The server no longer had them.
  std::size_t refused = 0;
  std::string reason;  // For the last that was refused.
  std::string pause;   // Why the rest has to wait, if it does. That stays queued.
};

// For one thread at a time, but for wake() and cancel().
class Copier {
 public:
  explicit Copier(Replica& replica) : replica_(replica), meter_(replica) {}

  connectors::Mailbox& mailbox();
  void hang_up();
  void wake();
  void cancel();
  Meter& meter() { return meter_; }

  // The steps below do this themselves.
  void count_downloads();

  // Brings the list of folders up to date, and gives it.
  std::vector<FolderRow> list_folders();
  // Brings a folder's keys and flags up to date, and queues what is new. Throws `conflict` if the
  // folder is gone.
  FolderRow list(const std::string& folder);
  // What that folder's last listing said of mail that the server withholds.
  std::string withheld(const std::string& folder) { return withheld_[folder]; }

  // The names of those that need no listing, since they are known to be unchanged.
  Strings pass_over_unchanged(const std::vector<FolderRow>& folders);

  Shortfall fetch(const FolderRow& folder, const Portion& portion);
  // The whole of the message with that id. Throws `not_found` if it is no longer there.
  std::string download(std::string_view id, const connectors::Location& location);
  // Whether the provider's limit on downloads leaves room for what can wait.
  bool has_room_to_spare() { return room(true) > 0; }

 private:
  std::int64_t room(bool can_wait);
  void require_room();

  Replica& replica_;
  Meter meter_;
  std::map<std::string, std::string> withheld_;
  std::mutex mutex_;
  std::unique_ptr<connectors::Mailbox> mailbox_;
  bool cancelled_ = false;
};

}  // namespace postern::mirror
