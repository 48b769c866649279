// The file in which one account's calendars are mirrored, as the source gave them.
#pragma once

#include "connectors/calendar/source.hpp"
#include "gateway/base/sqlite.hpp"

namespace postern::calendar {

// For one thread at a time.
class Store {
 public:
  // A file that is damaged or of another version is begun anew.
  explicit Store(const std::string& path);

  // Nothing until a whole pass has been stored.
  std::optional<Strings> addresses();
  std::vector<connectors::Collection> calendars();
  std::vector<connectors::CalendarObject> objects(const std::string& url);

  void save(const connectors::Collection& calendar,
            const std::vector<connectors::CalendarObject>& objects, const Strings& removed);
  // Ends a pass: orders the calendars, and drops those that are gone.
  void save(const connectors::Collections& listed);

 private:
  bool open(const std::string& path);

  std::unique_ptr<sql::Connection> db_;
};

}  // namespace postern::calendar
