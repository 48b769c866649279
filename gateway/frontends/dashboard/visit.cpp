#include "gateway/frontends/dashboard/visit.hpp"

#include "web/pages/pages.hpp"

namespace postern {

std::string notice_for(std::span<const DoneNotice> notices, std::string_view outcome) {
  for (const auto& notice : notices) {
    if (notice.outcome == outcome) return std::string(notice.words);
  }
  return "";
}

web::Response done(const Visit& visit, std::string_view path, std::string_view outcome) {
  return web::redirect(cat(visit.base, '/', path, "?done=", outcome));
}

}  // namespace postern
