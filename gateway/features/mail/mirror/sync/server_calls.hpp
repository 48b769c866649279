// What callers need of the server, done on a connection of its own so that no sync delays it.
// Account's header says what each call does.
#pragma once

#include <chrono>
#include <mutex>

#include "gateway/features/mail/mirror/sync/copier.hpp"

namespace postern::mirror {

// Safe for many threads, which take turns.
class ServerCalls {
 public:
  explicit ServerCalls(Replica& replica) : replica_(replica), copier_(replica) {}

  void cancel() { copier_.cancel(); }
  void hang_up_if_idle();

  std::optional<Folder> find_folder(std::string_view name);
  std::string append(Role role, std::string_view bytes, connectors::Flags flags);
  Strings find_copies(Role role, std::string_view message_id);
  void refresh(Role role);
  void remove_draft(std::string_view id);
  void set_flags(std::string_view id, const std::string& folder, connectors::Flags add,
                 connectors::Flags remove);
  void check_labels(const std::string& folder, const Strings& labels);
  void set_labels(std::string_view id, const std::string& folder, const Strings& add,
                  const Strings& remove);
  void make_folder(const Folder& folder);
  void move(std::string_view id, const std::string& folder, const std::string& to);
  void label(std::string_view id, const std::string& folder, const std::string& with);
  // All the bytes of the message, from its copy in that folder.
  std::string download(std::string_view id, const std::string& folder);

 private:
  std::unique_lock<std::timed_mutex> take_turn();
  std::optional<FolderRow> folder_for(Role role);
  std::vector<connectors::Location> locate(std::string_view id, const std::string& folder);
  std::vector<connectors::Location> require(std::string_view id, const std::string& folder);
  FolderRow target(const std::string& name);
  void list_after_change(std::string_view id, const std::string& folder);
  void add_to(const FolderRow& folder, const std::function<void()>& change);
  void fetch(const FolderRow& folder, const Portion& portion);
  Strings ids_in(const FolderRow& folder, std::string_view message_id);

  Replica& replica_;
  Copier copier_;
  std::timed_mutex mutex_;
  std::chrono::steady_clock::time_point last_used_;
};

}  // namespace postern::mirror
