#include "web/pages/admin/notices.hpp"

#include "policy/values/text.hpp"
#include "web/pages/words.hpp"

namespace postern::web {
namespace {

constexpr std::string_view kNoticesPlace = "settings/notices";

LocalUrl channel_url(const Frame& frame, std::string_view name, std::string_view verb) {
  return below(frame, kNoticesPlace) / "channels" / name / verb;
}

Html state_of(const Frame& frame, const NoticesView::Channel& channel) {
  if (!channel.problem.empty()) {
    return html("{}<small>{}</small>", badge(channel.gone ? "Ended" : "Failing", "caution"),
                channel.problem);
  }
  return channel.arrived ? short_time(frame, *channel.arrived) : html("None yet");
}

std::string_view kind_label(std::string_view kind) {
  if (kind == "push") return "Web Push";
  return kind == "ntfy" ? "ntfy" : "Signed webhook";
}

// push.js shows the one line that holds for this browser, and fills in the form.
Html this_device(const Frame& frame, const NoticesView& view) {
  Strings live, gone;
  for (const auto& channel : view.channels) {
    if (!channel.device_key.empty()) (channel.gone ? gone : live).push_back(channel.device_key);
  }
  const Html form = post_form(
      frame, below(frame, kNoticesPlace) / "device", "subscribe",
      together({hidden_field("endpoint", ""), hidden_field("p256dh", ""), hidden_field("auth", ""),
                html(R"(<button class="primary">Turn on notices here</button>)")}));
  return box(
      html(R"(<div class="device" data-key-of-server="{}" data-live-keys="{}" data-gone-keys="{}">
<p data-when="unable">This browser cannot get notices here. It needs JavaScript, and the dashboard
opened over HTTPS or as localhost. On an iPhone or iPad, choose Share, then Add to Home Screen, and
open Postern from there.</p>
<p data-when="on" hidden>This device gets notices.</p>
<div data-when="off" hidden><p>Get notices in this browser, also while it is closed. You need no
other app.</p>{}</div>
<p class="mistake" role="alert" hidden></p></div><script type="module" src="{}"></script>)",
           view.push_key, join(live, " "), join(gone, " "), form, asset_url("push.js")));
}

Html channels(const Frame& frame, const NoticesView& view, const Html& add) {
  if (view.channels.empty()) {
    return nothing_yet("Nothing tells you yet",
                       "Turn on notices on this device, or add ntfy or a webhook as a channel.",
                       add);
  }
  Table table("Channels", {"Name", "Goes to", "Last notice", ""});
  for (const auto& channel : view.channels) {
    table.row({isolated(channel.name),
               html("{}<small>{}</small>", isolated(channel.server), kind_label(channel.kind)),
               state_of(frame, channel),
               html("{}{}", post_button(frame, channel_url(frame, channel.name, "test"), "Test"),
                    link_button(channel_url(frame, channel.name, "remove"), "Remove"))});
  }
  return table.draw();
}

Html times(const Frame& frame, const NoticesView& view) {
  const Fields fields(view.times);
  const auto hint = cat("In ", view.time_zone, ". What waits is told once they end. Empty: none.");
  Html controls = fields.input(
      {.name = "quiet", .label = "Quiet hours", .hint = hint, .placeholder = "22:00-07:00"});
  controls += side_by_side(
      fields.input({"gather", "Gather for", "Actions within this time share one notice."}),
      fields.input({"every", "At most one in", "However busy your agents are."}));
  controls += submit("Save");
  return fields.form(frame, below(frame, kNoticesPlace) / "times", controls);
}

}  // namespace

Response notices_page(const Frame& frame, const NoticesView& view, int status) {
  const Html add = link_button(below(frame, kNoticesPlace) / "new", "Add a channel");
  Html content;
  if (!view.failure.empty()) {
    content += callout("danger", "The test did not arrive", html("{}", view.failure));
  }
  if (!view.device_failure.empty()) {
    content += callout("danger", "This device was not added", with_code(view.device_failure));
  }
  content += channels(frame, view, add);
  if (view.link_is_local && !view.channels.empty()) {
    content += callout("quiet", "The link works on this machine only",
                       html("Notices lead to <code>{}</code>. To decide on a phone, set "
                            "<code>serve.public_url</code> in the settings file.",
                            view.link));
  }
  content += part("This device", "", this_device(frame, view));
  content += part("When", "", times(frame, view));
  return allowing_worker(
      admin_page(frame,
                 {.place = kNoticesPlace,
                  .title = "Notices",
                  .lead = "A notice holds a count and a link to the card. It never holds a "
                          "word of your mail or of an agent.",
                  .action = view.channels.empty() ? Html() : add,
                  .notice = view.notice,
                  .status = status},
                 content));
}

Response new_channel_page(const Frame& frame, const FormState& state, int status) {
  const Fields fields(state);
  Html controls = fields.radios(
      {"kind", "Kind"}, {{"ntfy", "ntfy", "A push message, in the ntfy app on your phone."},
                         {"webhook", "Webhook", "Signed JSON, posted to a server of yours."}});
  controls += fields.input({.name = "name", .label = "Name", .placeholder = "phone"});
  controls += fields.input({.name = "url",
                            .label = "URL",
                            .hint = "For ntfy, a server alone gets a new topic that nobody can "
                                    "guess. A private address takes the command line.",
                            .placeholder = "https://ntfy.sh"});
  controls +=
      fields.input({"token", "Access token", "Only for an ntfy topic that needs one.", "password"});
  controls += submit("Add the channel", link_button(below(frame, kNoticesPlace), "Cancel"));
  return admin_page(frame, {.place = kNoticesPlace, .title = "Add a channel", .status = status},
                    fields.form(frame, below(frame, kNoticesPlace) / "new", controls));
}

Response channel_made_page(const Frame& frame, std::string_view name, bool webhook,
                           std::string_view made) {
  return admin_page(
      frame,
      {.place = kNoticesPlace,
       .title = cat(name, " is added"),
       .lead = cat(webhook ? "Have your server check each notice's signature with this secret."
                           : "Subscribe to this topic in the ntfy app.",
                   " This is the only time that it is shown.")},
      html(R"(<div class="entry">{}<div class="buttons">{}{}</div></div>)",
           snippet(webhook ? "Signing secret" : "Topic", made),
           link_button(below(frame, kNoticesPlace), "Done", true),
           post_button(frame, channel_url(frame, name, "test"), "Send a test")));
}

Response remove_channel_page(const Frame& frame, std::string_view name) {
  return confirm_page(
      frame, {kNoticesPlace, cat("Remove ", name, "?"),
              "No more notices go there, and its secret is forgotten.", "Remove the channel",
              channel_url(frame, name, "remove"), below(frame, kNoticesPlace)});
}

}  // namespace postern::web
