// The request is an agent's, and the people on it may come from a stranger's invitation.
#include "policy/calendar.hpp"

#include "policy/links.hpp"
#include "policy/wording.hpp"

namespace postern::policy {
namespace {

constexpr std::size_t kNamed = 5;

enum class CalendarCheck { granted, calendar, details, attendees, passed };

bool covers(const Grant& grant, std::string_view account, std::string_view calendar) {
  if (!grant.calendar || !covers_account(grant, account)) return false;
  const auto& names = grant.calendar->calendars;
  return !names || std::ranges::any_of(
                       *names, [&](const std::string& name) { return iequals(name, calendar); });
}

// Someone who has no mail address fits no pattern but "*".
Strings refused(const AddressSet& allowed, const Strings& people) {
  Strings found;
  for (const auto& person : people) {
    const auto address = Address::parse(person);
    if (!(address ? allowed.allows(*address) : allowed.everyone())) found.push_back(person);
  }
  return found;
}

CalendarCheck first_failure(const Grant& grant, const CalendarRequest& request) {
  if (!grant.calendar || !grant.calendar->write) return CalendarCheck::granted;
  if (!covers(grant, request.account, request.calendar)) return CalendarCheck::calendar;
  if (request.existing && !grant.calendar->details) return CalendarCheck::details;
  if (!refused(grant.calendar->attendees, request.people).empty()) return CalendarCheck::attendees;
  return CalendarCheck::passed;
}

std::string refused_people(const AddressSet& allowed, const Strings& people) {
  auto named = refused(allowed, people);
  const auto unlisted = named.size() - std::min(named.size(), kNamed);
  named.resize(named.size() - unlisted);
  const auto patterns = allowed.patterns(kNamed);
  return cat("This change would reach ", listed(std::move(named), "and", unlisted), ". This token ",
             allowed.empty() ? "may change only events that have no guests."
                             : cat("may involve only ",
                                   listed(patterns, "and", allowed.size() - patterns.size()), '.'));
}

}  // namespace

CalendarAccess calendar_access(const Authority& authority, std::string_view account,
                               std::string_view calendar) {
  const auto all = [&](bool CalendarGrant::* right) {
    return every_link_has(authority, [&](const Grant& grant) {
      return covers(grant, account, calendar) && (right == nullptr || *grant.calendar.*right);
    });
  };
  CalendarAccess access{.busy = all(nullptr),
                        .details = all(&CalendarGrant::details),
                        .write = all(&CalendarGrant::write)};
  access.secrets =
      access.details && every_link_has(authority, [&](const Grant& grant) {
        return covers_account(grant, account) && grant.read && grant.read->show_secrets;
      });
  // A narrowed token's list of calendars is the agent's own. If it could pick one by a name that
  // its parent may not know, what it then saw would confirm the guess.
  bool known = false;
  for (const auto& link : authority.links) {
    const auto has = [&](bool (*test)(const CalendarGrant&)) {
      return every_link_has({{link}}, [&](const Grant& grant) {
        return covers(grant, account, calendar) && test(*grant.calendar);
      });
    };
    if (&link == &authority.links.front()) {
      known = has([](const CalendarGrant& one) { return one.details || one.calendars; });
    } else if (!known && !has([](const CalendarGrant& one) { return !one.calendars; })) {
      return {};
    }
  }
  access.named = known && access.busy;
  return access;
}

Decision decide(const Authority& authority, const CalendarRequest& request) {
  for (const auto& person : request.people) {
    if (may_address(authority, lower(person))) continue;
    return {Verdict::deny, "run.audience",
            "This run may involve only people on the mail that started it."};
  }
  const auto [check, grant] = find_obstacle<CalendarCheck>(
      authority, [&](const Grant& candidate) { return first_failure(candidate, request); });
  switch (check) {
    case CalendarCheck::granted:
      break;
    case CalendarCheck::calendar:
      return deny(authority, "calendar.calendars", "This token may not change that calendar.");
    case CalendarCheck::details:
      return deny(authority, "calendar.read",
                  "This token sees only busy times, so it can add events but not change any.");
    case CalendarCheck::attendees:
      return deny(authority, "calendar.attendees",
                  refused_people(grant->calendar->attendees, request.people));
    case CalendarCheck::passed:
      return {Verdict::hold, "calendar.write",
              "A calendar change can send mail, so it happens only when its owner approves it."};
  }
  return deny(authority, "calendar.write", "This token may not change calendars.");
}

std::vector<int> daily_limits(const Authority& authority, const CalendarRequest& request) {
  std::vector<int> limits(authority.links.size());
  for (std::size_t i = 0; i < limits.size(); ++i) {
    for (const auto& grant : authority.links[i].grants) {
      if (first_failure(*grant, request) != CalendarCheck::passed) continue;
      limits[i] = std::max(limits[i], grant->calendar->per_day);
    }
  }
  return limits;
}

}  // namespace postern::policy
