// What the routes of Agents, Activity and Settings share. Their input comes from a user with a
// session, who need not own this machine. So a route builds the request of an operation itself, and
// never passes a form on as it came.
#pragma once

#include "gateway/frontends/agent/runner.hpp"
#include "gateway/frontends/dashboard/visit.hpp"
#include "web/pages/admin/agents.hpp"

namespace postern::admin {

using Answer = web::Response (*)(const Visit&);

struct Route {
  std::string_view path;  // Below the base.
  Answer get = nullptr;
  Answer post = nullptr;
  bool only_admins = false;
};

std::vector<Route> token_routes();
std::vector<Route> new_token_routes();
std::vector<Route> consent_routes();
std::vector<Route> automation_routes();
std::vector<Route> automation_form_routes();
std::vector<Route> memory_routes();
std::vector<Route> activity_routes();
std::vector<Route> diary_routes();
std::vector<Route> tidied_routes();
std::vector<Route> account_routes();
std::vector<Route> sign_in_routes();
std::vector<Route> service_routes();
std::vector<Route> upstream_routes();
std::vector<Route> user_routes();

// The one with that name. Throws `not_found`.
template <class Item, class Name>
Item one_named(std::vector<Item> items, const std::string& name, const Name& name_of) {
  const auto found = std::ranges::find(items, name, name_of);
  if (found != items.end()) return std::move(*found);
  throw Error(Code::not_found, "You have nothing of that name. It may have been removed.");
}
// Of the visitor's services or model vendors.
Strings upstream_names(const Visit& visit, std::string_view kind);

Strings account_names(const Visit& visit);
// Of all their accounts.
Strings folder_names(const Visit& visit);
// Throws Error, with the field at fault, if one of their accounts has that address.
void require_new_mailbox(const Visit& visit, const std::string& address);

void offer_next_step(const Visit& visit, web::Frame& frame);
// With the notice that done() asked for, by one of the outcomes in forms.cpp.
web::Frame frame_for(const Visit& visit);

// From the URL's query, also for a form.
std::string asked(const Visit& visit, std::string_view name);
// A field without the blanks around it.
std::string typed(const Visit& visit, std::string_view name);
// A field that lists things, with commas or line breaks between them.
Strings typed_list(const Visit& visit, std::string_view name);

// What follows the prefix in the names of the boxes that are ticked.
Strings ticked_below(const web::Form& form, std::string_view prefix);
// The field `name`, with what a name cannot hold replaced: "Work mail" gives "Work-mail".
std::string typed_name(const Visit& visit);
// "These tokens and automations lose it: …", after a space. Empty if there are none.
std::string who_loses_it(const Strings& names);
// Throws Error, with the field at fault, if it is empty.
std::string required(const Visit& visit, std::string_view name, std::string_view what);
// Does what a form asks. On an Error it draws the form again, with what was typed.
web::Response attempt(const Visit& visit,
                      const std::function<web::Response(const web::FormState&)>& draw,
                      const std::function<web::Response()>& work);
// The step before a POST to this same URL.
web::Response confirm(const Visit& visit, std::string_view place, std::string question,
                      std::string consequence, std::string_view button, std::string_view also = {});

// For a filter: those of the latest tokens, and the one that is chosen.
Strings token_names(const Visit& visit, const std::string& chosen);
std::vector<web::EntryView> entry_views(const std::vector<AuditEntry>& entries);

// Turns the form for a new token into a grant. The grant's own parser checks it.
web::Grantable grantable(const Visit& visit);
// What the form holds at first, for a new token or for that grant.
web::Form grant_defaults(const web::Grantable& grantable);
web::Form grant_values(const policy::Grant& grant, const web::Grantable& grantable);
// Throws Error, with the field at fault. A part of `old` whose fields are unchanged stays as it is.
policy::Grant grant_in(const Visit& visit, const web::Grantable& grantable,
                       const policy::Grant* old = nullptr);
// Throws `not_found` for one that is not the visitor's.
TokenInfo token_with_id(const Visit& visit, std::string_view id);

}  // namespace postern::admin
