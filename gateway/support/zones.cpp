#include "gateway/support/zones.hpp"

#include <cctz/time_zone.h>

#include "gateway/support/files.hpp"

namespace postern {

bool is_time_zone(const std::string& name) {
  cctz::time_zone zone;
  // cctz would also open a path.
  return !name.empty() && name.front() != '/' && name.find_first_of(".:") == std::string::npos &&
         cctz::load_time_zone(name, &zone);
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

}  // namespace postern
