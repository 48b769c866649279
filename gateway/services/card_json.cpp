#include "gateway/control/card_json.hpp"

namespace postern::control {

void add_content(json::object& /*result*/, const web::HttpCard& /*card*/) {}

}  // namespace postern::control
