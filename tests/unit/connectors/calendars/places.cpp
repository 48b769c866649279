#include "tests/unit/connectors/calendars/places.hpp"

#include <netinet/in.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <thread>

#include "connectors/graph/calendar/request.hpp"
#include "connectors/graph/calendar/source.hpp"
#include "connectors/http/client.hpp"
#include "connectors/providers/provider.hpp"
#include "tests/support/cloud.hpp"

namespace postern::test {
namespace {

using connectors::CalendarObject;
using connectors::Written;

int free_port() {
  const net::Descriptor probe(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
  sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  socklen_t size = sizeof address;
  auto* any = reinterpret_cast<sockaddr*>(&address);
  if (bind(probe.get(), any, size) != 0 || getsockname(probe.get(), any, &size) != 0) {
    throw std::runtime_error("No port is free.");
  }
  return ntohs(address.sin_port);
}

class Radicale {
 public:
  Radicale() : host_(cat("127.0.0.1:", free_port())) {
    const auto line = cat("setpriv --pdeathsig KILL radicale --config  --auth-type none ",
                          "--logging-level critical --server-hosts ", host_,
                          " --storage-filesystem-folder ", folder_.path());
    const auto pieces = split(line, ' ');
    Strings words(pieces.begin(), pieces.end());
    std::vector<char*> argv(words.size() + 1);
    std::transform(words.begin(), words.end(), argv.begin(), [](auto& one) { return one.data(); });
    posix_spawnp(&child_, argv[0], nullptr, nullptr, argv.data(), environ);
    while (!error_of([&] { http::Client::to_url(url())->connect(); }).empty()) {
      if (child_ == 0 || waitpid(child_, nullptr, WNOHANG) != 0) {
        throw std::runtime_error("Radicale did not start.");
      }
      std::this_thread::sleep_for(std::chrono::milliseconds(50));
    }
  }
  Radicale(const Radicale&) = delete;
  Radicale& operator=(const Radicale&) = delete;
  ~Radicale() {
    kill(child_, SIGKILL);
    waitpid(child_, nullptr, 0);
  }

  std::string url() const { return "http://" + host_; }

 private:
  TempFolder folder_;
  std::string host_;
  pid_t child_ = 0;
};

}  // namespace

Place::Place(Host kind) : host(kind) {
  static int places = 0;
  address = cat("owner", ++places, "@example.com");
  if (host == Host::radicale) {
    static const Radicale radicale;
    dav = {radicale.url(), address, "any"};
    http::Client::to_url(dav.url)->send({"MKCALENDAR",
                                         cat('/', address, "/work/"),
                                         {{"Authorization", "Basic " + base64(address + ":any")}}});
  } else if (host != Host::folder) {
    const auto& cloud = Cloud::shared();
    const auto providers = connectors::built_in_providers();
    const auto& gmail = *connectors::provider_named(providers, "gmail");
    dav = {.url = cat(cloud.setting("url"), "/caldav/v2/", percent_encoded(address), "/user"),
           .user = address,
           .ca_pem = cloud.ca_pem(),
           .bearer = cloud.bearer(address, join(gmail.oauth->caldav_scopes, " ")),
           .quirks = gmail.calendar};
    graph = {cloud.setting("url") + "/v1.0", address, cloud.bearer(address, "Calendars.ReadWrite"),
             cloud.ca_pem()};
  }
}

std::unique_ptr<connectors::CalendarSource> Place::open() const {
  if (host == Host::folder) return connectors::open_ics_folder(folder.path());
  return host == Host::graph ? connectors::open_graph_calendars(graph)
                             : connectors::open_caldav(dav);
}

json::object Place::steer(const json::object& body) const {
  const auto path = cat(host == Host::graph ? "graph-calendar/" : "google-caldav/", address);
  return stored_object(Cloud::shared().steer(path, body));
}

ical::Moment soon(int days, int hours) {
  static const Time today = std::chrono::floor<std::chrono::days>(std::chrono::system_clock::now());
  return to_unix(today) + (7 + days) * ical::kDay + hours * kHour;
}

void App::sync() {
  calendar = source_->list().all.at(0);
  const auto changes = source_->changes(calendar, token_);
  Strings wanted;
  for (const auto& [name, etag] : changes.present) {
    if (!objects.contains(name) || !objects[name].is_listed_as(etag)) wanted.push_back(name);
  }
  auto got = wanted.empty() ? std::vector<CalendarObject>() : source_->fetch(calendar, wanted);
  fetched += wanted.size();
  std::erase_if(objects, [&](const auto& one) {
    return changes.whole ? !changes.present.contains(one.first)
                         : contains(changes.removed, one.first);
  });
  for (const auto& object : got) objects[object.name] = object;
  token_ = changes.token.empty() ? calendar.token : changes.token;
}

ical::Reading App::read(std::string_view bytes, int days) {
  return parser_.read(bytes, {"UTC", soon(-1), soon(days), 1000});
}

Strings App::agenda() {
  sync();
  std::multimap<ical::Moment, std::string> lines;
  for (const auto& [name, object] : objects) {
    const auto reading = read(object.bytes);
    for (const auto& problem : reading.problems) lines.emplace(0, problem);
    for (const auto& at : reading.occurrences) {
      const auto& event = reading.events[at.event];
      const auto since = at.start - soon(0, 0);
      auto line = cat(event.title, ' ', since / ical::kDay, ' ',
                      event.all_day ? "all day" : cat(since % ical::kDay / kHour));
      for (const auto& guest : event.guests) {
        if (guest.person.address != place_.address) line += ' ' + guest.person.address;
      }
      lines.emplace(at.start, std::move(line));
    }
  }
  Strings sorted;
  sorted.reserve(lines.size());
  for (const auto& [start, line] : lines) sorted.push_back(line);
  return sorted;
}

ical::Edit App::creation(const std::string& title, ical::Moment start) const {
  static int made = 0;
  return {.zone = "UTC",
          .now = soon(-7),
          .owner = {"", place_.address},
          .new_uid = cat("uid", ++made),
          .title = title,
          .start = ical::When{start},
          .end = ical::When{start + kHour}};
}

ical::Edit App::change(ical::Verb verb, const std::string& title, ical::Moment key,
                       ical::Scope scope) {
  const auto fresh = creation("", 0);
  for (const auto& [name, object] : objects) {
    for (const auto& event : read(object.bytes).events) {
      if (event.title != title) continue;
      return {verb, fresh.zone, fresh.now, fresh.owner, event.uid, key, scope, fresh.new_uid};
    }
  }
  throw std::runtime_error("There is no event " + title);
}

std::vector<CalendarObject> App::propose(ical::Edit edit) {
  CalendarObject old{edit.new_uid + ".ics"};
  for (const auto& [name, object] : objects) {
    if (object.bytes.find(cat("UID:", edit.uid, "\r\n")) != std::string::npos) old = object;
  }
  const auto edited = parser_.edit(old.bytes, edit);
  edit.scope = edited.scope;
  const auto worded = [&](std::string_view before, const std::string& after) {
    return place_.host == Host::graph
               ? connectors::graph::calendar_request(parser_, edit, before, after)
               : after;
  };
  std::vector<CalendarObject> writes{{old.name, old.etag, worded(old.bytes, edited.bytes)}};
  if (!edited.second.empty()) {
    writes.push_back({edit.new_uid + ".ics", "", worded("", edited.second)});
  }
  return writes;
}

Written App::write(const CalendarObject& object) {
  if (calendar.url.empty()) sync();
  return source_->write(calendar, object, [&] { ++commits; });
}

void App::apply(const ical::Edit& edit) {
  for (const auto& object : propose(edit)) {
    const auto written = write(object);
    if (written.status != Written::done) throw std::runtime_error("Not done. " + written.detail);
  }
  sync();
}

std::string error_of(const std::function<void()>& act) {
  try {
    act();
  } catch (const Error& error) {
    return error.what();
  }
  return "";
}

}  // namespace postern::test
