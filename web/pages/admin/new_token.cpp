// The three steps to a token: say what it may do, check that, and copy its secret.
#include "web/pages/admin/agents.hpp"

namespace postern::web {
namespace {

Html ways(const Frame& frame, std::string_view current, const LocalUrl& page) {
  Html links;
  for (const auto& [way, label] : {std::pair{"preset", "A preset"},
                                   {"form", "Right by right"},
                                   {"toml", "Paste a grant file"}}) {
    links.add(R"(<a href="{}" aria-current="{}" data-way="{}" data-action="{}">{}</a>)",
              page.with_query("way", way), way == current ? "true" : "false", way,
              below(frame, "agents/change"), label);
  }
  return html(R"(<nav class="side ways" aria-label="Ways to make a token">{}</nav>)", links);
}

// The form holds the controls of every way, so that a look at another loses nothing.
Html panel(bool shown, const Html& controls) {
  return shown ? html(R"(<div class="way">{}</div>)", controls)
               : html(R"(<div class="way" hidden>{}</div>)", controls);
}

Html reading(const Fields& fields, const Strings& folders) {
  return fieldset(
      "Reading mail",
      together({fields.select({"read", "It may read"}, {{"bodies", "Whole mails"},
                                                        {"headers", "Only senders and subjects"},
                                                        {"none", "No mail"}}),
                side_by_side(fields.picked({"mail.read.folders", "Folders",
                                            "Empty: all but Junk, Trash and Drafts."},
                                           folders),
                             fields.input({"mail.read.max_age", "No older than",
                                           "Such as 6 months. Empty: any age."})),
                fields.input({"mail.read.exclude_addresses", "Never mail from or to",
                              "Addresses, or whole domains like *@bank.example."}),
                fields.checkbox({"mail.read.attachments", "May open attachments"}),
                fields.checkbox({"mail.read.pictures", "May see photos and scanned pages",
                                 "Needs attachments. A code in a picture cannot be hidden."}),
                fields.checkbox({"mail.read.secrets", "May see one-time codes and sign-in links",
                                 "With these, an agent can log in as you elsewhere."})}));
}

Html writing(const Fields& fields, const Strings& folders) {
  return fieldset(
      "Writing and tidying mail",
      together({fields.select({"send", "It may write"},
                              {{"none", "Nothing"},
                               {"draft", "Drafts, which you send"},
                               {"approve", "Drafts, and mail that waits for your approval"}}),
                fields.checkbox({"mail.send.thread", "To the people on a mail that it answers"}),
                fields.checkbox({"mail.send.known", "To people whom you have written to"}),
                side_by_side(fields.input({"mail.send.recipients", "Other recipients",
                                           "Addresses, *@example.org, or * for anyone."}),
                             fields.input({"mail.send.per_day", "Mails a day, at most"})),
                fields.checkbox({"mail.send.attachments", "May attach files"}),
                fields.checkbox({"organize", "May mark, flag and move mail",
                                 "This needs no approval, and you can undo it."}),
                side_by_side(fields.picked({"mail.organize.folders", "Folders to move to",
                                            "Filed/* is any folder below Filed."},
                                           folders),
                             fields.input({"mail.organize.labels", "Labels to add and remove",
                                           "With commas between them, or * for any."})),
                fields.checkbox({"mail.organize.unsubscribe", "May ask to unsubscribe from lists",
                                 "Tick the box above too. Each request waits for you."})}));
}

Html calendar(const Fields& fields) {
  return fieldset(
      "Calendar",
      together({fields.select({"calendar", "It may see"},
                              {{"none", "Nothing"},
                               {"busy", "Only when you are busy"},
                               {"details", "Events in full"},
                               {"write", "Events in full, and propose changes"}}),
                side_by_side(fields.input({"calendar.calendars", "Calendars", "Empty: all."}),
                             fields.input({"calendar.attendees", "Guests it may invite",
                                           "Addresses, *@example.org, or * for anyone."}))}));
}

Html service(const Fields& fields, const std::string& name) {
  const auto key = [&](std::string_view last) { return cat("http.", last, '.', name); };
  return fieldset(
      "The service " + name,
      together({fields.input({key("paths"), "Paths",
                              "Such as /issues/*, where * is one segment and ** any number. "
                              "Empty: no access."}),
                side_by_side(fields.input({key("methods"), "Methods"}),
                             fields.input({key("query"), "Query keys", "Or * for any."})),
                fields.checkbox({key("mode"), "Send these requests without asking me",
                                 "The service can then learn whatever the token reads."})}));
}

Html upstream_rights(const Fields& fields, const std::string& name,
                     const std::vector<std::pair<std::string, std::string>>& tools) {
  Html choices;
  for (const auto& [tool, hint] : tools) {
    choices += fields.select(
        {cat("upstream.", tool, '.', name), tool, cat("The server says that it ", hint, ".")},
        {{"", "Hidden"}, {"approve", "Ask me each time"}, {"allow", "Allow without asking"}});
  }
  return fieldset(
      "The MCP server " + name,
      html(
          R"(<p class="lead">Through any tool that you allow, the server can learn whatever the token reads.</p>
<div class="tool-rights">{}</div>)",
          choices));
}

Html each_right(const Fields& fields, const Grantable& grantable) {
  Html all = together(
      {reading(fields, grantable.folders), writing(fields, grantable.folders), calendar(fields)});
  for (const auto& name : grantable.services) all += service(fields, name);
  for (const auto& [name, tools] : grantable.upstreams) all += upstream_rights(fields, name, tools);
  Html models;
  for (const auto& name : grantable.models) {
    const auto offered = grantable.offered.find(name);
    models += fields.picked({"model.models." + name, "Models of " + name,
                             "The vendor's names for them, or * for all. Empty: no access."},
                            offered == grantable.offered.end() ? Strings() : offered->second);
  }
  if (!models.empty()) all += fieldset("Models", models);
  return all +=
         fieldset("With you",
                  together({fields.checkbox({"may_tell", "May leave you messages and questions"}),
                            fields.select({"memory", "Memories"},
                                          {{"none", "Reads none"},
                                           {"read", "Reads them"},
                                           {"propose", "Reads them, and proposes new ones"}}),
                            fields.checkbox({"may_ask", "May ask you for more rights"})}));
}

Html step(const Snippet& snippet_view) { return snippet(snippet_view.advice, snippet_view.text); }

Html difference(const PreviewView& view) {
  Html all;
  if (!view.lost.empty()) all += part("No longer", "", sentences(view.lost));
  if (!view.gained.empty()) all += part("From now on", "", sentences(view.gained));
  return all.empty() ? quiet_box("Its rights stay as they are.") : all;
}

}  // namespace

const std::vector<Choice>& preset_choices() {
  static const std::vector<Choice> choices{
      {"read-only", "Read only", "Reads mail, with one-time codes and sign-in links hidden."},
      {"draft-only", "Drafts", "Also writes drafts, to people on the thread or known to you."},
      {"replies", "Replies",
       "Proposes replies to people on the thread, for you to approve. Sees when you are busy."},
      {"assistant", "Assistant",
       "Proposes mail to anyone and calendar changes, for you to approve. Opens attachments "
       "and pictures, archives, and may ask for more."}};
  return choices;
}

std::vector<Choice> expiries(const std::string& chosen, bool changes) {
  std::vector<Choice> all{{"1d", "In a day"},    {"7d", "In a week"},     {"30d", "In 30 days"},
                          {"90d", "In 90 days"}, {"180d", "In 6 months"}, {"365d", "In a year"},
                          {"never", "Never"}};
  if (changes) all.insert(all.begin(), {"", "When it does now"});
  if (!chosen.empty() && !contains(mapped(all, &Choice::value), chosen))
    all.push_back({chosen, "In " + chosen});
  return all;
}

Html account_boxes(const Fields& fields, const Strings& accounts) {
  Html boxes;
  for (const auto& name : accounts) boxes += fields.checkbox({"accounts." + name, name});
  return boxes.empty() ? boxes : fieldset("Accounts", boxes);
}

Response new_token_page(const Frame& frame, const FormState& state, const Grantable& grantable) {
  const Fields fields(state);
  auto values = state.values;
  const auto &way = values["way"], &id = values["id"];
  const auto page = id.empty() ? below(frame, "agents/new")
                               : below(frame, "agents/token/change").with_query("id", id);
  const Html controls = together(
      {hidden_field("way", way),
       id.empty() ? fields.input({"name", "Name", "Cards and the diary show it."})
                  : together({hidden_field("id", id), hidden_field("name", values["name"])}),
       panel(way != "toml",
             fields.select({"expires", "Expires"}, expiries(values["expires"], !id.empty()))),
       panel(way == "preset", fields.radios({"preset", "Preset"}, preset_choices())),
       panel(way != "toml", account_boxes(fields, grantable.accounts)),
       panel(way == "form", each_right(fields, grantable)),
       panel(way == "toml",
             fields.area({.name = "toml",
                          .label = "Grant",
                          .placeholder =
                              "expires = \"30d\"\n\n[mail.read]\nfolders = [\"INBOX\", \"Sent\"]"},
                         true)),
       submit("Preview", link_button(below(frame, "agents"), "Cancel"))});
  return admin_page(
      frame,
      {.place = "agents",
       .title = id.empty() ? "New token" : "Change " + values["name"],
       .lead = "Give it the least that its work needs. What is not granted is denied.",
       .status = state.status()},
      together({ways(frame, way, page), fields.form(frame, below(frame, "agents/new"), controls)}));
}

Response preview_page(const Frame& frame, const PreviewView& view, const Form& typed) {
  Html content;
  if (!view.has_accounts) {
    content += callout("caution", "It would open no account",
                       plain("A token does not gain an account unless you change it."));
  }
  if (view.changes) content += difference(view);
  Strings words = view.words;
  words.push_back(view.expiry);
  content += part("What it may do", "", sentences(words));

  Html seen;
  for (const auto& caveat : view.caveats) seen += callout("quiet", "Not complete", plain(caveat));
  Html folders;
  for (const auto& name : view.folders) folders.add("<li>{}</li>", isolated(name));
  if (!folders.empty()) seen.add(R"(<ul class="values" aria-label="Folders">{}</ul>)", folders);
  if (!view.newest.empty()) seen += mail_table(frame, "Date", view.newest);
  content += part("What it would see",
                  view.newest.empty() ? "No mail at present."
                                      : "These folders. The newest mails are shown as it would "
                                        "see them.",
                  seen);

  Html again;
  for (const auto& [name, value] : typed) again += hidden_field(name, value);
  content.add(
      R"(<div class="buttons">{}{}</div>)",
      post_form(frame, below(frame, "agents/make"), "approve",
                html(R"({}{}<button class="primary">{}</button>)", hidden_field("digest", "token"),
                     again, view.changes ? "Save the change" : "Make the token")),
      post_form(frame, below(frame, "agents/change"), "lone",
                html("{}<button>Change</button>", again)));
  return admin_page(frame,
                    {"agents", "Check the token " + view.name,
                     view.changes ? "Nothing has changed yet. It will keep its secret."
                                  : "Nothing has been made yet."},
                    content);
}

Response secret_page(const Frame& frame, const SecretView& view) {
  Html clients;
  for (const auto& client : view.clients) {
    clients.add("<details><summary>{}</summary>{}</details>", client.heading, step(client));
  }
  return admin_page(
      frame,
      {"agents", cat("The token ", view.token.name, " is ready"),
       "Copy the token now. Postern does not store it, and cannot show it again.",
       link_button(below(frame, "agents/token").with_query("id", view.token.id), "Done")},
      together({snippet("The token", view.secret),
                part(view.sandboxed.heading, "",
                     together({callout("caution", "Keep the agent out of Postern’s home",
                                       with_code(view.warning)),
                               step(view.sandboxed)})),
                part("Or connect it yourself", "Each of these holds the token.",
                     html(R"(<div class="box folds">{}</div>)", clients))}));
}

}  // namespace postern::web
