// The visitor's own audit trail.

#include <set>

#include "gateway/features/activity/trail.hpp"
#include "gateway/frontends/dashboard/admin/forms.hpp"

namespace postern::admin {
namespace {

using std::chrono::days;

constexpr std::size_t kPage = 50;
constexpr std::size_t kMostTokens = 100;
constexpr int kChartDays = 30;

// When a date, given as its midnight in UTC, begins in the zone.
Time start_of(Time date, const std::string& zone) {
  return date - Seconds(utc_offset(zone, date - Seconds(utc_offset(zone, date))));
}

std::vector<web::DayView> chart(const Trail& trail, const std::string& zone, Time now) {
  const Time today = std::chrono::floor<days>(now + Seconds(utc_offset(zone, now)));
  std::vector<web::DayView> all;
  for (Time date = today - days(kChartDays - 1); date <= today; date += days(1)) {
    const auto sum = trail.outcomes(start_of(date, zone), start_of(date + days(1), zone));
    all.push_back({rfc3339(date).substr(0, 10), {sum.held, sum.approved, sum.edited, sum.denied}});
  }
  return all;
}

TrailSearch search_in(const Visit& visit) {
  TrailSearch search{.token = typed(visit, "token"),
                     .verdict = typed(visit, "verdict"),
                     .before = parse_integer(visit.field("before")).value_or(INT64_MAX)};
  const auto words = typed(visit, "q");
  for (const auto word : split(words, ' ')) {
    if (!word.empty()) search.words.emplace_back(word);
  }
  if (search.words.size() > TrailSearch::kMostWords || words.size() > 1000) {
    throw invalid(cat("Search for at most ", TrailSearch::kMostWords, " words.")).at("q");
  }
  if (const auto until = typed(visit, "until"); !until.empty()) {
    const auto date = parse_time(until).value_of("until");
    search.until = start_of(date + days(1), visit.user.time_zone);
  }
  return search;
}

web::Response show_trail(const Visit& visit) {
  const auto frame = frame_for(visit);
  const auto db = visit.core.db.read();
  web::ActivityView view{.tokens = token_names(visit, typed(visit, "token"))};
  for (const auto* name : {"q", "token", "verdict", "until"}) {
    if (const auto value = typed(visit, name); !value.empty()) view.search.values[name] = value;
  }
  const auto again = [&](const auto& state) {
    view.search = state;
    return web::activity_page(frame, view);
  };
  return attempt(visit, again, [&] {
    const Trail trail(*db, visit.user.name);
    auto entries = trail.search(search_in(visit), kPage + 1);
    if (entries.size() > kPage) {
      entries.pop_back();
      view.older = cat(entries.back().number);
    }
    view.entries = entry_views(entries);
    if (view.search.values.empty() && visit.field("before").empty()) {
      view.days = chart(trail, visit.user.time_zone, visit.core.now());
    }
    return web::activity_page(frame, view);
  });
}

}  // namespace

Strings token_names(const Visit& visit, const std::string& chosen) {
  std::set<std::string> names;
  const auto tokens = store::tokens(*visit.core.db.read(), visit.user.id);
  for (auto token = tokens.rbegin(); token != tokens.rend(); ++token) {
    if (!token->parent_id && names.size() < kMostTokens) names.insert(token->name);
  }
  if (!chosen.empty()) names.insert(chosen);
  return {names.begin(), names.end()};
}

std::vector<web::EntryView> entry_views(const std::vector<AuditEntry>& entries) {
  std::vector<web::EntryView> views;
  views.reserve(entries.size());
  for (const auto& entry : entries) {
    const auto& what = entry.what;
    views.push_back({to_unix(entry.at), what.token, what.event, what.verdict, what.rule, what.ids,
                     what.addresses});
  }
  return views;
}

std::vector<Route> activity_routes() { return {{"trail", show_trail}}; }

}  // namespace postern::admin
