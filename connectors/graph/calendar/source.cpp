// Graph's delta covers a span of time, and does not say of which series a removed occurrence was.
// So it tells what to fetch, and a list of all ids and ETags settles what it leaves open.
#include "connectors/graph/calendar/source.hpp"

#include <cctype>
#include <chrono>
#include <set>
#include <utility>

#include "connectors/graph/calendar/render.hpp"
#include "connectors/graph/calendar/request.hpp"
#include "connectors/graph/client.hpp"

namespace postern::connectors {
namespace {

using graph::Item;
using std::chrono::days;
using Steady = std::chrono::steady_clock;

constexpr days kPast{35}, kFuture{400}, kSpanLasts{30}, kAround{2};
constexpr std::chrono::minutes kListEvery{15};
constexpr std::chrono::hours kDeltaRest{1};
constexpr std::size_t kFetchSingly = 20;
constexpr std::string_view kSelect =
    "$select=id,type,subject,body,bodyPreview,location,start,end,isAllDay,isCancelled,isOrganizer,"
    "isOnlineMeeting,organizer,attendees,responseStatus,showAs,sensitivity,recurrence,"
    "originalStart,originalStartTimeZone,iCalUId,transactionId,onlineMeeting,isReminderOn,"
    "reminderMinutesBeforeStart";
constexpr std::string_view kReading = "read a calendar";

Time now() { return std::chrono::floor<Seconds>(std::chrono::system_clock::now()); }

std::string span(Time from, Time to) {
  return cat("startDateTime=", rfc3339(from), "&endDateTime=", rfc3339(to));
}

std::string event_url(const Collection& calendar, std::string_view id) {
  return cat(calendar.url, "/events/", percent_encoded(id));
}

http::Headers preferring(const std::string& zone = "") {
  return {{"Prefer", cat(R"(odata.maxpagesize=200, outlook.body-content-type="text")",
                         zone.empty() ? "" : cat(", outlook.timezone=\"", zone, '"'))}};
}

bool is_series(const json::object& event) { return text_at(event, "type") == "seriesMaster"; }

// On whose clock a series repeats. Nothing if that has no name.
std::optional<std::string> zone_of(const json::object& series) {
  auto zone = text_at(object_at(object_at(series, "recurrence"), "range"), "recurrenceTimeZone");
  if (zone.empty()) zone = text_at(series, "originalStartTimeZone");
  if (flag_at(series, "isAllDay") || zone == "UTC" || zone == "tzone://Microsoft/Utc") return "";
  const bool plain = std::ranges::all_of(zone, [](unsigned char c) {
    return std::isalnum(c) != 0 || contains(std::string_view(" ./_+-()"), c);
  });
  return plain && !zone.empty() ? std::optional(zone) : std::nullopt;
}

Written outcome_of(const http::Response& response, bool creates) {
  const int status = response.status;
  const auto code = graph::fault_code(response);
  if (status / 100 == 2 || (creates && code == "ErrorDuplicateTransactionId")) return {};
  if (!creates && (status == 404 || status == 409 || status == 412)) return {Written::changed};
  if (code == "ErrorOccurrenceCrossingBoundary") {
    return {Written::refused,
            "Outlook cannot move an occurrence to the day of another of its series, so nothing was "
            "written. Cancel this one, and create a single event."};
  }
  auto detail = graph::refusal("store the change", response).message();
  if (status == 401 || status == 403 || status == 429) return {Written::retry, std::move(detail)};
  if (status / 100 == 4 || status == 507) return {Written::refused, std::move(detail)};
  return {Written::unknown,
          cat("Microsoft answered ", status, ", and may have stored the change.")};
}

class GraphCalendars final : public CalendarSource {
 public:
  explicit GraphCalendars(GraphLogin login)
      : own_{lower(login.address)}, client_(std::move(login)) {}

  Collections list() override {
    std::vector<json::object> all;
    client_.each("/me/calendars?$select=id,name,canEdit,isDefaultCalendar,owner&$top=100",
                 "list the calendars", [&](const json::object& one) {
                   all.insert(flag_at(one, "isDefaultCalendar") ? all.begin() : all.end(), one);
                 });
    // To take this for true would empty the mirror.
    if (all.empty()) {
      throw Error(Code::upstream,
                  "Microsoft listed no calendar, though every mailbox has one. Try again later.");
    }
    Collections found;
    for (const auto& one : all) {
      const auto url = "/me/calendars/" + percent_encoded(text_at(one, "id"));
      const auto owner = lower(text_at(object_at(one, "owner"), "address"));
      const bool known = owner.empty() || contains(own_, owner);
      if (!known && flag_at(one, "isDefaultCalendar")) {
        own_.push_back(owner);
      } else if (!known) {
        shared_.insert(url);  // A change there would be sent in its owner's name.
      }
      found.all.push_back({.url = url,
                           .name = text_at(one, "name"),
                           .writable = flag_at(one, "canEdit") && !shared_.contains(url),
                           .schedules = true,
                           .shared = shared_.contains(url)});
    }
    found.addresses = own_;
    return found;
  }

  // A token is the time at which the delta's span was chosen, a space, and the delta link.
  CalendarChanges changes(const Collection& calendar, const std::string& token) override {
    at_hand_.reset();
    CalendarChanges found{.token = token};
    const auto settled = try_delta(calendar, found);
    const bool is_due = Steady::now() >= next_listing_[calendar.url];
    if (settled == true && !is_due) return found;
    const auto touched = std::exchange(found.present, {});
    client_.each(calendar.url + "/events?$select=id,type&$top=1000", kReading,
                 [&](const json::object& event) {
                   const auto id = text_at(event, "id");
                   // A change to one occurrence leaves the ETag of its series as it is.
                   const bool doubted =
                       is_series(event) && (settled ? touched.contains(id) : is_due);
                   found.present[id] = doubted ? "" : text_at(event, "@odata.etag");
                 });
    found.whole = true;
    if (settled || is_due) next_listing_[calendar.url] = Steady::now() + kListEvery;
    return found;
  }

  std::vector<CalendarObject> fetch(const Collection& calendar, const Strings& names) override {
    if (names.size() > kFetchSingly && !at_hand_) {
      std::map<std::string, json::object> all;
      client_.each(
          cat(calendar.url, "/events?$top=200&", kSelect), kReading,
          [&](const json::object& event) { all[text_at(event, "id")] = event; }, preferring());
      at_hand_ = std::move(all);
    }
    std::vector<CalendarObject> objects;
    for (const auto& name : names) {
      const auto item = load(calendar, name);
      if (!item) continue;
      auto& object = objects.emplace_back(CalendarObject{name, item->version()});
      if (item->event.empty()) continue;
      object.bytes = graph::render(*item, shared_.contains(calendar.url) ? Strings() : own_);
      if (object.bytes.size() > kLargestCalendarObject) object.bytes.clear();
    }
    return objects;
  }

  Written write(const Collection& calendar, const CalendarObject& object,
                const std::function<void()>& commit) override {
    at_hand_.reset();
    const auto wanted = stored_object(object.bytes);
    const bool creates = object.etag.empty();
    http::Request request{.method = text_at(wanted, "method"), .target = calendar.url + "/events"};
    if (!creates) {
      const auto item = load(calendar, object.name);
      if (item && item->event.empty()) return {Written::retry, "Microsoft cannot read the event."};
      if (!item || item->version() != object.etag) return {Written::changed};
      const auto when = optional_text(wanted, "occurrence");
      const auto event = when ? occurrence(calendar, *item, parse_time(*when).value())
                              : std::optional(item->event);
      if (!event) return {Written::changed};
      const auto action = text_at(wanted, "action");
      request.target =
          cat(event_url(calendar, text_at(*event, "id")), action.empty() ? "" : "/", action);
      if (action.empty()) request.headers = {{"If-Match", text_at(*event, "@odata.etag")}};
    }
    if (wanted.contains("body")) {
      request.headers.emplace_back("Content-Type", "application/json");
      request.body = to_text(wanted.at("body"));
    }
    bool committed = false;
    request.before_writing = [&] {
      commit();
      committed = true;
    };
    try {
      return outcome_of(client_.send(std::move(request)), creates);
    } catch (const Error& error) {
      if (!committed) throw;
      return {Written::unknown, error.what()};
    }
  }

 private:
  // For some calendars the delta repeats a page without end, or ends in 503. The list must then
  // serve alone, and this gives nothing.
  std::optional<bool> try_delta(const Collection& calendar, CalendarChanges& found) {
    auto& next = next_delta_[calendar.url];
    try {
      if (Steady::now() >= next) return follow_delta(calendar, found);
    } catch (const Error& error) {
      if (error.code() != Code::upstream) throw;
      next = Steady::now() + kDeltaRest;
    }
    return std::nullopt;
  }

  // False if more may have changed than `found` then names.
  bool follow_delta(const Collection& calendar, CalendarChanges& found) {
    const auto gap = found.token.find(' ');
    const auto since = parse_integer(found.token.substr(0, gap));
    if (since && gap != std::string::npos && now() - kSpanLasts < from_unix(*since)) {
      try {
        bool removed = false;
        const auto take = [&](const json::object& event) {
          const auto series = text_at(event, "seriesMasterId");
          if (event.contains("@removed")) {
            removed = true;
          } else if (series.empty() && !is_series(event)) {
            found.present[text_at(event, "id")] = text_at(event, "@odata.etag");
          } else {
            found.present[series.empty() ? text_at(event, "id") : series] = "";
          }
        };
        const auto link = client_.each(found.token.substr(gap + 1), kReading, take, preferring());
        // While nothing changes the old link serves, and the mirror has nothing to store.
        if (removed || !found.present.empty()) found.token = cat(*since, ' ', link);
        if (!link.empty()) return !removed;
      } catch (const Error& error) {
        if (error.code() != Code::conflict) throw;
      }
    }
    const auto link = client_.each(
        cat(calendar.url, "/calendarView/delta?", span(now() - kPast, now() + kFuture)), kReading,
        [](const json::object& /*event*/) {}, preferring());
    found.token = link.empty() ? "none" : cat(to_unix(now()), ' ', link);
    return false;
  }

  // Nothing if it is gone, and an empty object if Graph fails on this one request.
  std::optional<json::object> get(const std::string& target, const std::string& zone = "") {
    const auto response =
        client_.send({.method = "GET", .target = target, .headers = preferring(zone)});
    if (response.status == 404) return std::nullopt;
    if (response.status == 400 || response.status == 500) return json::object();
    if (response.status != 200) throw graph::refusal(kReading, response);
    if (auto event = graph::body_of(response); event.contains("id")) return event;
    throw Error(Code::upstream, "Microsoft gave an event that cannot be read. Try again later.");
  }

  std::vector<json::object> instances(const std::string& url, Time from, Time to) {
    std::vector<json::object> all;
    client_.each(
        cat(url, "/instances?", span(from, to), "&$top=200&", kSelect), kReading,
        [&](const json::object& event) { all.push_back(event); }, preferring());
    return all;
  }

  std::optional<Item> load(const Collection& calendar, const std::string& id) {
    const auto url = event_url(calendar, id);
    auto event = at_hand_ && at_hand_->contains(id)
                     ? std::optional(std::move(at_hand_->extract(id).mapped()))
                     : get(cat(url, '?', kSelect));
    if (!event) return std::nullopt;
    if (!is_series(*event)) return Item{std::move(*event)};
    if (const auto zone = zone_of(*event)) {
      const auto whole = get(cat(url, '?', kSelect, ",cancelledOccurrences,exceptionOccurrences",
                                 "&$expand=exceptionOccurrences"),
                             *zone);
      if (!whole) return std::nullopt;
      const auto given = text_at(object_at(*whole, "start"), "timeZone");
      if (!graph::rule_of(object_at(*whole, "recurrence")).empty() &&
          !whole->contains("exceptionOccurrences@odata.nextLink")) {
        Item item{*whole, given == "UTC" ? "" : given};
        for (const auto& other : array_at(*whole, "exceptionOccurrences")) {
          if (other.is_object()) item.others.push_back(other.get_object());
        }
        if (item.zone.empty() == zone->empty()) return item;
      }
    }
    // No RRULE would surely give its dates, so Graph's own are shown.
    const Time today = std::chrono::floor<days>(now());
    return Item{std::move(*event), "", instances(url, today - kPast, today + kFuture), true};
  }

  std::optional<json::object> occurrence(const Collection& calendar, const Item& item, Time when) {
    for (const auto& other : item.others) {
      if (item.key_of(other) == to_unix(when)) return other;
    }
    const auto url = event_url(calendar, text_at(item.event, "id"));
    for (auto& one : instances(url, when - kAround, when + kAround)) {
      if (item.key_of(one) == to_unix(when) && text_at(one, "type") == "occurrence") {
        return std::move(one);
      }
    }
    return std::nullopt;
  }

  Strings own_;
  graph::Client client_;
  std::set<std::string> shared_;
  std::map<std::string, Steady::time_point> next_listing_, next_delta_;  // By URL.
  std::optional<std::map<std::string, json::object>> at_hand_;           // By id, for one pass.
};

}  // namespace

std::unique_ptr<CalendarSource> open_graph_calendars(GraphLogin login) {
  return std::make_unique<GraphCalendars>(std::move(login));
}

}  // namespace postern::connectors
