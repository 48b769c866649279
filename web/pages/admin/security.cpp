#include "web/pages/admin/security.hpp"

#include <array>

#include "policy/values/enums.hpp"
#include "policy/values/text.hpp"
#include "web/pages/words.hpp"

namespace postern::web {
namespace {

constexpr std::string_view kSecurityPlace = "settings/security";

LocalUrl security_url(const Frame& frame, std::string_view path) {
  return below(frame, cat(kSecurityPlace, '/', path));
}

// A state in words, beside the button that changes it.
Html setting(const Html& words, const Html& button) {
  return html(R"(<div class="box setting"><p>{}</p>{}</div>)", words, button);
}

Html passkeys(const Frame& frame, const SecurityView& view) {
  const Html add =
      link_button(security_url(frame, "passkeys"), "Add a passkey", view.passkeys.empty());
  if (view.passkeys.empty()) return setting(html("You have no passkey yet."), add);
  Table table("Passkeys", {"Name", "Works at", "Added", "Last used", ""});
  for (const auto& passkey : view.passkeys) {
    table.row({isolated(passkey.name), isolated(passkey.host), short_time(frame, passkey.created),
               passkey.used ? short_time(frame, *passkey.used) : html("Never"),
               link_button(security_url(frame, "passkeys") / passkey.id, "Remove")});
  }
  return html("{}<div>{}</div>", table.draw(), add);
}

Html approval(const Frame& frame, const SecurityView& view) {
  if (frame.approves_by_passkey) {
    return setting(
        html("{} No password approves, here or on the command line.", badge("On", "good")),
        link_button(security_url(frame, "approval/off"), "Turn off"));
  }
  const bool possible = !view.passkeys.empty();
  return setting(
      html("{} Whoever has your password or an open session can approve.{}", badge("Off", "quiet"),
           possible ? "" : " Add a passkey to turn this on."),
      possible ? link_button(security_url(frame, "approval/on"), "Turn on", true) : Html());
}

Html codes(const Frame& frame, const SecurityView& view) {
  const auto left = view.recovery_codes;
  return setting(
      left == 0 ? html("You have none.") : html("{} left.", counted(left, "unused code")),
      link_button(security_url(frame, "codes"), left == 0 ? "Make codes" : "Make new codes"));
}

Html sessions(const Frame& frame, const SecurityView& view) {
  Table table("Sessions", {"Browser", "Began", "With", ""});
  for (const auto& session : view.sessions) {
    table.row({html("{}", session.browser.empty() ? "Unknown program" : session.browser),
               long_time(frame, session.created), html("{}", session.method),
               session.current
                   ? badge("This one", "active")
                   : post_button(frame, security_url(frame, "sessions") / session.id, "End")});
  }
  Html all = table.draw();
  if (view.sessions.size() > 2) {
    all += post_button(frame, security_url(frame, "sessions/others"), "End all the others");
  }
  return all;
}

struct ChangeWording {
  std::string_view title, lead, button;
};

using Change = SecurityStep::Change;
constexpr std::pair<Change, ChangeWording> kWordings[] = {
    {Change::add_passkey,
     {"Add a passkey",
      "Your browser will ask where to keep it: on this device, a phone or a security key.",
      "Add the passkey"}},
    {Change::remove_passkey,
     {"Remove a passkey", "It will no longer log in or approve. Delete it from its device too.",
      "Remove the passkey"}},
    {Change::approval_on,
     {"Approve by passkey only",
      "Each approval will ask your passkey to sign exactly what you saw. You get new recovery "
      "codes, and any that you have stop working.",
      "Turn on"}},
    {Change::approval_off,
     {"Stop asking for a passkey",
      "Your password, or any open session, will be enough to approve again.", "Turn off"}},
    {Change::codes,
     {"Make recovery codes", "They are shown once. Any that you have stop working.",
      "Make the codes"}},
    {Change::password,
     {"Change your password", "Your other sessions will end.", "Change the password"}},
};

Html own_fields(const Fields& fields, const SecurityStep& step) {
  if (step.change == Change::add_passkey) {
    return fields.input({.name = "name", .label = "Name", .hint = "Such as Phone or Work laptop."});
  }
  if (step.change == Change::remove_passkey) {
    return html("<p>The passkey <strong>{}</strong></p>", isolated(step.subject));
  }
  if (step.change != Change::password) return {};
  return side_by_side(fields.input({"password", "New password", "At least 12 characters.",
                                    "password", "", "new-password"}),
                      fields.input({"again", "Once more", "", "password", "", "new-password"}));
}

}  // namespace

Response security_page(const Frame& frame, const SecurityView& view) {
  Html parts = part("Passkeys", "Log in with your fingerprint, face or security key.",
                    passkeys(frame, view));
  parts += part("Approve by passkey only",
                "An agent that learns your password or drives your browser still cannot approve.",
                approval(frame, view));
  parts += part("Recovery codes", "One gets you back in if you lose your password or passkeys.",
                codes(frame, view));
  parts += part("Password", "",
                setting(html("Changing it ends your other sessions."),
                        link_button(security_url(frame, "password"), "Change password")));
  parts += part("Sessions", "Where you are logged in. End any that you do not know.",
                sessions(frame, view));
  return admin_page(frame,
                    {.place = kSecurityPlace,
                     .title = "Security",
                     .lead = "How Postern knows that it is you.",
                     .notice = view.notice},
                    parts);
}

Response security_step_page(const Frame& frame, const SecurityStep& step, const FormState& state,
                            int status) {
  const auto& words = value_for(kWordings, step.change);
  const bool creates = step.change == Change::add_passkey;
  const Fields fields(state);
  Html controls = hidden_field("digest", step.path);
  if (!step.replaces.empty()) controls += hidden_field("replaces", step.replaces);
  controls += own_fields(fields, step);
  if (step.takes_password) {
    controls += fields.input({"current", "Your current password", "To show that it is you.",
                              "password", "", "current-password"});
  } else {
    controls.add(R"(<p class="lead">{}</p>)",
                 creates ? "First a passkey that you have confirms this. Then the new one is made."
                         : "Your passkey will be asked to confirm this.");
  }
  Html buttons = html(R"(<button class="primary" data-proof="{}">{}</button>)",
                      step.takes_password ? "none" : "passkey", words.button);
  if (step.takes_password && step.takes_passkey) {
    buttons.add(R"(<button data-proof="passkey">Confirm by passkey instead</button>)");
  }
  controls.add(R"(<div class="buttons">{}{}</div>)", buttons,
               link_button(below(frame, kSecurityPlace), "Cancel"));
  return admin_page(
      frame,
      {.place = kSecurityPlace,
       .title = std::string(words.title),
       .lead = std::string(words.lead),
       .status = status},
      fields.form(frame, below(frame, step.path), controls, creates ? "new-passkey" : ""));
}

Response recovery_codes_page(const Frame& frame, const std::vector<std::string>& codes,
                             std::string notice) {
  return admin_page(
      frame,
      {.place = kSecurityPlace,
       .title = "Your recovery codes",
       .lead = "Each works once, at the login. This is the only time that they are shown.",
       .notice = std::move(notice)},
      html(R"(<div class="entry">{}{}<div>{}</div></div>)",
           callout("caution", "Keep them from your agents",
                   html("A code alone takes over your login. Write them on paper or put them in a "
                        "password manager, never in your mail or in a file that an agent reads.")),
           snippet("Recovery codes", join(codes, "\n")),
           link_button(below(frame, kSecurityPlace), "I have saved them", true)));
}

}  // namespace postern::web
