// The stream in an archive is a line of JSON, with `made`, `key` and `settings`, and then the
// state's SQLite file.
#include "gateway/features/upkeep/backup.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "gateway/base/zones.hpp"
#include "gateway/core/outbox/outbox.hpp"
#include "gateway/features/upkeep/archive.hpp"
#include "gateway/features/upkeep/store.hpp"
#include "policy/values/json.hpp"

namespace postern::upkeep {
namespace {

constexpr std::size_t kBlock = std::size_t{1} << 20;

// A folder in the home for one backup or restore at a time. What a killed one left there goes.
class Scratch : boost::noncopyable {
 public:
  explicit Scratch(const std::string& home) : path(home + "/postern-scratch") {
    make_folder(path);
    lock_ = Descriptor(::open(path.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
    if (!lock_) throw file_error("open", path);
    if (::flock(lock_.get(), LOCK_EX | LOCK_NB) != 0) {
      throw Error(Code::conflict,
                  "Another backup or restore of this home is under way. Wait for it.");
    }
    remove_tree(path + "/home");
    make_folder(path + "/home");
  }
  ~Scratch() { remove_tree(path); }

  const std::string path;

 private:
  Descriptor lock_;
};

// Gives the first line, and writes the rest to that file.
json::object unpack(ArchiveReader& archive, const std::string& state_file) {
  NewFile state(state_file);
  std::string line;
  bool in_line = true;
  for (auto piece = archive.read(); !piece.empty(); piece = archive.read()) {
    const auto end = in_line ? piece.find('\n') : 0;
    line += piece.substr(0, end);
    if (end == std::string::npos) continue;
    state.write(std::string_view(piece).substr(in_line ? end + 1 : 0));
    in_line = false;
  }
  state.finish();
  return stored_object(line);
}

Restored make_safe(const Home& home, Time made) {
  Database db(home.state_file());
  const auto keys = Keys::open(home, *db.read());
  Core core(home, {}, system_time, db, keys);
  Outbox outbox(core);
  if (const auto damage = store::find_damage(*core.db.read()); !damage.empty()) {
    throw invalid(cat("The state in this backup is damaged: ", damage, ". Use an earlier one."));
  }

  return core.db.write([&](Tx& tx) {
    Restored restored{made};
    store::start_over(tx.db, made, core.now());
    for (const auto& user : store::users(tx.db)) {
      core.audit.append(tx, {user.name, "", "home.restored", "allow"});
      const auto why =
          cat("Postern was restored from a backup of ", moment_words(user.time_zone, made),
              ". This had not ended then, and may have been carried out since. It will ",
              "not be tried again.");
      restored.unknown += outbox.doubt_unfinished(tx, user.id, why);
      restored.users.push_back(user.name);
    }
    return restored;
  });
}

Restored fill(ArchiveReader& archive, const std::string& folder) {
  const Scratch scratch(folder);
  const auto path = scratch.path + "/home";
  const auto about = unpack(archive, path + "/state.db");
  Home::write_key(path + "/key", from_base64(text_at(about, "key")).value_or(""));
  const Home home(path);
  auto restored = make_safe(home, from_unix(integer_at(about, "made").value_or(0)));
  Database(home.state_file()).wipe_log();

  const auto settings = from_base64(text_at(about, "settings")).value_or("");
  restored.kept_settings = exists(folder + "/settings.toml");
  if (!settings.empty() && !restored.kept_settings) write_file(folder + "/settings.toml", settings);
  remove_tree(folder + "/audit.length");  // An earlier home's would make this log look cut.
  move_file(home.state_file(), folder + "/state.db");
  try {
    move_file(home.key_file(), folder + "/key");
  } catch (const Error&) {
    remove_tree(folder + "/state.db");
    throw;
  }
  return restored;
}

}  // namespace

void write_backup(const Home& home, const std::string& file, std::string_view passphrase) {
  const Scratch scratch(home.path());
  ArchiveWriter archive(file, passphrase);
  const auto copy = scratch.path + "/home/state.db";
  const auto key = read_key(home, home.key_file());
  const auto made = system_time();
  sql::Connection state(home.state_file(), sql::Connection::Mode::read);
  store::copy_state(state, copy);
  if (sql::Connection copied(copy, sql::Connection::Mode::read); !Keys::of(copied, key)) {
    throw Error(Code::conflict, "The key was rotated meanwhile. Try again.");
  }
  const auto settings = exists(home.settings_file()) ? read_file(home.settings_file()) : "";
  archive.write(
      to_text(json::object{
          {"made", to_unix(made)}, {"key", base64(key)}, {"settings", base64(settings)}}) +
      '\n');
  const Descriptor bytes(::open(copy.c_str(), O_RDONLY | O_CLOEXEC));
  if (!bytes) throw file_error("read", copy);
  for (std::string block; !(block = read_up_to(bytes, kBlock, copy)).empty();) archive.write(block);
  archive.finish();
}

Restored restore_backup(const std::string& file, const std::string& folder,
                        const std::function<std::string()>& passphrase, bool needs_passphrase) {
  // What an earlier home left would be taken for this one's.
  for (const char* name : {"key", "state.db", "state.db-wal", "mirrors"}) {
    if (!exists(cat(folder, '/', name))) continue;
    throw Error(Code::conflict,
                cat(folder, " has `", name, "` already, and a restore overwrites nothing. Name a ",
                    "new folder with --home, or move key, state.db* and mirrors out of this one."));
  }
  ArchiveReader archive(file, passphrase);
  // Anyone can write a backup that has none.
  if (needs_passphrase && !archive.has_passphrase()) {
    throw invalid(cat(file, " has no passphrase. If yours had one, this file is another. If not, ",
                      "leave --passphrase out."));
  }
  const bool is_new = !exists(folder);
  Home::prepare(folder);
  try {
    return fill(archive, folder);
  } catch (...) {
    if (is_new) ::rmdir(folder.c_str());
    throw;
  }
}

}  // namespace postern::upkeep
