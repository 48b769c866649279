#include "web/pages/contents.hpp"

namespace postern::web {

Html content_of(const Frame& /*frame*/, const CardView& /*view*/, const HttpCard& /*content*/) {
  return {};
}

}  // namespace postern::web
