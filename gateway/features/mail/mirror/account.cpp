#include "gateway/features/mail/mirror/account.hpp"

#include "connectors/folder_names.hpp"
#include "gateway/base/rows.hpp"
#include "gateway/features/mail/mirror/parts.hpp"
#include "gateway/features/mail/mirror/sync/masking.hpp"
#include "policy/secrets/secrets.hpp"

namespace postern::mirror {
namespace {

// Names all that the file's ids, masks and terms depend on.
std::string stamp_of(const AccountOptions& options) {
  return Names(options.id_key).tag(cat("stamp ", policy::kSecretsVersion, ' ', folding_version()));
}

}  // namespace

Account::Parts::Parts(AccountOptions given, mime::Parser& parser)
    : options(std::move(given)),
      replica{.options = options,
              .parser = parser,
              .names = Names(options.id_key),
              .store = Store({.path = options.path,
                              .stamp = stamp_of(options),
                              .clock = options.clock,
                              .changed = options.changed,
                              .damaged = [this] { sync_loop.hasten(); },
                              .ledger = options.ledger})},
      server_calls(replica),
      sync_loop(replica, [this] { server_calls.hang_up_if_idle(); }) {}

Account::Account(AccountOptions options, mime::Parser& parser)
    : parts_(std::make_unique<Parts>(std::move(options), parser)) {
  // Grants name folders by role, so a new choice must hold before the server is reached.
  const auto& roles = parts_->options.roles;
  if (roles.empty()) return;
  Store& store = parts_->replica.store;
  try {
    std::vector<Folder> folders;
    for (auto& row : store.read([](Reader& reader) { return reader.folders(); })) {
      folders.push_back(std::move(row.folder));
    }
    assign_roles(folders, roles);
    if (!folders.empty()) store.write([&](Writer& writer) { writer.set_folders(folders); });
  } catch (const sql::Failure&) {
    if (!store.repair()) throw;
  }
}

Account::~Account() { stop(); }

void Account::erase_files(const std::string& path) { Store::erase_files(path); }

const std::string& Account::name() const { return parts_->options.name; }

void Account::start() { parts_->sync_loop.start(); }

void Account::stop() {
  parts_->server_calls.cancel();
  parts_->sync_loop.stop();
}

std::uint64_t Account::request_pass() { return parts_->sync_loop.request_pass(); }

SyncStatus Account::status() const {
  auto status = parts_->sync_loop.progress().status;
  try {
    parts_->replica.store.in_snapshot([&](Reader& reader) {
      status.complete = reader.meta().complete;
      status.messages = reader.message_count();
    });
  } catch (const sql::Failure& failure) {
    status.error = failure.what();
  }
  return status;
}

std::optional<Folder> Account::find_folder(std::string_view name) {
  return parts_->server_calls.find_folder(name);
}

Folder Account::folder_called(const std::string& name) {
  if (auto found = find_folder(name)) return std::move(*found);
  auto all = mapped(parts_->replica.store.read([](Reader& reader) { return reader.folders(); }),
                    &FolderRow::folder);
  const Role role = role_named(name);
  all.push_back({role == Role::none ? name : std::string(role_name(role)), role});
  connectors::settle_roles(all);
  connectors::inherit_roles(all);
  return all.back();
}

void Account::make_folder(const Folder& folder) { parts_->server_calls.make_folder(folder); }

std::string Account::append(Role role, std::string_view bytes, connectors::Flags flags) {
  return parts_->server_calls.append(role, bytes, flags);
}

Strings Account::find_copies(Role role, std::string_view message_id) {
  return parts_->server_calls.find_copies(role, message_id);
}

void Account::remove_draft(std::string_view id) { parts_->server_calls.remove_draft(id); }

std::vector<Place> Account::places(std::string_view id) const {
  return parts_->replica.store.read([&](Reader& reader) {
    std::vector<Place> places;
    for (const auto& copy : reader.copies(reader.position_of(id))) {
      if (auto row = reader.folder(copy.folder))
        places.push_back({std::move(row->folder), copy.flags, store::unpack(copy.labels)});
    }
    return places;
  });
}

void Account::set_flags(std::string_view id, const std::string& folder, connectors::Flags add,
                        connectors::Flags remove) {
  parts_->server_calls.set_flags(id, folder, add, remove);
}

void Account::check_labels(const std::string& folder, const Strings& labels) {
  parts_->server_calls.check_labels(folder, labels);
}

void Account::set_labels(std::string_view id, const std::string& folder, const Strings& add,
                         const Strings& remove) {
  parts_->server_calls.set_labels(id, folder, add, remove);
}

void Account::move(std::string_view id, const std::string& folder, const std::string& to) {
  parts_->server_calls.move(id, folder, to);
}

std::optional<std::string> Account::unlabelled_folder() const {
  return parts_->replica.store.read([](Reader& reader) { return reader.meta(); }).unlabelled;
}

void Account::label(std::string_view id, const std::string& folder, const std::string& with) {
  parts_->server_calls.label(id, folder, with);
}

bool Account::has_written_to(const Address& address) const {
  return parts_->replica.store.read([&](Reader& reader) {
    return is_from_known(reader, parts_->options, {.from = {{"", address.key()}}});
  });
}

std::shared_ptr<const Account::Correspondents> Account::correspondents() const {
  Store& store = parts_->replica.store;
  const std::lock_guard lock(parts_->correspondents_mutex);
  const auto version = store.sent_version();
  if (parts_->correspondents && version == parts_->correspondents_version)
    return parts_->correspondents;
  Correspondents found;
  const auto is_last = [](const Strings& list, const std::string& address) {
    return !list.empty() && list.back() == address;
  };
  for (auto& [address, message_id] :
       store.read([](Reader& reader) { return reader.all_sent_to(); })) {
    if (is_last(found.written, address)) continue;
    if (is_last(found.answered, address)) found.answered.pop_back();
    (parts_->options.is_agent_mail(message_id) ? found.answered : found.written)
        .push_back(std::move(address));
  }
  parts_->correspondents_version = version;
  return parts_->correspondents = std::make_shared<const Correspondents>(std::move(found));
}

bool Account::is_filling(std::string_view folder) const {
  return parts_->replica.store.read([&](Reader& reader) {
    if (!reader.meta().listed) return true;
    return reader.any_unfilled() &&
           std::ranges::any_of(reader.folders(), [&](const FolderRow& row) {
             return !row.filled && (folder.empty() || row.folder.is_called(folder));
           });
  });
}

void Account::refresh(Role role) { parts_->server_calls.refresh(role); }

std::optional<Account::Stored> Account::stored(std::string_view id, bool with_text) const {
  return parts_->replica.store.read([&](Reader& reader) -> std::optional<Stored> {
    auto row = reader.message(reader.position_of(id));
    if (!row) return std::nullopt;
    return Stored{with_text ? reader.original(*row).message : std::move(row->heading),
                  row->received};
  });
}

}  // namespace postern::mirror
