// The list of tokens, and each token's page.
#include "web/pages/admin/agents.hpp"
#include "web/pages/card.hpp"
#include "web/pages/words.hpp"

namespace postern::web {
namespace {

LocalUrl url_for(const Frame& frame, std::string_view path, const TokenLine& token) {
  return below(frame, path).with_query("id", token.id);
}

Html state_of(const Frame& frame, const TokenLine& token) {
  if (token.state == "revoked") return badge("Revoked", "quiet");
  if (token.state == "expired") return badge("Expired", "quiet");
  if (!token.problem.empty()) return with_note(badge("Account removed", "caution"), token.problem);
  return frame.paused ? badge("Paused", "caution") : badge("Active", "active");
}

Html token_table(const Frame& frame, std::string_view label, const std::vector<TokenLine>& tokens) {
  Table table(label, {"Name", "May", "State", "Expires"});
  for (const auto& token : tokens) {
    Html expires = token.expires ? short_time(frame, *token.expires) : plain("Never");
    table.row({with_note(text_link(url_for(frame, "agents/token", token), token.name),
                         token.sandboxed             ? "In the sandbox"
                         : token.client_host.empty() ? ""
                                                     : "Signed in from " + token.client_host),
               plain(token.abilities.empty() ? "Nothing" : join(token.abilities, " · ")),
               state_of(frame, token), token.state == "revoked" ? Html() : std::move(expires)});
  }
  return table.draw();
}

Html pause_switch(const Frame& frame) {
  return html(R"(<div class="box heading"><div><strong>{}</strong><small>{}</small></div>{}</div>)",
              frame.paused ? "Everything is paused" : "Stop everything at once",
              frame.paused ? "No token works and nothing is sent. What you approved will leave "
                             "when you resume."
                           : "While you are paused, no token works and nothing is sent. Nothing "
                             "is lost.",
              frame.paused ? post_button(frame, below(frame, "agents/resume"), "Resume")
                           : post_button(frame, below(frame, "agents/pause"), "Pause everything"));
}

Html what_it_read(const Frame& frame, const TokenView& view) {
  if (view.listed + view.opened + view.files == 0) {
    return part("What it read", "", quiet_box("No mail so far."));
  }
  return part(
      "What it read",
      cat(view.shares_readings ? "Together with the token that it was narrowed from, it" : "It",
          " saw ", counted(view.listed, "mail"), " in lists, and opened ",
          counted(view.opened, "mail"),
          view.files == 0 ? "" : " and " + counted(view.files, "attachment"), "."),
      view.read.empty() ? Html() : mail_table(frame, "Read", view.read));
}

Html confinement(const TokenLine& token) {
  if (token.sandboxed) return with_note(plain("Yes"), "Postern is its program's only way out.");
  return with_note(plain("No"),
                   "Postern limits what this token does, but not what else its agent can reach. "
                   "Start the agent with “postern run” for that.");
}

}  // namespace

Html sentences(const Strings& words) {
  Html items;
  for (const auto& sentence : words) items.add("<li>{}</li>", sentence);
  return html(R"(<ul class="box words">{}</ul>)", items);
}

Html mail_table(const Frame& frame, std::string_view when, const std::vector<MailLine>& mails) {
  Table table("Mails", {"Subject", "From", when});
  for (const auto& mail : mails) {
    table.row({title_of(mail.subject), mail.from.address.empty() ? Html() : person(mail.from),
               short_time(frame, mail.date)});
  }
  return table.draw();
}

Html request_table(const Frame& frame, const std::vector<ItemView>& items) {
  Table table("Requests", {"Request", "To", "State", "When"});
  for (const auto& item : items) {
    Html to = isolated(item.recipients.empty() ? "" : item.recipients.front());
    if (item.recipients.size() > 1) to.add(" and {} more", cat(item.recipients.size() - 1));
    table.row({with_note(html(R"(<a href="{}">{}</a>)", url_of(frame, item), title_of(item.title)),
                         item.labels.name),
               to, state_badge(item), short_time(frame, item.created)});
  }
  return table.draw();
}

Response tokens_page(const Frame& frame, const TokensView& view) {
  const Html make = link_button(below(frame, "agents/new"), "New token", true);
  Html content;
  if (!view.live.empty()) {
    content = token_table(frame, "Tokens", view.live);
  } else if (view.has_accounts) {
    content = nothing_yet("No agent is connected",
                          "Make a token for each agent. You will see what it could read before "
                          "it is made.",
                          make);
  } else {
    content = nothing_yet(
        "Add a mail account first", "A token opens only the accounts that you choose for it.",
        link_button(below(frame, "settings/accounts/find"), "Add an account", true));
  }
  if (view.has_accounts) {
    content += snippet(
        "Or give a client such as Claude or ChatGPT this address. It sends you here to consent.",
        view.url);
  }
  content += pause_switch(frame);
  if (!view.ended.empty()) {
    content += part("Recently ended", "", token_table(frame, "Ended tokens", view.ended));
  }
  return admin_page(frame,
                    {"agents", "Tokens",
                     "An agent holds a token instead of your password, and can do only what that "
                     "allows.",
                     view.live.empty() && view.has_accounts ? Html() : make},
                    content);
}

Response token_page(const Frame& frame, const TokenView& view) {
  const auto& token = view.token;
  Html content = facts(
      {{"State", state_of(frame, token)},
       {"Made", long_time(frame, token.created)},
       {"Expires", token.expires ? long_time(frame, *token.expires) : plain("Never")},
       {"Signed in from", with_note(isolated(token.client_host),
                                    token.client.empty() ? "" : "It calls itself " + token.client)},
       {"Sandboxed", confinement(token)}});
  content += part("What it may do", "", sentences(view.words));
  content += what_it_read(frame, view);
  content +=
      part("What it asked", "",
           view.asked.empty() ? quiet_box("Nothing so far.") : request_table(frame, view.asked));
  content +=
      part("What it was denied", "",
           view.denied.empty() ? quiet_box("Nothing so far.") : entry_table(frame, view.denied));
  if (!view.narrowed.empty()) {
    content += part("Narrowed from it", "", token_table(frame, "Narrowed tokens", view.narrowed));
  }
  Html buttons = link_button(below(frame, "trail").with_query("token", token.name), "All calls");
  if (token.can_change)
    buttons += link_button(url_for(frame, "agents/token/change", token), "Change");
  if (token.can_change && token.expires)
    buttons += link_button(url_for(frame, "agents/token/renew", token), "Renew");
  if (token.state != "revoked") {
    buttons += link_button(url_for(frame, "agents/token/revoke", token), "Revoke");
  }
  return admin_page(frame, {.place = "agents", .title = token.name, .action = buttons}, content);
}

}  // namespace postern::web
