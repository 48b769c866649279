// What agents tidied on one day, and undoing it.
#include "gateway/features/mail/tidied.hpp"

#include "gateway/base/zones.hpp"
#include "gateway/features/mail/journal.hpp"
#include "gateway/frontends/dashboard/admin/forms.hpp"
#include "web/pages/admin/tidied.hpp"
#include "web/pages/pages.hpp"

namespace postern::admin {
namespace {

Time day_asked(const Visit& visit) {
  const WallClock clock(visit.user.time_zone);
  const auto day = asked(visit, "day");
  return clock.midnight(day.empty() ? visit.core.now() : clock.parse(day).value());
}

web::Response show_tidied(const Visit& visit) {
  const auto db = visit.core.db.read();
  const auto& user = visit.user;
  const WallClock clock(user.time_zone);
  const auto day = day_asked(visit);
  const auto next = clock.midnight(day, 1);
  const auto words = moment_words(user.time_zone, day);
  web::TidiedView view{clock.date(day), clock.date(clock.midnight(day, -1)),
                       next > visit.core.now() ? "" : clock.date(next),
                       words.substr(0, words.find(',')), tidied_in_words(*db, user, day)};
  for (const auto& action : tidied_on(*db, user, day)) {
    const auto content = store::content_of(*db, action);
    auto& entry = view.entries.emplace_back(
        web::TidiedView::Entry{action.id,
                               action.agent,
                               action.title,
                               to_unix(action.created),
                               {},
                               visit.outbox.can_undo(*db, action, content),
                               action.state == State::failed});
    for (const auto& change : postern::changes_in(content.payload)) {
      if (change.personal) entry.personal.push_back(change.in_words(user.time_zone));
    }
  }
  return web::tidied_page(frame_of(visit), view);
}

// The latest first, so that each finds the mail as it left it.
web::Response undo_tidied(const Visit& visit) {
  const auto db = visit.core.db.read();
  const auto day = day_asked(visit);
  const auto id = asked(visit, "id");
  for (const auto& action : tidied_on(*db, visit.user, day)) {
    if ((id.empty() || id == action.id) &&
        visit.outbox.can_undo(*db, action, store::content_of(*db, action)))
      visit.outbox.undo(visit.actor, action.id);
  }
  return web::redirect(
      cat(visit.base, "/tidied?did=undo&day=", WallClock(visit.user.time_zone).date(day)));
}

}  // namespace

std::vector<Route> tidied_routes() { return {{"tidied", show_tidied, undo_tidied}}; }

}  // namespace postern::admin
