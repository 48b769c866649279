// CalDAV (RFC 4791), with discovery (RFC 6764) and sync tokens (RFC 6578). The server supplies all
// input. Its own words stay out of errors, which agents may see.
#include "connectors/calendar/dav.hpp"
#include "policy/values/unicode.hpp"

namespace postern::connectors {
namespace {

using namespace dav;

constexpr std::string_view kCalendarServer = "{http://calendarserver.org/ns/}";
constexpr int kMostPages = 1000;

std::string document(std::string_view root, std::string_view content) {
  return cat(R"(<?xml version="1.0" encoding="utf-8"?><)", root,
             R"( xmlns:d="DAV:" xmlns:c="urn:ietf:params:xml:ns:caldav")",
             R"( xmlns:s="http://calendarserver.org/ns/">)", content, "</", root, '>');
}

std::string escaped(std::string_view text) {
  std::string out;
  for (const char c : text)
    out += c == '&' ? "&amp;" : c == '<' ? "&lt;" : c == '>' ? "&gt;" : cat(c);
  return out;
}

Error failure(const Answer& answer, std::string_view doing) {
  if (answer.obstacle) return *answer.obstacle;
  const int status = answer.response.status;
  return {Code::upstream,
          cat("The calendar server answered ", status, status == 207 ? " with broken XML" : "",
              " when asked to ", doing, '.')};
}

// The name of a member of the calendar. Empty for anything else, such as the calendar itself.
std::string name_in(const Collection& calendar, const Resource& resource) {
  const auto path = path_of(resource.url);
  if (!path.starts_with(path_of(calendar.url))) return "";
  const auto name = path.substr(path_of(calendar.url).size());
  return contains(name, '/') || name == "." || name == ".." ? "" : std::string(name);
}

std::string etag_of(const Resource& resource) {
  return std::string(trim(text_of(resource.property(kDav, "getetag"))));
}

bool holds_events(const Resource& resource) {
  if (child(resource.property(kDav, "resourcetype"), kCalDav, "calendar").empty()) return false;
  const auto kinds =
      children(resource.property(kCalDav, "supported-calendar-component-set"), kCalDav, "comp");
  return kinds.empty() || std::ranges::any_of(kinds, [](pugi::xml_node kind) {
           return iequals(kind.attribute("name").value(), "VEVENT");
         });
}

bool is_writable(const Resource& resource) {
  const auto rights =
      children(resource.property(kDav, "current-user-privilege-set"), kDav, "privilege");
  return rights.empty() || std::ranges::any_of(rights, [](pugi::xml_node right) {
           const auto has = [&](const char* name) { return !child(right, kDav, name).empty(); };
           return has("all") || has("write") || has("write-content") || has("bind");
         });
}

bool is_same_place(std::string_view a, std::string_view b) {
  const auto bare = [](std::string_view url) {
    const auto path = path_of(url);
    return lower(path.substr(0, path.find_last_not_of('/') + 1));
  };
  return !a.empty() && !b.empty() && bare(a) == bare(b);
}

bool is_shared(const Resource& resource, std::string_view principal) {
  if (!child(resource.property(kDav, "resourcetype"), kCalendarServer, "shared").empty())
    return true;
  const std::string owner(trim(text_of(child(resource.property(kDav, "owner"), kDav, "href"))));
  // At Google, each further calendar that a person makes is its own owner.
  return owner.starts_with('/') && owner.find("group.calendar.google.com") == npos &&
         !is_same_place(resolve(resource.url, owner), principal);
}

class CalDav final : public CalendarSource {
 public:
  explicit CalDav(DavLogin login) : quirks_(login.quirks), session_(std::move(login)) {}

  Collections list() override {
    if (homes_.empty()) discover();
    Collections found{.addresses = addresses_};
    std::string usual;
    for (const auto& home : homes_) {
      const auto answer =
          find(home, "1",
               "<d:resourcetype/><d:displayname/><d:sync-token/><s:getctag/>"
               "<d:current-user-privilege-set/><c:supported-calendar-component-set/>"
               "<d:owner/><c:schedule-default-calendar-URL/>");
      if (answer.multistatus.empty()) throw failure(answer, "list the calendars");
      for (const auto& resource : answer.resources) {
        if (holds_events(resource)) found.all.push_back(collection_of(resource, home));
      }
      // RFC 6638 section 9.2.
      for (const auto& href : hrefs(answer, kCalDav, "schedule-default-calendar-URL"))
        usual = resolve(answer.url, href);
    }
    // Then the server has a second name for the owner, and no busy time must be lost over that.
    if (std::ranges::all_of(found.all, &Collection::shared)) {
      for (auto& calendar : found.all) calendar.shared = false;
    }
    // Google names no default, and calls the main calendar by the owner's address.
    std::ranges::stable_sort(found.all, {}, [&](const Collection& one) {
      return std::tuple(!is_same_place(one.url, usual), !contains(addresses_, lower(one.name)),
                        one.name);
    });
    return found;
  }

  CalendarChanges changes(const Collection& calendar, const std::string& token) override {
    if (auto since = token.empty() ? std::nullopt : changes_since(calendar, token)) return *since;
    const auto answer = find(calendar.url, "1", "<d:getetag/><d:resourcetype/>");
    if (answer.multistatus.empty()) throw failure(answer, "list a calendar");
    CalendarChanges found{.whole = true};
    for (const auto& resource : answer.resources) {
      const auto name = name_in(calendar, resource);
      if (!name.empty() && resource.status != 404) found.present[name] = etag_of(resource);
    }
    return found;
  }

  std::vector<CalendarObject> fetch(const Collection& calendar, const Strings& names) override {
    std::string content = "<d:prop><d:getetag/><c:calendar-data/></d:prop>";
    for (const auto& name : names) {
      content += cat("<d:href>", escaped(cat(path_of(calendar.url), name)), "</d:href>");
    }
    std::map<std::string, CalendarObject> given;
    const auto answer = ask(calendar.url, "REPORT", "1", document("c:calendar-multiget", content));
    for (const auto& resource : answer.resources) {
      const auto name = name_in(calendar, resource);
      given[name] = {name, etag_of(resource), text_of(resource.property(kCalDav, "calendar-data"))};
    }
    // One bad event can spoil the answer for all, so what is missing is asked for by itself.
    std::vector<CalendarObject> objects;
    for (const auto& name : names) {
      auto object = given[name].bytes.empty() ? get(calendar, name) : std::move(given[name]);
      if (object && object->bytes.size() > kLargestCalendarObject) object->bytes.clear();
      if (object) objects.push_back(std::move(*object));
    }
    return objects;
  }

  Written write(const Collection& calendar, const CalendarObject& object,
                const std::function<void()>& commit) override {
    // Some servers ignore If-None-Match. This also finds a server that is down while that is safe.
    const auto present = get(calendar, object.name);
    if (present && present->bytes.empty())
      return {Written::retry, "The calendar server is failing."};
    if (present.has_value() == object.etag.empty()) return {Written::changed};
    http::Headers headers;
    if (!object.etag.empty()) {
      headers.emplace_back("If-Match", object.etag);
    } else if (!quirks_.ignores_if_none_match) {
      headers.emplace_back("If-None-Match", "*");
    }
    if (!object.bytes.empty()) headers.emplace_back("Content-Type", "text/calendar; charset=utf-8");
    commit();
    try {
      const auto answer =
          session_.send(calendar.url + object.name, object.bytes.empty() ? "DELETE" : "PUT",
                        headers, object.bytes);
      const int status = answer.response.status;
      const auto detail = failure(answer, "store the change").message();
      if (answer.obstacle || status == 423) return {Written::retry, detail};
      if (status / 100 == 2 && status != 207) return {};
      if (status == 412 || (status == 404 && present)) return {Written::changed};
      // To delete it and store it anew would get past this, and mail every guest twice.
      if (status == 409) {
        return {Written::refused,
                "The calendar server says that this conflicts with what it holds, so nothing was "
                "written. Make the change in the owner's calendar app."};
      }
      if (status / 100 == 4 || status == 507) return {Written::refused, detail};
      return look_back(calendar, object, detail);
    } catch (const Error& error) {
      return look_back(calendar, object, error.what());
    }
  }

 private:
  Answer ask(const std::string& url, std::string_view method, const char* depth,
             const std::string& body) {
    auto answer = session_.send(
        url, method, {{"Depth", depth}, {"Content-Type", "application/xml; charset=utf-8"}}, body);
    if (answer.obstacle) throw failure(answer, "");
    return answer;
  }

  Answer find(const std::string& url, const char* depth, std::string_view properties) {
    return ask(url, "PROPFIND", depth,
               document("d:propfind", cat("<d:prop>", properties, "</d:prop>")));
  }

  static Strings hrefs(const Answer& answer, std::string_view space, std::string_view property) {
    Strings found;
    for (const auto& resource : answer.resources) {
      for (const auto href : children(resource.property(space, property), kDav, "href")) {
        found.emplace_back(trim(text_of(href)));
      }
    }
    return found;
  }

  void discover() {
    for (const auto& url : {session_.start(), resolve(session_.start(), "/.well-known/caldav")}) {
      const auto first = find(url, "0", "<d:current-user-principal/><d:resourcetype/>");
      const auto named = hrefs(first, kDav, "current-user-principal");
      if (first.multistatus.empty()) continue;
      const auto principal = find(named.empty() ? first.url : resolve(first.url, named.front()),
                                  "0", "<c:calendar-home-set/><c:calendar-user-address-set/>");
      principal_ = principal.url;
      for (const auto& address : hrefs(principal, kCalDav, "calendar-user-address-set")) {
        if (istarts_with(address, "mailto:")) addresses_.push_back(lower(address.substr(7)));
      }
      // The URL of one calendar means that one alone.
      if (!first.resources.empty() && holds_events(first.resources.front())) {
        homes_ = {first.url};
        return;
      }
      for (const auto& home : hrefs(principal, kCalDav, "calendar-home-set")) {
        homes_.push_back(resolve(principal.url, home));
      }
      if (!homes_.empty()) return;
    }
    throw Error(Code::upstream,
                "No CalDAV service was found at that URL, nor at its /.well-known/caldav. Give the "
                "URL that your provider names for CalDAV.");
  }

  // RFC 6638 section 2. A failure must not pass for a no, or guests would be told twice.
  bool schedules(const std::string& url) {
    if (const auto known = schedules_.find(url); known != schedules_.end()) return known->second;
    const auto answer = session_.send(url, "OPTIONS");
    const int status = answer.response.status;
    if (answer.obstacle || (status >= 500 && status != 501)) {
      throw failure(answer, "name its features");
    }
    return schedules_[url] =
               lower(answer.header("DAV")).find("calendar-auto-schedule") != std::string::npos;
  }

  Collection collection_of(const Resource& resource, const std::string& home) {
    Collection calendar{.url = resource.url + (resource.url.ends_with('/') ? "" : "/"),
                        .name = repair_utf8(trim(text_of(resource.property(kDav, "displayname")))),
                        .writable = is_writable(resource),
                        .token = std::string(trim(text_of(resource.property(kDav, "sync-token"))))};
    calendar.shared = is_shared(resource, principal_);
    calendar.version = calendar.token + text_of(resource.property(kCalendarServer, "getctag"));
    calendar.schedules = quirks_.schedules || schedules(home) || schedules(calendar.url);
    const auto segments = split(calendar.url, '/');
    if (calendar.name.empty()) calendar.name = segments[segments.size() - 2];
    return calendar;
  }

  // Nothing if the server no longer knows the token.
  std::optional<CalendarChanges> changes_since(const Collection& calendar, std::string token) {
    CalendarChanges found;
    for (int page = 0; page < kMostPages; ++page) {
      const auto answer =
          ask(calendar.url, "REPORT", "0",
              document("d:sync-collection", cat("<d:sync-token>", escaped(token),
                                                "</d:sync-token><d:sync-level>1"
                                                "</d:sync-level><d:prop><d:getetag/></d:prop>")));
      if (answer.multistatus.empty()) break;
      bool more = false;
      for (const auto& resource : answer.resources) {
        const auto name = name_in(calendar, resource);
        more = more || resource.status == 507;
        if (name.empty()) continue;
        found.present[name] = etag_of(resource);
        if (resource.status != 404) continue;
        found.present.erase(name);
        found.removed.push_back(name);
      }
      if (!more) return found;
      token = trim(text_of(child(answer.multistatus, kDav, "sync-token")));
    }
    return std::nullopt;
  }

  std::optional<CalendarObject> get(const Collection& calendar, const std::string& name) {
    auto answer = session_.send(calendar.url + name, "GET");
    const int status = answer.response.status;
    if (answer.obstacle) throw failure(answer, "");
    if (status == 404 || status == 410) return std::nullopt;
    if (status != 200) return CalendarObject{name};
    return CalendarObject{name, answer.header("ETag"), std::move(answer.response.body)};
  }

  // After a write whose answer was lost. Finding the old version proves nothing: the server may
  // still be at work.
  Written look_back(const Collection& calendar, const CalendarObject& object, std::string detail) {
    try {
      const auto found = get(calendar, object.name);
      const bool there =
          found && !found->bytes.empty() && (object.etag.empty() || found->bytes == object.bytes);
      if (object.bytes.empty() ? !found : there) return {};
    } catch (const Error& error) {
      detail += cat(' ', error.what());
    }
    return {Written::unknown, std::move(detail)};
  }

  CalendarQuirks quirks_;
  Session session_;
  std::string principal_;
  Strings homes_, addresses_;
  std::map<std::string, bool> schedules_;
};

}  // namespace

std::unique_ptr<CalendarSource> open_caldav(DavLogin login) {
  return std::make_unique<CalDav>(std::move(login));
}

}  // namespace postern::connectors
