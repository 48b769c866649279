#include "gateway/features/mail/mirror/account.hpp"

#include "gateway/features/mail/mirror/parts.hpp"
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
                              .damaged = [this] { sync_loop.hasten(); }})},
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
        places.push_back({std::move(row->folder), copy.flags});
    }
    return places;
  });
}

void Account::set_flags(std::string_view id, const std::string& folder, connectors::Flags add,
                        connectors::Flags remove) {
  parts_->server_calls.set_flags(id, folder, add, remove);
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

bool Account::has_written_to(const Address& address,
                             const std::function<bool(std::string_view)>& skip) const {
  return parts_->replica.store.read([&](Reader& reader) {
    return reader.any_sent_to(address.key(), [&](const MessageRow& row) {
      return !skip || !skip(row.heading.message_id);
    });
  });
}

std::shared_ptr<const Strings> Account::correspondents() const {
  Store& store = parts_->replica.store;
  const std::lock_guard lock(parts_->correspondents_mutex);
  const auto version = store.sent_version();
  if (!parts_->correspondents || version != parts_->correspondents_version) {
    parts_->correspondents = std::make_shared<const Strings>(
        store.read([](Reader& reader) { return reader.sent_addresses(); }));
    parts_->correspondents_version = version;
  }
  return parts_->correspondents;
}

}  // namespace postern::mirror
