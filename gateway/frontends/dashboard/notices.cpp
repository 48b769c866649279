// The pages and forms under B/settings/notices. Any user fills them in, so they can name no private
// address.
#include "web/pages/admin/notices.hpp"
#include "gateway/frontends/dashboard/service.hpp"

namespace postern {
namespace {

constexpr std::string_view kNoticesPlace = "settings/notices";

constexpr DoneNotice kChannelChanges[] = {
    {"added", "The channel is added. Send a test to see that it works."},
    {"device", "This device is added. Send a test to see that it works."},
    {"removed", "The channel is removed."},
    {"test", "The server took the test notice."},
    {"times", "Saved."}};

web::NoticesView view_of(const Visit& visit) {
  const auto db = visit.core.db.read();
  const auto times = store::notice_times(*db, visit.user.id);
  const auto& url = visit.core.site.url;
  web::NoticesView view{.time_zone = visit.user.time_zone,
                        .link = url + '/',
                        .link_is_local = ListenAddress{host_of(url)}.is_loopback(),
                        .push_key = visit.notices.push_key(),
                        .notice = notice_for(kChannelChanges, visit.field("done"))};
  view.times.values = {{"quiet", times.quiet},
                       {"gather", describe_duration(times.gather)},
                       {"every", describe_duration(times.every)}};
  for (const auto& channel : visit.notices.list(visit.actor)) {
    view.channels.push_back(
        {channel.name, channel.kind, channel.origin, channel.problem,
         channel.arrived ? std::optional(to_unix(*channel.arrived)) : std::nullopt,
         visit.notices.device_key(channel), channel.gone});
  }
  return view;
}

web::Response save_times(const Visit& visit) {
  try {
    visit.notices.set_times(visit.actor,
                            {visit.field("quiet"), visit.field("gather"), visit.field("every")});
    return done(visit, kNoticesPlace, "times");
  } catch (const Error& error) {
    auto view = view_of(visit);
    view.times = web::FormState::refused(visit.form, error);
    return web::notices_page(frame_of(visit), view, http_status(error.code()));
  }
}

web::Response add(const Visit& visit) {
  const ChannelRequest request{.name = std::string(trim(visit.field("name"))),
                               .kind = visit.field("kind"),
                               .url = visit.field("url"),
                               .token = visit.field("token")};
  try {
    const auto made = visit.notices.add(visit.actor, request);
    if (made.empty()) return done(visit, kNoticesPlace, "added");
    return web::channel_made_page(frame_of(visit), request.name, request.kind == "webhook", made);
  } catch (const Error& error) {
    return web::new_channel_page(frame_of(visit), web::FormState::refused(visit.form, error),
                                 http_status(error.code()));
  }
}

web::Response add_device(const Visit& visit) {
  try {
    visit.notices.add_device(
        visit.actor, {browser_of(visit.request),
                      std::string(visit.request.header("Origin").value_or(visit.core.site.url)),
                      visit.field("endpoint"), visit.field("p256dh"), visit.field("auth")});
    return done(visit, kNoticesPlace, "device");
  } catch (const Error& error) {
    auto view = view_of(visit);
    view.device_failure = error.plain();
    return web::notices_page(frame_of(visit), view, http_status(error.code()));
  }
}

web::Response test(const Visit& visit, const Channel& channel) {
  try {
    visit.notices.test(visit.actor, channel.name);
    return done(visit, kNoticesPlace, "test");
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
  if (depth == 3 && page == "device" && visit.posted()) return add_device(visit);
  if (depth == 3 && page == "new") {
    if (visit.posted()) return add(visit);
    return web::new_channel_page(frame_of(visit), {.values = {{"kind", "ntfy"}}}, 200);
  }
  if (depth == 5 && page == "channels") {
    auto& notices = visit.notices;
    const auto channel = notices.find(visit.actor, visit.segment(3));
    if (visit.segment(4) == "test" && visit.posted()) return test(visit, channel);
    if (visit.segment(4) == "remove") {
      if (!visit.posted()) return web::remove_channel_page(frame_of(visit), channel.name);
      notices.remove(visit.actor, channel.name);
      return done(visit, kNoticesPlace, "removed");
    }
  }
  throw Error(Code::not_found, "There is no such page.");
}

}  // namespace postern
