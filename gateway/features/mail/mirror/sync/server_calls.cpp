#include "gateway/features/mail/mirror/sync/server_calls.hpp"

namespace postern::mirror {
namespace {

using connectors::Location;

constexpr Seconds kIdleTime{120};
// Else each caller would wait out the timeouts of all before it.
constexpr Seconds kLongestQueue{30};
// How deep into a folder that is still being filled a recent message is looked for.
constexpr std::size_t kRecentCopies = 500;

// A role goes before a name, and a name in its own letter case before any other.
std::optional<Folder> best_match(const std::vector<FolderRow>& rows, std::string_view name) {
  std::optional<Folder> best;
  const Role role = role_named(name);
  for (const auto& row : rows) {
    if (role != Role::none && row.folder.role == role) return row.folder;
    if (row.folder.name == name || (!best && row.folder.is_called(name))) best = row.folder;
  }
  return best;
}

}  // namespace

std::unique_lock<std::timed_mutex> ServerCalls::take_turn() {
  // ThreadSanitizer does not see a lock that is taken with a deadline on the steady clock.
  std::unique_lock turn(mutex_, std::chrono::system_clock::now() + kLongestQueue);
  if (!turn)
    throw Error(Code::upstream, cat("The mail server of ", replica_.options.name,
                                    " is not answering. Try again later."));
  last_used_ = std::chrono::steady_clock::now();
  return turn;
}

void ServerCalls::hang_up_if_idle() {
  const std::unique_lock turn(mutex_, std::try_to_lock);
  if (turn && std::chrono::steady_clock::now() - last_used_ > kIdleTime) copier_.hang_up();
}

std::optional<FolderRow> ServerCalls::folder_for(Role role) {
  for (auto& row : copier_.list_folders()) {
    if (row.folder.role == role) return std::move(row);
  }
  return std::nullopt;
}

void ServerCalls::fetch(const FolderRow& folder, const Portion& portion) {
  const auto shortfall = copier_.fetch(folder, portion);
  if (shortfall.refused > 0) throw Error(Code::upstream, shortfall.reason);
}

// Where the server has the message now.
std::vector<Location> ServerCalls::locate(std::string_view id, const std::string& folder) {
  try {
    const auto row = copier_.list(folder);
    if (!row.filled && replica_.store.read([&](Reader& reader) {
          return reader.orphaned_at(reader.position_of(id)).has_value();
        })) {
      fetch(row, {.queue = Queue::backlog, .most = kRecentCopies});  // It was renumbered.
    }
  } catch (const Error& error) {
    if (error.code() != Code::conflict) throw;
    copier_.list_folders();
    return {};
  }
  return replica_.store.read([&](Reader& reader) {
    std::vector<Location> locations;
    const auto row = reader.folder(folder);
    for (const auto& copy : reader.copies(reader.position_of(id))) {
      if (row && copy.folder == row->id)
        locations.push_back({folder, row->state.validity, copy.key});
    }
    return locations;
  });
}

std::vector<Location> ServerCalls::require(std::string_view id, const std::string& folder) {
  auto locations = locate(id, folder);
  if (!locations.empty()) return locations;
  const bool has_all = replica_.store.read([&](Reader& reader) {
    const auto row = reader.folder(folder);
    return !row || reader.queued(row->id, Queue::backlog, std::nullopt, 1).empty();
  });
  if (has_all) throw gone();
  throw Error(Code::upstream, "Its folder is being fetched anew. Try again when the sync is done.");
}

FolderRow ServerCalls::target(const std::string& name) {
  const auto find = [&](Reader& reader) { return reader.folder(name); };
  if (!replica_.store.read(find)) copier_.list_folders();
  auto row = replica_.store.read(find);
  if (!row) throw Error(Code::not_found, cat("There is no folder ", in_quotes(name), "."));
  return std::move(*row);
}

// Where folders are labels, a change to one copy is a change to all.
void ServerCalls::list_after_change(std::string_view id, const std::string& folder) {
  Strings names{folder};
  replica_.store.in_snapshot([&](Reader& reader) {
    if (!reader.meta().unlabelled) return;
    for (const auto& copy : reader.copies(reader.position_of(id))) {
      const auto row = reader.folder(copy.folder);
      if (row && !contains(names, row->folder.name)) names.push_back(row->folder.name);
    }
  });
  for (const auto& name : names) copier_.list(name);
}

// Makes a change that adds to the folder, and then fetches what it added.
void ServerCalls::add_to(const FolderRow& folder, const std::function<void()>& change) {
  // After a first listing, the new copy stands apart from the folder's backlog.
  if (folder.version == 0) copier_.list(folder.folder.name);
  const auto last_rank = replica_.store.read([](Reader& reader) { return reader.last_rank(); });
  change();
  const auto row = copier_.list(folder.folder.name);
  // Twice, since a copy stays queued if its message is swept away during the fetch.
  for (int round = 0; round < 2; ++round) fetch(row, {.after = last_rank});
  const bool renumbered = folder.version > 0 && row.state.validity != folder.state.validity;
  if (renumbered) fetch(row, {.queue = Queue::backlog, .most = kRecentCopies});
}

// In the order in which the folder got them.
Strings ServerCalls::ids_in(const FolderRow& folder, std::string_view message_id) {
  std::vector<std::pair<std::int64_t, std::string>> found;
  replica_.store.in_snapshot([&](Reader& reader) {
    for (const auto& link : reader.with_own(replica_.names.node(message_id))) {
      const auto copies = reader.copies(link.position);
      const auto copy = std::ranges::find(copies, folder.id, &Copy::folder);
      const auto row = reader.message(link.position);
      if (copy == copies.end() || !row || row->heading.message_id != message_id) continue;
      found.emplace_back(copy->rank, row->id);
    }
  });
  std::ranges::sort(found);
  Strings ids;
  for (auto& [rank, id] : found) ids.push_back(std::move(id));
  return ids;
}

std::optional<Folder> ServerCalls::find_folder(std::string_view name) {
  auto rows = replica_.store.read([](Reader& reader) { return reader.folders(); });
  if (rows.empty()) {
    const auto turn = take_turn();
    rows = copier_.list_folders();
  }
  return best_match(rows, name);
}

std::string ServerCalls::append(Role role, std::string_view bytes, connectors::Flags flags) {
  const auto turn = take_turn();
  auto folder = folder_for(role);
  if (!folder) {
    const auto& roles = replica_.options.roles;
    const std::string name(roles.contains(role) ? roles.at(role) : role_name(role));
    copier_.mailbox().create_folder({name, role});
    folder = folder_for(role);
  }
  if (!folder) {
    throw Error(Code::upstream, cat("The account has no folder for ", role_name(role),
                                    ". The owner can name one with `postern account set`."));
  }
  const auto& name = folder->folder.name;
  add_to(*folder, [&] { copier_.mailbox().append(name, bytes, flags); });

  const auto header = header_block(bytes);
  auto id = replica_.names.message_id({.size = bytes.size(), .bytes = std::string(header)});
  if (replica_.store.read([&](Reader& reader) { return reader.position_of(id); }) != kNowhere)
    return id;
  // The server has ids of its own, or has changed the bytes.
  const auto ids = ids_in(*folder, replica_.parser.parse(mime::Source{header}).message_id);
  if (!ids.empty()) return ids.back();
  throw Error(Code::upstream, cat("The server took the message, but does not list it in ",
                                  in_quotes(name), ". Look there before trying again."));
}

Strings ServerCalls::find_copies(Role role, std::string_view message_id) {
  const auto turn = take_turn();
  const auto folder = folder_for(role);
  if (!folder) return {};
  const auto row = copier_.list(folder->folder.name);
  fetch(row, {});
  fetch(row, {.queue = Queue::backlog, .most = kRecentCopies});
  return ids_in(row, message_id);
}

void ServerCalls::refresh(Role role) {
  const auto turn = take_turn();
  if (const auto folder = folder_for(role)) fetch(copier_.list(folder->folder.name), {});
}

void ServerCalls::remove_draft(std::string_view id) {
  const auto turn = take_turn();
  for (const auto& row : copier_.list_folders()) {
    if (row.folder.role != Role::drafts) continue;
    // A mirror that was rebuilt may not know the draft yet.
    if (!row.filled) fetch(copier_.list(row.folder.name), {.queue = Queue::backlog});
    const auto locations = locate(id, row.folder.name);
    for (const auto& location : locations) copier_.mailbox().remove(location);
    if (!locations.empty()) copier_.list(row.folder.name);
  }
}

void ServerCalls::set_flags(std::string_view id, const std::string& folder, connectors::Flags add,
                            connectors::Flags remove) {
  const auto turn = take_turn();
  for (const auto& location : require(id, folder)) {
    copier_.mailbox().set_flags(location, add, remove);
  }
  list_after_change(id, folder);
}

void ServerCalls::check_labels(const std::string& folder, const Strings& labels) {
  const auto turn = take_turn();
  copier_.mailbox().check_labels(folder, labels);
}

void ServerCalls::set_labels(std::string_view id, const std::string& folder, const Strings& add,
                             const Strings& remove) {
  const auto turn = take_turn();
  for (const auto& location : require(id, folder))
    copier_.mailbox().set_labels(location, add, remove);
  list_after_change(id, folder);
}

void ServerCalls::make_folder(const Folder& folder) {
  if (replica_.store.read([&](Reader& reader) { return reader.folder(folder.name); })) return;
  const auto turn = take_turn();
  copier_.mailbox().create_folder(folder);
  copier_.list_folders();
}

void ServerCalls::move(std::string_view id, const std::string& folder, const std::string& to) {
  const auto turn = take_turn();
  const auto locations = require(id, folder);
  if (to == folder) return;
  // The new copy comes before the old one goes, so that readers never miss the message.
  add_to(target(to), [&] {
    for (const auto& location : locations) copier_.mailbox().move(location, to);
  });
  list_after_change(id, folder);
}

void ServerCalls::label(std::string_view id, const std::string& folder, const std::string& with) {
  const auto turn = take_turn();
  const auto location = require(id, folder).front();
  add_to(target(with), [&] { copier_.mailbox().label(location, with); });
  list_after_change(id, folder);
}

std::string ServerCalls::download(std::string_view id, const std::string& folder) {
  const auto turn = take_turn();
  return copier_.download(id, require(id, folder).front());
}

}  // namespace postern::mirror
