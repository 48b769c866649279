#pragma once

namespace postern::web {

struct DiffCard {};

}  // namespace postern::web
