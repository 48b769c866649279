// What an owner writes: grants, settings and the values of commands.
#include "connectors/endpoint.hpp"
#include "connectors/net/zone.hpp"
#include "gateway/base/files.hpp"
#include "gateway/base/hosts.hpp"
#include "gateway/base/hours.hpp"
#include "gateway/base/settings.hpp"
#include "gateway/features/notices/timing.hpp"
#include "policy/grant.hpp"
#include "policy/http.hpp"
#include "tests/fuzz/support/fuzz.hpp"

// In place of the real one: settings name files, and no input may open one.
std::string postern::read_file(const std::string& /*path*/, std::size_t /*most*/) {
  throw invalid("There is no such file.");
}

namespace postern::fuzz {
namespace {

void check_grant(const Result<policy::Grant>& grant) {
  if (!accepted(grant)) return;
  const auto stored = policy::to_json(*grant);
  const auto again = policy::parse_grant_json(stored);
  require(again && policy::to_json(*again) == stored, "a stored grant reads back as it was");
  for (const auto& sentence : policy::describe(*grant)) {
    require(is_line(sentence), "a grant is described in lines of text");
  }
}

void grant_toml(std::string_view text) { check_grant(policy::parse_grant_toml(text)); }
void grant_json(std::string_view text) { check_grant(policy::parse_grant_json(text)); }
void settings(std::string_view text) { accepted(parse_settings(text)); }

void patterns(std::string_view text) {
  require_settled(text, policy::AddressSet::canonical);
  require_settled(text, policy::canonical_route);
  require_settled(text, policy::canonical_method);
  const auto set = policy::AddressSet::parse({take_field(text), "*@example.org"});
  if (!set) return;
  set->covers(lower(text));
  const auto address = Address::parse(text);
  require(!address || !set->allows(*address) || set->covers(address->key()),
          "the wide reading of a set takes in the narrow one");
}

void duration(std::string_view text) {
  const auto span = parse_duration(text);
  if (!accepted(span)) return;
  const auto again = parse_duration(describe_duration(*span));
  require(*span > Seconds(0) && again && *again == *span, "a duration reads back");
}

void hours(std::string_view text) {
  require_settled(text, canonical_working_hours);
  const auto working = canonical_working_hours(text);
  if (!working) return;
  static const WallClock clock("Europe/Berlin");
  const Interval week{parse_time("2026-03-25").value(), parse_time("2026-04-01").value()};
  auto last = week.start;
  for (const auto& [start, end] : working_intervals(*working, clock, week)) {
    require(last <= start && start <= end && end <= week.end, "working hours come in order");
    last = end;
  }
}

void quiet_hours(std::string_view text) {
  require_settled(text, canonical_quiet_hours);
  if (const auto quiet = canonical_quiet_hours(text)) is_quiet(*quiet, "UTC", Time());
}

void listener(std::string_view text) {
  const auto address = ListenAddress::parse(take_field(text));
  if (!accepted(address)) return;
  address->is_loopback();
  attempt([&] { Site::of(text, *address, /*tls=*/false, {"gateway.example.org"}); });
}

void endpoint(std::string_view text) {
  for (const auto protocol : {connectors::Protocol::imap, connectors::Protocol::smtp}) {
    const auto found = connectors::Endpoint::parse(protocol, text);
    require(!found || (!found->host.empty() && found->port != 0), "a server has a host and a port");
  }
}

void host(std::string_view text) {
  net::zone_of(std::string(text));
  net::is_local_host(lower(text));
}

}  // namespace

std::vector<Parser> parsers() {
  return {
      {"toml", grant_toml, "unit/policy/grant* unit/features/http/policy* e2e/support/*.mjs"},
      {"json", grant_json, "unit/policy/grant* unit/policy/authority* unit/features/http/policy*",
       policy::to_json(policy::preset(policy::preset_names().back()).value())},
      {"settings", settings,
       "unit/core/state* e2e/support/*.mjs e2e/accounts/discovery* e2e/dashboard/tls*",
       "[limits]\nrecipients = 5\n"},
      {"patterns", patterns, "unit/policy/grant* unit/policy/values* unit/features/http/policy*"},
      {"duration", duration, "unit/policy/values*"},
      {"hours", hours, "e2e/calendar/calendar.test.mjs", "Sun-Thu 9:00-17:30"},
      {"quiet", quiet_hours, "e2e/notices/notices*", "22:30-6"},
      {"listener", listener, "e2e/dashboard/tls*",
       fields({"[::1]:7421", "https://gateway.example.org:8443"})},
      {"endpoint", endpoint, "unit/connectors/protocols/smtp* unit/connectors/protocols/imap_*"},
      {"host", host, "unit/features/http/addresses*"},
  };
}

}  // namespace postern::fuzz
