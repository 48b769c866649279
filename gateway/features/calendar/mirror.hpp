// One account's calendars: a cache in a file and in memory, and the thread that keeps it current.
// Read it through a View.
#pragma once

#include <condition_variable>
#include <thread>

#include "connectors/ical/parser.hpp"
#include "gateway/base/clock.hpp"
#include "gateway/features/calendar/entry.hpp"

namespace postern::calendar {

class Store;

struct MirrorOptions {
  std::string path;
  std::string id_key;
  std::function<std::unique_ptr<connectors::CalendarReader>()> open;
  std::string zone;
  Seconds poll{60};
  Seconds parse_time{5};
  Clock clock = system_time;
};

struct Snapshot {
  std::string zone;  // In which dates and floating times were read.
  std::vector<std::shared_ptr<const Calendar>> calendars;
  Strings addresses;
  bool complete = false;  // A pass has ended, now or in an earlier run.
  bool down = false;      // The last pass could not list the calendars,
  Strings stale;          // or failed for those with these URLs.
};

struct SyncStatus {
  bool complete = false;
  bool awaited = false;  // A pass that was asked for has not ended.
  Strings names;
  std::size_t objects = 0;
  std::string error;
};

// Safe for many threads. Whoever starts it must stop it.
class Mirror : public std::enable_shared_from_this<Mirror> {
 public:
  explicit Mirror(MirrorOptions options);
  ~Mirror();

  void start();
  // For good. It does not wait for a server that is silent.
  void stop();
  // Asks for a pass that begins after this call, and starts the thread if need be.
  void request_pass();
  // Asks for one, and gives it a moment to end.
  void catch_up();
  SyncStatus status();

  std::shared_ptr<const Snapshot> snapshot(const std::string& zone);

 private:
  void follow();
  std::string pass(connectors::CalendarReader& source);
  void copy(connectors::CalendarReader& source, ical::Parser& parser,
            const connectors::Collection& about);
  std::shared_ptr<const Snapshot> current();
  // These three need `writing_`.
  Store& store();
  Snapshot loaded();
  void add(Calendar& calendar, std::vector<connectors::CalendarObject> objects,
           ical::Parser& parser) const;
  void publish(Snapshot snapshot);

  MirrorOptions options_;
  std::mutex writing_;  // Guards the store and options_.zone. Never held while a server is asked.
  std::unique_ptr<Store> store_;

  std::mutex mutex_;
  std::condition_variable changed_;
  std::shared_ptr<const Snapshot> snapshot_;
  std::string error_;
  std::uint64_t requested_ = 0, served_ = 0;
  bool tried_ = false, stopping_ = false, following_ = false;
  std::thread thread_;
};

}  // namespace postern::calendar
