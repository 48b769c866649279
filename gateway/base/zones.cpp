#include "gateway/base/zones.hpp"

#include <cctz/time_zone.h>

#include "gateway/base/files.hpp"

namespace postern {

bool is_time_zone(const std::string& name) {
  cctz::time_zone zone;
  // cctz would also open a path.
  return !name.empty() && name.front() != '/' && name.find_first_of(".:") == std::string::npos &&
         cctz::load_time_zone(name, &zone);
}

std::vector<std::string> time_zones() {
  std::vector<std::string> names{"UTC"};
  const auto table = read_file("/usr/share/zoneinfo/zone.tab");
  for (const auto line : split(table, '\n')) {
    if (const auto columns = split(line, '\t'); columns.size() > 2 && !line.starts_with('#'))
      names.emplace_back(columns[2]);
  }
  std::ranges::sort(names);
  return names;
}

std::string system_time_zone() {
  if (auto name = environment("TZ"); is_time_zone(name)) return name;
  constexpr std::string_view kFolder = "zoneinfo/";
  const auto target = link_target("/etc/localtime");
  const auto at = target.find(kFolder);
  auto name = at == std::string::npos ? "" : target.substr(at + kFolder.size());
  return is_time_zone(name) && name != "Etc/UTC" ? name : "UTC";
}

int utc_offset(const std::string& zone, Time time) {
  cctz::time_zone loaded;
  cctz::load_time_zone(zone, &loaded);
  return loaded.lookup(time).offset;
}

struct WallClock::Zone {
  cctz::time_zone rules;
};

WallClock::WallClock(const std::string& zone) {
  Zone loaded;
  cctz::load_time_zone(zone, &loaded.rules);
  zone_ = std::make_shared<const Zone>(loaded);
}

Time WallClock::local(Time time) const { return time + Seconds(zone_->rules.lookup(time).offset); }

Time WallClock::time(Time local) const {
  return zone_->rules.lookup(cctz::civil_second() + to_unix(local)).pre;
}

Time WallClock::midnight(Time time, int days_later) const {
  return this->time(std::chrono::floor<std::chrono::days>(local(time)) +
                    std::chrono::days(days_later));
}

std::string WallClock::format(const char* pattern, Time time) const {
  return cctz::format(pattern, time, zone_->rules);
}

std::string WallClock::rfc3339(Time time) const {
  // Some zones were once off by seconds, which RFC 3339 cannot say.
  const auto offset = (local(time) - time).count();
  return offset == 0 || offset % 60 != 0 ? postern::rfc3339(time)
                                         : format("%E4Y-%m-%dT%H:%M:%S%Ez", time);
}

Result<Time> WallClock::parse(std::string_view text) const {
  constexpr std::size_t kDateSize = 10;
  auto parsed = parse_time(text);
  if (!parsed || trim(text).find_first_of("Zz+-", kDateSize) != std::string_view::npos)
    return parsed;
  return time(*parsed);
}

std::string moment_words(const std::string& zone, Time time) {
  auto words = WallClock(zone).format("%a %e %b %Y, %H:%M", time);
  if (const auto gap = words.find("  "); gap != npos) words.erase(gap, 1);
  return words;
}

}  // namespace postern
