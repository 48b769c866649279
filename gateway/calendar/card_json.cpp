#include "gateway/control/card_json.hpp"

namespace postern::control {

void add_content(json::object& /*result*/, const web::CalendarCard& /*card*/) {}

}  // namespace postern::control
