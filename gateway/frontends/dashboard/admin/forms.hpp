// What the routes of Agents, Activity and Settings share. Their input comes from a user with a
// session, who need not own this machine. So a route picks the arguments of a command itself, and
// never passes a form on as it came.
#pragma once

#include <functional>

#include "gateway/frontends/dashboard/visit.hpp"
#include "policy/values/json.hpp"
#include "web/pages/forms.hpp"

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
std::vector<Route> automation_routes();
std::vector<Route> activity_routes();
std::vector<Route> account_routes();
std::vector<Route> sign_in_routes();
std::vector<Route> service_routes();
std::vector<Route> user_routes();

// Runs a control command for the visitor.
json::object call(const Visit& visit, std::string_view command, json::object args = {});
// The items of a command that lists.
std::vector<json::object> items(const Visit& visit, std::string_view command,
                                json::object args = {});
Strings names_in(const Visit& visit, std::string_view command);
// The one whose `key` the URL's query gives. Throws `not_found`.
json::object item_asked(const Visit& visit, std::string_view command, std::string_view key);

// With the notice that done() asked for, by one of the deeds in forms.cpp.
web::Frame frame_for(const Visit& visit);

// From the URL's query, also for a form.
std::string asked(const Visit& visit, std::string_view name);
// A field without the blanks around it.
std::string typed(const Visit& visit, std::string_view name);
// A field that lists things, with commas or line breaks between them.
Strings typed_list(const Visit& visit, std::string_view name);

// An error that one field is to blame for.
class Mistake : public Error {
 public:
  Mistake(std::string_view name, const std::string& message)
      : Error(Code::invalid, message), field(name) {}
  std::string field;
};

// Throws a Mistake if it is empty.
std::string required(const Visit& visit, std::string_view name, std::string_view what);
// The field `name`, as the name of a new thing.
std::string new_name(const Visit& visit, std::string_view what);

// Blames the field for any Error of the work.
template <class Work>
auto checking(std::string_view field, const Work& work) {
  try {
    return work();
  } catch (const Mistake&) {
    throw;
  } catch (const Error& error) {
    throw Mistake(field, error.what());
  }
}

// Does what a form asks. On an Error it draws the form again, with what was typed.
web::Response attempt(const Visit& visit, const std::function<web::Response()>& work,
                      const std::function<web::Response(const web::FormState&)>& draw);
// Runs a command that adds something. A taken name is the mistake of the field `name`, and any
// other error that of the first field whose words are in its message.
using Blame = std::vector<std::pair<std::string, std::string_view>>;
json::object call_blaming(const Visit& visit, std::string_view command, json::object args,
                          const Blame& words_and_fields);

// The step before a POST to this same URL.
web::Response confirm(const Visit& visit, std::string_view place, std::string question,
                      std::string consequence, std::string_view button);

}  // namespace postern::admin
