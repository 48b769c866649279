// An empty calendar at each kind of source, and an app that uses one as the gateway does.
#pragma once

#include <map>
#include <memory>
#include <string>

#include "connectors/calendar/source.hpp"
#include "connectors/graph/login.hpp"
#include "connectors/ical/parser.hpp"
#include "policy/values/json.hpp"
#include "tests/support/lab.hpp"

namespace postern::test {

enum class Host { folder, radicale, google, graph };

struct Place {
  explicit Place(Host kind);
  std::unique_ptr<connectors::CalendarSource> open() const;
  // Steers its double.
  json::object steer(const json::object& body = {}) const;
  Strings mailed() const { return strings_at(steer(), "mailed"); }

  Host host;
  std::string address;
  TempFolder folder;
  connectors::DavLogin dav;
  connectors::GraphLogin graph;
};

constexpr ical::Moment kHour = 3600;
// So long after a midnight in UTC that is a week from now.
ical::Moment soon(int days, int hours = 10);

class App {
 public:
  explicit App(const Place& place) : place_(place), source_(place.open()) {}

  // Keeps its copy by tokens and ETags. Throws Error.
  void sync();
  void sync_whole() {
    token_.clear();
    sync();
  }
  // After a sync, by start: "TITLE DAY HOUR" as soon() counts them, and each guest.
  Strings agenda();
  ical::Reading read(std::string_view bytes, int days = 60);

  ical::Edit creation(const std::string& title, ical::Moment start) const;
  // Of the event that had that title at the last sync.
  ical::Edit change(ical::Verb verb, const std::string& title, ical::Moment key,
                    ical::Scope scope = ical::Scope::all);
  // What would be written. Throws `invalid`.
  std::vector<connectors::CalendarObject> propose(ical::Edit edit);
  connectors::Written write(const connectors::CalendarObject& object);
  // Throws unless it is all written. Then it syncs.
  void apply(const ical::Edit& edit);

  connectors::CalendarSource& source() { return *source_; }

  connectors::Collection calendar;
  std::map<std::string, connectors::CalendarObject> objects;
  int commits = 0;
  std::size_t fetched = 0;

 private:
  const Place& place_;
  std::unique_ptr<connectors::CalendarSource> source_;
  ical::Parser parser_{std::chrono::seconds(30)};
  std::string token_;
};

// The message of the Error that it throws, or nothing.
std::string error_of(const std::function<void()>& act);

}  // namespace postern::test
