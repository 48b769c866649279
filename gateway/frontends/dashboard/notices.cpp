// The pages and forms under B/settings/notices. Any user fills them in, so they can name no private
// address.
#include "gateway/features/notices/notices.hpp"
#include "gateway/core/identity/passkeys.hpp"
#include "gateway/features/notices/timing.hpp"
#include "gateway/frontends/dashboard/visit.hpp"
#include "policy/values/json.hpp"
#include "web/pages/admin/notices.hpp"
#include "web/pages/pages.hpp"

namespace postern {
namespace {

constexpr std::string_view kPlace = "settings/notices";

constexpr DeedNotice kNotices[] = {
    {"added", "The channel is added. Send a test to see that it works."},
    {"removed", "The channel is removed."},
    {"test", "The server took the test notice."},
    {"times", "Saved."}};

web::NoticesView view_of(const Visit& visit) {
  const auto db = visit.gateway.db.read();
  const auto times = store::notice_times(*db, visit.user.id);
  const auto& url = visit.gateway.logins.passkeys().site().url;
  web::NoticesView view{.time_zone = visit.user.time_zone,
                        .link = url + '/',
                        .link_is_local = ListenAddress{host_of(url)}.is_loopback(),
                        .notice = notice_for(kNotices, visit.field("done"))};
  view.times.values = {{"quiet", times.quiet},
                       {"gather", describe_duration(times.gather)},
                       {"every", describe_duration(times.every)}};
  for (const auto& channel : store::channels(*db, visit.user.id)) {
    view.channels.push_back(
        {channel.name, channel.kind, channel.origin, channel.problem,
         channel.arrived ? std::optional(to_unix(*channel.arrived)) : std::nullopt});
  }
  return view;
}

web::Response save_times(const Visit& visit) {
  std::string field;
  try {
    canonical_quiet_hours(visit.field(field = "quiet")).value();
    notice_span(visit.field(field = "gather")).value();
    notice_span(visit.field(field = "every")).value();
  } catch (const Error& error) {
    auto view = view_of(visit);
    view.times = {visit.form, error.what(), field};
    return web::notices_page(frame_of(visit), view, http_status(error.code()));
  }
  visit.gateway.notices->set_times(
      visit.user, {visit.field("quiet"), visit.field("gather"), visit.field("every")});
  return done(visit, kPlace, "times");
}

web::Response add(const Visit& visit) {
  const ChannelRequest request{.name = std::string(trim(visit.field("name"))),
                               .kind = visit.field("kind"),
                               .url = visit.field("url"),
                               .token = visit.field("token")};
  std::string field = "name";
  try {
    require_channel_name(request.name);
    field = "token";
    require_channel_token(request);
    field = "url";
    const auto made = visit.gateway.notices->add(visit.user, request);
    if (made.empty()) return done(visit, kPlace, "added");
    return web::channel_made_page(frame_of(visit), request.name, request.kind == "webhook", made);
  } catch (const Error& error) {
    if (error.code() == Code::conflict) field = "name";
    if (error.code() == Code::limited) field.clear();
    return web::new_channel_page(frame_of(visit), {visit.form, error.what(), field},
                                 http_status(error.code()));
  }
}

web::Response test(const Visit& visit, const Channel& channel) {
  try {
    visit.gateway.notices->test(visit.user, channel.name);
    return done(visit, kPlace, "test");
  } catch (const Error& error) {
    auto view = view_of(visit);
    view.failure = error.what();
    return web::notices_page(frame_of(visit), view, http_status(error.code()));
  }
}

}  // namespace

std::optional<web::Response> notices_route(const Visit& visit) {
  if (visit.segment(0) != "settings" || visit.segment(1) != "notices") return std::nullopt;
  const auto depth = visit.path.size();
  const auto page = visit.segment(2);
  if (depth == 2 && !visit.posted()) return web::notices_page(frame_of(visit), view_of(visit), 200);
  if (depth == 3 && page == "times" && visit.posted()) return save_times(visit);
  if (depth == 3 && page == "new") {
    if (visit.posted()) return add(visit);
    return web::new_channel_page(frame_of(visit), {.values = {{"kind", "ntfy"}}}, 200);
  }
  if (depth == 5 && page == "channels") {
    auto& notices = *visit.gateway.notices;
    const auto channel = notices.find(visit.user, visit.segment(3));
    if (visit.segment(4) == "test" && visit.posted()) return test(visit, channel);
    if (visit.segment(4) == "remove") {
      if (!visit.posted()) return web::remove_channel_page(frame_of(visit), channel.name);
      notices.remove(visit.user, channel.name);
      return done(visit, kPlace, "removed");
    }
  }
  throw Error(Code::not_found, "There is no such page.");
}

}  // namespace postern
