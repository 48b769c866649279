#include "gateway/frontends/dashboard/visit.hpp"

#include "web/pages/pages.hpp"

namespace postern {

std::string notice_for(std::span<const DeedNotice> notices, std::string_view deed) {
  for (const auto& notice : notices) {
    if (notice.deed == deed) return std::string(notice.words);
  }
  return "";
}

web::Response done(const Visit& visit, std::string_view path, std::string_view deed) {
  return web::redirect(cat(visit.base, '/', path, "?done=", deed));
}

}  // namespace postern
