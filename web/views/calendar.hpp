#pragma once

namespace postern::web {

struct CalendarCard {};

}  // namespace postern::web
