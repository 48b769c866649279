#pragma once

namespace postern::web {

struct HttpCard {};

}  // namespace postern::web
