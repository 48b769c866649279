// Calendars as vdirsyncer keeps them. Other programs write here too.
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <system_error>

#include "connectors/calendar/source.hpp"
#include "policy/values/unicode.hpp"

namespace postern::connectors {
namespace {

namespace fs = std::filesystem;
using File = std::unique_ptr<FILE, int (*)(FILE*)>;

File open_file(const std::string& path, const char* mode) {
  return {fopen(path.c_str(), mode), fclose};
}

// Empty unless it is a regular file.
std::string etag_of(const std::string& path) {
  struct stat about{};
  if (stat(path.c_str(), &about) != 0 || !S_ISREG(about.st_mode)) return "";
  return cat(about.st_ino, '-', about.st_size, '-', about.st_mtim.tv_sec, '.',
             about.st_mtim.tv_nsec);
}

std::optional<std::string> bytes_of(const std::string& path) {
  std::error_code fault;
  const auto size = fs::file_size(path, fault);
  if (fault || size > kLargestCalendarObject) return std::nullopt;
  std::string bytes(size, '\0');
  const auto file = open_file(path, "rbe");
  if (!file || fread(bytes.data(), 1, size, file.get()) != size) return std::nullopt;
  return bytes;
}

bool is_ics(std::string_view name) { return lower(name).ends_with(".ics"); }

// In order, without hidden ones.
Strings names_in(const std::string& path) {
  Strings names;
  std::error_code fault;
  for (fs::directory_iterator at(path, fault), end; !fault && at != end; at.increment(fault)) {
    if (auto name = at->path().filename().string(); !name.starts_with('.')) {
      names.push_back(std::move(name));
    }
  }
  if (fault) {
    throw Error(Code::upstream, cat("The calendar folder cannot be read: ", fault.message(),
                                    ". Check the account's --ics."));
  }
  std::ranges::sort(names);
  return names;
}

// Through to the disk. If false, errno says why.
bool store(const std::string& path, std::string_view bytes) {
  const int flags = O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC | O_NOFOLLOW;
  const int descriptor = open(path.c_str(), flags, 0600);
  if (descriptor < 0) return false;
  const File file(fdopen(descriptor, "wb"), fclose);
  return file && fwrite(bytes.data(), 1, bytes.size(), file.get()) == bytes.size() &&
         fflush(file.get()) == 0 && fsync(fileno(file.get())) == 0;
}

class IcsFolder final : public CalendarSource {
 public:
  explicit IcsFolder(std::string path) : path_(std::move(path)) {}

  Collections list() override {
    Collections found;
    bool has_own = false;
    for (const auto& name : names_in(path_)) {
      const auto path = cat(path_, '/', name);
      std::error_code fault;
      has_own = has_own || is_ics(name);
      if (!is_ics(name) && fs::is_directory(path, fault)) found.all.push_back(collection_at(path));
    }
    if (has_own || found.all.empty()) found.all.insert(found.all.begin(), collection_at(path_));
    return found;
  }

  CalendarChanges changes(const Collection& calendar, const std::string& /*token*/) override {
    CalendarChanges found{.whole = true};
    for (const auto& name : names_in(calendar.url)) {
      auto etag = is_ics(name) ? etag_of(cat(calendar.url, '/', name)) : "";
      if (!etag.empty()) found.present[name] = std::move(etag);
    }
    return found;
  }

  std::vector<CalendarObject> fetch(const Collection& calendar, const Strings& names) override {
    std::vector<CalendarObject> objects;
    for (const auto& name : names) {
      const auto path = cat(calendar.url, '/', name);
      const auto etag = etag_of(path);
      if (etag.empty()) continue;
      auto bytes = bytes_of(path);
      objects.push_back({name, bytes ? etag : "", std::move(bytes).value_or("")});
    }
    return objects;
  }

  Written write(const Collection& calendar, const CalendarObject& object,
                const std::function<void()>& commit) override {
    const auto path = cat(calendar.url, '/', object.name);
    const auto partial = cat(calendar.url, "/.postern-", getpid(), '-', gettid());
    const std::unique_ptr<const char, int (*)(const char*)> tidy(partial.c_str(), unlink);
    const auto failure = [] {
      return Written{Written::refused, cat("The calendar's file cannot be written: ",
                                           std::generic_category().message(errno), '.')};
    };
    if (!object.bytes.empty() && !store(partial, object.bytes)) return failure();
    commit();
    if (etag_of(path) != object.etag) return {Written::changed};
    if ((object.bytes.empty() ? unlink(path.c_str()) : rename(partial.c_str(), path.c_str())) !=
        0) {
      return failure();
    }
    if (const auto folder = open_file(calendar.url, "re")) fsync(fileno(folder.get()));
    return {};
  }

 private:
  static Collection collection_at(const std::string& path) {
    std::string name(trim(bytes_of(path + "/displayname").value_or("")));
    if (name.empty()) name = fs::path(path).filename().string();
    return {path, repair_utf8(name), access(path.c_str(), W_OK) == 0};
  }

  std::string path_;
};

}  // namespace

std::unique_ptr<CalendarSource> open_ics_folder(std::string path) {
  return std::make_unique<IcsFolder>(std::move(path));
}

}  // namespace postern::connectors
