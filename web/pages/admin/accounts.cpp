// The pages about mail accounts.
#include "web/pages/admin/settings.hpp"

namespace postern::web {
namespace {

Html sync_state(const Frame& frame, const AccountView& account) {
  if (account.must_sign_in) return badge("Sign in again", "danger");
  if (!account.problem.empty()) return badge("Cannot sync", "danger");
  if (account.synced) {
    auto holds = counted(static_cast<std::int64_t>(account.messages), "message");
    if (account.calendars > 0) {
      holds += ", " + counted(static_cast<std::int64_t>(account.calendars), "calendar");
    }
    return with_note(badge("Up to date", "good"), holds);
  }
  return html(R"(<div data-progress="{}">{}<small>{}</small>
<progress aria-label="First sync" value="{}" max="{}"></progress></div>)",
              named(frame, "settings/account/progress", account.name), badge("Syncing", "active"),
              progress_words(account), cat(account.done),
              cat(std::max<std::size_t>(account.total, 1)));
}

Html problem_of(const Frame& frame, const AccountView& account) {
  const auto sign_in = named(frame, "settings/account/sign-in", account.name);
  if (account.must_sign_in) {
    return callout(
        "danger", "The sign-in of " + account.name + " has ended",
        html("<p>{}</p><p>Nothing is lost. What you approve waits for it.</p><div>{}</div>",
             account.problem, link_button(sign_in, "Sign in again", true)));
  }
  const auto remedy =
      account.by_oauth
          ? html("If a permission is missing, {}", text_link(sign_in, "sign in again"))
          : html("If the password or a server has changed, {}",
                 text_link(named(frame, "settings/account", account.name), "enter the new one"));
  return callout(
      "danger", account.name + " cannot sync",
      html("<p>{}</p><p>Postern keeps trying. {}.</p>", with_code(account.problem), remedy));
}

Html servers(const Frame& frame, const Fields& fields, bool added) {
  return fieldset(
      "Servers",
      together(
          {side_by_side(fields.input({.name = "imap",
                                      .label = "IMAP server",
                                      .hint = "A host name, with :PORT if it is not 993.",
                                      .placeholder = "imap.example.org"}),
                        fields.input({.name = "smtp",
                                      .label = "SMTP server",
                                      .hint = "A host name, with :PORT if it is not 465.",
                                      .placeholder = "smtp.example.org"})),
           fields.input({"caldav", "CalDAV server", "Optional. It adds your calendars."}),
           side_by_side(fields.input({"login", "Login name", "Only if it is not the address."}),
                        fields.input({"password", "Password",
                                      added ? "Empty keeps it. Changing a server needs it again."
                                            : "Many providers need an app password.",
                                      "password", "", "new-password"})),
           certificate_field(fields), local_code_field(frame, fields)}));
}

Html identity(const Fields& fields) {
  return fieldset(
      "Mail that you send",
      together({side_by_side(fields.input({"display_name", "Your name", "As recipients see it."}),
                             fields.input({"alias", "Other addresses of yours",
                                           "With commas between them."})),
                fields.area({"signature", "Signature"}),
                fields.folded(
                    "A signature in HTML", "html_signature",
                    fields.area(
                        {"html_signature", "HTML",
                         "Its words become the plain signature, unless you change that too."}))}));
}

Html access(const Frame& frame, const Fields& fields, const AccountForm& form) {
  if (form.access == AccountForm::folder) {
    return callout("quiet", "Its mail lies in a folder of this machine",
                   with_code("Whoever owns the home can change that, with `postern account set`."));
  }
  if (form.access == AccountForm::oauth) {
    return callout(
        "quiet", "You signed in at its provider",
        html("<p>Postern has no password for it. {}.</p>",
             text_link(named(frame, "settings/account/sign-in", form.name), "Sign in again")));
  }
  return together(
      {form.found.empty()
           ? Html()
           : callout(
                 "quiet", form.found,
                 html("<p>Your password will go to these servers, so look at them first. {}</p>",
                      form.help)),
       servers(frame, fields, !form.name.empty())});
}

}  // namespace

std::string progress_words(const AccountView& account) {
  return account.total == 0 ? "Looking at the folders"
                            : cat(account.done, " of ", account.total, " messages");
}

Response accounts_page(const Frame& frame, const std::vector<AccountView>& accounts,
                       const JoinOffer& offer) {
  const Html add = link_button(below(frame, "settings/accounts/find"), "Add an account", true);
  Table table("Accounts", {"Account", "State", ""});
  Html problems;
  for (const auto& name : offer.automations) {
    problems += callout(
        "quiet", cat("The automation ", name, " does not work on ", offer.account),
        link_button(
            named(frame, "agents/automation/change", name).with_query("join", offer.account),
            cat("Add it to ", name)));
  }
  for (const auto& account : accounts) {
    const auto page = named(frame, "settings/account", account.name);
    table.row({with_note(text_link(page, account.name), account.address),
               sync_state(frame, account), link_button(page, "Change")});
    if (!account.problem.empty()) problems += problem_of(frame, account);
  }
  return admin_page(
      frame,
      {"settings", "Accounts",
       "Postern keeps their logins, and a copy of their mail for agents to search.",
       table.empty()
           ? Html()
           : together(
                 {post_button(frame, below(frame, "settings/accounts/sync"), "Sync now"), add})},
      table.empty() ? nothing_yet("No account yet",
                                  "Add your mail account, then make a token for your agent.", add)
                    : together({table.draw(), problems}));
}

Response account_page(const Frame& frame, const FormState& state, const AccountForm& form) {
  const auto& name = form.name;
  const Fields fields(state);
  const bool added = !name.empty();
  const Html address = fields.input({.name = "address", .label = "Mail address"});
  const Html controls = together(
      {added ? address
             : side_by_side(address, fields.input({"name", "Name", "A short one, such as work."})),
       access(frame, fields, form), identity(fields),
       fieldset("The copy for agents",
                fields.input({"history", "How far back", "Such as 90 days, or all."})),
       fieldset(
           "Checking senders",
           fields.input(
               {"auth_server", "Your mail server’s id",
                "The first word of the top Authentication-Results header in mail that you receive. "
                "Leave it empty for a provider that Postern knows. Standing approvals need it."})),
       submit(added ? "Save" : "Test and add", link_button(below(frame, "settings"), "Cancel"))});
  const auto target =
      added ? named(frame, "settings/account", name) : below(frame, "settings/accounts/new");
  return admin_page(
      frame,
      {.place = "settings",
       .title = added ? name : "Add an account",
       .lead = added ? "A change to the login is tried before it is stored."
                     : "Postern tries the login first, and stores nothing unless that works.",
       .action =
           added ? link_button(named(frame, "settings/account/remove", name), "Remove") : Html(),
       .status = state.status()},
      fields.form(frame, target, controls));
}

}  // namespace postern::web
