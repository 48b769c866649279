// An agent chose the paths and the bytes, and the owner approved them. Each new file is written
// beside its place and renamed into it, so no write goes through a link, hard or symbolic.
#include <fcntl.h>
#include <unistd.h>

#include <cstdio>
#include <map>

#include "gateway/base/crypto.hpp"
#include "gateway/features/runs/sandbox/changes.hpp"
#include "gateway/features/runs/sandbox/layout.hpp"

namespace postern::sandbox {
namespace {

using Type = Entry::Type;

Error changed(const std::string& path) {
  return {Code::conflict, cat(shown_path(path), " has changed since the run began.")};
}

class Writer : boost::noncopyable {
 public:
  explicit Writer(const ChangeSet& set) : folder_(set.folder), tree_(Tree::at(set.folder)) {
    for (const auto& change : set.changes) {
      if (change.left_out.empty()) changes_[change.path] = &change;
    }
  }
  ~Writer() {
    for (const auto& [path, draft] : drafts_) {
      ::unlinkat(tree_.open(parent_of(draft), O_PATH).get(), name_of(draft).c_str(), 0);
    }
  }

  // Throws `conflict` unless everything is as the run found it.
  void check(const Strings& secrets) const {
    for (const auto& [path, change] : changes_) {
      if (is_within_any(cat(folder_, '/', path), secrets)) {
        throw Error(Code::conflict, cat(shown_path(path), " is part of Postern's home."));
      }
      if (change->stale || tree_.read(path) != change->before) throw changed(path);
      if (const auto anchor = anchor_of(path); !S_ISDIR(tree_.status(anchor).st_mode)) {
        throw changed(anchor);
      }
      if (change->before.type != Type::folder || change->after.type != Type::file) continue;
      tree_.walk(
          [this](const std::string& below, const auto&) {
            if (!changes_.contains(below)) throw changed(below);
            return true;
          },
          path);
    }
  }

  // Does all that is likely to fail, and changes nothing.
  void draft() {
    for (const auto& [path, change] : changes_) {
      const auto anchor = anchor_of(path);
      const auto touched = change->before.type == Type::none ? anchor : parent_of(path);
      if (::faccessat(tree_.folder(touched).get(), ".", W_OK, AT_EACCESS) != 0) {
        throw file_error("write in", cat(folder_, '/', shown_path(touched)));
      }
      if (!change->writes_file()) continue;
      const auto& draft = drafts_[path] = cat(anchor, '/', crypto::random_id(".postern-"));
      const auto file = tree_.open(draft, O_WRONLY | O_CREAT | O_EXCL, 0600);
      if (!file) throw file_error("write", shown_path(path));
      write_all(file, change->new_bytes, shown_path(path));
      const bool replaces = change->before.type == Type::file;
      const auto model = tree_.status(replaces ? path : anchor);
      mode_t mode = model.st_mode & (replaces ? 0777 : 0644);
      if (!replaces || change->after.executable != change->before.executable) {
        mode = (mode & 0666) | (change->after.executable ? S_IXUSR | (mode & 0444) >> 2 : 0);
      }
      finish(file, model, mode, path);
    }
  }

  void commit() {
    for (auto last = changes_.rbegin(); last != changes_.rend(); ++last) {
      const auto& [path, change] = *last;
      const auto was = change->before.type;
      if (was == Type::none || (was != Type::folder && change->writes_file())) continue;
      const int flags = was == Type::folder ? AT_REMOVEDIR : 0;
      if (::unlinkat(tree_.folder(parent_of(path)).get(), name_of(path).c_str(), flags) == 0) {
        ++done;
      } else if (errno != ENOTEMPTY) {  // A folder stays for what the agent never saw in it.
        throw file_error("delete", shown_path(path));
      }
    }
    for (const auto& [path, change] : changes_) {
      if (change->after.type == Type::none) continue;
      change->writes_file() ? put_file(*change) : put_folder(path);
      ++done;
    }
  }

  int done = 0;

 private:
  // The nearest folder above that is there both before and after.
  std::string anchor_of(std::string path) const {
    do {
      path = parent_of(path);
    } while (changes_.contains(path));
    return path;
  }

  // Where root applies changes, they go to the owner of what was there.
  static void finish(const Descriptor& file, const struct stat& model, mode_t mode,
                     const std::string& path) {
    const bool owned = ::fchown(file.get(), model.st_uid, model.st_gid) == 0 || errno == EPERM;
    if (!owned || ::fchmod(file.get(), mode) != 0 || ::fsync(file.get()) != 0) {
      throw file_error("write", shown_path(path));
    }
  }

  void put_folder(const std::string& path) const {
    if (::mkdirat(tree_.folder(parent_of(path)).get(), name_of(path).c_str(), 0700) != 0) {
      throw file_error("make", shown_path(path));
    }
    const auto model = tree_.status(parent_of(path));
    finish(tree_.folder(path), model, model.st_mode & 02755, path);
  }

  void put_file(const Change& change) {
    const auto& path = change.path;
    const auto& draft = drafts_.at(path);
    const auto parent = tree_.folder(parent_of(path));
    if (::renameat(tree_.folder(parent_of(draft)).get(), name_of(draft).c_str(), parent.get(),
                   name_of(path).c_str()) != 0) {
      throw file_error("write", shown_path(path));
    }
    ::fsync(parent.get());
    drafts_.erase(path);
  }

  std::string folder_;
  Tree tree_;
  std::map<std::string, const Change*> changes_;
  std::map<std::string, std::string> drafts_;  // For each path, where its bytes wait.
};

}  // namespace

Outcome apply(const ChangeSet& set, const Strings& secrets) {
  std::optional<Writer> writer;
  try {
    writer.emplace(set);
    writer->check(secrets);
    writer->draft();
    writer->check(secrets);  // Drafting takes time.
    writer->commit();
    return {};
  } catch (const Error& error) {
    if (writer && writer->done > 0) {
      return {Outcome::failed, cat(error.what(), " It stopped there, after ",
                                   counted(writer->done, "other change"), ".")};
    }
    return {error.code() == Code::conflict ? Outcome::failed : Outcome::retry,
            cat(error.what(), " Nothing was written.")};
  }
}

}  // namespace postern::sandbox
