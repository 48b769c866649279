// Where an account's calendars lie: on a CalDAV server, at Microsoft, or in a folder.
#pragma once

#include <map>
#include <memory>

#include "connectors/bearer.hpp"
#include "connectors/net/dial.hpp"
#include "connectors/quirks.hpp"
#include "policy/values/result.hpp"

namespace postern::connectors {

constexpr std::size_t kLargestCalendarObject = std::size_t{16} << 20;

struct Collection {
  std::string url;  // Or its path in the folder.
  std::string name;
  bool writable = true;
  bool schedules = false;  // The server itself tells guests of changes (RFC 6638).
  std::string version;     // If it is set and as before, nothing has changed.
  std::string token;       // From which changes can be asked for.
  bool shared = false;     // It is someone else's, who lets the owner see it.

  bool operator==(const Collection&) const = default;
};

struct Collections {
  std::vector<Collection> all;  // The server's default comes first.
  Strings addresses;            // Those that the server takes for the owner's, in lower case.
};

struct CalendarChanges {
  bool whole = false;                          // Whatever is not named is gone.
  std::map<std::string, std::string> present;  // Names and ETags.
  Strings removed;
  std::string token;  // If set, it takes the place of the collection's.
};

struct CalendarObject {
  std::string name;
  std::string etag;
  std::string bytes;

  // A list of changes gives only the ETag's first line. A write is checked against all of it.
  bool is_listed_as(std::string_view listed) const {
    return !listed.empty() && split(etag, '\n').front() == listed;
  }
  bool operator==(const CalendarObject&) const = default;
};

struct Written {
  enum Status {
    done,
    changed,  // It is not the version that was expected. Nothing was written,
    retry,    // nor in these two cases.
    refused,
    unknown,
  };
  Status status = done;
  std::string detail;  // It names no calendar and no event.
};

// For one thread at a time. Every function blocks, and throws Error.
class CalendarReader {
 public:
  virtual ~CalendarReader() = default;

  virtual Collections list() = 0;
  // Since that token, or everything.
  virtual CalendarChanges changes(const Collection& calendar, const std::string& token) = 0;
  // Leaves out those that are gone. One that cannot be had comes with no ETag and no bytes.
  virtual std::vector<CalendarObject> fetch(const Collection& calendar, const Strings& names) = 0;
};

class CalendarSource : public CalendarReader {
 public:
  // Writes only over the version with the object's ETag, or without one only where nothing is. No
  // bytes means delete. `commit` runs just before; nothing throws after it.
  virtual Written write(const Collection& calendar, const CalendarObject& object,
                        const std::function<void()>& commit) = 0;
};

struct DavLogin {
  std::string url;
  std::string user;
  std::string password;
  std::string ca_pem;
  Bearer bearer;  // If set, there is no password.
  CalendarQuirks quirks;
  net::Locate locate;  // If set, it judges the server's addresses at each connection.
};

// Throws `invalid` for a URL to which no password may go. Opens no connection.
std::unique_ptr<CalendarSource> open_caldav(DavLogin login);
// The .ics files in the folder are one calendar, and so are those of each folder in it.
std::unique_ptr<CalendarSource> open_ics_folder(std::string path);

}  // namespace postern::connectors
