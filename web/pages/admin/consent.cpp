#include "web/pages/admin/consent.hpp"

#include "web/pages/admin/agents.hpp"
#include "web/pages/layout.hpp"

namespace postern::web {
namespace {

constexpr std::string_view kOnlyIfYours =
    "Go on only if you have just added Postern in that program yourself. Anyone can send a link to "
    "this page.";

Html destination_of(const ConsentView& view) {
  if (view.is_loopback) {
    return callout(
        "caution", "The token goes to a program on the device that you are using",
        html(R"(It listens at <b dir="ltr">{}</b>. Any program there can give itself any name.)",
             view.host));
  }
  return html(R"(<div class="box destination"><small>The token goes to whoever runs</small>
<strong dir="ltr">{}</strong></div>)",
              view.host);
}

Html decline_button(std::string_view label) {
  return html(R"(<button name="answer" value="decline" data-proof="none">{}</button>)", label);
}

}  // namespace

Response document_page(const Frame& frame, const ConsentView& view) {
  const Html controls = html(R"(<p>It is described at <b dir="ltr">{}</b>. Postern has to fetch that
description before it can show you more, and that site will see the request. Nothing is granted yet.</p>{}{})",
                             view.described_at, hidden_field("answer", "fetch"),
                             submit("Go on", link_button(below(frame, "agents"), "Cancel")));
  return admin_page(frame, {"agents", "A program wants to connect", std::string(kOnlyIfYours)},
                    post_form(frame, view.page, "box entry", controls));
}

Response consent_page(const Frame& frame, const FormState& state, const ConsentView& view) {
  const Fields fields(state);
  Html content = destination_of(view);
  content += facts({{"Calls itself", with_note(isolated(view.name.empty() ? "Nothing" : view.name),
                                               "Postern cannot check this.")},
                    {"Described at", isolated(view.described_at)}});
  if (!view.flaw.empty()) {
    content += post_form(
        frame, view.page, "box entry",
        html(R"(<p class="mistake whole" role="alert">{}</p><div class="buttons">{}</div>)",
             view.flaw, decline_button("Tell the program")));
    return admin_page(
        frame, {.place = "agents", .title = "This program cannot connect", .status = 400}, content);
  }
  if (view.accounts.empty()) {
    content += callout("caution", "You have no mail account yet",
                       plain("A token does not gain an account unless you change it."));
  }
  content += fields.form(
      frame, view.page,
      together(
          {hidden_field("digest", "consent"), fields.radios({"preset", "Preset"}, preset_choices()),
           account_boxes(fields, view.accounts),
           side_by_side(fields.input({"name", "Name", "Cards and the diary show it."}),
                        fields.select({"expires", "Expires"}, expiries("", false))),
           html(
               R"(<p class="lead">The program, and the vendor of its model, will see the mail that it reads.
You can change or revoke the token under Agents.</p>)"),
           submit("Connect", decline_button("Decline"))}),
      "approve");
  return admin_page(frame,
                    {.place = "agents",
                     .title = "Connect this program?",
                     .lead = std::string(kOnlyIfYours),
                     .status = state.status()},
                    content);
}

Response leaving_page(const Frame& frame, std::string_view host, const std::string& url,
                      bool allowed) {
  auto page = admin_page(
      frame, {"agents", allowed ? "Connecting" : "Declined"},
      box(html(R"(<p><a class="button primary" href="{}" rel="noreferrer">Go back to {}</a></p>)",
               OutsideUrl{url}, isolated(host))));
  page.headers.emplace_back("Refresh", "0; url=" + url);
  return page;
}

}  // namespace postern::web
