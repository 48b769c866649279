// A card's content as `actions show --json` gives it. Beside fields of its own, each kind gives
// what the terminal shows: `lines` in Postern's voice, and `quoted`, a text of the agent's.
#pragma once

#include "policy/values/json.hpp"
#include "web/views/views.hpp"

namespace postern::control {

json::array people_json(const std::vector<web::PersonView>& people);

void add_content(json::object& result, const web::MailCard& card);
void add_content(json::object& result, const web::PlainCard& card);
void add_content(json::object& result, const web::CalendarCard& card);
void add_content(json::object& result, const web::HttpCard& card);
void add_content(json::object& result, const web::DiffCard& card);

}  // namespace postern::control
